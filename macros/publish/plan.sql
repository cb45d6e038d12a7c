{#-
    How a published model's batch joins its table:
      mode       as `gate_publish` gives it, or else as dbt's own config implies
      inferred   whether it was implied
      column     for `window`
      key        the columns that `merge` or `append` match rows by. It is empty for an `append` that only adds.
      next       the name of its next version
      delete_when  for `merge`: see deletes.sql
      declared   the config that all this follows from, so that the enforcer can tell when it changes

    `usage` is {incremental, window}: whether the SQL reads past its own history, and whether it reads one window.
    `incremental` is none where only compiling would tell.
-#}
{% macro plan_of(node, usage, mistakes) %}
    {% set publish = dbt_gate.settings_of(node).publish %}
    {% set unique_key = dbt_gate.unique_key_of(node) %}
    {% set mode = publish.mode or dbt_gate.inferred_mode(node, usage, publish.key or unique_key, mistakes) %}

    {% set grains = dbt_gate.tests_on(node) | selectattr('declaration.keys_rows') | list %}
    {% set grain = grains[0].args.key if grains | length == 1 and not grains[0].where else none %}
    {% set by_mode = {
        'merge': publish.key or (grain if publish.mode else none) or unique_key,
        'append': grain if publish.mode else grains | rejectattr('where') | map(attribute='args.key') | first,
    } %}
    {% set key = by_mode.get(mode) or [] %}

    {% if publish.delete_when and mode != 'merge' %}
        {% do mistakes.append('`gate_publish.delete_when` is for `mode: merge` only; got `mode: ' ~ mode ~ '`.') %}
    {% endif %}
    {% if publish.mode in by_mode and not key %}
        {% do mistakes.append(
            '`mode: ' ~ mode ~ '` matches rows by key, so it needs exactly one dbt_gate.grain test, without `where`'
            ~ (', or a `key`.' if mode == 'merge' else '.')
        ) %}
    {% elif mode == 'replace' and usage.incremental %}
        {% do mistakes.append(
            'it reads past its own history, by is_incremental() or dbt_gate.watermark, so `mode: replace` would throw that history away. '
            ~ 'Leave `mode` out, or write `merge` or `append`.'
        ) %}
    {% endif %}
    {% set next = dbt_gate.next_version_of(node).identifier %}
    {{ return({
        'mode': mode,
        'next': next,
        'inferred': not publish.mode,
        'column': publish.column,
        'key': key,
        'delete_when': publish.delete_when,
        'declared': dbt_gate.json_text([publish.mode, publish.column, publish.key, publish.delete_when, unique_key, node.config.get('incremental_strategy'), next]),
    }) }}
{% endmacro %}


{% macro inferred_mode(node, usage, key, mistakes) %}
    {% set strategy = node.config.get('incremental_strategy') %}
    {% set by_day = 'To replace whole days, filter with dbt_gate.in_window and write `gate_publish: {mode: window, column: ...}`.' %}

    {% if strategy not in (none, 'default', 'append', 'merge', 'delete+insert') %}
        {% do mistakes.append('dbt_gate has no match for `incremental_strategy: ' ~ strategy ~ '`. ' ~ by_day ~ ' Or write `mode: merge` or `append`.') %}
    {% endif %}
    {% for name in ('merge_update_columns', 'merge_exclude_columns', 'incremental_predicates', 'predicates') if node.config.get(name) %}
        {% do mistakes.append(
            'dbt_gate has no match for `' ~ name ~ '`: a merge replaces whole rows, wherever their keys are. '
            ~ 'Remove it, or write `gate_publish: {mode: merge}` to do without it.'
        ) %}
    {% endfor %}

    {% if usage.incremental or (usage.incremental is none and (key or strategy)) %}
        {{ return('merge' if key and strategy != 'append' else 'append') }}
    {% elif usage.incremental is false and usage.window %}
        {% do mistakes.append('it reads one window or batch, so it must say how that joins the table. ' ~ by_day ~ ' Or write `mode: merge`, `append` or `replace`.') %}
    {% elif key or strategy %}
        {% do mistakes.append(
            'it has a `unique_key` or an `incremental_strategy`, but calls neither is_incremental() nor dbt_gate.watermark. '
            ~ 'Write `gate_publish: {mode: merge}` to keep rows that a build does not give again, or `{mode: replace}` to drop them.'
        ) %}
    {% endif %}
    {{ return('replace') }}
{% endmacro %}


{#- dbt takes a list, or text that may list several columns. -#}
{% macro unique_key_of(node) %}
    {% set given = node.config.get('unique_key') or [] %}
    {{ return((given.split(',') if given is string else given) | map('trim') | list) }}
{% endmacro %}


{#- A model's `usage`, as far as the project tells. dbt records only the macros that a model calls itself. -#}
{% macro usage_in_project(node) %}
    {% set called = node.depends_on.macros | map('replace', 'macro.', '') | list %}
    {% set named = modules.re.findall('\\b(is_incremental|watermark)\\s*[(]', node.raw_code) %}
    {% set calls = 'dbt_gate.watermark' in called or ('is_incremental' in named and project_name ~ '.is_incremental' in called) %}
    {% set may_call = named or called | reject('in', [project_name ~ '.ref', 'dbt_gate.in_window']) | list %}
    {{ return({'incremental': true if calls else none if may_call else false, 'window': 'dbt_gate.in_window' in called}) }}
{% endmacro %}


{#- A model's `usage`, once its SQL is compiled. -#}
{% macro usage_in_build(node, marks) %}
    {% set asked = node.unique_id in dbt_gate.shared().get('asked_if_incremental', {}) %}
    {{ return({
        'incremental': true if asked or marks | selectattr('watermark') | list or dbt_gate.usage_in_project(node).incremental else false,
        'window': true if marks | selectattr('window') | list or marks | selectattr('partial') | list else false,
    }) }}
{% endmacro %}


{#- The mode of a model's build in this invocation or, before that, the one that the project implies. -#}
{% macro expected_mode(node) %}
    {% set modes, publish = dbt_gate.shared().setdefault('modes', {}), dbt_gate.settings_of(node).publish %}
    {% if not publish or publish.mode %}{{ return(publish.mode if publish else none) }}{% endif %}
    {{ return(modes.get(node.unique_id) or dbt_gate.plan_of(node, dbt_gate.usage_in_project(node), []).mode) }}
{% endmacro %}
