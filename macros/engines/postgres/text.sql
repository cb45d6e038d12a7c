{#- An E'' string means the same whatever standard_conforming_strings says. -#}
{% macro postgres__literal(text) %}
    {% set quoted = "'" ~ text | replace("'", "''") ~ "'" %}
    {{ return('E' ~ quoted | replace('\\', '\\\\') if '\\' in text else quoted) }}
{% endmacro %}


{% macro postgres__joined(parts) %}{{ return(dbt_gate.joined_by_concat(parts)) }}{% endmacro %}


{% macro postgres__matches(sql, pattern) -%}
    ({{ sql }}) ~ {{ dbt_gate.literal(pattern) }}
{%- endmacro %}


{% macro postgres__canonical_text(column) %}
    {% set value = column.sql %}
    {% if column.kind == 'timestamptz' %}
        (to_json({{ value }} at time zone 'UTC') #>> '{}')
    {% elif column.kind in ('date', 'timestamp') %}
        {#- A plain cast follows the connection's DateStyle. #}
        (to_json({{ value }}) #>> '{}')
    {% elif column.kind == 'decimal' %}
        cast(trim_scale({{ value }}) as text)
    {% elif column.kind == 'json' %}
        {#- jsonb refuses \u0000, and its error would show the document. #}
        case when strpos(cast({{ value }} as text), 'u0000') > 0 then cast({{ value }} as text) else cast(cast({{ value }} as jsonb) as text) end
    {% else %}
        cast({{ value }} as text)
    {% endif %}
{% endmacro %}


{% macro postgres__text_settings() %}
    {{ return({'TimeZone': 'UTC', 'DateStyle': 'ISO', 'IntervalStyle': 'postgres', 'bytea_output': 'hex', 'extra_float_digits': '1'}) }}
{% endmacro %}


{% macro postgres__set_for_now(settings) %}{{ return(dbt_gate.set_for('local', settings)) }}{% endmacro %}
