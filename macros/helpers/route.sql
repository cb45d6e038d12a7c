{#-
    What `ref` gives. The project's own `ref` passes dbt's answer through here.
    Only a model with a next version gets another relation, and only for a reader that must see tonight's rows or has none to see.
-#}
{% macro route(relation) %}
    {#- A unit test has no graph, and its refs are mocked. -#}
    {% if not execute or not graph.get('nodes') or invocation_args_dict.get('introspect') is false %}{{ return(relation) }}{% endif %}
    {#- dbt 2 renders the `to` of a foreign key for no node. Post-hooks run once the tables are published. -#}
    {% if model is not defined or dbt_gate_has_published is defined %}{{ return(relation) }}{% endif %}
    {% set index = dbt_gate.project_index() %}
    {% if relation is string and index.published %}
        {% do dbt_gate.refuse(["The project's `ref` gives dbt_gate.route a text. Give it the relation, and make text of what it returns."]) %}
    {% endif %}
    {% set is_gates = relation.identifier | default('') | lower in index.by_alias %}
    {% if not is_gates and model.get('unique_id') not in index.below_gated %}
        {% if model.get('config', {}).get('materialized') == 'incremental' %}{% do dbt_gate.hand_back(model) %}{% endif %}
        {{ return(relation) }}
    {% endif %}

    {% do dbt_gate.meet_reader(model) %}
    {% do dbt_gate.shared().setdefault('routed', {}).update({model.get('unique_id'): none}) %}

    {% set node = dbt_gate.model_at(relation) %}
    {% if not node %}{{ return(relation) }}{% endif %}
    {% do dbt_gate.note_read(node, refs=1) %}
    {% set other = dbt_gate.next_version_for(model, node) if dbt_gate.sees_next_version(model) else dbt_gate.stand_in_for(model, node) %}
    {#- `incorporate` keeps the limit of --empty, and the filters of --sample and microbatch. -#}
    {{ return(
        relation.incorporate(path={'database': other.database, 'schema': other.schema, 'identifier': other.identifier}, type=other.type)
        if other else relation
    ) }}
{% endmacro %}


{#- What must come before a node's SQL is rendered. It is done in the first helper that the SQL calls. -#}
{% macro meet_reader(reader) %}
    {% set id, reads = reader.get('unique_id'), dbt_gate.shared().setdefault('reads', {}) %}
    {% if id in reads or not graph.get('nodes') %}{{ return(none) }}{% endif %}
    {% do reads.update({id: {}}) %}
    {% set index = dbt_gate.project_index() %}
    {% do dbt_gate.hand_back(reader) %}
    {% if id in index.followers %}{% do dbt_gate.refuse_early_follower(reader) %}{% endif %}
    {% if id in index.published and dbt_gate.is_building() %}
        {% do dbt_gate.refuse([] if dbt_gate.has_macro_file() else [dbt_gate.macro_file_advice()]) %}
        {% do dbt_gate.watch_model_sql(reader) %}
    {% endif %}
{% endmacro %}


{#- Tests, and models on the way to a published table. A test that also reads a follower compares published tables. -#}
{% macro sees_next_version(reader) %}
    {% set index = dbt_gate.project_index() %}
    {% if reader.get('resource_type') == 'test' %}
        {{ return(not reader.depends_on.nodes | select('in', index.followers) | reject('in', index.above_published) | list) }}
    {% endif %}
    {{ return(reader.get('unique_id') in index.on_the_way) }}
{% endmacro %}


{#- The model with a next version whose own name a relation is. -#}
{% macro model_at(relation) %}
    {% if relation.identifier is not defined %}{{ return(none) }}{% endif %}
    {% set index = dbt_gate.project_index() %}
    {% for node in index.by_alias.get(relation.identifier | lower, []) if node.unique_id in index.published or node.unique_id in index.views %}
        {% if dbt_gate.is_name_of(node, relation) %}{{ return(node) }}{% endif %}
        {#- dbt defers a model that has no table here, though it may have been built here. -#}
        {% set deferred = dbt_gate.deferred_node(node) %}
        {% if deferred and dbt_gate.is_name_of(deferred, relation) and not invocation_args_dict.get('favor_state') and dbt_gate.stamp_of(node) %}
            {{ return(node) }}
        {% endif %}
    {% endfor %}
    {{ return(none) }}
{% endmacro %}


{% macro is_name_of(node, relation) %}
    {{ return([node.schema, node.alias] == [relation.schema, relation.identifier] and relation.database in (none, node.database)) }}
{% endmacro %}


{#- The model's place in the target that --defer names, or none. -#}
{% macro deferred_node(node) %}
    {{ return(node.get('defer_relation') if invocation_args_dict.get('defer') else none) }}
{% endmacro %}


{% macro next_version_for(reader, node) %}
    {% set view = dbt_gate.existing_next_version(node) %}
    {% if view and dbt_gate.key_tested_by(reader) and dbt_gate.mode_of(node) in ('window', 'merge', 'append') %}
        {% do dbt_gate.plan_for_many_groups() %}
    {% endif %}
    {% if not view and node.unique_id in dbt_gate.project_index().views and dbt_gate.is_building() %}
        {% do dbt_gate.refuse_view_without_next_version(reader, node) %}
    {% endif %}
    {{ return(view) }}
{% endmacro %}
