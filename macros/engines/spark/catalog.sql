{#- dbt compares names by case, and the metastore keeps them in lower case. -#}
{% macro spark__schema_exists(relation) %}
    {{ return(relation.schema | lower in run_query('show databases').rows | map(attribute=0) | map('lower') | list) }}
{% endmacro %}


{#- dbt's own listing describes every table of the schema, one call to the metastore each. -#}
{% macro spark__table_exists(relation) %}
    {% if not dbt_gate.schema_exists(relation) %}{{ return(false) }}{% endif %}
    {% set tables = run_query('show tables in ' ~ relation.without_identifier() ~ ' like ' ~ dbt_gate.literal(relation.identifier)) %}
    {{ return(tables.rows | rejectattr(2) | list | length > 0) }}
{% endmacro %}


{% macro spark__column_types(table) %}
    {% set rows = [] %}
    {% for name, type, _ in run_query('describe query select * from ' ~ table).rows %}
        {% if 'more field' in type %}
            {#- DESCRIBE cuts a long struct short. -#}
            {% set type = run_query('select typeof(first(' ~ dbt_gate.quoted(name) ~ ')) as type from ' ~ table ~ ' where 1 = 0').rows[0][0] %}
        {% endif %}
        {#- Spark's plain `timestamp` is a moment, shown in the session's zone. -#}
        {% do rows.append((name, type, 'timestamptz' if type == 'timestamp' else type)) %}
    {% endfor %}
    {{ return(rows) }}
{% endmacro %}
