{#-
    The planner overprices passing narrow rows from workers, and would sort alone. Compiling the checks of a wide model
    takes longer than it saves. Scratch tables need only rough statistics. Floats are compared as text, which a server may round.
-#}
{% macro postgres_split_settings() %}
    {{ return({'parallel_tuple_cost': '0.001', 'jit': 'off', 'default_statistics_target': '10', 'extra_float_digits': '1'}) }}
{% endmacro %}

{% macro postgres__plan_for_split(build) %}
    {% do dbt_gate.run_now(build, 'The planner, for the split', dbt_gate.set_for_now(dbt_gate.postgres_split_settings())) %}
{% endmacro %}

{% macro postgres__plan_as_usual(build) %}
    {% set resets %}
{% for name in dbt_gate.postgres_split_settings() %}set local {{ name }} to default;
{% endfor %}
    {% endset %}
    {% do dbt_gate.run_now(build, 'The planner, as usual', resets) %}
{% endmacro %}


{#- Statistics know nothing of a day that was just loaded. The planner then expects one row, and would redo the lookup for each. -#}
{% macro postgres__plan_for_lookups() %}{% do dbt_gate.postgres_set_for_test('enable_nestloop = off') %}{% endmacro %}


{#- Unlogged and not temporary, since parallel workers cannot read a temporary table. -#}
{% macro postgres__create_scratch_sql(relation, select) -%}
create unlogged table {{ relation }} as
{{ select | trim }};
analyze {{ relation }}
{%- endmacro %}


{% macro postgres__digest_of(values) -%}
    hash_record_extended(row({{ values | join(', ') }}), 0)
{%- endmacro %}


{#- Every row is digested three times, so the commonest keys are spared building a record. -#}
{% macro postgres__key_digest(key, stage) -%}
    {%- set type = key[0].type.split('(')[0] if key | length == 1 else none -%}
    {%- if type in ('smallint', 'integer', 'bigint') -%}
        {{ key[0].sql }}
    {%- elif type in ('text', 'character varying') and key[0].kind == 'text' -%}
        hashtextextended({{ key[0].sql }}, 0)
    {%- else -%}
        {%- set values = [] -%}
        {%- for column in key -%}
            {%- set has_no_hash = modules.re.search('^(money|bit)\\b', column.type) -%}
            {%- do values.append(dbt_gate.as_text(column.sql) if has_no_hash else dbt_gate.comparable(column)) -%}
        {%- endfor -%}
        {{ dbt_gate.digest_of(values) }}
    {%- endif -%}
{%- endmacro %}


{#- Workers sort in parallel. A plain `group by` hashes in every worker and again in the leader, at three times the cost. -#}
{% macro postgres__repeated_digests_sql(rows, digest, name) -%}
select {{ name }}
from (select {{ digest }} as {{ name }} from {{ rows }} order by 1) as digests
group by 1
having count(*) > 1
{%- endmacro %}


{% macro postgres__payload(columns) %}{{ return(dbt_gate.payload_by_columns(columns)) }}{% endmacro %}


{% macro postgres__delete_rows_sql(relation, removed) -%}
{{ dbt_gate.before_changing_rows(relation) }}delete from {{ relation }}
where ctid = any (array{{ removed }})
{%- endmacro %}
