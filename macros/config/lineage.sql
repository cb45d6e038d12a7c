{#-
    The nearest gated ancestors whose builds a node reads, and the plain models between them and it.
    A follower reads published tables, which are no build's.
-#}
{% macro gated_lineage(node) %}
    {% set index = dbt_gate.project_index() %}
    {% set unread = index.published if node.unique_id in index.followers else {} %}
    {% set lineage, seen, pending = {'parents': [], 'between': []}, {}, [node] %}
    {% for _ in range(100000) %}
        {% if not pending %}{% break %}{% endif %}
        {% for id in pending.pop().depends_on.get('nodes', []) %}
            {% if id in index.below_gated and id not in seen and id not in unread %}
                {% do seen.update({id: none}) %}
                {% set parent = dbt_gate.node_of(id) %}
                {% do lineage['parents' if dbt_gate.is_gated(parent) else 'between'].append(parent) %}
                {% if not dbt_gate.is_gated(parent) %}{% do pending.append(parent) %}{% endif %}
            {% endif %}
        {% endfor %}
    {% endfor %}
    {{ return(lineage) }}
{% endmacro %}


{#- The published models nearest to a node in one direction: `edges` is the index's `parents` or `children`. -#}
{% macro nearest_published(node, edges) %}
    {% set published, found = dbt_gate.project_index().published, [] %}
    {% for id in dbt_gate.reachable([node.unique_id], edges, stops=published) if id in published and id != node.unique_id %}
        {% do found.append(published[id]) %}
    {% endfor %}
    {{ return(found) }}
{% endmacro %}


{#- The published models whose batches are made of a node's rows: the node itself, or else the nearest below it. -#}
{% macro tables_fed_by(node) %}
    {% if dbt_gate.settings_of(node).publish %}{{ return([node]) }}{% endif %}
    {% set tables = [] %}
    {% set index = dbt_gate.project_index() %}
    {% for id in dbt_gate.reachable([node.unique_id], index.children, stops=index.published) %}
        {% set below = dbt_gate.node_of(id) %}
        {% if dbt_gate.is_gated(below) and dbt_gate.settings_of(below).publish %}{% do tables.append(below) %}{% endif %}
    {% endfor %}
    {{ return(tables) }}
{% endmacro %}


{% macro modes_fed_by(node) %}
    {% set modes = [] %}
    {% for table in dbt_gate.tables_fed_by(node) %}{% do modes.append(dbt_gate.expected_mode(table)) %}{% endfor %}
    {{ return(modes | unique | list) }}
{% endmacro %}


{#- Whether a node's own SQL has a ref() of `parent` that does not follow `wrapper`, a pattern. -#}
{% macro has_ref_outside(node, parent, wrapper) %}
    {% set calls = modules.re.findall('(?:' ~ wrapper ~ ')\\s*ref\\s*[(]([^)]*)[)]', node.raw_code) %}
    {% set wrapped = modules.re.findall('[\'"]([^\'"]+)[\'"]', calls | join(' ')) | select('eq', parent.name) | list %}
    {{ return(node.refs | selectattr('name', 'eq', parent.name) | list | length > wrapped | length) }}
{% endmacro %}


{#- Whether a node on the way to a published table takes tonight's rows from a published parent, and not only what readers have. -#}
{% macro reads_tonight(node, parent) %}
    {{ return(
        parent.unique_id in node.depends_on.nodes
        and dbt_gate.has_ref_outside(node, parent, 'dbt_gate\\s*[.]\\s*(?:published|pin)\\s*[(]')
    ) }}
{% endmacro %}


{#- The published parents with a history of their own that a node reads whole, through a bare ref(). -#}
{% macro histories_read_by(node) %}
    {% set published, ids = dbt_gate.project_index().published, [] %}
    {% set wrapper = 'dbt_gate\\s*[.]\\s*(?:published|as_published|pin|batch)\\s*[(]|depends_on:\\s*[{][{]' %}
    {% for id in node.get('depends_on', {}).get('nodes', []) if id in published %}
        {% if dbt_gate.expected_mode(published[id]) != 'replace' and dbt_gate.has_ref_outside(node, published[id], wrapper) %}
            {% do ids.append(id) %}
        {% endif %}
    {% endfor %}
    {{ return(ids) }}
{% endmacro %}


{#- The unpublished models below a published one that show its rows before they are judged, each with who reads it. -#}
{% macro exposed_below(node) %}
    {% set index, exposed = dbt_gate.project_index(), {} %}
    {% set first = [] %}
    {% for id in index.children.get(node.unique_id, []) if id in index.on_the_way and id not in index.published %}
        {% if dbt_gate.reads_tonight(dbt_gate.node_of(id), node) %}{% do first.append(id) %}{% endif %}
    {% endfor %}
    {% for id in dbt_gate.reachable(first, index.children, stops=index.published) if id in index.on_the_way and id not in index.published %}
        {% set readers = [] %}
        {% for child in index.children[id] if child in index.followers %}{% do readers.append(dbt_gate.node_of(child).name) %}{% endfor %}
        {% for kind in ('exposures', 'semantic_models') %}
            {% for reader in graph.get(kind, {}).values() if id in reader.depends_on.nodes %}
                {% do readers.append('the ' ~ reader.resource_type | replace('_', ' ') ~ ' ' ~ reader.name) %}
            {% endfor %}
        {% endfor %}
        {% if readers %}{% do exposed.update({dbt_gate.node_of(id).name: readers}) %}{% endif %}
    {% endfor %}
    {{ return(exposed) }}
{% endmacro %}
