{#- A dict that all threads of one invocation share. `graph` is the only object that dbt hands to every node. -#}
{% macro shared() %}
    {#- While dbt parses, whatever is put in `graph` would be saved with its parse cache. -#}
    {{ return(graph.setdefault('dbt_gate', {}).setdefault(invocation_id, {}) if execute else {}) }}
{% endmacro %}


{% macro node_of(id) %}
    {{ return(graph.nodes.get(id) or graph.sources.get(id)) }}
{% endmacro %}


{% macro is_gated(node) %}
    {{ return(node.config.get('materialized') == 'gated') }}
{% endmacro %}


{#-
    What the gate needs to know of the whole graph, found in one walk per invocation:
      tests         by the id of the model or source that they are on
      gated         gated models, by alias
      below_gated   every node that has a gated ancestor
      feeds         for each publish mode, the nodes that are or feed a table published in it
-#}
{% macro project_index() %}
    {% set shared = dbt_gate.shared() %}
    {% if 'index' in shared %}{{ return(shared['index']) }}{% endif %}

    {% set tests, gated, gated_ids, children, parents, by_mode = {}, {}, [], {}, {}, {} %}
    {% for id, node in graph.nodes.items() %}
        {% set needs = node['depends_on'].get('nodes', []) %}
        {% if node['resource_type'] != 'test' %}
            {% do parents.update({id: needs}) %}
            {% for parent in needs %}{% do children.setdefault(parent, []).append(id) %}{% endfor %}
            {% if node['config']['materialized'] == 'gated' %}
                {% do gated.setdefault(node['alias'] | lower, []).append(node) %}
                {% do gated_ids.append(id) %}
                {% set publish = node['config']['meta'].get('gate_publish') %}
                {% if publish is mapping %}{% do by_mode.setdefault(publish.get('mode') | string, []).append(id) %}{% endif %}
            {% endif %}
        {% elif node.get('test_metadata') %}
            {% do tests.setdefault(node['attached_node'] or dbt_gate.node_named(node['test_metadata']['kwargs']['model'], needs), []).append(node) %}
        {% endif %}
    {% endfor %}

    {% set feeds = {} %}
    {% for mode, ids in by_mode.items() %}
        {% do feeds.update({mode: dbt_gate.reachable(ids, parents)}) %}
    {% endfor %}
    {% set index = {'tests': tests, 'gated': gated, 'below_gated': dbt_gate.reachable(gated_ids, children), 'feeds': feeds} %}
    {{ return(shared.setdefault('index', index)) }}
{% endmacro %}


{% macro reachable(starts, edges) %}
    {% set seen, pending = {}.fromkeys(starts), starts | list %}
    {% for id in pending %}
        {% for next in edges.get(id, []) if next not in seen %}
            {% do seen.update({next: none}) %}
            {% do pending.append(next) %}
        {% endfor %}
    {% endfor %}
    {{ return(seen) }}
{% endmacro %}


{#- Which of the nodes `among` the text of a ref() or source() call means. -#}
{% macro node_named(call, among) %}
    {% set words = modules.re.findall('[\'"]([^\'"]+)[\'"]', call) %}
    {% set version = modules.re.search('\\b(?:v|version)\\s*=\\s*[\'"]?([^\'" )]+)', call) %}
    {% for id in among %}
        {% set node = dbt_gate.node_of(id) %}
        {% if 'source(' in call | replace(' ', '') %}
            {% if node and [node.get('source_name'), node.name] == words[:2] %}{{ return(id) }}{% endif %}
        {% elif node and node.resource_type != 'source' and node.name in words and (not version or node.get('version') | string == version[1]) %}
            {{ return(id) }}
        {% endif %}
    {% endfor %}
    {{ return(none) }}
{% endmacro %}


{#- The nearest gated ancestors of a node, and the plain models between them and it. -#}
{% macro gated_lineage(node) %}
    {% set below_gated = dbt_gate.project_index().below_gated %}
    {% set lineage, seen, pending = {'parents': [], 'between': []}, {}, [node] %}
    {% for child in pending %}
        {% for id in child.depends_on.get('nodes', []) if id in below_gated and id not in seen %}
            {% do seen.update({id: none}) %}
            {% set parent = graph.nodes[id] %}
            {% if dbt_gate.is_gated(parent) %}
                {% do lineage.parents.append(parent) %}
            {% else %}
                {% do lineage.between.append(parent) %}
                {% do pending.append(parent) %}
            {% endif %}
        {% endfor %}
    {% endfor %}
    {{ return(lineage) }}
{% endmacro %}


{% macro modes_fed_by(node) %}
    {% set modes = [] %}
    {% for mode, ids in dbt_gate.project_index().feeds.items() if node.unique_id in ids %}
        {% do modes.append(mode) %}
    {% endfor %}
    {{ return(modes) }}
{% endmacro %}
