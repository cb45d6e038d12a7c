{#-
    Check `given` against `declared`, and give every declared name its value or its default. Mistakes are added to `mistakes`.

    A declaration is {type, required, default, min, max, choices}. The types:
      text, texts       any words, or SQL         column, columns   names, resolved when the rule is bound
      number, integer   kept as exact SQL text    boolean, mapping
      scalar, scalars   text, a number or a date  relation          ref() or source()
      options           a mapping, true (an empty one) or false
      any               left for the caller to check
      records           a list of mappings, each checked against the declaration's `fields`
-#}
{% macro checked_arguments(given, declared, mistakes, what='argument') %}
    {% for name in given if name not in declared %}
        {% do mistakes.append(dbt_gate.not_allowed(what, name, declared | list)) %}
    {% endfor %}

    {% set checked = {} %}
    {% for name, declaration in declared.items() %}
        {% set came = given.get(name) %}
        {% set value = none if came is none else dbt_gate.checked_value(came, declaration, mistakes) %}
        {% if came is not none and value is none and declaration.get('choices') %}
            {% do mistakes.append(dbt_gate.not_allowed('`' ~ name ~ '` value', came, declaration.choices)) %}
        {% elif came is not none and value is none %}
            {% do mistakes.append('`' ~ name ~ '` must be ' ~ dbt_gate.expectation(declaration) ~ '; got `' ~ came ~ '`.') %}
        {% elif declaration.get('required') and (value is none or value == []) %}
            {% do mistakes.append('`' ~ name ~ '` is required: ' ~ dbt_gate.expectation(declaration) ~ '.') %}
        {% endif %}
        {% do checked.update({name: declaration.get('default') if value is none else value}) %}
    {% endfor %}
    {{ return(checked) }}
{% endmacro %}


{#- The value in its plain form, or none if it is not of the declared type. -#}
{% macro checked_value(came, declaration, mistakes) %}
    {% set type = declaration.type %}
    {% set is_list = came is sequence and came is not string and came is not mapping %}

    {% if came is false and declaration.get('or_false') %}
        {{ return(false) }}
    {% elif type == 'any' %}
        {{ return(came) }}
    {% elif type == 'records' %}
        {% if not is_list or came | reject('mapping') | list %}{{ return(none) }}{% endif %}
        {% set records = [] %}
        {% for record in came %}
            {% do records.append(dbt_gate.checked_arguments(record, declaration.fields, mistakes, 'key')) %}
        {% endfor %}
        {{ return(records) }}
    {% elif type in ('texts', 'columns') %}
        {% set entries = came if is_list else [came] %}
        {% set texts = entries | select('string') | select | list %}
        {{ return(texts if texts | length == entries | length else none) }}
    {% elif type == 'scalars' %}
        {% set texts = [] %}
        {% for entry in (came if is_list else []) %}{% do texts.append(dbt_gate.scalar_text(entry)) %}{% endfor %}
        {{ return(texts if is_list else none) }}
    {% elif type == 'options' %}
        {{ return(came if came is mapping else {'true': {}, 'false': false}.get(came | string | lower)) }}
    {% elif type == 'mapping' %}
        {{ return(came if came is mapping else none) }}
    {% elif is_list or came is mapping %}
        {{ return(none) }}
    {% elif type == 'boolean' %}
        {{ return({'true': true, 'false': false}.get(came | string | lower)) }}
    {% elif type in ('number', 'integer') %}
        {% set written = dbt_gate.scalar_text(came) | trim %}
        {% set text = ('%.15f' | format(came)).rstrip('0').rstrip('.') if came is float and 'e' in written else written %}
        {% set fits = dbt_gate.whole_match('-?[0-9]+' ~ ('([.][0-9]+)?' if type == 'number' else ''), text)
            and text | float >= declaration.get('min', text | float) and text | float <= declaration.get('max', text | float) %}
        {{ return(text if fits else none) }}
    {% elif type == 'relation' %}
        {{ return(came | trim if came is string and dbt_gate.whole_match('(ref|source)\\s*[(].+[)]', came | trim) else none) }}
    {% elif type == 'scalar' %}
        {{ return(dbt_gate.scalar_text(came)) }}
    {% endif %}
    {{ return(came if came is string and came | trim and came in declaration.get('choices', [came]) else none) }}
{% endmacro %}


{% macro expectation(declaration) %}
    {% if declaration.get('choices') %}
        {{ return('one of ' ~ declaration.choices | join(', ')) }}
    {% endif %}
    {{ return(
        {
            'text': 'text', 'texts': 'a list of texts', 'column': 'a column name', 'columns': 'a list of column names',
            'number': 'a number', 'integer': 'a whole number', 'boolean': 'true or false', 'scalar': 'one value', 'scalars': 'a list of values',
            'relation': "ref('model') or source('source', 'table')", 'mapping': 'a mapping', 'options': 'true, false or a mapping',
            'records': 'a list of {' ~ declaration.get('fields', []) | join(', ') ~ '}',
        }[declaration.type]
        ~ (' from ' ~ declaration.min if 'min' in declaration else '')
        ~ (' to ' ~ declaration.max if 'max' in declaration else '')
    ) }}
{% endmacro %}
