{#- A SELECT of these rows, each a list of values. The second night has the rows of `then`, if it is given. -#}
{% macro made_up(columns, rows, then=none) %}
    {%- for row in (then if then and var('selftest_night') == 2 else rows) %}
select {% for value in row %}{{ typed(value) }} as {{ columns[loop.index0] }}{{ ', ' if not loop.last else '' }}{% endfor %}
{{ 'union all' if not loop.last else '' }}
    {%- endfor %}
{% endmacro %}


{% macro typed(value) -%}
    {%- if value is none -%}
        null
    {%- elif value is not string -%}
        {{ value }}
    {%- elif value.startswith('2026-') -%}
        cast('{{ value }}' as {{ dbt.type_timestamp() if ':' in value else 'date' }})
    {%- else -%}
        cast('{{ value }}' as {{ dbt.type_string() }})
    {%- endif -%}
{%- endmacro %}
