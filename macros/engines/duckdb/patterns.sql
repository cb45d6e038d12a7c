{% macro duckdb__javascript_spellings() %}{{ return({}) }}{% endmacro %}
