{#- A build never changes what readers have, and in a hook `this` is their table. -#}

{#- The hooks whose own text writes the table. One that calls a macro is checked as it is run. -#}
{% macro hook_mistakes(node) %}
    {% set mistakes, table = [], dbt_gate.own_table_of(node) %}
    {% for hook in dbt_gate._hooks_of(node) %}
        {% set sql = dbt_gate.with_this_as(' ' ~ table ~ ' ', hook.sql) %}
        {% if not modules.re.search('[{][{%#]', sql) and dbt_gate.writes_rows_of(sql, table) %}
            {% do mistakes.append(dbt_gate.hook_refusal(hook)) %}
        {% endif %}
    {% endfor %}
    {{ return(mistakes) }}
{% endmacro %}


{#- A hook's text, with each plain mention of `this` filled in. -#}
{% macro with_this_as(name, sql) %}
    {{ return(modules.re.split('[{][{]-?\\s*this\\s*-?[}][}]', sql) | join(name)) }}
{% endmacro %}


{#- dbt 1 gives lists of {sql}. dbt 2 gives each as it was written, under another name. -#}
{% macro _hooks_of(node) %}
    {% set hooks = [] %}
    {% for name in ('pre-hook', 'pre_hook', 'post-hook', 'post_hook') %}
        {% set given = node.config.get(name) or [] %}
        {% for hook in ([given] if given is string or given is mapping else given) %}
            {% do hooks.append({'sql': hook} if hook is string else hook) %}
        {% endfor %}
    {% endfor %}
    {{ return(hooks) }}
{% endmacro %}


{% macro hook_refusal(hook) %}
    {{ return(
        'the hook `' ~ hook.sql.split() | join(' ') | truncate(200) ~ '` would change the published table before anything is judged. '
        ~ "Move that logic into the model's SQL."
    ) }}
{% endmacro %}


{#- dbt's `run_hooks`, for a published model. Each hook is rendered once, since rendering may run a macro's queries. -#}
{% macro run_hooks_on_published(build, hooks, inside_transaction) %}
    {% for hook in hooks | selectattr('transaction', 'equalto', inside_transaction) %}
        {% set sql = render(hook.sql) | trim %}
        {% if dbt_gate.writes_rows_of(sql, dbt_gate.own_table_of(build.node)) %}
            {% do dbt_gate.refuse(dbt_gate.blame(build.settings.label, [dbt_gate.hook_refusal(hook)])) %}
        {% endif %}
        {% set sql = dbt_gate.counting_next_version(sql, build.node) if build.get('has_next_version') else sql %}
        {% set as_text = '{' ~ '% raw %' ~ '}' ~ sql ~ '{' ~ '% endraw %' ~ '}' %}
        {% do run_hooks([{'sql': as_text if sql else '', 'transaction': inside_transaction}], inside_transaction) %}
    {% endfor %}
{% endmacro %}


{#- An audit hook counts the rows as built, as in dbt. One that copies rows or makes a view must not hand on a batch that may be held. -#}
{% macro counting_next_version(sql, node) %}
    {% set re = modules.re %}
    {% if re.search('(?i)\\b(?:create|copy)\\s', sql) %}{{ return(sql) }}{% endif %}
    {% set columns = '(?:(?!\\b(?:select|from)\\b).)*' %}
    {% set counting = '(?is)(\\bselect\\b' ~ columns ~ '\\bcount\\s*[(]' ~ columns ~ '\\bfrom\\s+)' %}
    {% set view = dbt_gate.next_version_of(node) | string | replace('\\', '\\\\') %}
    {{ return(re.sub(counting ~ re.escape(dbt_gate.own_table_of(node) | string) ~ '(?![\\w.])', '\\g<1>' ~ view, sql)) }}
{% endmacro %}


{% macro writes_rows_of(sql, table) %}
    {% set re = modules.re %}
    {% set code = re.sub("(?s)'[^']*'|--[^\n]*|/[*].*?[*]/", ' ', sql) | replace('"', '') | replace('`', '') %}
    {% set name = '(?:only\\s+)?(?:(?:[^\\s.,;()]+[.])?' ~ re.escape(table.schema) ~ '[.])?' ~ re.escape(table.identifier) ~ '(?![\\w.])' %}
    {% set others = '(?:[^\\s,;]+\\s*,\\s*)*' %}
    {% set writes = [
        '(?:insert|merge)\\s+(?:or\\s+\\w+\\s+)?(?:into|overwrite)\\s+(?:table\\s+)?' ~ name,
        '(?:update|delete\\s+from)\\s+' ~ name,
        'truncate\\s+(?:table\\s+)?' ~ others ~ name,
        'drop\\s+(?:table|view)\\s+(?:if\\s+exists\\s+)?' ~ others ~ name,
        'replace\\s+(?:table|view)\\s+' ~ name,
        'copy\\s+' ~ name ~ '\\s*(?:[(][^)]*[)])?\\s*from\\b',
        'alter\\s+table\\s+(?:if\\s+exists\\s+)?' ~ name ~ '[^;]*?\\b(?:drop\\s+(?!constraint|not\\s|default)|rename\\s+(?!constraint)|type\\s|set\\s+schema\\s)',
    ] %}
    {{ return(re.search('(?i)\\b(?:' ~ writes | join('|') ~ ')', code) is not none) }}
{% endmacro %}
