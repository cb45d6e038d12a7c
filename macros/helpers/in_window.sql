{% macro in_window(column) -%}
    {%- if not execute %}{{ return('1 = 1') }}{% endif -%}
    {%- do dbt_gate.meet_reader(model) if model is mapping -%}
    {#- Whoever looks for rows without a date must know the column: a gated build for itself, and the enforcer for a plain model. -#}
    {%- set is_plain = model is mapping and model.get('resource_type') == 'model' and not dbt_gate.is_gated(model) -%}
    {%- set filter = dbt_gate.marked_window_filter(column | string, dbt_gate.clock().window, is_plain) -%}
    {%- do dbt_gate.shared().setdefault('window_filters', {}).update({filter: column | string}) -%}
    {{ return(filter) }}
{%- endmacro %}


{#- On one line, so that a `--` before the call comments all of it out. -#}
{% macro marked_window_filter(column, window, names_column) %}
    {% set mark = dbt_gate.mark({'window': window, 'column': column} if names_column and '/*' not in column else {'window': window}) %}
    {{ return('(' ~ mark ~ ' ' ~ dbt_gate.window_filter(column, window).split('\n') | map('trim') | join(' ') ~ ')') }}
{% endmacro %}


{#- What takes its place, on that same line, to find the rows that are in no window. -#}
{% macro undated_filter(column) %}{{ return('((' ~ column.split('\n') | map('trim') | join(' ') ~ ') is null)') }}{% endmacro %}
