{#-
    A column of the tested model, in whatever letter case the model spells it. For the SQL in a dbt_gate test's arguments.
    The model's columns are not known yet, so this leaves a comment for `with_columns_found` to see.
-#}
{% macro column(name) %}{{ return('/*column*/' ~ dbt_gate.quoted(name)) }}{% endmacro %}


{#- A test's arguments, with each `column(...)` spelt as one of `columns` is. An exact match comes first. -#}
{% macro with_columns_found(value, columns) %}
    {% if '/*column*/' not in value | string %}{{ return(value) }}{% endif %}

    {% if value is mapping %}
        {% set result = {} %}
        {% for name, entry in value.items() %}{% do result.update({name: dbt_gate.with_columns_found(entry, columns)}) %}{% endfor %}
        {{ return(result) }}
    {% elif value is not string %}
        {% set result = [] %}
        {% for entry in value %}{% do result.append(dbt_gate.with_columns_found(entry, columns)) %}{% endfor %}
        {{ return(result) }}
    {% endif %}

    {% set pieces = value.split('/*column*/') %}
    {% set result = [pieces[0]] %}
    {% for piece in pieces[1:] %}
        {% set exact, alike = [], [] %}
        {% for each in columns or [] %}
            {% set spelling = each.sql %}
            {% set opening = piece[:spelling | length] %}
            {% if opening == spelling %}{% do exact.append(spelling) %}{% endif %}
            {% if opening | lower == spelling | lower %}{% do alike.append(spelling) %}{% endif %}
        {% endfor %}
        {% set found = (exact + alike + [''])[0] %}
        {% do result.append(found ~ piece[found | length:]) %}
    {% endfor %}
    {{ return(result | join) }}
{% endmacro %}
