{#- Through text, a float becomes the decimal that it was written as, and not its binary neighbour. -#}
{% macro spark__exact(sql, scale) -%}
    cast(cast({{ sql }} as string) as decimal(38, {{ scale }}))
{%- endmacro %}


{% macro spark__number_text(sql) -%}
    format_number({{ sql }}, '0.######################################')
{%- endmacro %}


{% macro spark__figure(sql) -%}
    format_number({{ sql }}, 0)
{%- endmacro %}
