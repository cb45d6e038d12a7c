{#-
    How a published model's build joins what readers have, as far as its config tells:
      materialized, mode, column, delete_when   as the model has them. A view's mode is `view`.
      has_mode   whether `gate_publish` gives the mode
      strategy   where it does not, on an incremental model: see strategy.sql
      key        the columns that `merge` or `append` match rows by. It may be empty.
      next       the name of its next version
      declared   a digest of the SQL and config that a build follows, so that the enforcer can tell when they change
-#}
{% macro plan_of(node) %}
    {% set known = dbt_gate.shared().setdefault('plans', {}) %}
    {{ return(known.get(node.unique_id) or known.setdefault(node.unique_id, dbt_gate._plan_from_config(node))) }}
{% endmacro %}


{% macro _plan_from_config(node) %}
    {% set materialized, next = node.config.materialized, dbt_gate.next_version_of(node).identifier %}
    {% set plan = {'materialized': materialized, 'next': next, 'declared': dbt_gate.declared_by(node, next), 'mode': dbt_gate.mode_of(node)} %}
    {% if materialized == 'view' %}{{ return(dict(plan, column=none)) }}{% endif %}

    {% set publish, mode = dbt_gate.settings_of(node).publish, plan.mode %}
    {% set strategy = dbt_gate.strategy_of(node) if materialized == 'incremental' and not publish.mode else none %}
    {% set grains = dbt_gate.tests_on(node) | selectattr('declaration.keys_rows') | list %}
    {% set grain = grains[0].args.key if grains | length == 1 and not grains[0].where else none %}
    {% if strategy %}
        {% set key = grains | rejectattr('where') | map(attribute='args.key') | first if mode == 'append' else strategy.key %}
    {% else %}
        {% set key = {'merge': publish.key or grain or dbt_gate.unique_key_of(node), 'append': grain}.get(mode) %}
    {% endif %}

    {{ return(dict(plan, has_mode=publish.mode is not none, strategy=strategy, column=publish.column, key=key or [], delete_when=publish.delete_when)) }}
{% endmacro %}


{% macro mistakes_in_plan(node) %}
    {% set plan = dbt_gate.plan_of(node) %}
    {% if plan.mode == 'view' %}{{ return([]) }}{% endif %}

    {% set mistakes = dbt_gate.mistakes_in_kind(node) or dbt_gate.mistakes_in_reading(node, []) %}
    {% if plan.has_mode and plan.mode in ('merge', 'append') and not plan.key %}
        {% do mistakes.append(
            '`mode: ' ~ plan.mode ~ '` matches rows by key, so it needs exactly one dbt_gate.grain test, without `where`'
            ~ (', or a `key`.' if plan.mode == 'merge' else '.')
        ) %}
    {% endif %}
    {% if dbt_gate.is_microbatch(node) and 'microbatch' not in dbt_gate.engine().strategies %}
        {% do mistakes.append('`microbatch` cannot be published on ' ~ target.type ~ ', where dbt would take each run for the first. Use `insert_overwrite`.') %}
    {% endif %}
    {{ return(mistakes) }}
{% endmacro %}


{#- none for a model that is not published. -#}
{% macro mode_of(node) %}
    {% set publish, materialized = dbt_gate.settings_of(node).publish, node.config.materialized %}
    {% if materialized == 'view' %}{{ return('view') }}{% endif %}
    {% if not publish or publish.mode %}{{ return(publish.mode if publish else none) }}{% endif %}
    {{ return(dbt_gate.strategy_of(node).mode if materialized == 'incremental' else 'replace') }}
{% endmacro %}


{#- A model that reads only part of its input must say how that joins its table. `marks` are those of its SQL, once it is compiled. -#}
{% macro mistakes_in_reading(node, marks) %}
    {% set publish, materialized = dbt_gate.settings_of(node).publish, node.config.materialized %}
    {% set asked = node.unique_id in dbt_gate.shared().get('asked_if_incremental', {}) %}
    {% set reads_past_history = asked or dbt_gate.calls(node, ['watermark']) or marks | selectattr('watermark') | list %}
    {% set reads_a_part = dbt_gate.calls(node, ['in_window']) or marks | selectattr('window') | list or marks | selectattr('partial') | list %}
    {% if reads_past_history and (publish.mode == 'replace' or (not publish.mode and materialized != 'incremental')) %}
        {{ return([
            'it reads past its own history, so replacing its table would throw that history away. '
            ~ 'Write `materialized: incremental` and no `mode`, or `mode: merge` or `append`.'
        ]) }}
    {% elif reads_a_part and not publish.mode and materialized == 'gated' %}
        {{ return([
            'it reads one window or batch, so it must say how that joins the table. '
            ~ 'Write `gate_publish: {mode: window, column: ...}` to replace whole days, or `mode: merge`, `append` or `replace`.'
        ]) }}
    {% endif %}
    {{ return([]) }}
{% endmacro %}


{% macro declared_by(node, next) %}
    {% set publish, parts = dbt_gate.settings_of(node).publish or {}, [node.checksum.checksum, next] %}
    {% for name in ('mode', 'column', 'key', 'delete_when') %}{% do parts.append(publish.get(name) or none) %}{% endfor %}
    {% for name in [
        'materialized', 'incremental_strategy', 'event_time', 'batch_size', 'partition_by', 'incremental_predicates', 'predicates',
        'merge_update_columns', 'merge_exclude_columns', 'merge_update_condition', 'merge_insert_condition',
    ] + dbt_gate.settings_that_compute() %}
        {% do parts.append(node.config.get(name) or none) %}
    {% endfor %}
    {% do parts.extend([dbt_gate.unique_key_of(node), node.config.get('on_schema_change') or 'ignore']) %}
    {{ return(local_md5(dbt_gate.json_text(parts))) }}
{% endmacro %}


{#- dbt takes a list, or text that may list several columns. -#}
{% macro unique_key_of(node) %}
    {% set given = node.config.get('unique_key') or [] %}
    {{ return((given.split(',') if given is string else given) | map('trim') | list) }}
{% endmacro %}
