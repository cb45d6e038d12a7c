{#- The followers that this invocation builds along with a published model, and so before it is published. -#}
{% macro selected_followers_of(node) %}
    {% set index = dbt_gate.project_index() %}
    {% if not index.followers %}{{ return([]) }}{% endif %}
    {% set below = dbt_gate.reachable([node.unique_id], index.children, stops=index.published) %}
    {{ return(below | select('in', index.followers) | select('in', selected_resources) | list) }}
{% endmacro %}


{#- Most followers can be built again once their parents are published. One that keeps what it reads cannot take that back. -#}
{% macro refuse_early_follower(node) %}
    {% set incremental = node.config.materialized == 'incremental' %}
    {% set closes_rows = node.resource_type == 'snapshot'
        and (node.config.get('invalidate_hard_deletes') or node.config.get('hard_deletes') in ('invalidate', 'new_record')) %}
    {% if not (incremental or closes_rows) or flags.WHICH not in ('build', 'run', 'snapshot', 'retry') or dbt_gate.is_trial() %}
        {{ return(none) }}
    {% endif %}

    {% for parent in dbt_gate.nearest_published(node, dbt_gate.project_index().parents) if dbt_gate.is_gated(parent) %}
        {% set state = dbt_gate.state_of(parent) %}
        {% set deferred = invocation_args_dict.get('defer') and parent.get('defer_relation') %}
        {% set unpublished = not state.has_history and not state.version and state.kind != 'view' and not deferred %}
        {% if incremental %}
            {% set stamp = dbt_gate.stamp_of(parent) %}
            {% set retried = dbt_gate.is_pending(parent, stamp) and node.unique_id in stamp.publish.get('followers', []) and not should_full_refresh() %}
            {% set too_early = unpublished or retried or parent.unique_id in selected_resources %}
        {% else %}
            {% set too_early = unpublished and load_relation(this) is not none %}
        {% endif %}
        {% if too_early %}
            {% do dbt_gate.refuse([
                node.name ~ ' keeps what it reads, so it must be built after ' ~ parent.name ~ ' is published. '
                ~ dbt_gate.command('build') ~ ' does that, and so does ' ~ dbt_gate.command('enforce') ~ ' after this run.'
            ]) %}
        {% endif %}
    {% endfor %}
{% endmacro %}
