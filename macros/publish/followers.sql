{#- The followers that read a published model, directly or through other followers and views. -#}
{% macro followers_below(node) %}
    {% set index = dbt_gate.project_index() %}
    {% if not index.followers %}{{ return([]) }}{% endif %}
    {{ return(dbt_gate.reachable([node.unique_id], index.children, stops=index.tables) | select('in', index.followers) | list) }}
{% endmacro %}


{#- Those that this invocation builds along with it, and so before it is published. -#}
{% macro selected_followers_of(node) %}
    {{ return(dbt_gate.followers_below(node) | select('in', selected_resources) | list) }}
{% endmacro %}


{#- Most followers can be built again once their parents are published. One that keeps what it reads cannot take that back. -#}
{% macro refuse_early_follower(node) %}
    {% set incremental = node.config.materialized == 'incremental' %}
    {% set closes_rows = node.resource_type == 'snapshot'
        and (node.config.get('invalidate_hard_deletes') or node.config.get('hard_deletes') in ('invalidate', 'new_record')) %}
    {% if not (incremental or closes_rows) or not dbt_gate.is_building() %}{{ return(none) }}{% endif %}

    {% for parent in dbt_gate.published_above(node) %}
        {% set state = dbt_gate.state_of(parent) %}
        {% set unpublished = not state.version and not dbt_gate.has_history(parent) and state.kind != 'view' and not dbt_gate.deferred_node(parent) %}
        {% if dbt_gate.is_trial() %}
            {% if closes_rows and state.version and load_relation(this) is not none %}
                {% do dbt_gate.refuse([node.name ~ ' would close every row that --empty or --sample leaves out. Exclude it.']) %}
            {% endif %}
        {% elif incremental %}
            {% set behind = dbt_gate.is_pending(parent, dbt_gate.real_stamp_of(parent)) and not should_full_refresh() %}
            {% do dbt_gate._refuse_too_early(node, parent) if unpublished or behind or parent.unique_id in selected_resources %}
        {% else %}
            {% do dbt_gate._refuse_too_early(node, parent) if unpublished and load_relation(this) is not none %}
        {% endif %}
    {% endfor %}
    {% if incremental and not dbt_gate.is_trial() %}
        {% set index = dbt_gate.project_index() %}
        {% for id in dbt_gate.reachable([node.unique_id], index.parents, stops=index.tables) if id in index.views and id in selected_resources %}
            {% do dbt_gate._refuse_too_early(node, dbt_gate.node_of(id)) %}
        {% endfor %}
    {% endif %}
{% endmacro %}


{% macro _refuse_too_early(node, parent) %}
    {% do dbt_gate.refuse([
        node.name ~ ' keeps what it reads, so it must be built after ' ~ parent.name ~ ' is published. '
        ~ dbt_gate.command('build') ~ ' does that, and so does ' ~ dbt_gate.command('enforce') ~ ' after this run.'
    ]) %}
{% endmacro %}
