{#-
    Render a test's YAML arguments. The manifest holds them unrendered, and the materialization, the test and the
    enforcer must all arrive at the same values.

    With `live` false, whatever differs from one of these to the next stays as it was written: relations (which
    --empty and --defer rewrite, and only a child may ref) and anything that reads the run's time.
    That form is what a fingerprint covers. An argument that is one relation stays as written in both forms.
-#}
{% macro rendered(value, live) %}
    {% if value is mapping %}
        {% set result = {} %}
        {% for name, entry in value.items() %}
            {% do result.update({name: dbt_gate.rendered(entry, live) if entry is not string or '(' in entry or '{' in entry else entry}) %}
        {% endfor %}
        {{ return(result) }}
    {% elif value is sequence and value is not string %}
        {% set result = [] %}
        {% for entry in value %}
            {% do result.append(dbt_gate.rendered(entry, live)) %}
        {% endfor %}
        {{ return(result) }}
    {% elif value is not string %}
        {{ return(value) }}
    {% endif %}

    {% set re = modules.re %}
    {% set relation = '[{][{]\\s*((?:ref|source)\\s*[(][^{}]*[)])\\s*[}][}]' %}
    {% set text = '{{ ' ~ value ~ ' }}' if re.fullmatch('\\s*(env_var|var)\\s*[(].+[)]\\s*', value) else value %}
    {% if not live or re.fullmatch(relation, text | trim) %}
        {% set text = re.sub(relation, '\\1', text) %}
    {% endif %}
    {% if not re.search('[{][{%]', text) %}
        {{ return(text) }}
    {% elif not live and re.search('dbt_gate[.](?!matches|quoted|literal|as_text)|run_started_at|invocation_id|[{][{][^}]*\\b(this|model)\\b|modules[.]datetime|gate_(start|end|now)|\\b(ref|source)\\s*[(][^{}]*[}][}]', text) %}
        {{ return(text) }}
    {% endif %}

    {#- render() gives text, so a var that holds a list comes back as that list's spelling. -#}
    {% set result = render(text) %}
    {{ return(fromyaml(result, result) if result.startswith('[') and result.endswith(']') else result) }}
{% endmacro %}
