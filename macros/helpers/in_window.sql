{% macro in_window(column) -%}
    {%- if not execute %}{{ return('1 = 1') }}{% endif -%}
    {%- set window = dbt_gate.clock().window -%}
    {#- On one line, so that a `--` before the call comments all of it out. -#}
    {%- set filter = '(' ~ dbt_gate.mark({'window': window}) ~ ' ' ~ dbt_gate.window_filter(column, window).split('\n') | map('trim') | join(' ') ~ ')' -%}
    {#- For gated/undated.sql. -#}
    {%- do dbt_gate.shared().setdefault('window_filters', {}).update({filter: column | string}) -%}
    {{ return(filter) }}
{%- endmacro %}
