{#-
    The columns of a unit test's fixture. A published model's are its next version's: a child's unit test runs before the
    publish, and must be able to name a column that is new tonight.
-#}
{% macro fixture_columns(relation) %}
    {#- A fixture is compiled as a model with its input's name. Without a graph, only the stamp can tell that it is gated. -#}
    {% set is_fixture = model.get('resource_type') == 'model' and relation.identifier == model.alias %}
    {% set stamp = dbt_gate.stamp_of(model) if is_fixture else none %}
    {% set view = dbt_gate.next_version_in(stamp) if stamp and (stamp.trial or dbt_gate.is_pending(model, stamp)) else none %}
    {{ return(dbt.get_columns_for_unit_tests(view or relation)) }}
{% endmacro %}
