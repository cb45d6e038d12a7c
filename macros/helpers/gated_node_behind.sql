{#- The gated model that a helper's `ref()` argument names. Under --defer its schema is another target's. -#}
{% macro gated_node_behind(relation, helper, published=false) %}
    {% set alike = dbt_gate.project_index().gated.get(relation.identifier | default('') | lower, []) %}
    {% set node = alike | selectattr('schema', 'eq', relation.schema) | first or alike | first %}
    {% if not node or (published and not dbt_gate.settings_of(node).publish) %}
        {% do dbt_gate.refuse([
            'dbt_gate.' ~ helper ~ ' needs a gated model' ~ (' with `gate_publish`' if published else '')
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


{#- A select list of `wanted` from a table that has `present`, with NULL for the rest. -#}
{% macro aligned_columns(wanted, present) -%}
    {%- set names = present | map(attribute='name') | list -%}
    {%- for column in wanted -%}
        {{ column.sql if column.name in names else 'cast(null as ' ~ column.type ~ ') as ' ~ column.sql }}{{ ', ' if not loop.last }}
    {%- endfor -%}
{%- endmacro %}


{% macro union_of_columns(first, second) %}
    {{ return(first + second | rejectattr('name', 'in', first | map(attribute='name') | list) | list) }}
{% endmacro %}
