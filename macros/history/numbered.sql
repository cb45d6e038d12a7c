{#- `a as name_1, b as name_2`, and its counterparts for a later select list and for a join. -#}
{% macro numbered_as(values, name) -%}
    {% for value in values %}{{ value }} as {{ name }}_{{ loop.index }}{{ ', ' if not loop.last }}{% endfor %}
{%- endmacro %}

{% macro numbered_names(values, name) -%}
    {% for value in values %}{{ name }}_{{ loop.index }}{{ ', ' if not loop.last }}{% endfor %}
{%- endmacro %}

{% macro numbered_equal(values, name) -%}
    {% for value in values %}{{ name }}_{{ loop.index }} = {{ value }}{{ ' and ' if not loop.last }}{% endfor %}
{%- endmacro %}
