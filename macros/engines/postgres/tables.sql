{#- A column's `type` is never a domain. -#}
{% macro postgres__erasable_list(columns) -%}
    {% for column in columns %}cast({{ column.sql }} as {{ column.type }}) as {{ column.sql }}{{ ', ' if not loop.last }}{% endfor %}
{%- endmacro %}


{% macro postgres__put_in_place(build, table, kept, replacing) %}
    {% if replacing %}
        {% do adapter.cache_dropped(kept) %}
        {% do dbt_gate.run_soon(build, none, 'drop table if exists ' ~ kept ~ ' cascade') %}
    {% endif %}
    {% set sql %}
alter table {{ table }} rename to {{ kept.include(database=false, schema=false) }};
comment on table {{ kept }} is {{ dbt_gate.literal(dbt_gate.personal_data_notice()) }}
    {%- endset %}
    {% do dbt_gate.run_soon(build, 'Into its place', sql) %}
{% endmacro %}


{#- As in dbt's own table: the drop cascades to child views, and holding their locks until the commit invites deadlocks. -#}
{% macro postgres__swap_in(table, target_relation, existing_relation) %}
    {% set leftovers = [] %}
    {% if existing_relation %}
        {% set backup = existing_relation.incorporate(path={'identifier': dbt_gate.fitted(existing_relation.identifier, '__gate_old')}) %}
        {% do drop_relation_if_exists(load_cached_relation(backup)) %}
        {% do adapter.rename_relation(existing_relation, backup) %}
        {% do leftovers.append(backup) %}
    {% endif %}
    {% do adapter.rename_relation(table, target_relation) %}
    {{ return(leftovers) }}
{% endmacro %}


{#- dbt-postgres leaves BEGIN to the driver, which sends none on a connection that dbt has committed on. A second one only warns. -#}
{% macro postgres__begin_transaction(build) %}
    {% do dbt_gate.run_soon(build, none, 'begin') %}
{% endmacro %}


{#- Under `autocommit: true` dbt-postgres sends no COMMIT, and the build would be rolled back when its connection closes. -#}
{% macro postgres__commit_transaction() %}
    {% if target.get('autocommit') %}
        {% call statement('commit') %}commit{% endcall %}
    {% endif %}
    {% do adapter.commit() %}
{% endmacro %}


{#-
    Tune the planner for the rest of a test. Under `autocommit: true` a test has no transaction, and does without:
    a pooler would hand a session's setting on to other clients.
-#}
{% macro postgres_set_for_test(setting) %}
    {% if not target.get('autocommit') %}{% do run_query('set local ' ~ setting) %}{% endif %}
{% endmacro %}


{#- A database may replicate all its tables, and then refuses to change a row that subscribers could not tell from others. -#}
{% macro postgres__before_changing_rows(relation) -%}
alter table {{ relation }} replica identity full;
{% endmacro %}


{#- dbt checks a contract's types here without their precision. A number that is too large is left for a rule to set aside. -#}
{% macro postgres__rounding_type(column, declared) %}
    {% set digits = modules.re.findall('-?\\d+', declared) %}
    {% if not digits or modules.re.findall('-?\\d+', column.type) == digits %}{{ return(none) }}{% endif %}
    {% if column.kind == 'decimal' %}{{ return('numeric(1000, ' ~ (digits[1] if digits | length > 1 else 0) ~ ')') }}{% endif %}
    {% set is_time = modules.re.search('^(time|interval)', column.type) and modules.re.search('^\\s*(time|interval)', declared | lower) %}
    {{ return(modules.re.sub('^(timestamp|time|interval)([(]\\d+[)])?', '\\1(' ~ digits[0] ~ ')', column.type) if is_time else none) }}
{% endmacro %}
