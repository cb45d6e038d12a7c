{#- A rule that reads another model during the build needs dbt to build that one first. -#}

{% macro reference_mistakes(node) %}
    {% set mistakes = [] %}
    {% for test in dbt_gate.tests_on(node) if test.phase != 'test' %}
        {% for id in test.reads if id in graph.nodes and id not in node.depends_on.nodes %}
            {% do mistakes.append(
                test.check ~ ' reads ' ~ graph.nodes[id].name ~ ' during the build, ' ~ dbt_gate.way_to_read(node, graph.nodes[id])
            ) %}
        {% endfor %}
    {% endfor %}
    {{ return(mistakes) }}
{% endmacro %}


{#- The rest of that sentence. It never advises a line that would make a cycle. -#}
{% macro way_to_read(node, other) %}
    {% if other.unique_id in dbt_gate.reachable([node.unique_id], dbt_gate.project_index().children) %}
        {% set homes = [] %}
        {% for id in dbt_gate.upstream_homes(node.unique_id, other.unique_id) %}{% do homes.append(dbt_gate.node_of(id).name) %}{% endfor %}
        {% set advice = 'Point the test at ' ~ homes | join(' or ') ~ ', and set the bad rows of ' ~ other.name ~ ' aside there.' %}
        {{ return(
            'and cannot: ' ~ other.name ~ ' is built from ' ~ node.name ~ '. '
            ~ (advice if homes else other.name ~ ' reads no other model, so make the rule that sets its rows aside a rule of ' ~ node.name ~ '.')
        ) }}
    {% elif node.unique_id in dbt_gate.reachable([other.unique_id], dbt_gate.needs_in_build()) %}
        {{ return(
            'and ' ~ other.name ~ ' waits for a rule that reads ' ~ node.name ~ '. Only one of the two can be built first, '
            ~ 'so make one of those rules a plain test, without `gate_on_fail`.'
        ) }}
    {% endif %}
    {% if node.package_name != project_name %}
        {% set hook = '+pre-hook: "{' ~ "% do ref('" ~ other.name ~ "') %" ~ '}"' %}
        {{ return('so dbt must build that first. Give ' ~ node.name ~ ' this config in dbt_project.yml: ' ~ hook) }}
    {% endif %}
    {{ return('so dbt must build that first. Add this line to ' ~ node.original_file_path ~ ': ' ~ dbt_gate.depends_on_line(other.unique_id)) }}
{% endmacro %}


{% macro depends_on_line(id) %}
    {{ return('-- depends_on: {{ ' ~ dbt_gate.call_of_ref(dbt_gate.node_of(id)) ~ ' }}') }}
{% endmacro %}


{#- Each node's parents, with those that its rules make it need. -#}
{% macro needs_in_build() %}
    {% set needs = {} %}
    {% for id, parents in dbt_gate.project_index().parents.items() %}
        {% set node, needed = dbt_gate.node_of(id), parents | list %}
        {% for test in (dbt_gate.tests_on(node) if dbt_gate.is_gated(node) else []) if test.phase != 'test' %}
            {% do needed.extend(test.reads) %}
        {% endfor %}
        {% do needs.update({id: needed}) %}
    {% endfor %}
    {{ return(needs) }}
{% endmacro %}


{#-
    Where `below` is built from `above`: the ids of the models that give `below` its own rows, and that `above` can wait for.
    They are its nearest ancestors that are not built from `above`. If some have its name in theirs, as stg_orders has, it is those.
-#}
{% macro upstream_homes(above, below) %}
    {% set index, homes, namesakes = dbt_gate.project_index(), [], [] %}
    {% set built_from_it = dbt_gate.reachable([above], index.children) %}
    {% set stem = modules.re.sub('^(fct|fact|dim)_|s$', '', dbt_gate.node_of(below).name | lower) %}
    {% for id in dbt_gate.reachable([below], index.parents) if id in built_from_it and id != above %}
        {% for parent in index.parents[id] if parent.startswith('model.') and parent not in built_from_it %}
            {% do homes.append(parent) %}
            {% if modules.re.search(modules.re.escape(stem) ~ 's?$', dbt_gate.node_of(parent).name | lower) %}{% do namesakes.append(parent) %}{% endif %}
        {% endfor %}
    {% endfor %}
    {{ return((namesakes or homes) | unique | sort) }}
{% endmacro %}
