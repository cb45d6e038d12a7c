{#-
    Render a test's YAML arguments. The manifest holds them unrendered, and the materialization, the test and the
    enforcer must all arrive at the same values.

    With `live` false, whatever differs from one of these to the next stays as it was written: relations (which
    --empty and --defer rewrite, and only a child may ref) and anything that reads the run's time.
    That form is what a fingerprint covers, with `steady_parts`. An argument that is one relation stays as written in both forms.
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
    {% set text = '{{ ' ~ value ~ ' }}' if dbt_gate.whole_match('\\s*(env_var|var)\\s*[(].+[)]\\s*', value) else value %}
    {% if not live or dbt_gate.whole_match(relation, text | trim) %}
        {% set text = re.sub(relation, '\\1', text) %}
    {% endif %}
    {% if not re.search('[{][{%]', text) %}
        {{ return(text) }}
    {% elif not live and dbt_gate.varies_by_run(text) %}
        {{ return(text) }}
    {% endif %}

    {#- render() gives text, so a var that holds a list comes back as that list's spelling. -#}
    {% set result = render(text) %}
    {{ return(fromyaml(result, result) if result.startswith('[') and result.endswith(']') else result) }}
{% endmacro %}


{% macro jinja_tags_in(text) %}
    {{ return(modules.re.findall('(?s)[{][{].*?[}][}]|[{]%.*?%[}]', text)) }}
{% endmacro %}


{#- Whether a template reads the run's time or a relation. Only its Jinja counts: the SQL around that may name any column. -#}
{% macro varies_by_run(text) %}
    {% set re = modules.re %}
    {% set jinja = dbt_gate.jinja_tags_in(text) | join(' ') %}
    {% set code = re.sub('\'[^\']*\'|"[^"]*"', "''", jinja) %}
    {% set varying = [
        'dbt_gate[.](?!matches|quoted|literal|as_text)',
        'modules[.]datetime',
        '(run_started_at|invocation_id|this|model)\\b',
        '(ref|source)\\s*[(]',
    ] %}
    {% set names_the_clock = re.search('\\bgate_(start|end|now)\\b', jinja) is not none %}
    {{ return(names_the_clock or re.search('\\b(' ~ varying | join('|') ~ ')', code) is not none) }}
{% endmacro %}


{#- The values, other than the run's time, that go into arguments which `rendered` left as they were written. -#}
{% macro steady_parts(value) %}
    {% set re, parts = modules.re, [] %}
    {% if value is mapping or (value is sequence and value is not string) %}
        {% for entry in (value.values() if value is mapping else value) %}
            {% do parts.extend(dbt_gate.steady_parts(entry)) %}
        {% endfor %}
    {% elif value is string and '{' in value and dbt_gate.varies_by_run(value) %}
        {% for tag in dbt_gate.jinja_tags_in(value) %}
            {#- Among statements, an expression may depend on what they set. -#}
            {% if not re.search('[{]%', value) and not dbt_gate.varies_by_run(tag) %}
                {% do parts.append(render(tag)) %}
            {% else %}
                {% for call in re.findall('\\b(?:var|env_var)\\s*[(]\\s*[\'"](?!gate_(?:start|end|now|pins|backfill)\\b)[^\'"]+', tag) %}
                    {% set name = re.split('[\'"]', call)[1] %}
                    {% do parts.append(dbt_gate.scalar_text(var(name, '') if call.startswith('var') else env_var(name, ''))) %}
                {% endfor %}
            {% endif %}
        {% endfor %}
    {% endif %}
    {{ return(parts) }}
{% endmacro %}
