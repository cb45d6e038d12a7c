{#-
    What `ref` gives. The project's own `ref` passes dbt's answer through here.
    Only a published model's relation is changed, and only for a reader that must see tonight's rows.
-#}
{% macro route(relation) %}
    {#- A unit test has no graph, and its refs are mocked. -#}
    {% if not execute or not graph.get('nodes') or invocation_args_dict.get('introspect') is false %}{{ return(relation) }}{% endif %}
    {#- dbt 2 renders the `to` of a foreign key for no node. -#}
    {% if model is not defined %}{{ return(relation) }}{% endif %}
    {% set index, reader = dbt_gate.project_index(), model.get('unique_id') %}
    {% set routed = dbt_gate.shared().setdefault('routed', {}) %}
    {% if reader not in routed %}
        {% do routed.update({reader: none}) %}
        {% do dbt_gate.hand_back(model) %}
        {% if reader in index.followers %}{% do dbt_gate.refuse_early_follower(model) %}{% endif %}
    {% endif %}

    {% set node = dbt_gate.published_model_at(relation) %}
    {% if not node %}{{ return(relation) }}{% endif %}
    {% set view = dbt_gate.existing_next_version(node) if dbt_gate.sees_next_version(model) else none %}
    {% if view and dbt_gate.key_tested_by(model) and dbt_gate.expected_mode(node) != 'replace' %}{% do dbt_gate.plan_for_many_groups() %}{% endif %}
    {% set other = view or dbt_gate.deferred_past_placeholder(node) %}
    {#- `incorporate` keeps the limit of --empty and the filter of --sample. -#}
    {{ return(
        relation.incorporate(path={'database': other.database, 'schema': other.schema, 'identifier': other.identifier}, type=other.type)
        if other else relation
    ) }}
{% endmacro %}


{#- Tests, and models on the way to a published table. A test that also reads a follower compares published tables. -#}
{% macro sees_next_version(reader) %}
    {% set index = dbt_gate.project_index() %}
    {% if reader.get('resource_type') == 'test' %}
        {{ return(not reader.depends_on.nodes | select('in', index.followers) | list) }}
    {% endif %}
    {{ return(reader.get('unique_id') in index.on_the_way) }}
{% endmacro %}


{#- The published model whose own name a relation is. A deferred relation has another schema or database. -#}
{% macro published_model_at(relation) %}
    {% if relation.identifier is not defined %}{{ return(none) }}{% endif %}
    {% set index = dbt_gate.project_index() %}
    {% for node in index.gated.get(relation.identifier | lower, []) if node.unique_id in index.published %}
        {% if [node.schema, node.alias] == [relation.schema, relation.identifier] and relation.database in (none, node.database) %}
            {{ return(node) }}
        {% endif %}
    {% endfor %}
    {{ return(none) }}
{% endmacro %}


{#- Under --defer, the other target's table in place of an empty one. Only the empty one can have a column that is new. -#}
{% macro deferred_past_placeholder(node) %}
    {% set other = node.get('defer_relation') if invocation_args_dict.get('defer') else none %}
    {% if not other or not dbt_gate.state_of(node).is_placeholder %}{{ return(none) }}{% endif %}
    {% set table = dbt_gate.own_table_of(other) %}
    {% if not dbt_gate.table_exists(table) %}{{ return(none) }}{% endif %}
    {% if node.unique_id in selected_resources %}
        {% set known = dbt_gate.columns_of(table) | map(attribute='name') | list %}
        {% if dbt_gate.columns_of(dbt_gate.own_table_of(node)) | rejectattr('name', 'in', known) | list %}{{ return(none) }}{% endif %}
    {% endif %}
    {{ return(table) }}
{% endmacro %}
