{#-
    The nearest gated ancestors whose builds a node reads, and the other models between them and it.
    A follower reads published tables, which are no build's.
-#}
{% macro gated_lineage(node) %}
    {% set index = dbt_gate.project_index() %}
    {% set lineage, seen, pending = {'parents': [], 'between': []}, {}, [node] %}
    {% for _ in range(100000) %}
        {% if not pending %}{% break %}{% endif %}
        {% set reader = pending.pop() %}
        {% for id in reader.depends_on.get('nodes', []) %}
            {% set is_read_as_published = reader.unique_id in index.followers and (id in index.published or id in index.views) %}
            {% if id in index.below_gated and id not in seen and not is_read_as_published %}
                {% do seen.update({id: none}) %}
                {% set parent = dbt_gate.node_of(id) %}
                {% do lineage['parents' if dbt_gate.is_gated(parent) else 'between'].append(parent) %}
                {% if not dbt_gate.is_gated(parent) %}{% do pending.append(parent) %}{% endif %}
            {% endif %}
        {% endfor %}
    {% endfor %}
    {{ return(lineage) }}
{% endmacro %}


{#- The published tables nearest above a node, and the published views on the way to them. -#}
{% macro published_above(node) %}
    {% set index, found = dbt_gate.project_index(), [] %}
    {% for id in dbt_gate.reachable([node.unique_id], index.parents, stops=index.tables) if id in index.published and id != node.unique_id %}
        {% do found.append(index.published[id]) %}
    {% endfor %}
    {{ return(found) }}
{% endmacro %}


{#- The published tables whose batches are made of a node's rows: the node itself, or else the nearest below it. -#}
{% macro tables_fed_by(node) %}
    {% if dbt_gate.is_gated(node) and dbt_gate.settings_of(node).publish %}{{ return([node]) }}{% endif %}
    {% set tables = [] %}
    {% set index = dbt_gate.project_index() %}
    {% for id in dbt_gate.reachable([node.unique_id], index.children, stops=index.tables) %}
        {% set below = dbt_gate.node_of(id) %}
        {% if dbt_gate.is_gated(below) and dbt_gate.settings_of(below).publish %}{% do tables.append(below) %}{% endif %}
    {% endfor %}
    {{ return(tables) }}
{% endmacro %}


{% macro modes_fed_by(node) %}
    {% set modes = [] %}
    {% for table in dbt_gate.tables_fed_by(node) %}{% do modes.append(dbt_gate.mode_of(table)) %}{% endfor %}
    {{ return(modes | unique | list) }}
{% endmacro %}


{#- Whether a node calls one of these helpers itself, as dbt saw when it parsed the project. -#}
{% macro calls(node, helpers) %}
    {% for helper in helpers if 'macro.dbt_gate.' ~ helper in node.get('depends_on', {}).get('macros', []) %}{{ return(true) }}{% endfor %}
    {{ return(false) }}
{% endmacro %}


{#- Whether a node has a ref() of `parent` that is not given to one of these helpers, as far as the manifest tells. -#}
{% macro has_bare_ref(node, parent, helpers) %}
    {% set refs = node.refs | selectattr('name', 'eq', parent.name) | list | length %}
    {{ return(refs > (1 if dbt_gate.calls(node, helpers) else 0)) }}
{% endmacro %}


{#- The published parents with a history of their own that a node reads whole, through a bare ref(). -#}
{% macro histories_read_by(node) %}
    {% set tables, ids = dbt_gate.project_index().tables, [] %}
    {% for id in node.get('depends_on', {}).get('nodes', []) if id in tables and not dbt_gate.calls(node, ['batch']) %}
        {% if dbt_gate.mode_of(tables[id]) != 'replace' and dbt_gate.has_bare_ref(node, tables[id], ['published', 'as_published', 'pin']) %}
            {% do ids.append(id) %}
        {% endif %}
    {% endfor %}
    {{ return(ids) }}
{% endmacro %}


{#- The tables without the flag below a published one that show its rows before they are judged, each with who reads it. -#}
{% macro exposed_below(node) %}
    {% set index, first, exposed = dbt_gate.project_index(), [], {} %}
    {% for id in index.children.get(node.unique_id, []) if id in index.between or id in index.views %}
        {% if dbt_gate.has_bare_ref(dbt_gate.node_of(id), node, ['published', 'pin']) %}{% do first.append(id) %}{% endif %}
    {% endfor %}
    {% for id in dbt_gate.reachable(first, index.children, stops=dict(index.tables, **index.followers)) if id in index.between and id not in index.views %}
        {% set between = dbt_gate.node_of(id) %}
        {% set readers = dbt_gate.readers_of(id) if dbt_gate.can_be_flagged(between) else [] %}
        {% if readers %}{% do exposed.update({between.name: readers}) %}{% endif %}
    {% endfor %}
    {{ return(exposed) }}
{% endmacro %}


{#- The followers, flagged views, exposures and semantic models that read a node, directly or through views and ephemeral models. -#}
{% macro readers_of(id) %}
    {% set index, readers = dbt_gate.project_index(), [] %}
    {% for child in index.children.get(id, []) if child not in index.tables %}
        {% if child in index.followers or child in index.published %}
            {% do readers.append(dbt_gate.node_of(child).name) %}
        {% elif dbt_gate.node_of(child).config.materialized in ('view', 'ephemeral') %}
            {% do readers.extend(dbt_gate.readers_of(child)) %}
        {% endif %}
    {% endfor %}
    {% for kind in ('exposures', 'semantic_models') %}
        {% for reader in graph.get(kind, {}).values() if id in reader.depends_on.nodes %}
            {% do readers.append('the ' ~ reader.resource_type | replace('_', ' ') ~ ' ' ~ reader.name) %}
        {% endfor %}
    {% endfor %}
    {{ return(readers) }}
{% endmacro %}


{#- The snapshots above a published model that record rows of its own product. Each would have to be built in the middle of a publish. -#}
{% macro snapshots_inside_product(node) %}
    {% set index, product, found = dbt_gate.project_index(), dbt_gate.settings_of(node).product, [] %}
    {% if index.above_published | length == index.on_the_way | length %}{{ return(found) }}{% endif %}
    {% for id in dbt_gate.reachable([node.unique_id], index.parents) if id in index.followers and id.startswith('snapshot.') %}
        {% for above in dbt_gate.reachable([id], index.parents) if above in index.published %}
            {% if dbt_gate.settings_of(index.published[above]).product == product %}{% do found.append(dbt_gate.node_of(id).name) %}{% endif %}
        {% endfor %}
    {% endfor %}
    {{ return(found | unique | list) }}
{% endmacro %}
