{% macro in_window(column) -%}
    {%- if not execute %}{{ return('1 = 1') }}{% endif -%}
    {%- set window = dbt_gate.clock().window -%}
    {{ return('(' ~ dbt_gate.mark({'window': window}) ~ ' ' ~ dbt_gate.window_filter(column, window) ~ ')') }}
{%- endmacro %}
