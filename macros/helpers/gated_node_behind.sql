{#- The gated model that a helper's `ref()` argument names. Under --defer its schema is another target's. -#}
{% macro gated_node_behind(relation, helper, published=false) %}
    {% if relation is string %}
        {% do dbt_gate.refuse(['dbt_gate.' ~ helper ~ " needs a relation, and got a text. If the project's `ref` returns text, give it dbt_gate.route(builtins.ref(...))."]) %}
    {% endif %}
    {% set alike = dbt_gate.project_index().by_alias.get(relation.identifier | default('') | lower, []) %}
    {% set node = dbt_gate.shared().get('next_versions', {}).get(relation.identifier | default(''))
        or alike | selectattr('schema', 'eq', relation.schema) | first or alike | first %}
    {% if not node or not dbt_gate.is_gated(node) or (published and not dbt_gate.settings_of(node).publish) %}
        {% do dbt_gate.refuse([
            'dbt_gate.' ~ helper ~ ' needs a table with `gate_publish`' ~ ('' if published else ', or a gated one')
            ~ ', given as ref(); got `' ~ relation.identifier | default(relation) ~ '`.'
        ]) %}
    {% endif %}
    {% do dbt_gate.refuse(dbt_gate.settings_of(node).mistakes) %}
    {{ return(node) }}
{% endmacro %}


{#- `query` as a subquery between marks, which tell the build that it read a published table, and which version. -#}
{% macro marked_read(facts, query) -%}
({{ dbt_gate.mark(facts) }}
    {{ dbt_gate.indented(query | trim, 4) }}
/* dbt_gate end */)
{%- endmacro %}
