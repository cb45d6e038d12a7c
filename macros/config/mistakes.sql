{#- A mistake is one sentence that names the key, what is allowed and what came. They are gathered, then refused together. -#}

{% macro refuse(mistakes) %}
    {#- The enforcer repeats lines that start with "dbt_gate: ", and no other error text. -#}
    {% if mistakes %}
        {% do exceptions.raise_compiler_error('dbt_gate: ' ~ mistakes | unique | join('\ndbt_gate: ')) %}
    {% endif %}
{% endmacro %}


{% macro blame(label, mistakes) %}
    {% set blamed = [] %}
    {% for mistake in mistakes %}
        {% do blamed.append(label ~ ': ' ~ mistake) %}
    {% endfor %}
    {{ return(blamed) }}
{% endmacro %}


{% macro not_allowed(what, came, allowed) %}
    {% set near = dbt_gate.nearest(came | string, allowed) %}
    {{ return(
        'unknown ' ~ what ~ ' `' ~ came ~ '`.' ~ (' Did you mean `' ~ near ~ '`?' if near else '')
        ~ ' Allowed: ' ~ (allowed | join(', ') or 'none') ~ '.'
    ) }}
{% endmacro %}


{#- The choice that shares the most letter pairs with `word`, if it shares at least half. -#}
{% macro nearest(word, choices) %}
    {% set pairs = modules.re.compile('(?=(..))') %}
    {% set mine = pairs.findall('^' ~ word | lower | replace('gate_', '') ~ '$') %}
    {% set best = namespace(choice=none, share=0.499) %}
    {% for choice in choices %}
        {% set theirs = pairs.findall('^' ~ choice | lower | replace('gate_', '') ~ '$') %}
        {% set share = 2 * (mine | select('in', theirs) | list | length) / (mine | length + theirs | length) %}
        {% if share > best.share %}
            {% set best.choice, best.share = choice, share %}
        {% endif %}
    {% endfor %}
    {{ return(best.choice) }}
{% endmacro %}
