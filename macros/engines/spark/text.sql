{#- A backslash escapes, and Spark fills in ${name} anywhere in a statement, within quotes too. -#}
{% macro spark__literal(text) %}
    {{ return("'" ~ text | replace('\\', '\\\\') | replace("'", "\\'") | replace('${', '$\\{') ~ "'") }}
{% endmacro %}


{% macro spark__joined(parts) %}{{ return("concat_ws('', " ~ parts | join(', ') ~ ')') }}{% endmacro %}


{% macro spark__matches(sql, pattern) -%}
    regexp_like({{ sql }}, {{ dbt_gate.literal(pattern) }})
{%- endmacro %}


{% macro spark__canonical_text(column) %}
    {% set value = column.sql %}
    {% if column.kind == 'timestamptz' %}
        cast({{ dbt_gate.spark_utc_time(value) }} as string)
    {% elif column.kind == 'decimal' %}
        {{ dbt_gate.number_text(value) }}
    {% elif column.kind in ('nested', 'json') %}
        {#- A map keeps its entries in the order that they came in. #}
        {% set sorted = 'transform(array_sort(map_keys({0})), _gate_key -> struct(_gate_key, {0}[_gate_key]))'.format(value) %}
        to_json({{ sorted if column.type.startswith('map') else value }}, map(
            'timeZone', 'UTC', 'timestampFormat', 'yyyy-MM-dd HH:mm:ss.SSSSSS', 'timestampNTZFormat', 'yyyy-MM-dd HH:mm:ss.SSSSSS'
        ))
    {% elif column.type == 'binary' %}
        hex({{ value }})
    {% else %}
        cast({{ value }} as string)
    {% endif %}
{% endmacro %}


{#- dbt-spark's listagg ignores the order. -#}
{% macro spark__listed(value, separator, order) -%}
    case when count({{ value }}) > 0 then array_join(array_sort(collect_list(named_struct('place', {{ order }}, 'text', {{ value }}))).text, {{ separator }}) end
{%- endmacro %}
