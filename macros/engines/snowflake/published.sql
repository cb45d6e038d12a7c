{% macro snowflake__relation_at(relation) %}
    {{ return(dbt_gate.only_relation_in(dbt_gate._snowflake_listing(dbt_gate.snowflake_listing_of(relation), quotes=true))) }}
{% endmacro %}


{% macro snowflake__relations_beside(relation) %}
    {{ return(dbt_gate._snowflake_listing(dbt_gate.snowflake_listing_of(relation, whole_schema=true), relation.render().endswith('"'))) }}
{% endmacro %}


{#- The seal is the last word of the table's comment. Names are spelt as a project that `quotes` them, or does not, has them. -#}
{% macro _snowflake_listing(listed, quotes) %}
    {% set rows = [] %}
    {% for row in run_query('select table_name, table_type, comment, is_dynamic, is_hybrid from ' ~ listed).rows if quotes or row[0] == row[0] | upper %}
        {% set name = row[0] if quotes else dbt_gate.folded(row[0]) %}
        {% set is_view = row[1].endswith('VIEW') %}
        {% set seals = modules.re.findall('\\b(dbt_gate_(?:[0-9a-f]{12}_[0-9a-f]{12}|placeholder))$', row[2] or '') %}
        {% set kind = row[1] | lower if is_view else 'dynamic table' if row[3] == 'YES' else 'hybrid table' if row[4] == 'YES' else 'table' %}
        {% do rows.append([name, kind, seals[0] if seals and not is_view else none, false]) %}
    {% endfor %}
    {{ return(dbt_gate.as_listing(rows)) }}
{% endmacro %}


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
    {% if column.kind == 'json' %}{{ return('cast(try_parse_json(' ~ text ~ ') as ' ~ column.type ~ ')') }}{% endif %}
    {% if column.kind == 'nested' %}{{ return('cast(cast(try_parse_json(' ~ text ~ ') as array) as ' ~ column.type ~ ')') }}{% endif %}
    {% set is_tried = column.kind != 'other' or column.type.startswith('TIME') %}
    {{ return(('try_cast(' if is_tried else 'cast(') ~ text ~ ' as ' ~ column.type ~ ')') }}
{% endmacro %}


{% macro snowflake__converted_time(old, new, zone) %}
    {% if new.kind == 'date' %}{{ return(dbt_gate.day_of(old, zone)) }}{% endif %}
    {% set utc = dbt_gate.snowflake_utc_time(old, zone) %}
    {% set value = utc if new.kind == 'timestamp' else dbt_gate.moment_from_utc(utc) %}
    {{ return('cast(' ~ value ~ ' as ' ~ new.type ~ ')') }}
{% endmacro %}
