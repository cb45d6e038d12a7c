{% macro duckdb__joined(parts) %}{{ return(dbt_gate.joined_by_concat(parts)) }}{% endmacro %}


{% macro duckdb__matches(sql, pattern) -%}
    regexp_matches({{ sql }}, {{ dbt_gate.literal(pattern) }})
{%- endmacro %}


{% macro duckdb__canonical_text(column) %}
    {% if column.kind == 'timestamptz' %}
        cast(make_timestamp(epoch_us({{ column.sql }})) as text)
    {% elif column.kind == 'decimal' %}
        {{ dbt_gate.number_text(column.sql) }}
    {% elif column.kind == 'json' %}
        cast(json({{ column.sql }}) as text)
    {% else %}
        cast({{ column.sql }} as text)
    {% endif %}
{% endmacro %}


{% macro duckdb__text_settings() %}{{ return({'TimeZone': 'UTC'}) }}{% endmacro %}
