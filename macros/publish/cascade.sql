{#-
    On PostgreSQL dbt drops the views on a relation that it builds, so a night that is not published would lose some for good.
    The first such build of a run notes their definitions in `gate_views`, and the enforcer puts back those that are missing.
-#}
{% macro note_views() %}
    {% set shared = dbt_gate.shared() %}
    {% if target.type != 'postgres' or shared.get('has_noted_views') %}{{ return(none) }}{% endif %}
    {% do dbt_gate.ensure_gate_schema() %}
    {% do dbt_gate.postgres_run_by_itself(dbt_gate.note_views_sql(selected_resources)) %}
    {% do shared.update({'has_noted_views': true}) %}
{% endmacro %}


{#- For the views on what dbt builds by itself among `ids`. -#}
{% macro note_views_sql(ids) %}
    {% set index, names = dbt_gate.project_index(), [] %}
    {% for id in ids if id in index.parents and id in graph.nodes and id not in index.published and id not in index.views %}
        {% if graph.nodes[id].get('relation_name') %}{% do names.append(dbt_gate.own_table_of(graph.nodes[id]).include(database=false).render()) %}{% endif %}
    {% endfor %}
    {{ return(dbt_gate.postgres_note_views_sql(names)) }}
{% endmacro %}


{#- The parents of a model are built by now, so a view at its name can come back at once, for its followers and its guards. -#}
{% macro restore_view_at(relation) %}
    {% if dbt_gate.shared().get('has_noted_views') and not load_cached_relation(relation) %}
        {% do dbt_gate.postgres_run_by_itself(dbt_gate.postgres_restore_views_sql(relation)) %}
        {% do dbt_gate.forget_state_of(model) %}
    {% endif %}
{% endmacro %}
