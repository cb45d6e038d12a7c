{#-
    The build of a view that is flagged, or lies between published models. Its next version reads next versions.
    Its stamp has the statement that makes it at its own name, on the published tables. The enforcer runs that, and the post-hooks.
-#}
{% macro build_view() %}
    {% do dbt_gate.shorten_lookups() %}
    {% set own, existing = this.incorporate(type='view'), load_cached_relation(this) %}
    {% set build = dbt_gate.begin_build(model, sql) %}
    {% do dbt_gate.run_pre_hooks(build, inside_transaction=false) %}
    {% do dbt_gate.begin_transaction(build) %}
    {% do dbt_gate.write_beside(this) %}
    {% do dbt_gate.run_pre_hooks(build, inside_transaction=true) %}
    {% do dbt_gate.read_parents(build, sql) %}

    {% set select = dbt_gate.with_own_names_in_text(model, sql) %}
    {% if config.get('sql_header') %}{% do dbt_gate.run_now(build, 'The sql_header', config.get('sql_header')) %}{% endif %}
    {% if config.get('contract').enforced %}{% do get_assert_columns_equivalent(select) %}{% endif %}
    {% do dbt_gate.drop_own_table(build, dbt_gate.table_for(model, 'stamp')) %}
    {% do dbt_gate.show_next_version(build, select) %}
    {#- At its own name, a view of a batch would show rows before they are judged. -#}
    {% if not build.marks | selectattr('batch') | list %}
        {% do build.plan.update({'view': dbt_gate.view_at(own, dbt_gate.with_own_names(model, dbt_gate.replace_view_sql(own, select)))}) %}
    {% endif %}

    {% if build.waits %}{% do build.plan.update({'views_read': dbt_gate.views_read_by(model)}) %}{% endif %}
    {% do build.update({'counts': {'input': 0, 'accepted': 0, 'quarantined': 0, 'duplicate': 0}}) %}
    {% do dbt_gate.write_stamp(build) %}
    {% do dbt_gate.commit_transaction() %}
    {% do store_raw_result('main', code='GATED', rows_affected=0, message='the view waits for ' ~ dbt_gate.command('enforce') | trim('`')) %}
    {{ return({'relations': [existing or own]}) }}
{% endmacro %}


{#- The views without the flag between a view and the published models, parents first. They are part of what its readers get. -#}
{% macro views_read_by(node) %}
    {% set views = [] %}
    {% for parent in dbt_gate.parents_in_sql(node) if parent.unique_id in dbt_gate.project_index().between %}
        {% set view = dbt_gate.stamp_of(parent).publish.get('view') if dbt_gate.existing_next_version(parent) else none %}
        {% do views.extend(dbt_gate.views_read_by(parent) + ([view] if view else [])) %}
    {% endfor %}
    {{ return(views) }}
{% endmacro %}


{% macro plan_view(node) %}
    {% do dbt_gate.refuse_unrouted(node) %}
    {{ return(dict(dbt_gate.plan_of(node), **dbt_gate.place_in_time(node))) }}
{% endmacro %}


{% macro view_at(relation, statement) %}
    {{ return({
        'table': {'database': relation.database, 'schema': relation.schema, 'name': relation.identifier, 'sql': relation.render()},
        'statement': statement | trim,
    }) }}
{% endmacro %}


{#- A `latest_version_pointer` changes with its model's publish, so it is only added to the stamp that the model's build has just written. -#}
{% macro note_pointer(node) %}
    {% set own, stamp = this.incorporate(type='view'), dbt_gate.stamp_of(node) %}
    {% set build = {'node': node, 'settings': dbt_gate.settings_of(node), 'script': [], 'script_written': 1, 'unsent': []} %}
    {% set view = dbt_gate.view_at(own, dbt_gate.replace_view_sql(own, 'select * from ' ~ dbt_gate.own_table_of(node))) %}
    {% do dbt_gate.begin_transaction(build) %}
    {% do dbt_gate.drop_own_table(build, dbt_gate.table_for(node, 'stamp')) %}
    {% do dbt_gate.store_stamp(build, dict(stamp, publish=dict(stamp.publish, pointer=view))) %}
    {% do dbt_gate.commit_transaction() %}
    {% do store_raw_result('main', code='GATED', rows_affected=0, message='') %}
    {{ return({'relations': []}) }}
{% endmacro %}


{#- For the enforcer, in the view's own context. `revoked` are the privileges that its last publish gave. -#}
{% macro finish_view(relation, revoked, with_docs) %}
    {% set grants = dict(config.get('grants') or {}) %}
    {% for privilege in revoked %}{% do grants.setdefault(privilege, []) %}{% endfor %}
    {% do apply_grants(relation, grants, should_revoke=true) %}
    {% if with_docs %}{% do persist_docs(relation, model, for_columns=dbt_gate.engine().get('comments_on_view_columns', false)) %}{% endif %}
{% endmacro %}


{#- Without its next version, a view is read at its own name. That is a night behind once anything above it has been built again. -#}
{% macro refuse_view_without_next_version(reader, view) %}
    {% for node in dbt_gate.published_above(view) + ([view] if view.unique_id in dbt_gate.project_index().published else []) %}
        {% if dbt_gate.is_pending(node, dbt_gate.real_stamp_of(node)) %}
            {% do dbt_gate.refuse([reader.name ~ ': the view ' ~ view.name ~ ' has no next version, so it would read older rows. Rebuild ' ~ view.name ~ '.']) %}
        {% endif %}
    {% endfor %}
{% endmacro %}


{#- A view's next version shows its last build on those of its parents. It counts while none of them is a trial or an earlier dry run. -#}
{% macro is_next_version_of_view_sound(view, stamp) %}
    {% if (stamp.trial and not dbt_gate.is_trial()) or dbt_gate.is_overtaken(view, stamp) %}{{ return(false) }}{% endif %}
    {% for parent in dbt_gate.parents_in_sql(view) if dbt_gate.stamp_of(parent) and not dbt_gate.existing_next_version(parent) %}{{ return(false) }}{% endfor %}
    {{ return(true) }}
{% endmacro %}
