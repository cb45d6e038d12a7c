{#- The whole table as publishing a build would leave it. `stamp` is that build's. -#}
{% macro next_version_sql(node, stamp) -%}
{%- if dbt_gate.covers_table(stamp.publish) -%}
select *
from {{ dbt_gate.arriving_rows(stamp) }} as new_row
{%- else -%}
{%- set columns = dbt_gate.collated_columns_of(dbt_gate.candidate_of(node)) -%}
{%- set table = dbt_gate.own_table_of(node) -%}
{%- set old_columns = dbt_gate.collated_columns_of(table) -%}
{%- set was = (dbt_gate.state_of(node).publication or {}).get('window_column') -%}
{%- set matched = dbt_gate.with_renamed(old_columns, columns, was, stamp.traits.get('window_column')) -%}
{%- set change = {'stamp': stamp, 'columns': columns, 'old_columns': matched} -%}
{%- set arriving = dbt_gate.collated_columns_of(dbt_gate.table_for(node, 'merged')) if stamp.publish.get('merged') else columns -%}
{%- set after = arriving if stamp.publish.get('merged') else dbt_gate.columns_after(old_columns, columns) -%}
{%- set unchanged = dbt_gate.is_unchanged(dict(change, columns=arriving)) -%}
{%- set is_redelivered = 'exists (select 1 from ' ~ dbt_gate.arriving_rows(stamp) ~ ' as new_row where ' ~ unchanged ~ ')' -%}
{%- set kept = dbt_gate.converted_columns(after, matched, dbt_gate.zones_of(stamp)) -%}
with tonight as (
    select {{ dbt_gate.converted_columns(after, arriving, {}) }}
    from {{ dbt_gate.arriving_rows(stamp) }} as new_row
    {%- if unchanged %}
    where not exists (select 1 from {{ table }} as old_row where {{ unchanged }})
    {%- endif %}
),
staying as (
    select {{ kept }}
    from {{ table }} as old_row
    where {{ dbt_gate.scopes_of(change) | map(attribute='outside') | join('\n        and ') or '1 = 1' }}
    {%- if unchanged %}
        and not {{ is_redelivered }}
    union all
    select {{ kept }}
    from {{ table }} as old_row
    where {{ is_redelivered }}
    {%- endif %}
)
select * from staying
union all
select * from tonight
{%- endif %}
{%- endmacro %}


{#- SQL: `old_row` and `new_row` differ in ignored columns at most. none where nothing is ignored, and so either will do. -#}
{% macro is_unchanged(change) %}
    {% set ignored = dbt_gate.ignored_by(change.stamp) %}
    {% if not ignored %}{{ return(none) }}{% endif %}
    {% set compared = change.columns | rejectattr('name', 'in', ignored) | list %}
    {% set old = change.old_columns | selectattr('name', 'in', compared | map(attribute='name') | list) | list %}
    {{ return(
        dbt_gate.same_key(change.stamp.publish.key, change.old_columns, change.columns)
        ~ ' and ' ~ dbt_gate.row_text(old, 'old_row') ~ ' = ' ~ dbt_gate.row_text(compared, 'new_row')
    ) }}
{% endmacro %}


{#- The table's columns in their places and with the batch's types, and then those that the batch brings. -#}
{% macro columns_after(old_columns, columns) %}
    {% set kept = [] %}
    {% for old in old_columns %}{% do kept.append(columns | selectattr('name', 'eq', old.name) | first or old) %}{% endfor %}
    {{ return(dbt_gate.union_of_columns(kept, columns)) }}
{% endmacro %}


{% macro union_of_columns(first, second) %}
    {{ return(first + second | rejectattr('name', 'in', first | map(attribute='name') | list) | list) }}
{% endmacro %}


{#- A select list of `wanted`, in their types and collations, from a table that has `present`. The rest are NULL. -#}
{% macro converted_columns(wanted, present, zones) %}
    {% set values = [] %}
    {% for column in wanted %}
        {% set old = present | selectattr('name', 'eq', column.name) | first %}
        {% if old and old != column %}
            {% set value = old.sql if old.type == column.type else dbt_gate.converted(old, column, zones.get(column.name, 'UTC')) %}
            {% set recollated = column.kind == 'text' and old.get('collation') != column.get('collation') %}
            {% do values.append((dbt_gate.collated(value, column) if recollated else value) ~ ' as ' ~ column.sql) %}
        {% else %}
            {% do values.append(column.sql if old else 'cast(null as ' ~ column.type ~ ') as ' ~ column.sql) %}
        {% endif %}
    {% endfor %}
    {{ return(values | join(', ')) }}
{% endmacro %}


{#- The model's next version, if its last build made one. dbt's cache learns of it, since macros such as dbt_utils' ask that. -#}
{% macro existing_next_version(node) %}
    {% set known = dbt_gate.shared().setdefault('next_versions', {}) %}
    {% set view = dbt_gate.next_version_of(node) %}
    {% set stamp = dbt_gate.stamp_of(node) if view.identifier not in known else none %}
    {% if stamp and not dbt_gate.is_of_earlier_dry_run(stamp) and dbt_gate.next_version_in(stamp) | string == view | string %}
        {% if node.config.materialized == 'view' and not dbt_gate.is_next_version_of_view_sound(node, stamp) %}{{ return(none) }}{% endif %}
        {% do known.update({view.identifier: node}) %}
    {% endif %}
    {% if view.identifier not in known %}{{ return(none) }}{% endif %}

    {% set told = dbt_gate.shared().setdefault('in_cache', {}) %}
    {% if view.identifier not in told %}{% do dbt_gate.tell_cache_of(view) %}{% endif %}
    {% do told.update({view.identifier: none}) %}
    {{ return(view) }}
{% endmacro %}


{#- The view that a stamp's build made, if it is still there. -#}
{% macro next_version_in(stamp) %}
    {% set name = stamp.publish.get('next') if stamp and stamp.publish else none %}
    {% set view = dbt_gate.gate_table(name).incorporate(type='view') if name else none %}
    {{ return(view if view and dbt_gate.table_exists(view) else none) }}
{% endmacro %}
