{#- A dict that all threads of one invocation share. `graph` is the only object that dbt hands to every node. -#}
{% macro shared() %}
    {#- While dbt parses, whatever is put in `graph` would be saved with its parse cache. -#}
    {{ return(graph.setdefault('dbt_gate', {}).setdefault(invocation_id, {}) if execute else {}) }}
{% endmacro %}


{% macro node_of(id) %}
    {{ return(graph.nodes.get(id) or graph.sources.get(id) or graph.get('functions', {}).get(id)) }}
{% endmacro %}


{% macro is_gated(node) %}
    {{ return(node.config.get('materialized') == 'gated') }}
{% endmacro %}


{#-
    What the gate needs to know of the whole graph, found in one walk per invocation. All are mappings, most by node id.
      tests              by the model or source that they are on
      gated              gated models, by alias
      gated_labels       the last part of each one's label, which comes before `__` in the names of its tables
      in_gate_schema     the aliases of what dbt builds there
      parents, children  of models, seeds, snapshots and functions
      below_gated        gated models and all below them
      published          models whose tables wait for the enforcer. There are none on a direct target.
      on_the_way         those, and their ancestors
      followers          all else below them
-#}
{% macro project_index() %}
    {% set shared = dbt_gate.shared() %}
    {% if 'index' in shared %}{{ return(shared['index']) }}{% endif %}

    {% set tests, gated, gated_ids, children, parents, published = {}, {}, [], {}, {}, {} %}
    {% set gated_labels, in_gate_schema, gate_schema = {}, {}, dbt_gate.gate_schema() | lower %}
    {% set waits = not dbt_gate.is_direct_target() %}
    {% for node in graph.nodes.values() | list + graph.get('functions', {}).values() | list %}
        {% set id, needs = node['unique_id'], node['depends_on'].get('nodes', []) %}
        {% if node['resource_type'] in ('model', 'seed', 'snapshot', 'function') %}
            {% do parents.update({id: needs}) %}
            {% for parent in needs %}{% do children.setdefault(parent, []).append(id) %}{% endfor %}
            {% if node['config']['materialized'] == 'gated' %}
                {% do gated.setdefault(node['alias'] | lower, []).append(node) %}
                {% do gated_ids.append(id) %}
                {% do gated_labels.update({dbt_gate.label_of(node).split('__')[-1] | lower: none}) %}
            {% endif %}
            {% if node['schema'] | lower == gate_schema %}{% do in_gate_schema.update({node['alias'] | lower: none}) %}{% endif %}
            {% if waits and (node['config']['meta'] or {}).get('gate_publish') | string | lower not in ('none', 'false') %}
                {% do published.update({id: node}) %}
            {% endif %}
        {% elif node.get('test_metadata') %}
            {% do tests.setdefault(node['attached_node'] or dbt_gate.node_named(node['test_metadata']['kwargs']['model'], needs), []).append(node) %}
        {% endif %}
    {% endfor %}

    {% set on_the_way, followers = dbt_gate.reachable(published, parents), {} %}
    {% for id in dbt_gate.reachable(published, children) if id not in on_the_way %}
        {% do followers.update({id: none}) %}
    {% endfor %}
    {{ return(shared.setdefault('index', {
        'tests': tests, 'gated': gated, 'parents': parents, 'children': children, 'below_gated': dbt_gate.reachable(gated_ids, children),
        'published': published, 'on_the_way': on_the_way, 'followers': followers, 'gated_labels': gated_labels, 'in_gate_schema': in_gate_schema,
    })) }}
{% endmacro %}


{#- The ids that `edges` lead to from `starts`, and those too. The walk reaches the ids in `stops`, and goes no further. -#}
{% macro reachable(starts, edges, stops={}) %}
    {% set seen, pending = {}, starts | list %}
    {% for id in pending %}{% do seen.update({id: none}) %}{% endfor %}
    {% for _ in range(100000) %}
        {% if not pending %}{% break %}{% endif %}
        {% for id in edges.get(pending.pop(), []) %}
            {% if id not in seen and id not in stops %}{% do pending.append(id) %}{% endif %}
            {% do seen.update({id: none}) %}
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
        {% elif node and node.resource_type != 'source' and node.name in words and (not version or node.get('version') | string == version.group(1)) %}
            {{ return(id) }}
        {% endif %}
    {% endfor %}
    {{ return(none) }}
{% endmacro %}
