{#- The seal is the last word of the table's comment. -#}
{% macro snowflake__occupant_of(relation) %}
    {% set rows = run_query('select table_type, comment from ' ~ dbt_gate.snowflake_listing_of(relation)).rows %}
    {% if not rows %}{{ return({'kind': none, 'seal': none}) }}{% endif %}
    {% if rows[0][0].endswith('VIEW') %}{{ return({'kind': rows[0][0] | lower, 'seal': none}) }}{% endif %}
    {% set seals = modules.re.findall('\\b(dbt_gate_(?:[0-9a-f]{12}_[0-9a-f]{12}|placeholder))$', rows[0][1] or '') %}
    {{ return({'kind': 'table', 'seal': seals[0] if seals else none}) }}
{% endmacro %}


{% macro snowflake__create_sealed_sql(relation, columns, seal) -%}
create table {{ relation }} ({{ dbt_gate.column_definitions(columns) }}) comment = '{{ seal }}'
{%- endmacro %}


{% macro snowflake__collations_of(relation, columns) %}
    {% set collations = {} %}
    {% for row in run_query('describe table ' ~ relation).rows %}
        {% if ' COLLATE ' in row[1] %}{% do collations.update({columns[loop.index0].name: row[1].split(' COLLATE ')[1]}) %}{% endif %}
    {% endfor %}
    {{ return(collations) }}
{% endmacro %}


{% macro snowflake__collated(sql, collation) %}{{ return('collate(' ~ sql ~ ', ' ~ (collation or "''") ~ ')') }}{% endmacro %}


{#- `try_cast` takes only text. The text of a moment needs its offset, or it would be read in the session's zone. -#}
{% macro snowflake__converted(old, new) %}
    {% set text = '(' ~ dbt_gate.canonical_text(old) ~ (" || '+00:00')" if old.kind == 'timestamptz' else ')') %}
    {{ return(dbt_gate.snowflake_from_text(text, new)) }}
{% endmacro %}


{#- The value of the column's type that a text spells, or NULL. Where `try_cast` lacks the type, one that it does not spell is an error. -#}
{% macro snowflake_from_text(text, column) %}
    {% if column.type == 'VARCHAR' %}{{ return(text) }}{% endif %}
    {% if column.kind in ('json', 'nested') %}{{ return('cast(try_parse_json(' ~ text ~ ') as ' ~ column.type ~ ')') }}{% endif %}
    {% set is_tried = column.kind != 'other' or column.type.startswith('TIME') %}
    {{ return(('try_cast(' if is_tried else 'cast(') ~ text ~ ' as ' ~ column.type ~ ')') }}
{% endmacro %}


{% macro snowflake__converted_time(old, new, zone) %}
    {% if new.kind == 'date' %}{{ return(dbt_gate.day_of(old, zone)) }}{% endif %}
    {% set utc = dbt_gate.snowflake_utc_time(old, zone) %}
    {% set value = utc if new.kind == 'timestamp' else dbt_gate.moment_from_utc(utc) %}
    {{ return('cast(' ~ value ~ ' as ' ~ new.type ~ ')') }}
{% endmacro %}
