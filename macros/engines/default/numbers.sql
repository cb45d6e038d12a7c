{#- A number for exact arithmetic. Two of scale 6 can be multiplied without overflow. -#}
{% macro exact(sql, scale=12) %}{{ return(adapter.dispatch('exact', 'dbt_gate')(sql, scale)) }}{% endmacro %}

{% macro default__exact(sql, scale) -%}
    cast({{ sql }} as decimal(38, {{ scale }}))
{%- endmacro %}


{#- A column as a finite number, or NULL where it holds anything else. It never raises, since the error would show the value. -#}
{% macro safe_number(column) -%}
    {%- if column.kind == 'integer' -%}
        {{ column.sql }}
    {%- elif column.kind in ('decimal', 'float') -%}
        case when abs({{ column.sql }}) < 1e24 then {{ column.sql }} end
    {%- else -%}
        {%- set text = 'trim(' ~ dbt_gate.as_text(column.sql) ~ ')' -%}
        case when {{ dbt_gate.matches(text, '^[-+]?[0-9]{1,24}([.][0-9]{0,24})?$') }} then {{ adapter.dispatch('exact_or_null', 'dbt_gate')(text) }} end
    {%- endif -%}
{%- endmacro %}

{#- An engine may evaluate a branch of a CASE for rows that do not take it. -#}
{% macro default__exact_or_null(text) -%}
    try_cast({{ text }} as decimal(38, 12))
{%- endmacro %}


{#- A decimal as text, without trailing zeros. -#}
{% macro number_text(sql) %}{{ return(adapter.dispatch('number_text', 'dbt_gate')(sql)) }}{% endmacro %}

{% macro default__number_text(sql) %}{{ return(dbt_gate.as_text(sql)) }}{% endmacro %}


{#- A count as text, with thousands separators. -#}
{% macro figure(sql) %}{{ return(adapter.dispatch('figure', 'dbt_gate')(sql)) }}{% endmacro %}

{% macro default__figure(sql) %}{{ return(dbt_gate.as_text(sql)) }}{% endmacro %}
