{#- Spark's hash passes over a NULL, wherever it stands. Half of the hash is dropped, so that no sum overflows. -#}
{% macro spark__checksum_term(columns) %}
    {% set values = dbt_gate.payload(columns) %}
    {% for column in columns %}{% do values.append(column.sql ~ ' is null') %}{% endfor %}
    {{ return('shiftright(' ~ dbt_gate.digest_of(values) ~ ', 32)') }}
{% endmacro %}
