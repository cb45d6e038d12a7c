{#-
    Before a model's first publish nothing has its name, since dbt would take an empty table there for history.
    Followers that plain dbt builds meanwhile read `<model>__empty`, and are built again after the publish.
-#}
{% macro keep_a_stand_in(build) %}
    {% set node, table = build.node, dbt_gate.table_for(build.node, 'empty') %}
    {% set is_wanted = dbt_gate.awaits_first_publish(node) and dbt_gate.followers_below(node) | length > 0 %}
    {% if is_wanted or ((build.last_stamp or {}).get('publish') or {}).get('stand_in') %}
        {% do dbt_gate.run_soon(build, none, 'drop table if exists ' ~ table ~ (' cascade' if dbt_gate.engine().get('cascades') else '')) %}
    {% endif %}
    {% if is_wanted %}
        {% set no_rows = 'select * from ' ~ dbt_gate.next_version_of(node) ~ ' where 1 = 0' %}
        {% do dbt_gate.run_soon(build, 'What followers read until the first publish', dbt_gate.create_kept_sql(table, no_rows)) %}
    {% endif %}
    {% do build.plan.update({'stand_in': is_wanted}) %}
{% endmacro %}


{#- A table that was published and is gone gets none: its followers keep their rows. -#}
{% macro awaits_first_publish(node) %}
    {% set state = dbt_gate.state_of(node) %}
    {% if state.kind is not none or state.version %}{{ return(false) }}{% endif %}
    {% if node.unique_id in dbt_gate.project_index().published %}{{ return(true) }}{% endif %}
    {% for parent in dbt_gate.published_above(node) if not dbt_gate.state_of(parent).version %}{{ return(true) }}{% endfor %}
    {{ return(false) }}
{% endmacro %}


{#- What a follower, or a test of one, reads where the model has no table yet. none where it has. -#}
{% macro stand_in_for(reader, node) %}
    {% set is_follower = reader.get('resource_type') == 'test' or reader.get('unique_id') in dbt_gate.project_index().followers %}
    {% if not is_follower or load_cached_relation(dbt_gate.own_table_of(node)) and node.unique_id not in selected_resources %}{{ return(none) }}{% endif %}
    {% set stamp = dbt_gate.stamp_of(node) %}
    {% if not stamp or not (stamp.publish or {}).get('stand_in') or not dbt_gate.awaits_first_publish(node) %}{{ return(none) }}{% endif %}

    {% set table = dbt_gate.table_for(node, 'empty') %}
    {% do dbt_gate.tell_cache_of(table) %}
    {{ return(dbt_gate.deferred_table(node, table) or table) }}
{% endmacro %}


{#- Under --defer, the other target's table, unless it lacks a column that is new here. -#}
{% macro deferred_table(node, stand_in) %}
    {% set deferred = dbt_gate.deferred_node(node) %}
    {% set table = dbt_gate.own_table_of(deferred) if deferred else none %}
    {% if not table or not dbt_gate.table_exists(table) %}{{ return(none) }}{% endif %}
    {% set known = dbt_gate.columns_of(table) | map(attribute='name') | list %}
    {{ return(none if node.unique_id in selected_resources and dbt_gate.columns_of(stand_in) | rejectattr('name', 'in', known) | list else table) }}
{% endmacro %}
