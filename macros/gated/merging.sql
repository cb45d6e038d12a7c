{#-
    dbt's strategy is run, and not imitated. It works on a copy of the published rows that the batch can touch, which is then
    `<model>__merged`. The next version is that table and the published rows that were not copied.
-#}
{% macro run_strategy(build) %}
    {% set plan = build.plan %}
    {% if not plan or not plan.strategy %}{{ return(none) }}{% endif %}
    {#- dbt refuses a strategy that it lacks on a first run too. -#}
    {% do dbt_gate.strategy_macro(plan.strategy.name) %}
    {% if plan.whole and not build.get('periods') %}{{ return(none) }}{% endif %}

    {% set copy = dbt_gate.copy_for(build) %}
    {% do dbt_gate.prepare_for_join(build, build.candidate) %}
    {% do dbt_gate.drop_own_table(build, copy) %}
    {% do dbt_gate.send_unsent(build) %}
    {% set rows = 'select * from ' ~ build.candidate ~ ' where 1 = 0' if plan.whole else dbt_gate.rows_in_reach(build) %}
    {% do dbt_gate.run_now(build, 'The published rows that the batch can touch', dbt_gate.create_copy_sql(copy, rows)) %}
    {% if dbt_gate.before_changing_rows(copy) %}{% do dbt_gate.run_now(build, none, dbt_gate.before_changing_rows(copy)) %}{% endif %}
    {% if not plan.whole and plan.mode != 'append' and not build.repairs.get('retracted') %}{% do plan.update({'copied': dbt_gate.count_rows(copy)}) %}{% endif %}

    {% set columns = dbt_gate.fit_columns(build.candidate, copy) %}
    {% set parts = dbt_gate.periods_apart(build, copy) if build.get('periods') else dbt_gate.late_rows_apart(build, copy, columns) %}
    {% for part in parts.input %}
        {% if part.rows %}{% do dbt_gate.scratch_table(build, 'part', 'Accepted rows for the strategy', part.rows) %}{% endif %}
        {% do dbt_gate.run_now(build, "dbt's strategy, " ~ plan.strategy.name, part.sql) %}
    {% endfor %}
    {% if parts.late %}{% do dbt_gate.add_late_rows(build, copy, columns, parts.late) %}{% endif %}
    {% do build.update({'merged': copy}) %}
    {% do plan.update({'merged': dbt_gate.table_for(build.node, 'merged') | string}) %}
{% endmacro %}


{% macro copy_for(build) %}{{ return(dbt_gate.table_for(build.node, 'tmp_merged')) }}{% endmacro %}


{#- Change the copy's columns as dbt would change the table's, and give those that the strategy is to write. -#}
{% macro fit_columns(batch, copy) %}
    {% if not config.get('contract').enforced and not dbt_gate.engine().get('publishes_views') %}
        {% do adapter.expand_target_column_types(from_relation=batch, to_relation=copy) %}
    {% endif %}
    {{ return(process_schema_changes(dbt_gate.on_schema_change(), batch, copy) or adapter.get_columns_in_relation(copy)) }}
{% endmacro %}


{% macro on_schema_change() %}
    {{ return(incremental_validate_on_schema_change(config.get('on_schema_change'), default='ignore')) }}
{% endmacro %}


{#- A select of the rows to copy. It settles the plan's `reach`, by which the enforcer finds the same rows. -#}
{% macro rows_in_reach(build) %}
    {% set plan, table = build.plan, dbt_gate.own_table_of(build.node) %}
    {% set columns, old_columns = dbt_gate.collated_columns_of(build.candidate), dbt_gate.collated_columns_of(table) %}
    {% set stamp = {'candidate': build.candidate | string, 'publish': plan, 'traits': build.traits, 'repairs': build.repairs, 'window': build.subject.window} %}
    {% set change = {'stamp': stamp, 'columns': columns, 'old_columns': old_columns} %}
    {% do plan.update({'reach': plan.strategy.reach if dbt_gate.is_reach_certain(build, change) else 'table'}) %}

    {% set conditions = ['1 = 0' if plan.reach == 'none' else dbt_gate.scopes_of(change)[0].inside] %}
    {#- These leave, whatever the strategy does: a grain has one row a key, and a withdrawn repair's row is taken back. -#}
    {% for leaving in [dbt_gate.has_key_in_batch(change, plan.key) if plan.mode == 'append' and plan.key, dbt_gate.is_excepted(change, 'retract')] if leaving %}
        {% do conditions.append('not ' ~ leaving) %}
    {% endfor %}
    {{ return('select *\nfrom ' ~ table ~ ' as old_row\nwhere ' ~ conditions | join('\n    and ')) }}
{% endmacro %}


{#- Not where a column goes or is retyped in every row, nor where the strategy may match other keys than `=` does. -#}
{% macro is_reach_certain(build, change) %}
    {% set plan = build.plan %}
    {% if dbt_gate.on_schema_change() == 'sync_all_columns' %}
        {% set changes = check_for_schema_changes(build.candidate, dbt_gate.own_table_of(build.node)) %}
        {% if changes.target_not_in_source or changes.new_target_types %}{{ return(false) }}{% endif %}
    {% endif %}
    {% if plan.strategy.reach == 'periods' %}{{ return(dbt_gate.event_column(change) is not none) }}{% endif %}
    {% if plan.strategy.reach != 'key' %}{{ return(true) }}{% endif %}

    {% set key = change.columns | selectattr('name', 'in', plan.key) | list %}
    {% for column in key %}
        {% set old = change.old_columns | selectattr('name', 'eq', column.name) | first %}
        {% if not old or not dbt_gate.compare_alike(old, column) %}{{ return(false) }}{% endif %}
    {% endfor %}
    {{ return(key and not dbt_gate.has_rows(build.candidate ~ ' where ' ~ key | map(attribute='sql') | join(' is null or ') ~ ' is null')) }}
{% endmacro %}


{% macro compare_alike(old, new) %}
    {% set types = [old.type.split('(')[0], new.type.split('(')[0]] %}
    {% set both_plain_text = not types | reject('in', ['text', 'character varying']) | list %}
    {% set alike = types[0] == types[1] or both_plain_text or [old.kind, new.kind] == ['integer', 'integer'] %}
    {{ return(alike and old.kind not in ('json', 'nested') and old.collation == new.collation) }}
{% endmacro %}


{#- SQL that applies the model's strategy to the copy. A predicate or a custom strategy that names the table gets the copy too. -#}
{% macro strategy_sql(build, copy, source, columns, predicates) %}
    {% set sql = dbt_gate.strategy_macro(build.plan.strategy.name)({
        'target_relation': copy, 'temp_relation': source, 'unique_key': config.get('unique_key'),
        'dest_columns': columns, 'incremental_predicates': predicates,
    }) %}
    {% if build.plan.strategy.reach != 'table' %}{{ return(sql) }}{% endif %}
    {% set re = modules.re %}
    {% set sql = re.split(re.escape(dbt_gate.own_table_of(build.node) | string) ~ '(?![\\w$])', sql) | join(copy | string) %}
    {{ return(re.split('(?<![\\w$.\'])' ~ re.escape(build.node.alias) ~ '[.]', sql) | join(dbt_gate.quoted(copy.identifier) ~ '.') if predicates else sql) }}
{% endmacro %}


{#-
    Gives {input, late}: the statements for the rows that the model's SQL gave, and a select of those that the queue has added.
    Each of `input` is {sql, rows}, where `rows` is what the table `tmp_part` must hold for it.
-#}
{% macro late_rows_apart(build, copy, columns) %}
    {% set predicates = dbt_gate.predicates_of(config) %}
    {% if not build.late %}
        {{ return({'input': [{'rows': none, 'sql': dbt_gate.strategy_sql(build, copy, build.candidate, columns, predicates)}], 'late': none}) }}
    {% endif %}
    {% set selects = [] %}
    {% for rows in build.late %}{% do selects.append('select ' ~ dbt_gate.row_text(build.subject.columns) ~ ' from ' ~ rows ~ ' as late') %}{% endfor %}
    {% set is_late = dbt_gate.row_text(build.subject.columns) ~ ' in (' ~ selects | join(' union all ') ~ ')' %}
    {% set accepted = 'select * from ' ~ build.candidate ~ ' where ' %}
    {#- A strategy may look at its source as it is rendered. -#}
    {% set source = dbt_gate.scratch_table(build, 'part', 'Accepted rows for the strategy', accepted ~ 'not (' ~ is_late ~ ')') %}
    {{ return({'input': [{'rows': none, 'sql': dbt_gate.strategy_sql(build, copy, source, columns, predicates)}], 'late': accepted ~ is_late}) }}
{% endmacro %}


{#- A repaired or returning row takes the place of its key's row, wherever that is. Where a key repeats, or there is none, it is added. -#}
{% macro add_late_rows(build, copy, columns, rows) %}
    {% set late, plan = dbt_gate.scratch_table(build, 'late', 'The rows that come from the queue', rows), build.plan %}
    {% if not dbt_gate.has_rows(late) %}{{ return(none) }}{% endif %}
    {% set change = {'stamp': {'repairs': build.repairs, 'publish': plan}, 'columns': build.subject.columns} %}
    {% set is_added = (dbt_gate.is_excepted(change, 'add') or '1 = 0') if plan.strategy.key else '1 = 1' %}
    {% if plan.strategy.key %}
        {% set replacing = dbt_gate.scratch_table(build, 'part', 'Those that replace a row', 'select * from ' ~ late ~ ' as new_row where not ' ~ is_added) %}
        {% do dbt_gate.run_now(build, 'The strategy, for those', dbt_gate.strategy_sql(build, copy, replacing, columns, none)) %}
    {% endif %}
    {% set names = get_quoted_csv(columns | map(attribute='name')) %}
    {% do dbt_gate.run_now(build, 'Those that are added', 'insert into ' ~ copy ~ ' (' ~ names ~ ')\nselect ' ~ names ~ ' from ' ~ late ~ ' as new_row where ' ~ is_added) %}
{% endmacro %}
