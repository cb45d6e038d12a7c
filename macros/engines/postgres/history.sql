{% macro postgres__each_day(first, end) -%}
    {{ first }} + generate_series(0, {{ end }} - {{ first }} - 1)
{%- endmacro %}


{% macro postgres__recorded_count(counts, model_label, name) -%}
    json_extract_path_text(cast({{ counts }} as json), {{ model_label }}, '{{ name }}')
{%- endmacro %}
