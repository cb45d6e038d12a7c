{#- The rows of a query that gives only names, counts, flags and our own JSON. The enforcer sends it through its own cursor. -#}
{% macro catalog_rows(sql) %}{{ return(adapter.dispatch('catalog_rows', 'dbt_gate')(sql)) }}{% endmacro %}

{% macro default__catalog_rows(sql) %}{{ return(run_query(sql).rows) }}{% endmacro %}


{#- The same for a query in which `:table` stands for a table's name, as a text. The enforcer asks it for many tables at once. -#}
{% macro rows_about(table, sql) %}
    {{ return(dbt_gate.catalog_rows(sql | replace(':table', dbt_gate.literal(table | string)))) }}
{% endmacro %}


{#- An engine of ours asks the database, since another process may have made the table since dbt filled its cache. -#}
{% macro table_exists(relation) %}{{ return(adapter.dispatch('table_exists', 'dbt_gate')(relation)) }}{% endmacro %}

{% macro default__table_exists(relation) %}{{ return(dbt_gate.relation_at(relation).kind is not none) }}{% endmacro %}


{#-
    A table's columns, as {name, sql, type, kind}. `type` is the engine's full spelling, and `kind` one of
    text, json, integer, decimal, float, date, timestamp, timestamptz, boolean, nested and other.
    `name` is as `folded` gives it, unless another column is called that. Only `sql` is sure to be the column's own spelling.
-#}
{% macro columns_of(table) %}
    {% set kinds = [
        ('nested', '.*\\]$|(array|struct|map|union|row|record)\\b'),
        ('json', 'jsonb?$|variant|object|super'),
        ('text', '(text|n?varchar|n?char|character|string|citext|bpchar|name|enum)\\b'),
        ('integer', '(u?(tiny|small|big|huge)?int(eger|[0-9]+)?|long)$'),
        ('decimal', '(numeric|decimal|number|bignumeric)\\b'),
        ('float', 'real|double|float'),
        ('date', 'date$'),
        ('timestamptz', 'timestamp.* with time zone|timestamp_?l?tz'),
        ('timestamp', 'timestamp|datetime'),
        ('boolean', 'bool'),
        ('other', ''),
    ] %}
    {% set columns, kind_of = [], {} %}
    {% set listed = adapter.dispatch('column_types', 'dbt_gate')(table | string) %}
    {% set stored_names = listed | map(attribute=0) | list if dbt_gate.engine().get('upper_case_names') else none %}
    {% for stored, type, family in listed %}
        {% set name = stored if stored_names is none or stored | lower in stored_names else dbt_gate.folded(stored) %}
        {% for kind, pattern in kinds %}
            {% if family in kind_of %}{% break %}{% endif %}
            {% if modules.re.search('^(?:' ~ pattern ~ ')', family | lower) %}{% do kind_of.update({family: kind}) %}{% endif %}
        {% endfor %}
        {% do columns.append({'name': name, 'sql': dbt_gate.quoted(stored), 'type': type, 'kind': kind_of[family]}) %}
    {% endfor %}
    {{ return(columns) }}
{% endmacro %}

{#- Rows of name, type, and the standard name of the type that it behaves like. -#}
{% macro default__column_types(table) %}
    {% set rows = [] %}
    {% for column in adapter.get_column_schema_from_query('select * from ' ~ table ~ ' where 1 = 0') %}
        {% do rows.append((column.name, column.data_type, column.data_type)) %}
    {% endfor %}
    {{ return(rows) }}
{% endmacro %}


{% macro quoted(name) %}
    {#- Some adapters escape a quote mark inside a name, and others do not. -#}
    {% set opening, closing = adapter.quote('x').split('x') %}
    {{ return(opening ~ name | replace(closing, closing * 2) ~ closing) }}
{% endmacro %}


{#- A name that the engine gave, as we know it. One that needs no quotes is in lower case on every engine, in messages and hashes too. -#}
{% macro folded(name) %}
    {% set is_plain = dbt_gate.engine().get('upper_case_names') and modules.re.search('^[A-Z_][A-Z0-9_$]*$', name) %}
    {{ return(name | lower if is_plain else name) }}
{% endmacro %}


{#- SQL for a name that we know, where the engine cannot be asked how it spells it. -#}
{% macro unfolded(name) %}
    {{ return(dbt_gate.quoted(name | upper if dbt_gate.folded(name | upper) == name else name)) }}
{% endmacro %}


{#- A query's rows, each by the names of its columns, in lower case. -#}
{% macro named_rows(sql) %}
    {% set result, rows = run_query(sql), [] %}
    {% for row in result.rows %}
        {% set named = {} %}
        {% for name in result.column_names %}{% do named.update({name | lower: row[loop.index0]}) %}{% endfor %}
        {% do rows.append(named) %}
    {% endfor %}
    {{ return(rows) }}
{% endmacro %}


{#- Threads race to create the schema and Jinja cannot catch the loser's error, so one creates it and the others wait. -#}
{% macro ensure_gate_schema() %}
    {% if not dbt_gate.shared().get('has_gate_schema') %}
        {% do adapter.dispatch('create_gate_schema', 'dbt_gate')(dbt_gate.gate_table('runs').without_identifier()) %}
        {% do dbt_gate.shared().update({'has_gate_schema': true}) %}
    {% endif %}
{% endmacro %}

{% macro default__create_gate_schema(schema) %}
    {% set shared = dbt_gate.shared() %}
    {% set is_first = shared.setdefault('schema_maker', model.unique_id) == model.unique_id %}
    {% set deadline = modules.datetime.datetime.now().timestamp() + (0 if is_first else 10) %}
    {#- Jinja cannot sleep, so it waits by asking. If the first thread has failed, each then meets the error for itself. -#}
    {% for _ in range(100000) %}
        {% if shared.get('has_gate_schema') or dbt_gate.schema_exists(schema) %}{{ return(none) }}{% endif %}
        {% if modules.datetime.datetime.now().timestamp() >= deadline %}{% break %}{% endif %}
    {% endfor %}
    {% do adapter.create_schema(schema) %}
{% endmacro %}


{% macro schema_exists(relation) %}{{ return(adapter.dispatch('schema_exists', 'dbt_gate')(relation)) }}{% endmacro %}

{% macro default__schema_exists(relation) %}
    {{ return(adapter.check_schema_exists(relation.database, relation.schema)) }}
{% endmacro %}


{#- Only a relation that dbt has made itself is found again in any letter case. -#}
{% macro tell_cache_of(relation) %}
    {% do adapter.cache_added(relation.incorporate(dbt_created=true) if dbt_gate.engine().get('upper_case_names') else relation) %}
{% endmacro %}


{#- Tell dbt's cache of a table that its own listing misses. -#}
{% macro add_unlisted_to_cache(relation) %}{{ return(adapter.dispatch('add_unlisted_to_cache', 'dbt_gate')(relation)) }}{% endmacro %}

{% macro default__add_unlisted_to_cache(relation) %}{% endmacro %}


{% macro closing_notice() %}
    {{ return('dbt_gate keeps held rows here, and has taken back the grants that this schema inherited.') }}
{% endmacro %}

{% macro personal_data_notice() %}
    {{ return('Kept by dbt_gate. May hold personal data: grant access with care.') }}
{% endmacro %}

{% macro comment_as_personal(relation) %}{{ return(adapter.dispatch('comment_as_personal', 'dbt_gate')(relation)) }}{% endmacro %}

{% macro default__comment_as_personal(relation) %}
    {% do run_query('comment on table ' ~ relation ~ ' is ' ~ dbt_gate.literal(dbt_gate.personal_data_notice())) %}
{% endmacro %}
