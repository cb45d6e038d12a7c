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


{#-
    Two subqueries of a model's SQL: with the filter asking for NULL, and with it asking for nothing. The first less the second
    are the rows in no window, since a total, or the other half of a union, is there whatever the filter says.
-#}
{% macro undated_queries(sql, filter, column) %}
    {% set is_undated = '((' ~ column.split('\n') | map('trim') | join(' ') ~ ') is null)' %}
    {{ return(['(\n' ~ sql | replace(filter, is_undated) ~ '\n)', '(\n' ~ sql | replace(filter, '(1 = 0)') ~ '\n)']) }}
{% endmacro %}
