{% macro duckdb__each_day(first, end) -%}
    {{ first }} + cast(unnest(range({{ end }} - {{ first }})) as integer)
{%- endmacro %}


{% macro duckdb__recorded_count(counts, model_label, name) -%}
    json_extract_string({{ counts }}, '/' || {{ model_label }} || '/{{ name }}')
{%- endmacro %}
