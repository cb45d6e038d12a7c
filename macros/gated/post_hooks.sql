{#- Post-hooks run after the rules, so a value that one changes would reach readers unjudged. Such a build fails. -#}
{% macro run_post_hooks(build, hooks, inside_transaction) %}
    {% set watched = hooks | selectattr('transaction', 'equalto', inside_transaction) | map(attribute='sql') | list %}
    {% set before = dbt_gate.sum_of_candidate(build) if dbt_gate.may_write(watched) else none %}
    {% do dbt_gate.run_model_hooks(build, hooks, inside_transaction) %}
    {% if before is none %}{{ return(none) }}{% endif %}

    {#- The enforcer counts the rows itself. -#}
    {% set after = dbt_gate.sum_of_candidate(build) %}
    {% if after == before or after[0] != before[0] %}{{ return(none) }}{% endif %}
    {% if not inside_transaction %}
        {% do dbt_gate.begin_transaction(build) %}
        {% do dbt_gate.drop_own_table(build, dbt_gate.table_for(build.node, 'stamp')) %}
        {% do dbt_gate.send_steps(build) %}
        {% do dbt_gate.commit_transaction() %}
    {% endif %}
    {% do dbt_gate.refuse([
        build.settings.label ~ ": a post-hook changed values of the accepted rows after the rules had judged them. Move that logic into the model's SQL."
    ]) %}
{% endmacro %}


{#- The commonest hooks plainly do not, and are spared two scans. -#}
{% macro may_write(hooks) %}
    {% for sql in hooks %}
        {% set text = dbt_gate.with_this_as('this', sql) %}
        {% if not dbt_gate.whole_match('\\s*(grant|revoke|analyze|vacuum|comment|create\\s+(unique\\s+)?index)\\s[^;{]*;?\\s*', text, 'is') %}
            {{ return(true) }}
        {% endif %}
    {% endfor %}
    {{ return(false) }}
{% endmacro %}


{#- The number of the accepted rows, and sums of their hashes. -#}
{% macro sum_of_candidate(build) %}
    {% do dbt_gate.send_steps(build) %}
    {% set sql %}
select
    count(*) as row_count,
    sum({{ dbt_gate.hex_number('substr(row_hash, 1, 7)') }}) as first_sum,
    sum({{ dbt_gate.hex_number('substr(row_hash, 8, 7)') }}) as second_sum
from (select {{ dbt_gate.row_hash(build.subject.columns) }} as row_hash from {{ dbt_gate.candidate_of(build.node) }}) as hashed
    {%- endset %}
    {{ return(run_query(sql).rows[0] | list) }}
{% endmacro %}
