{% macro snowflake__javascript_spellings() %}{{ return({}) }}{% endmacro %}


{#-
    A pattern as Snowflake's functions take it, which is POSIX's syntax and a few classes such as \s:
      sql     a literal
      flags   their `parameters`
      group   the number of the first group that captures. POSIX has no other kind.
-#}
{% macro snowflake_regex(pattern) %}
    {% set known = dbt_gate.shared().setdefault('snowflake_regexes', {}) %}
    {% if pattern in known %}{{ return(known[pattern]) }}{% endif %}

    {% set folds = pattern.startswith('(?i)') %}
    {% set escape = '\\\\x[0-9a-fA-F]{2}|\\\\u[0-9a-fA-F]{4}|\\\\.' %}
    {% set tokens = '(?s)' ~ escape ~ '|\\[\\^?\\]?(?:\\[:[a-z]+:\\]|\\\\.|[^\\]\\\\])*\\]|[(](?:[?]:)?|[^\\\\\\[(]+|.' %}
    {% set parts, groups = [], [] %}
    {% for token in modules.re.findall(tokens, pattern[4:] if folds else pattern) %}
        {% if token in ('(', '(?:') %}
            {% do groups.append(token) %}
            {% do parts.append('(') %}
        {% elif '\\' in token %}
            {% for piece in modules.re.findall('(?s)' ~ escape ~ '|[^\\\\]+', token) %}
                {% do parts.append(dbt_gate._posix_spelling(piece, token.startswith('['))) %}
            {% endfor %}
        {% else %}
            {% do parts.append(token) %}
        {% endif %}
    {% endfor %}
    {{ return(known.setdefault(pattern, {
        'sql': dbt_gate.literal(parts | join),
        'flags': 'i' if folds else 'c',
        'group': groups.index('(') + 1 if '(' in groups else 0,
    })) }}
{% endmacro %}


{#- POSIX has no escape for a character, and none at all within brackets. -#}
{% macro _posix_spelling(piece, is_in_brackets) %}
    {% if modules.re.search('^\\\\([nrt]|x..|u....)$', piece) %}
        {{ return(fromjson('["' ~ piece | replace('\\x', '\\u00') ~ '"]')[0]) }}
    {% endif %}
    {% set in_brackets = {'\\s': '[:space:]', '\\d': '0-9', '\\w': '0-9A-Z_a-z', '\\[': '[', '\\.': '.'} %}
    {{ return(in_brackets.get(piece, piece) if is_in_brackets else piece) }}
{% endmacro %}
