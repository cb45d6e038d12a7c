{#- The project's `table`, `incremental` and `view` pass through here. What the gate has no part in goes back to dbt. -#}
{% macro materialize(kind) %}
    {% set index = dbt_gate.project_index() %}
    {% if (model.unique_id in index.below_gated or model.get('version') is not none) and dbt_gate.builds(model) %}
        {% set pointed_at = dbt_gate.model_behind_pointer(model) %}
        {% if pointed_at %}{{ return(dbt_gate.note_pointer(pointed_at)) }}{% endif %}
        {{ return(dbt_gate.build_view() if kind == 'view' else dbt_gate.build_gated()) }}
    {% endif %}

    {% if index.published %}{% do dbt_gate.note_views() %}{% endif %}
    {% if model.unique_id in index.between %}{% do dbt_gate.keep_names_out_of_values() %}{% endif %}
    {% set name = 'materialization_' ~ kind ~ '_' ~ target.type %}
    {{ return(dbt[name]() if dbt[name] is defined else dbt['materialization_' ~ kind ~ '_default']()) }}
{% endmacro %}


{#- Whether the package builds a model, or else dbt. A project's own materialization asks this too. -#}
{% macro builds(node) %}
    {% set index, pointed_at = dbt_gate.project_index(), dbt_gate.model_behind_pointer(node) %}
    {% if pointed_at %}{{ return(pointed_at.unique_id in index.published) }}{% endif %}
    {{ return(dbt_gate.is_gated(node) or node.unique_id in index.views) }}
{% endmacro %}


{#- dbt builds a `latest_version_pointer` as a view, from a copy of the model's node under another alias. -#}
{% macro model_behind_pointer(node) %}
    {% if node.get('version') is none %}{{ return(none) }}{% endif %}
    {% set origin = graph.nodes.get(node.unique_id | replace('__latest_version_pointer', '')) %}
    {{ return(origin if origin and origin.alias != node.alias else none) }}
{% endmacro %}


{#- For a table that dbt builds from next versions. Its materialization takes the SQL from the context. -#}
{% macro keep_names_out_of_values() %}
    {% do dbt_gate.note_reads_in(model, sql) %}
    {% set swapped = dbt_gate.with_own_names_in_text(model, sql) if model.language == 'sql' else sql %}
    {% if swapped == sql %}{{ return(none) }}{% endif %}
    {% if dbt_gate.is_dbt_2() %}
        {% do dbt_gate.refuse([model.name ~ ' has the name of a published model as a value, which dbt 2 would get wrong. Give it `gate_publish: true`.']) %}
    {% endif %}
    {% do context.update({'sql': swapped, 'compiled_code': swapped}) %}
{% endmacro %}
