{% macro postgres__exact(sql, scale) -%}
    cast({{ sql }} as numeric)
{%- endmacro %}


{% macro postgres__number_text(sql) -%}
    cast(trim_scale({{ sql }}) as text)
{%- endmacro %}


{% macro postgres__figure(sql) -%}
    to_char({{ sql }}, 'FM999,999,999,999,999,990')
{%- endmacro %}
