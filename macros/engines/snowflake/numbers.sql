{% macro snowflake__number_text(sql) -%}
    regexp_replace(regexp_replace({{ dbt_gate.as_text(sql) }}, '([.][0-9]*[1-9])0+$', '\\1'), '[.]0*$', '')
{%- endmacro %}


{% macro snowflake__figure(sql) -%}
    to_char({{ sql }}, 'FM999,999,999,999,999,990')
{%- endmacro %}
