{#- `ref` gives the next version itself, to a reader that may see it. -#}
{% macro as_published(relation) -%}
    {%- if execute and model.get('resource_type') != 'unit_test' %}{% do dbt_gate.gated_node_behind(relation, 'as_published', published=true) %}{% endif -%}
    {{ return('(select * from ' ~ relation ~ ')') }}
{%- endmacro %}
