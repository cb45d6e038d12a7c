{#- A backslash escapes. A control character is escaped too, so that the statement stays readable. -#}
{% macro snowflake__literal(text) %}
    {% set escaped = text | replace('\\', '\\\\') | replace("'", "''") | replace('\n', '\\n') | replace('\r', '\\r') | replace('\t', '\\t') %}
    {{ return("'" ~ escaped ~ "'") }}
{% endmacro %}


{#- Snowflake's listagg gives '' for no texts. -#}
{% macro snowflake__listed(value, separator, order) -%}
    case when count({{ value }}) > 0 then listagg({{ value }}, {{ separator }}) within group (order by {{ order }}) end
{%- endmacro %}


{#- Its regex functions refuse a text that has a collation. -#}
{% macro snowflake__matches(sql, pattern) -%}
    {%- set regex = dbt_gate.snowflake_regex(pattern) -%}
    (regexp_instr({{ dbt_gate.collated(sql, {}) }}, {{ regex.sql }}, 1, 1, 0, '{{ regex.flags }}') > 0)
{%- endmacro %}


{#- A plain cast of a date, a time or bytes follows the session's formats, and one of a float may drop digits. -#}
{% macro snowflake__canonical_text(column) %}
    {% set value, text = column.sql, dbt_gate.as_text(column.sql) %}
    {% if column.kind == 'date' %}
        to_char({{ value }}, 'YYYY-MM-DD')
    {% elif column.kind in ('timestamp', 'timestamptz') %}
        {{ dbt_gate.number_text('to_char(' ~ dbt_gate.snowflake_utc_time(column, 'UTC') ~ ", 'YYYY-MM-DD HH24:MI:SS.FF9')") }}
    {% elif column.kind == 'decimal' %}
        {{ dbt_gate.number_text(value) }}
    {% elif column.kind == 'float' %}
        case when cast({{ text }} as double) = {{ value }} then {{ text }} else to_char({{ value }}, 'FM0.0000000000000000EEEEE') end
    {% elif column.kind == 'nested' %}
        {#- A VECTOR can be cast to ARRAY alone. #}
        to_json(cast(cast({{ value }} as array) as variant))
    {% elif column.kind == 'json' or column.type in ('GEOGRAPHY', 'GEOMETRY') %}
        to_json(cast({{ value }} as variant))
    {% elif column.kind == 'text' %}
        {{ dbt_gate.collated(text, {}) }}
    {% elif (column.type or '').startswith('TIME') %}
        to_char({{ value }}, 'HH24:MI:SS.FF9')
    {% elif (column.type or '').startswith('BINARY') %}
        hex_encode({{ value }})
    {% else %}
        {{ text }}
    {% endif %}
{% endmacro %}
