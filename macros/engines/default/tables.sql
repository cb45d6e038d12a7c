{#- A table that must survive a crash, without the model's own config. -#}
{% macro create_kept_sql(relation, select) %}{{ return(adapter.dispatch('create_kept_sql', 'dbt_gate')(relation, select)) }}{% endmacro %}

{% macro default__create_kept_sql(relation, select) -%}
create table {{ relation }} as
{{ select | trim }}
{%- endmacro %}


{#- A select list of `columns`, in types that take NULL, so that their values can be erased. -#}
{% macro erasable_list(columns) %}{{ return(adapter.dispatch('erasable_list', 'dbt_gate')(columns)) }}{% endmacro %}

{% macro default__erasable_list(columns) %}{{ return(dbt_gate.column_list(columns)) }}{% endmacro %}


{#- Give a table of the build's rows the name that it is kept under, in the same schema. Like `run_soon`, it may wait to be sent. -#}
{% macro put_in_place(build, table, kept, replacing=false) %}
    {{ return(adapter.dispatch('put_in_place', 'dbt_gate')(build, table, kept, replacing)) }}
{% endmacro %}

{% macro default__put_in_place(build, table, kept, replacing) %}
    {% if replacing %}{% do adapter.drop_relation(kept) %}{% endif %}
    {% do adapter.rename_relation(table, kept) %}
    {% do dbt_gate.comment_as_personal(kept) %}
{% endmacro %}


{#- Give `table` the model's name. Returns the relations to drop after the commit. -#}
{% macro swap_in(table, target_relation) %}
    {% do dbt_gate.write_beside(target_relation) %}
    {{ return(adapter.dispatch('swap_in', 'dbt_gate')(table, target_relation, load_cached_relation(target_relation))) }}
{% endmacro %}

{% macro default__swap_in(table, target_relation, existing_relation) %}
    {% if existing_relation %}{% do adapter.drop_relation(existing_relation) %}{% endif %}
    {% do adapter.rename_relation(table, target_relation) %}
    {{ return([]) }}
{% endmacro %}


{#- Make sure that the rest of the build is one transaction, where the engine has them. Like `run_soon`, it may wait to be sent. -#}
{% macro begin_transaction(build) %}{{ return(adapter.dispatch('begin_transaction', 'dbt_gate')(build)) }}{% endmacro %}

{% macro default__begin_transaction(build) %}{% endmacro %}


{#- Comes before a build writes in the database of `relation`, unless it has just done so. `drop_own_table` and `swap_in` see to it. -#}
{% macro write_beside(relation) %}{{ return(adapter.dispatch('write_beside', 'dbt_gate')(relation)) }}{% endmacro %}

{% macro default__write_beside(relation) %}{% endmacro %}


{#- End what `begin_transaction` began. `adapter.commit()` alone may not. -#}
{% macro commit_transaction() %}{{ return(adapter.dispatch('commit_transaction', 'dbt_gate')()) }}{% endmacro %}

{% macro default__commit_transaction() %}{% do adapter.commit() %}{% endmacro %}


{#- SQL to put before an update or a delete on a table of the build's own. -#}
{% macro before_changing_rows(relation) %}{{ return(adapter.dispatch('before_changing_rows', 'dbt_gate')(relation)) }}{% endmacro %}

{% macro default__before_changing_rows(relation) %}{{ return('') }}{% endmacro %}


{#- Let a table of the build's own take longer texts than the query that made it could give, as a repair may have. -#}
{% macro widen_text(relation) %}{{ return(adapter.dispatch('widen_text', 'dbt_gate')(relation)) }}{% endmacro %}

{% macro default__widen_text(relation) %}{% endmacro %}


{#- The type in which a value is already as the type `declared` would make it, yet none is refused. none if the column needs none. -#}
{% macro rounding_type(column, declared) %}{{ return(adapter.dispatch('rounding_type', 'dbt_gate')(column, declared)) }}{% endmacro %}

{% macro default__rounding_type(column, declared) %}{{ return(none) }}{% endmacro %}
