{% macro snowflake__each_day(first, end) -%}
    dateadd(day, _gate_copy_number, {{ first }})
{%- endmacro %}


{% macro snowflake__for_each_day(first, end) %}
    {{ return(dbt_gate.for_each_copy('datediff(day, ' ~ first ~ ', ' ~ end ~ ')')) }}
{% endmacro %}


{% macro snowflake__recorded_count(counts, model_label, name) -%}
    get(get(parse_json({{ counts }}), {{ model_label }}), '{{ name }}')
{%- endmacro %}
