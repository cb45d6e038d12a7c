{#- What a project must have before it publishes, and what to tell one that lacks it. -#}

{% macro has_macro_file() %}
    {% set shared = dbt_gate.shared() %}
    {{ return(shared.get('has_macro_file') or shared.setdefault('has_macro_file', dbt_gate._defines_all_macros())) }}
{% endmacro %}


{% macro _defines_all_macros() %}
    {% for kind in ('table', 'incremental', 'view') %}
        {% set name = 'materialization_' ~ kind ~ '_' %}
        {% if not dbt_gate.project_defines(name ~ 'default') and not dbt_gate.project_defines(name ~ target.type) %}{{ return(false) }}{% endif %}
    {% endfor %}
    {{ return(dbt_gate.project_defines('ref') and dbt_gate.project_defines('is_incremental')) }}
{% endmacro %}


{#- Whether the root project has a macro of this name. In dbt 2, `context` says that it has every one. -#}
{% macro project_defines(name) %}
    {% set known = dbt_gate.shared().setdefault('project_macros', {}) %}
    {% if name not in known %}
        {% set question = '{' ~ '{ ' ~ project_name ~ ' is defined and ' ~ project_name ~ '.' ~ name ~ ' is defined }' ~ '}' %}
        {% do known.update({name: render(question) == 'True'}) %}
    {% endif %}
    {{ return(known[name]) }}
{% endmacro %}


{% macro macro_file_advice() %}
    {{ return(
        'A published model needs all of macros/dbt_gate.sql, which passes `ref` through `dbt_gate.route`, and `table`, `incremental` and `view` '
        ~ 'through `dbt_gate.materialize`. ' ~ dbt_gate.command('init') ~ ' writes what is missing, and says what to change in macros of your own.'
    ) }}
{% endmacro %}


{#- For the enforcer, which knows whether the project's macros call the package's: what keeps every model from being published. -#}
{% macro setup_mistakes(makes_calls) %}
    {% set published = dbt_gate.project_index().published.values() | list %}
    {% set mistakes = [] %}
    {% for node in published if node.config.meta.gate_publish is mapping and 'schema' in node.config.meta.gate_publish %}
        {% do mistakes.append(node.name ~ ': `gate_publish.schema` is gone.') %}
    {% endfor %}
    {% if mistakes %}{% do mistakes.append(dbt_gate.upgrade_steps()) %}{% endif %}
    {% for node in published %}{% do mistakes.extend(dbt_gate.blame(dbt_gate.label_of(node), dbt_gate.mistakes_in_kind(node))) %}{% endfor %}
    {{ return(mistakes + ([dbt_gate.macro_file_advice()] if published and not (makes_calls and dbt_gate.has_macro_file()) else [])) }}
{% endmacro %}


{#- A `gated` model that has the marks of an incremental one may have been a table all the same. -#}
{% macro mistakes_in_kind(node) %}
    {% if node.config.materialized != 'gated' %}{{ return([]) }}{% endif %}
    {% if 'macro.' ~ project_name ~ '.is_incremental' in node.depends_on.macros %}
        {{ return([dbt_gate.say_which_it_is('calls is_incremental()')]) }}
    {% endif %}
    {% set publish = dbt_gate.settings_of(node).publish %}
    {% for name in ('unique_key', 'incremental_strategy') if publish and not publish.mode and node.config.get(name) %}
        {{ return([dbt_gate.say_which_it_is('has no `mode` beside its `' ~ name ~ '`')]) }}
    {% endfor %}
    {{ return([]) }}
{% endmacro %}


{% macro say_which_it_is(sign) %}
    {{ return(
        'it is `gated` and ' ~ sign ~ '. Write `materialized: incremental` to keep its history, or `materialized: table` to replace it each night. '
        ~ 'The flag gates either.'
    ) }}
{% endmacro %}


{#- On a direct target the build itself puts the next version at the model's name. -#}
{% macro is_direct_target() %}
    {% set given = var('gate_direct_targets', none) or [] %}
    {% if given is mapping or (given is not string and given is not sequence) %}
        {% do dbt_gate.refuse(['the var `gate_direct_targets` must be a list of target names; got `' ~ given ~ '`.']) %}
    {% endif %}
    {{ return(target.name in ([given] if given is string else given | map('string') | list)) }}
{% endmacro %}
