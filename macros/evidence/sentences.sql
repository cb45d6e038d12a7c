{#- Messages are put together in SQL, since an ephemeral model can only be read by the test's one statement. -#}

{#- SQL text from a template whose `{}` are filled with SQL expressions. A NULL one is left out. -#}
{% macro sentence(template) %}
    {% set parts = [] %}
    {% for words in template.split('{}') %}
        {% if words %}{% do parts.append(dbt_gate.literal(words)) %}{% endif %}
        {% if not loop.last %}{% do parts.append(dbt_gate.as_text(varargs[loop.index0])) %}{% endif %}
    {% endfor %}
    {{ return(dbt_gate.joined(parts)) }}
{% endmacro %}


{#- `if_true` where the condition holds, else `otherwise`. All three are SQL. -#}
{% macro either(condition, if_true, otherwise='null') -%}
    case when {{ condition }} then {{ if_true }} else {{ otherwise }} end
{%- endmacro %}


{% macro percent(part, whole) -%}
    {{ dbt_gate.sentence('{}%', dbt_gate.number_text('round(' ~ dbt_gate.exact('100.0 * (' ~ part ~ ') / nullif(' ~ whole ~ ', 0)') ~ ', 2)')) }}
{%- endmacro %}


{% macro text_value(text) -%}
    {{ dbt_gate.as_text(dbt_gate.literal(text)) }}
{%- endmacro %}


{% macro literals(texts) %}
    {% set quoted = [] %}
    {% for text in texts %}{% do quoted.append(dbt_gate.literal(text)) %}{% endfor %}
    {{ return(quoted | join(', ')) }}
{% endmacro %}
