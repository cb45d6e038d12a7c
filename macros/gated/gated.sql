{% materialization gated, default %}
    {% do dbt_gate.shorten_lookups() %}
    {% do dbt_gate.refuse_other_adapter() %}
    {% set target_relation = this.incorporate(type='table') %}
    {% do dbt_gate.mend_cache(this) %}
    {% set existing_relation = load_cached_relation(this) %}
    {% set build = dbt_gate.begin_build(model, sql) %}

    {% do dbt_gate.run_model_hooks(build, pre_hooks, inside_transaction=false) %}
    {% do dbt_gate.begin_transaction(build) %}
    {% do dbt_gate.write_beside(this) %}
    {% do dbt_gate.run_model_hooks(build, pre_hooks, inside_transaction=true) %}

    {#- Whatever vouches for the input is read before the input. -#}
    {% do dbt_gate.read_parents(build, sql) %}
    {% do dbt_gate.judge_batch(build, 'before') %}

    {% do dbt_gate.stage_input(build, sql) %}
    {#- If this commits, it must be before the rows' ids are read, since a commit changes them. -#}
    {% do dbt_gate.write_beside(dbt_gate.gate_table('runs')) %}
    {% do dbt_gate.bring_rows_back(build) %}
    {% do dbt_gate.lay_repairs_over(build) %}
    {% do dbt_gate.judge_batch(build, 'screen') %}
    {% if build.findings.values() | selectattr('outcome', 'eq', 'fail') | selectattr('blocks') | list %}
        {% do dbt_gate.discard_input(build) %}
    {% else %}
        {% do dbt_gate.split(build) %}
        {% do dbt_gate.note_undated_rows(build, sql) %}
    {% endif %}

    {% set leftovers = dbt_gate.swap_in_build(build, target_relation, existing_relation) %}
    {% do dbt_gate.write_beside(this) %}
    {#- The enforcer does these for a table that waits for it. -#}
    {% if not build.waits %}
        {% do create_indexes(target_relation) %}
        {% do apply_grants(target_relation, config.get('grants'), should_revoke=should_revoke(existing_relation, full_refresh_mode=true)) %}
    {% endif %}
    {% do dbt_gate.run_post_hooks(build, post_hooks, inside_transaction=true) %}
    {% if not build.waits %}{% do persist_docs(target_relation, model) %}{% endif %}
    {% do dbt_gate.write_stamp(build) %}
    {% do dbt_gate.commit_transaction() %}

    {% for relation in leftovers %}{% do adapter.drop_relation(relation) %}{% endfor %}
    {% do dbt_gate.run_post_hooks(build, post_hooks, inside_transaction=false) %}

    {% do store_raw_result('main', code='GATED', rows_affected=build.counts.accepted, message=dbt_gate.summary_of(build)) %}
    {{ return({'relations': [existing_relation or target_relation if build.waits else target_relation]}) }}
{% endmaterialization %}
