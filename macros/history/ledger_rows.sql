{#- Some columns of a ledger table, given as {name: type}. Before the first `dbt-gate enforce` there is no table, and so no rows. -#}
{% macro ledger_rows(table, columns) -%}
    {%- if execute and dbt_gate.table_exists(dbt_gate.gate_table('ledger_format')) -%}
        select {{ columns | join(', ') }} from {{ dbt_gate.gate_table(table) }}
    {%- else -%}
        select {% for name, type in columns.items() %}cast(null as {{ type }}) as {{ name }}{{ ', ' if not loop.last }}{% endfor %}
        from (select 1 as one) as nothing
        where 1 = 0
    {%- endif -%}
{%- endmacro %}


{#- Whether the publish that the row `run` of the ledger records was taken back. -#}
{% macro was_rolled_back(runs, run) -%}
    exists (select 1 from {{ runs }} as undone where undone.publish_id = {{ run }}.publish_id and undone.decision = 'rollback')
{%- endmacro %}
