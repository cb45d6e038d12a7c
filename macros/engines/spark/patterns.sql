{#- Java's `$` also matches before a last line break. -#}
{% macro spark__javascript_spellings() %}
    {{ return(dict(dbt_gate.default__javascript_spellings(), **{'$': '\\z'})) }}
{% endmacro %}
