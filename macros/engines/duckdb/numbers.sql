{#- Through text, a float becomes the decimal that it was written as, and not its binary neighbour. -#}
{% macro duckdb__exact(sql, scale) -%}
    cast(cast({{ sql }} as text) as decimal(38, {{ scale }}))
{%- endmacro %}


{% macro duckdb__number_text(sql) -%}
    regexp_replace(cast({{ sql }} as text), '[.]0*$|([.][0-9]*[1-9])0+$', '\1')
{%- endmacro %}


{% macro duckdb__figure(sql) -%}
    format('{:,}', cast({{ sql }} as bigint))
{%- endmacro %}
