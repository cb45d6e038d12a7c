{#- A published table is a sealed view of its versions here, and counts as a table. -#}
{% macro spark__relation_at(relation) %}
    {% if not dbt_gate.table_exists(relation) %}{{ return({'kind': none, 'seal': none}) }}{% endif %}
    {% set seal = run_query('show tblproperties ' ~ relation).rows | selectattr(0, 'eq', 'dbt_gate.mark') | map(attribute=1) | first or none %}
    {% if seal %}{{ return({'kind': 'table', 'seal': seal}) }}{% endif %}
    {% set views = run_query('show views in ' ~ relation.without_identifier() ~ ' like ' ~ dbt_gate.literal(relation.identifier)) %}
    {{ return({'kind': 'view' if views.rows | rejectattr(2) | list else 'table', 'seal': none}) }}
{% endmacro %}
