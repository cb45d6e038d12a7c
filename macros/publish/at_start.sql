{#-
    What the warehouse had before this invocation built anything is read once, for all the models that it selects.
    Should another job change it meanwhile, a build looks older than it is, and the enforcer refuses it.
-#}

{% macro is_built_here(node) %}
    {#- A unit test has no graph, and post-hooks run after the publish. -#}
    {% if not graph.get('nodes') or dbt_gate_has_published is defined %}{{ return(false) }}{% endif %}
    {{ return(node.unique_id in selected_resources and dbt_gate.is_building()) }}
{% endmacro %}


{% macro relation_at_start(relation) %}
    {{ return(dbt_gate.listed_relation_at(relation, dbt_gate.shared().setdefault('listings', {}))) }}
{% endmacro %}


{#- {publication, existing} for a model that is built here, the first time that it is asked for. Else none. -#}
{% macro take_state_at_start(node) %}
    {% set shared = dbt_gate.shared() %}
    {% set taken = shared.setdefault('taken', {}) %}
    {% if node.unique_id in taken or not dbt_gate.is_built_here(node) %}{{ return(none) }}{% endif %}
    {% do taken.update({node.unique_id: none}) %}

    {% if 'publications' not in shared %}
        {#- The ledger comes before the listing of any table, so that a publish in between makes the build look older. -#}
        {% set has_ledger = dbt_gate.relation_at_start(dbt_gate.gate_table('publications')).kind %}
        {% set models = selected_resources | select('in', dbt_gate.project_index().below_gated) | list %}
        {% do shared.setdefault('publications', dbt_gate.newest_publications(models) if has_ledger else {}) %}
    {% endif %}
    {{ return({
        'publication': dbt_gate.publication_from(shared.publications.get(node.unique_id)),
        'existing': dbt_gate.relation_at_start(dbt_gate.own_table_of(node)),
    }) }}
{% endmacro %}


{#- For a build that has changed what stands at the model's name. -#}
{% macro forget_state_of(node) %}
    {% do dbt_gate.shared().setdefault('taken', {}).update({node.unique_id: none}) %}
    {% do dbt_gate.shared().get('states', {}).pop(node.unique_id, none) %}
{% endmacro %}
