{#- A user's SQL in brackets. The line break keeps a trailing comment from swallowing the closing one. -#}
{% macro bracketed(sql) -%}
    ({{ sql | trim }}{{ '\n' if '--' in sql }})
{%- endmacro %}


{#-
    Indent SQL from its second line on. Use this and never Jinja's `indent`, which would change a quoted value that spans
    lines, as in a rule against line breaks. SQL that may hold one stays as it is.
-#}
{% macro indented(sql, width) %}
    {% set unquoted = modules.re.sub('\'[^\'\n]*\'|"[^"\n]*"|`[^`\n]*`', '', sql) %}
    {% if modules.re.search('[\'"`$]', unquoted) or "\\'" in sql %}{{ return(sql) }}{% endif %}
    {{ return(modules.re.sub('\n(?=[^\n])', '\n' ~ ' ' * width, sql)) }}
{% endmacro %}


{#- Whether SQL may call a window function, whose answer depends on the rows beside this one. -#}
{% macro has_window_function(sql) %}
    {{ return(modules.re.search('(?i)([)]|nulls)\\s*over\\s*[(]', sql) is not none) }}
{% endmacro %}
