{#- Set the engine's planner up for the split's statements, and back again for the model's hooks. -#}
{% macro plan_for_split(build) %}{{ return(adapter.dispatch('plan_for_split', 'dbt_gate')(build)) }}{% endmacro %}

{% macro default__plan_for_split(build) %}{% endmacro %}

{% macro plan_as_usual(build) %}{{ return(adapter.dispatch('plan_as_usual', 'dbt_gate')(build)) }}{% endmacro %}

{% macro default__plan_as_usual(build) %}{% endmacro %}


{#- The same for a test that joins every row of a plain table to others, until its transaction ends. -#}
{% macro plan_for_lookups() %}{{ return(adapter.dispatch('plan_for_lookups', 'dbt_gate')()) }}{% endmacro %}

{% macro default__plan_for_lookups() %}{% endmacro %}


{#- A table that lasts for one build, and is about to be joined. -#}
{% macro create_scratch_sql(relation, select) %}{{ return(adapter.dispatch('create_scratch_sql', 'dbt_gate')(relation, select)) }}{% endmacro %}

{% macro default__create_scratch_sql(relation, select) %}{{ return(dbt_gate.create_kept_sql(relation, select)) }}{% endmacro %}


{#- A cheap digest, never NULL and never kept. Equal values give equal digests; other values may too. -#}
{% macro digest_of(values) %}{{ return(adapter.dispatch('digest_of', 'dbt_gate')(values)) }}{% endmacro %}

{% macro default__digest_of(values) %}{{ return(dbt_gate.md5(dbt_gate.joined([dbt_gate.as_text(values[0])]))) }}{% endmacro %}


{#- The same for a key's columns, as the table `stage` has them. A key with a NULL in it may give NULL. -#}
{% macro key_digest(key, stage=none) %}{{ return(adapter.dispatch('key_digest', 'dbt_gate')(key, stage)) }}{% endmacro %}

{% macro default__key_digest(key, stage) %}{{ return(dbt_gate.digest_of(dbt_gate.comparables(key))) }}{% endmacro %}


{#- A select of the digests that several of `rows` have, each once, in a column called `name`. -#}
{% macro repeated_digests_sql(rows, digest, name) %}
    {{ return(adapter.dispatch('repeated_digests_sql', 'dbt_gate')(rows, digest, name)) }}
{% endmacro %}

{% macro default__repeated_digests_sql(rows, digest, name) -%}
select {{ digest }} as {{ name }}
from {{ rows }}
group by 1
having count(*) > 1
{%- endmacro %}


{#- Values to sort by, on which two rows with these columns tie exactly when their `row_text` is equal. They are never kept. -#}
{% macro payload(columns) %}{{ return(adapter.dispatch('payload', 'dbt_gate')(columns)) }}{% endmacro %}

{% macro default__payload(columns) %}{{ return([dbt_gate.row_text(columns)] if columns else []) }}{% endmacro %}

{#- Most columns compare as they are; past 300, the rest share a text to fit a select list. `bytewise` has a text compare so. -#}
{% macro payload_by_columns(columns, bytewise=' collate "C"') %}
    {% set values, rest = [], [] %}
    {% for column in columns %}
        {% if values | length >= 300 %}
            {% do rest.append(column) %}
        {% elif column.kind in ('integer', 'decimal', 'date', 'timestamp', 'timestamptz', 'boolean') %}
            {% do values.append(column.sql) %}
        {% else %}
            {% do values.append('(' ~ dbt_gate.canonical_text(column) ~ ')' ~ bytewise) %}
        {% endif %}
    {% endfor %}
    {{ return(values + ([dbt_gate.row_text(rest) ~ bytewise] if rest else [])) }}
{% endmacro %}


{#- Delete the rows whose engine row id the subquery `removed` gives. -#}
{% macro delete_rows_sql(relation, removed) %}{{ return(adapter.dispatch('delete_rows_sql', 'dbt_gate')(relation, removed)) }}{% endmacro %}

{% macro default__delete_rows_sql(relation, removed) -%}
delete from {{ relation }}
where {{ dbt_gate.engine().row_id }} in {{ removed }}
{%- endmacro %}
