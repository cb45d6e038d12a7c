{#- A table that lasts for one build, and is about to be joined. -#}
{% macro create_scratch_sql(relation, select) %}{{ return(adapter.dispatch('create_scratch_sql', 'dbt_gate')(relation, select)) }}{% endmacro %}

{% macro default__create_scratch_sql(relation, select) %}{{ return(dbt_gate.create_kept_sql(relation, select)) }}{% endmacro %}


{#- A cheap digest of a key, given as a list of SQL values. Equal keys give equal digests; other keys may too. -#}
{% macro key_digest(values) %}{{ return(adapter.dispatch('key_digest', 'dbt_gate')(values)) }}{% endmacro %}

{% macro default__key_digest(values) %}{{ return(dbt_gate.md5(values[0])) }}{% endmacro %}


{#- A value that is equal for two rows of one table exactly when these columns are. It is never stored. -#}
{% macro payload(columns) %}{{ return(adapter.dispatch('payload', 'dbt_gate')(columns)) }}{% endmacro %}

{% macro default__payload(columns) %}{{ return(dbt_gate.row_text(columns)) }}{% endmacro %}


{#- Delete the rows whose engine row id the subquery `removed` gives. -#}
{% macro delete_rows_sql(relation, removed) %}{{ return(adapter.dispatch('delete_rows_sql', 'dbt_gate')(relation, removed)) }}{% endmacro %}

{% macro default__delete_rows_sql(relation, removed) -%}
delete from {{ relation }}
where {{ dbt_gate.engine().row_id }} in {{ removed }}
{%- endmacro %}
