{#-
    What has a relation's name: {kind, seal}, and `hides_rows` where an engine can. `kind` is table, view, materialized view or none.
    A seal says whose a table is. It is kept where a dump and restore keeps it, and another table of the same name would not.
-#}
{% macro relation_at(relation) %}{{ return(adapter.dispatch('relation_at', 'dbt_gate')(relation)) }}{% endmacro %}

{% macro default__relation_at(relation) %}
    {% set found = adapter.get_relation(relation.database, relation.schema, relation.identifier) %}
    {{ return({'kind': none if found is none else 'table' if found.is_table else 'view', 'seal': none}) }}
{% endmacro %}


{#- The same, from a listing of the relation's schema. `listings` keeps those that have been read. -#}
{% macro listed_relation_at(relation, listings) %}
    {% set schema = relation.database ~ '.' ~ relation.schema %}
    {% if schema not in listings %}{% do listings.update({schema: adapter.dispatch('relations_beside', 'dbt_gate')(relation)}) %}{% endif %}
    {% if listings[schema] is none %}{{ return(dbt_gate.relation_at(relation)) }}{% endif %}

    {% set found = listings[schema].get(relation.identifier | lower) %}
    {% if not found %}{{ return({'kind': none, 'seal': none}) }}{% endif %}
    {#- Only the engine knows whether another letter case is the same name. -#}
    {{ return(found.existing if found.name == relation.identifier else dbt_gate.relation_at(relation)) }}
{% endmacro %}


{#- {name in lower case: {name, existing}}, or none where the engine has no quick listing. -#}
{% macro default__relations_beside(relation) %}{{ return(none) }}{% endmacro %}


{#- Such a listing, from rows of name, kind, seal and `hides_rows`. -#}
{% macro as_listing(rows) %}
    {% set listing = {} %}
    {% for row in rows %}
        {% do listing.update({row[0] | lower: {'name': row[0], 'existing': {'kind': row[1], 'seal': row[2], 'hides_rows': row[3]}}}) %}
    {% endfor %}
    {{ return(listing) }}
{% endmacro %}


{% macro only_relation_in(listing) %}
    {{ return((listing.values() | first).existing if listing else {'kind': none, 'seal': none}) }}
{% endmacro %}


{#- An empty table with a seal. -#}
{% macro create_sealed_sql(relation, columns, seal) %}
    {{ return(adapter.dispatch('create_sealed_sql', 'dbt_gate')(relation, columns, seal)) }}
{% endmacro %}

{% macro default__create_sealed_sql(relation, columns, seal) -%}
create table {{ relation }} ({{ dbt_gate.column_definitions(columns) }})
{%- endmacro %}

{% macro column_definitions(columns) -%}
    {% for column in columns %}{{ column.sql }} {{ column.type }}{{ ' collate ' ~ column.collation if column.get('collation') }}{{ ', ' if not loop.last }}{% endfor %}
{%- endmacro %}


{#- The next version joins all of history to this batch. Like `run_soon`, it may wait to be sent. -#}
{% macro prepare_for_join(build, batch) %}{{ return(adapter.dispatch('prepare_for_join', 'dbt_gate')(build, batch)) }}{% endmacro %}

{% macro default__prepare_for_join(build, batch) %}{% endmacro %}


{#- For a test that groups such a next version by a key, until its transaction ends. -#}
{% macro plan_for_many_groups() %}{{ return(adapter.dispatch('plan_for_many_groups', 'dbt_gate')()) }}{% endmacro %}

{% macro default__plan_for_many_groups() %}{% endmacro %}


{#- `columns_of`, with the `collation` of each column whose own is not the default. -#}
{% macro collated_columns_of(relation) %}
    {% set columns, collated = dbt_gate.columns_of(relation), [] %}
    {% set collations = adapter.dispatch('collations_of', 'dbt_gate')(relation, columns) %}
    {% for column in columns %}{% do collated.append(dict(column, collation=collations.get(column.name))) %}{% endfor %}
    {{ return(collated) }}
{% endmacro %}

{% macro default__collations_of(relation, columns) %}{{ return({}) }}{% endmacro %}


{#- A value under a column's collation, or under the default if that has none. -#}
{% macro collated(sql, column) %}{{ return(adapter.dispatch('collated', 'dbt_gate')(sql, column.get('collation'))) }}{% endmacro %}

{% macro default__collated(sql, collation) %}{{ return('(' ~ sql ~ ' collate ' ~ (collation or '"C"') ~ ')') }}{% endmacro %}


{#- A published value in a column's new type. A date is a day of `zone`. A guard holds the publish if a value would be lost. -#}
{% macro converted(old, new, zone) %}
    {% set times = dbt_gate.time_kinds() %}
    {% if old.kind != new.kind and old.kind in times and new.kind in times %}
        {{ return(adapter.dispatch('converted_time', 'dbt_gate')(old, new, zone)) }}
    {% endif %}
    {{ return(adapter.dispatch('converted', 'dbt_gate')(old, new)) }}
{% endmacro %}

{% macro default__converted(old, new) -%}
    try_cast({{ old.sql }} as {{ new.type }})
{%- endmacro %}

{% macro default__converted_time(old, new, zone) %}{{ return(dbt_gate.default__converted(old, new)) }}{% endmacro %}

{#- A plain cast would go by the connection's zone. A time without a zone is UTC. -#}
{% macro converted_at_time_zone(old, new, zone) %}
    {% if new.kind == 'date' %}{{ return(dbt_gate.day_of(old, zone)) }}{% endif %}
    {% set moment = old.sql if old.kind == 'timestamptz'
        else '(cast(' ~ old.sql ~ ' as timestamp) at time zone ' ~ dbt_gate.literal(zone if old.kind == 'date' else 'UTC') ~ ')' %}
    {{ return('cast(' ~ moment ~ (" at time zone 'UTC'" if new.kind == 'timestamp' else '') ~ ' as ' ~ new.type ~ ')') }}
{% endmacro %}
