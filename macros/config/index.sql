{#- A dict that all threads of one invocation share. `graph` is the only object that dbt hands to every node. -#}
{% macro shared() %}
    {#- While dbt parses, whatever is put in `graph` would be saved with its parse cache. -#}
    {{ return(graph.setdefault('dbt_gate', {}).setdefault(invocation_id, {}) if execute else {}) }}
{% endmacro %}


{% macro node_of(id) %}
    {{ return(graph.nodes.get(id) or graph.sources.get(id) or graph.get('functions', {}).get(id)) }}
{% endmacro %}


{% macro has_flag(node) %}
    {{ return((node.config.get('meta') or {}).get('gate_publish') | string | lower not in ('none', 'false')) }}
{% endmacro %}


{#- Whether the flag is on a model that the gate can publish. On any other node it does nothing. -#}
{% macro is_flagged(node) %}
    {{ return(dbt_gate.has_flag(node) and dbt_gate.can_be_flagged(node)) }}
{% endmacro %}


{% macro can_be_flagged(node) %}
    {{ return(node.get('language') == 'sql' and node.config.get('materialized') in ('table', 'incremental', 'view', 'gated')) }}
{% endmacro %}


{#- Whether a model's rows go through the gate's build: a flagged table or incremental model, or one that says `gated`. -#}
{% macro is_gated(node) %}
    {% set materialized = node.config.get('materialized') %}
    {{ return(materialized == 'gated' or (materialized != 'view' and dbt_gate.is_flagged(node))) }}
{% endmacro %}


{#-
    What the gate needs to know of the whole graph, found in one walk per invocation. All are mappings, most by node id.
      tests              by the model or source that they are on
      parents, children  of models, seeds, snapshots and functions
      published          the flagged models, which wait for the enforcer. There are none on a direct target.
      tables             those of them that are no views
      above_published    those, and their ancestors
      on_the_way         the same, up to any snapshot of published rows
      followers          all else below a published model
      between            the models without the flag that are below one, and on the way to another
      views              the views that have a next version: published ones, and those between
      by_alias           gated models and those views, as lists
      gated_labels       the last part of each one's label, which comes before `__` in the names of its tables
      below_gated        those, and all below them
      in_gate_schema     the aliases of what dbt builds there
-#}
{% macro project_index() %}
    {% set shared = dbt_gate.shared() %}
    {% if 'index' in shared %}{{ return(shared['index']) }}{% endif %}

    {% set tests, children, parents, gated, published, tables, snapshots, in_gate_schema = {}, {}, {}, {}, {}, {}, [], {} %}
    {% set gate_schema, waits = dbt_gate.gate_schema() | lower, not dbt_gate.is_direct_target() %}
    {% for node in graph.nodes.values() | list + graph.get('functions', {}).values() | list %}
        {% set id, needs = node['unique_id'], node['depends_on'].get('nodes', []) %}
        {% if node['resource_type'] in ('model', 'seed', 'snapshot', 'function') %}
            {% do parents.update({id: needs}) %}
            {% for parent in needs %}{% do children.setdefault(parent, []).append(id) %}{% endfor %}
            {% set has_gate_config = node['config']['materialized'] == 'gated' or 'gate_publish' in (node['config']['meta'] or {}) %}
            {% if has_gate_config and dbt_gate.is_gated(node) %}{% do gated.update({id: node}) %}{% endif %}
            {% if has_gate_config and waits and dbt_gate.is_flagged(node) %}{% do published.update({id: node}) %}{% endif %}
            {% if id in gated and id in published %}{% do tables.update({id: node}) %}{% endif %}
            {% if node['resource_type'] == 'snapshot' %}{% do snapshots.append(id) %}{% endif %}
            {% if node['schema'] | lower == gate_schema %}{% do in_gate_schema.update({node['alias'] | lower: none}) %}{% endif %}
        {% elif node['resource_type'] == 'test' %}
            {% set test = node if node.get('test_metadata') else dbt_gate.as_generic_test(node) %}
            {% if test.get('test_metadata') %}
                {% do tests.setdefault(test.get('attached_node') or dbt_gate.node_named(test['test_metadata']['kwargs']['model'], needs), []).append(test) %}
            {% endif %}
        {% endif %}
    {% endfor %}

    {% set index = {'tests': tests, 'parents': parents, 'children': children, 'published': published, 'tables': tables, 'in_gate_schema': in_gate_schema} %}
    {% do index.update(dbt_gate._places_around(index, snapshots)) %}
    {% set named, by_alias, gated_labels = gated.values() | list + index.views.values() | list, {}, {} %}
    {% for node in named %}
        {% do by_alias.setdefault(node['alias'] | lower, []).append(node) %}
        {% do gated_labels.update({dbt_gate.label_of(node).split('__')[-1] | lower: none}) %}
    {% endfor %}
    {% set below_gated = dbt_gate.reachable(named | map(attribute='unique_id') | list, children) %}
    {% do index.update({'by_alias': by_alias, 'gated_labels': gated_labels, 'below_gated': below_gated}) %}
    {{ return(shared.setdefault('index', index)) }}
{% endmacro %}


{#- The parts of the index that say where a node lies, as seen from the published models. -#}
{% macro _places_around(index, snapshots) %}
    {% set below, recording = dbt_gate.reachable(index.published, index.children), {} %}
    {% for id in snapshots if id in below %}{% do recording.update({id: none}) %}{% endfor %}
    {% set on_the_way = dbt_gate.reachable(index.published, index.parents, stops=recording) %}
    {% for id in recording %}{% do on_the_way.pop(id, none) %}{% endfor %}

    {% set followers, between, views = {}, {}, {} %}
    {% for id in below if id not in index.tables %}
        {% if id not in on_the_way %}
            {% do followers.update({id: none}) %}
        {% else %}
            {% set node = dbt_gate.node_of(id) %}
            {% if id not in index.published %}{% do between.update({id: none}) %}{% endif %}
            {% if node.config.materialized == 'view' %}{% do views.update({id: node}) %}{% endif %}
        {% endif %}
    {% endfor %}
    {% set above = dbt_gate.reachable(index.published, index.parents) if recording else on_the_way %}
    {{ return({'above_published': above, 'on_the_way': on_the_way, 'followers': followers, 'between': between, 'views': views}) }}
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
