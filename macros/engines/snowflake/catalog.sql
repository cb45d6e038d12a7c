{#- For a `from`: the information schema's row of a relation, or those of its schema. SHOW is an error where the schema is missing. -#}
{% macro snowflake_listing_of(relation, whole_schema=false) -%}
    {%- set stored = dbt_gate.snowflake_stored_names(relation) -%}
    {{ dbt_gate.quoted(stored[0]) }}.information_schema.tables
where table_schema = {{ dbt_gate.literal(stored[1]) }}{{ ' and table_name = ' ~ dbt_gate.literal(stored[2]) if not whole_schema }}
{%- endmacro %}


{% macro snowflake_stored_names(relation) %}
    {% set stored = [] %}
    {% for part in modules.re.findall('"[^"]*"|[^.]+', relation.render()) %}
        {% do stored.append(part[1:-1] if part.startswith('"') else part | upper) %}
    {% endfor %}
    {{ return(stored) }}
{% endmacro %}


{#- A text's length is left out. Snowflake infers it from the query, so it changes with a model's longest constant. -#}
{% macro snowflake__column_types(table) %}
    {% set rows = [] %}
    {% for row in run_query('describe table ' ~ table).rows %}
        {% set type = modules.re.sub('^VARCHAR[(][0-9]+[)]$', 'VARCHAR', row[1].split(' COLLATE ')[0]) %}
        {% set is_whole = modules.re.search('^NUMBER[(][0-9]+,0[)]$', type) %}
        {% do rows.append((row[0], type, 'bigint' if is_whole else 'array' if type.startswith('VECTOR') else type)) %}
    {% endfor %}
    {{ return(rows) }}
{% endmacro %}


{#- Snowflake creates a schema once, however many ask at a time. -#}
{% macro snowflake__create_gate_schema(schema) %}
    {% if not dbt_gate.schema_exists(schema) %}{% do adapter.create_schema(schema) %}{% endif %}
    {% for sql in dbt_gate.snowflake_close_schema_sql() %}{% do run_query(sql) %}{% endfor %}
{% endmacro %}
