{% materialization gated, default %}{{ return(dbt_gate.build_gated()) }}{% endmaterialization %}


{#- The build of a flagged table or incremental model, and of one that says `gated`. -#}
{% macro build_gated() %}
    {% do dbt_gate.shorten_lookups() %}
    {% do dbt_gate.refuse_other_adapter() %}
    {% do dbt_gate.refuse_writes_by_model_sql(model) %}
    {% set target_relation = this.incorporate(type='table') %}
    {% do dbt_gate.add_unlisted_to_cache(this) %}
    {% set build = dbt_gate.resumed_build(model) or dbt_gate.begin_build(model, sql) %}

    {% do dbt_gate.run_pre_hooks(build, inside_transaction=false) %}
    {% do dbt_gate.begin_transaction(build) %}
    {% do dbt_gate.write_beside(this) %}
    {% do dbt_gate.run_pre_hooks(build, inside_transaction=true) %}

    {#- Whatever vouches for the input is read before the input. -#}
    {% if 'parents' not in build %}
        {% do dbt_gate.read_parents(build, sql) %}
        {% do dbt_gate.judge_batch(build, 'before') %}
    {% endif %}

    {% set select = dbt_gate.with_own_names_in_text(model, sql) %}
    {% if not dbt_gate.is_microbatch(model) %}
        {% do dbt_gate.stage_input(build, select) %}
    {% elif not dbt_gate.add_batch(build, select) %}
        {% do dbt_gate.commit_transaction() %}
        {% do store_raw_result('main', code='GATED', rows_affected=build.subject['count'], message='kept for the last batch') %}
        {{ return({'relations': [target_relation]}) }}
    {% endif %}
    {% do dbt_gate.judge_input(build, select) %}
    {% do dbt_gate.run_strategy(build) %}
    {% do dbt_gate.store_held_rows(build) %}

    {% set leftovers = dbt_gate.swap_in_build(build, target_relation) %}
    {% do dbt_gate.write_beside(this) %}
    {#- The enforcer does these for a table that waits for it. -#}
    {% if not build.waits %}
        {% do create_indexes(target_relation) %}
        {% do apply_grants(target_relation, config.get('grants'), should_revoke=should_revoke(build.existing, full_refresh_mode=true)) %}
        {% do dbt_gate.run_post_hooks(build, inside_transaction=true) %}
        {% do persist_docs(target_relation, model) %}
    {% elif not dbt_gate.is_dbt_2() and config.persist_column_docs() and dbt['validate_doc_columns'] is defined %}
        {#- It warns of a documented column that the model lacks. -#}
        {% do dbt['validate_doc_columns'](target_relation, model.columns, build.subject.columns | map(attribute='name') | list) %}
    {% endif %}
    {% do dbt_gate.write_stamp(build) %}
    {% do dbt_gate.commit_transaction() %}

    {% for relation in leftovers %}{% do adapter.drop_relation(relation) %}{% endfor %}
    {% if not build.waits %}{% do dbt_gate.run_post_hooks(build, inside_transaction=false) %}{% endif %}

    {% do store_raw_result('main', code='GATED', rows_affected=build.counts.accepted, message=dbt_gate.summary_of(build)) %}
    {{ return({'relations': [target_relation]}) }}
{% endmacro %}


{#- From the stage to the candidate and its quarantine. -#}
{% macro judge_input(build, sql) %}
    {% if not build.splits %}{{ return(dbt_gate.accept_input(build, sql)) }}{% endif %}

    {#- If this commits, it must be before the rows' ids are read, since a commit changes them. -#}
    {% do dbt_gate.write_beside(dbt_gate.gate_table('runs')) %}
    {% do dbt_gate.bring_rows_back(build) %}
    {% do dbt_gate.lay_repairs_over(build) %}
    {% do dbt_gate.find_held_rows(build) %}
    {% do dbt_gate.judge_batch(build, 'screen') %}
    {% for period in build.get('periods', []) %}{% do build.findings.update(period.blocked) %}{% endfor %}
    {% if dbt_gate.is_blocked(build) %}
        {% do dbt_gate.discard_input(build) %}
    {% else %}
        {% do dbt_gate.split(build) %}
        {% do dbt_gate.note_undated_rows(build, sql) %}
    {% endif %}
{% endmacro %}


{#- Without a rule or a queue, the input is the candidate. -#}
{% macro accept_input(build, sql) %}
    {% do dbt_gate.find_held_rows(build) %}
    {% do dbt_gate.count_all_as_accepted(build) %}
    {% do dbt_gate.take_out(build, none) %}
    {% do dbt_gate.note_undated_rows(build, sql) %}
{% endmacro %}
