{#- As `matches`, but `\b`, `\B` and `$` mean what they do in JavaScript. An imported contract's patterns need no more than that. -#}
{% macro matches_as_javascript(sql, pattern) %}
    {% set spellings = adapter.dispatch('javascript_spellings', 'dbt_gate')() %}
    {% set parts = [] %}
    {% for part in modules.re.findall('(?s)\\\\.|.', pattern) %}{% do parts.append(spellings.get(part, part)) %}{% endfor %}
    {{ return(dbt_gate.matches(sql, parts | join)) }}
{% endmacro %}


{#- To PostgreSQL `\b` is a backspace, and other engines take any letter for part of a word. -#}
{% macro default__javascript_spellings() %}
    {{ return({
        '\\b': '(?:(?<=\\w)(?!\\w)|(?<!\\w)(?=\\w))' | replace('\\w', '[0-9A-Z_a-z]'),
        '\\B': '(?:(?<=\\w)(?=\\w)|(?<!\\w)(?!\\w))' | replace('\\w', '[0-9A-Z_a-z]'),
    }) }}
{% endmacro %}
