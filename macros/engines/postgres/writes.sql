{% macro postgres__transaction_id() %}{{ return(run_query("select 'id ' || txid_current() as id").rows[0][0]) }}{% endmacro %}


{#- The server keeps the account, so nothing needs noting beforehand. Only under `autocommit` is there no transaction to ask about. -#}
{% macro postgres__state_before_model_sql(table) %}{{ return(dbt_gate.state_of_rows(table) if target.get('autocommit') else none) }}{% endmacro %}


{#- A session's counts may include its earlier transactions, so they count only with the lock of a write. -#}
{% macro postgres__states_around_model_sql(table, before) %}
    {% if before %}{{ return([dict(before, transaction=none), dbt_gate.state_of_rows(table)]) }}{% endif %}
    {% set oid = 'to_regclass(' ~ dbt_gate.literal(table.include(database=false).render()) ~ ')' %}
    {% set sql %}
select count(*) as writes
from pg_locks
where pid = pg_backend_pid() and relation = {{ oid }}
    and (mode = 'AccessExclusiveLock' or (mode = 'RowExclusiveLock' and {{ dbt_gate.postgres_rows_written(oid) }} > 0))
    {%- endset %}
    {{ return([{'rows': 0, 'transaction': 'open'}, {'rows': dbt_gate.catalog_rows(sql)[0][0], 'transaction': 'open'}]) }}
{% endmacro %}


{#- SQL: the rows of a table and its partitions that this session has written and not yet reported. It only grows within a transaction. -#}
{% macro postgres_rows_written(oid) -%}
(
    select sum(pg_stat_get_xact_tuples_inserted(part) + pg_stat_get_xact_tuples_updated(part) + pg_stat_get_xact_tuples_deleted(part))
    from (select {{ oid }} union select relid from pg_partition_tree({{ oid }})) as parts (part)
)
{%- endmacro %}
