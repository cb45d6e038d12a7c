{#-
    What dbt's strategy can do to an incremental model's table, as far as its config tells:
      name
      mode        the mode that is most like it, for the guards and the queue
      key         the columns by which it replaces rows, if it does
      reach       the published rows that it can touch: `none`, those with the batch's `key`, those of its `periods`, or the whole `table`
      repairable  whether a row can be added after it, and be right
-#}
{% macro strategy_of(node) %}
    {% set known = dbt_gate.shared().setdefault('strategies', {}) %}
    {% if node.unique_id in known %}{{ return(known[node.unique_id]) }}{% endif %}

    {% set config, name = node.config, node.config.get('incremental_strategy') or 'default' %}
    {% set replaces = none if dbt_gate.has_own_strategy_macros() else dbt_gate.engine().strategies.get(name) %}
    {% for setting in dbt_gate.settings_that_compute() if config.get(setting) %}
        {{ return(known.setdefault(node.unique_id, {'name': name, 'mode': 'merge', 'key': [], 'reach': 'table', 'repairable': false})) }}
    {% endfor %}

    {% set partitions = config.get('partition_by') or [] %}
    {% set key = {'key': dbt_gate.unique_key_of(node), 'partitions': [partitions] if partitions is string else partitions}.get(replaces, []) %}
    {% if replaces == 'nothing' or (replaces == 'key' and not key) %}
        {% set strategy = {'mode': 'append', 'key': [], 'reach': 'none', 'repairable': true} %}
    {% elif key and dbt_gate.are_plain_names(key) %}
        {% set strategy = {'mode': 'merge', 'key': key, 'reach': 'key', 'repairable': true} %}
    {% elif replaces == 'periods' %}
        {% set strategy = {'mode': 'merge', 'key': [], 'reach': 'periods', 'repairable': true} %}
    {% elif replaces == 'table' or (replaces == 'partitions' and not key) %}
        {% set strategy = {'mode': 'replace', 'key': [], 'reach': 'table', 'repairable': true} %}
    {% else %}
        {% set strategy = {'mode': 'merge', 'key': [], 'reach': 'table', 'repairable': false} %}
    {% endif %}

    {#- Only `merge` puts each predicate in brackets. Elsewhere an `or` in one reaches any row. -#}
    {% set has_loose_predicates = name != 'merge' and strategy.mode != 'append' and dbt_gate.predicates_of(config) %}
    {% if has_loose_predicates or dbt_gate.has_unknown_setting(config) %}{% do strategy.update({'reach': 'table'}) %}{% endif %}
    {{ return(known.setdefault(node.unique_id, dict(strategy, name=name))) }}
{% endmacro %}


{% macro is_microbatch(node) %}
    {{ return(node.config.materialized == 'incremental' and node.config.get('incremental_strategy') == 'microbatch') }}
{% endmacro %}


{#- A new list each time, since one adapter adds to it. -#}
{% macro predicates_of(config) %}
    {% set given = config.get('predicates') or config.get('incremental_predicates') or none %}
    {{ return(given if given is none or given is string else given | list) }}
{% endmacro %}


{#- dbt-duckdb's, with which a merge can add up, delete, or match by anything. -#}
{% macro settings_that_compute() %}
    {{ return(['merge_update_set_expressions', 'merge_clauses', 'merge_on_using_columns']) }}
{% endmacro %}


{% macro are_plain_names(names) %}
    {% for name in names if not dbt_gate.whole_match('[A-Za-z_]\\w*|"[^"]+"|`[^`]+`', name | string) %}{{ return(false) }}{% endfor %}
    {{ return(true) }}
{% endmacro %}


{#- Whether a model has a setting that is not known to leave the strategy's reach as it is. -#}
{% macro has_unknown_setting(config) %}
    {% set known = (
        'access alias batch_size begin cluster_by column_types concurrent_batches contract copy_grants database docs enabled event_time '
        ~ 'file_format freshness full_refresh grants group incremental_predicates incremental_strategy indexes latest_version_pointer lookback '
        ~ 'materialized merge_exclude_columns merge_insert_condition merge_update_columns merge_update_condition meta on_configuration_change '
        ~ 'on_schema_change packages partition_by persist_docs post-hook post_hook pre-hook pre_hook predicates query_tag quoting schema '
        ~ 'snowflake_warehouse sql_header static_analysis tags tmp_relation_type transient unique_key unlogged'
    ).split() %}
    {% for name, value in config.items() if value and name not in known and not name.startswith('__dbt_internal') %}{{ return(true) }}{% endfor %}
    {{ return(false) }}
{% endmacro %}


{#- Whether the project, or a package that it dispatches to, has its own version of a macro that dbt's strategies are made of. -#}
{% macro has_own_strategy_macros() %}
    {% set shared = dbt_gate.shared() %}
    {% if 'has_own_strategy_macros' in shared %}{{ return(shared.has_own_strategy_macros) }}{% endif %}
    {#- dbt's parser fails on a call of adapter.dispatch whose name is no literal. -#}
    {% set own, dispatch = [], adapter.dispatch %}
    {% for name in (
        'get_incremental_default_sql', 'get_incremental_append_sql', 'get_incremental_merge_sql', 'get_incremental_delete_insert_sql',
        'get_incremental_microbatch_sql', 'get_merge_sql', 'get_delete_insert_merge_sql',
    ) %}
        {% for prefix in ('', 'default__', target.type ~ '__') if dbt_gate.project_defines(prefix ~ name) %}{% do own.append(name) %}{% endfor %}
        {% if not dbt_gate.is_dbt_2() and dispatch(name, 'dbt').macro.package_name not in ('dbt', 'dbt_' ~ target.type) %}{% do own.append(name) %}{% endif %}
    {% endfor %}
    {{ return(shared.setdefault('has_own_strategy_macros', own | length > 0)) }}
{% endmacro %}
