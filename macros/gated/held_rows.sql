{#-
    The next build replaces a batch that was not published. If it does not read the same input again, rows would be lost.
    So a model that keeps history and has no window keeps them, in `<model>__held`, and its stamp tells the enforcer:
      rows          the accepted rows that neither tonight's input nor the table has
      keyed         whether there was a key to find them by
      full_refresh  whether a full refresh is still to be published
      periods       the span of the microbatch periods that were built, were not published, and are not among tonight's

    The stamp's `hands_on` says what the next build must take over: {rows, full_refresh}.
-#}
{% macro find_held_rows(build) %}
    {% if not build.waits or build.plan.mode == 'replace' %}{{ return(none) }}{% endif %}
    {% set plan, left = build.plan, dbt_gate.left_by_last_build(build) %}
    {% set has_window = plan.mode == 'window' or build.subject.reads_window or dbt_gate.inherits_window(build.node) %}
    {% set held = {'rows': 0, 'keyed': false, 'full_refresh': left.full_refresh and not plan.whole, 'periods': dbt_gate.held_periods(build)} %}
    {% do build.update({'held': held, 'left': left}) %}
    {% if has_window or not left.tables %}{{ return(none) }}{% endif %}

    {% set unpublished = dbt_gate.scratch_table(build, 'unpublished', 'The rows of earlier batches that were not published', dbt_gate.united(left.tables)) %}
    {% do build.update({'unpublished': unpublished}) %}
    {% if plan.full_refresh %}{{ return(none) }}{% endif %}

    {% do dbt_gate.learn_identity(build) %}
    {% set can_replace = not plan.strategy or plan.strategy.repairable %}
    {% set key = (plan.key or build.traits.get('key', [])) if can_replace else [] %}
    {% set missing = dbt_gate.not_come_again(build, unpublished, key) %}
    {% if missing and dbt_gate.was_asked('keep-held-rows') %}
        {% do dbt_gate.add_to_stage(build, missing, 'The input, with the held rows') %}
    {% elif missing %}
        {% do held.update({'rows': dbt_gate.count_rows('(select 1 as one from ' ~ missing ~ ' where _gate_reason is null)'), 'keyed': key | length > 0}) %}
        {% do build.update({'missing': missing}) %}
    {% endif %}
{% endmacro %}


{#- What the builds since the last publish have left: {tables, full_refresh}. A dry run or a trial leaves nothing of its own. -#}
{% macro left_by_last_build(build) %}
    {% set node, last = build.node, build.last_stamp %}
    {% if not last or not last.publish or dbt_gate.was_published(node, last) %}{{ return({'tables': [], 'full_refresh': false}) }}{% endif %}
    {% set handed_on, is_real = last.get('hands_on') or {}, not last.get('dry') and not last.trial %}
    {% set grew = last.publish.mode in ('merge', 'append') %}
    {% set purposes = ['held'] if handed_on.get('rows') else [] %}
    {% if is_real and grew and not last.publish.get('full_refresh') and not last.publish.get('periods') %}{% do purposes.extend(['batch', 'quarantine']) %}{% endif %}

    {% set tables = [] %}
    {% for purpose in purposes if dbt_gate.table_exists(dbt_gate.table_for(node, purpose)) %}{% do tables.append(dbt_gate.table_for(node, purpose)) %}{% endfor %}
    {% set refreshed = is_real and grew and last.publish.get('full_refresh') and last.publish.get('had_history') %}
    {{ return({'tables': tables, 'full_refresh': true if handed_on.get('full_refresh') or refreshed else false}) }}
{% endmacro %}


{#- A select of all rows and columns of these tables. A column whose types differ becomes text, so that no value is refused. -#}
{% macro united(tables) %}
    {% set text_type, listed, wanted = dbt.type_string() | trim, [], {} %}
    {% for table in tables %}
        {% do listed.append(dbt_gate.columns_of(table)) %}
        {% for column in listed[-1] %}
            {% set known = wanted.setdefault(column.name, column) %}
            {% if known.type != column.type %}{% do wanted.update({column.name: dict(column, type=text_type, kind='text')}) %}{% endif %}
        {% endfor %}
    {% endfor %}
    {% for name in ('_gate_reason', '_gate_row_hash') %}{% do wanted.setdefault(name, {'name': name, 'sql': name, 'type': text_type}) %}{% endfor %}

    {% set selects = [] %}
    {% for table in tables %}
        {% set present, values = listed[loop.index0], [] %}
        {% for column in wanted.values() %}
            {% set own = present | selectattr('name', 'eq', column.name) | first %}
            {% set value = 'null' if not own else own.sql if own.type == column.type else dbt_gate.canonical_text(own) %}
            {% do values.append('cast(' ~ value ~ ' as ' ~ column.type ~ ') as ' ~ column.sql) %}
        {% endfor %}
        {% do selects.append('select ' ~ values | join(', ') ~ '\nfrom ' ~ table) %}
    {% endfor %}
    {{ return(selects | join('\nunion all\n')) }}
{% endmacro %}


{#- A table of the rows that nothing has taken the place of, or none. The costlier searches are made only for what is left. -#}
{% macro not_come_again(build, unpublished, key) %}
    {% set columns, stored = build.subject.columns, dbt_gate.columns_of(unpublished) %}
    {% set names = dbt_gate.hashed_columns(build) | map(attribute='name') | list %}
    {% set history, repairs = dbt_gate.history_of(build.node), dbt_gate.table_for(build.node, 'repairs') %}

    {#- Each is the rows to look in, and how one of them stands for a held row. -#}
    {% set searches = [(build.subject.rows, dbt_gate.same_key(key, stored, columns))] if key else [] %}
    {% for other in [{'sql': build.subject.rows, 'columns': columns}, history] if other %}
        {% do searches.append((other.sql, dbt_gate.texts_to_compare(names, stored, 'old_row', other.columns, 'new_row') | join(' = '))) %}
    {% endfor %}
    {% if dbt_gate.table_exists(repairs) %}
        {% do searches.append((repairs, "new_row._gate_row_hash = old_row._gate_row_hash and new_row._gate_state not in ('withdrawn', 'lapsed')")) %}
    {% endif %}

    {% set left = [unpublished] %}
    {% for rows, match in searches %}
        {% set select = 'select *\nfrom ' ~ left[-1] ~ ' as old_row\nwhere not exists (select 1 from ' ~ rows ~ ' as new_row where ' ~ match ~ ')' %}
        {% do left.append(dbt_gate.scratch_table(build, 'missing_' ~ loop.index, 'Those that have not come again', select)) %}
        {% if not dbt_gate.has_rows(left[-1]) %}{{ return(none) }}{% endif %}
    {% endfor %}
    {{ return(left[-1]) }}
{% endmacro %}


{% macro held_periods(build) %}
    {% set tonight, table = build.plan.get('periods'), dbt_gate.table_for(build.node, 'periods') %}
    {% if not tonight or not dbt_gate.table_exists(table) %}{{ return(none) }}{% endif %}
    {% set outside = table ~ ' where period_start < ' ~ dbt_gate.literal(tonight.start) ~ ' or period_end > ' ~ dbt_gate.literal(tonight.end) %}
    {% if not dbt_gate.has_rows(outside) %}{{ return(none) }}{% endif %}
    {% set row = run_query('select min(period_start) as first_start, max(period_end) as last_end from ' ~ outside).rows[0] %}
    {{ return({'start': dbt_gate._event_time(row[0]), 'end': dbt_gate._event_time(row[1])}) }}
{% endmacro %}


{#- A build that stores no batch for others to publish takes nothing's place, and hands on all that it found. -#}
{% macro store_held_rows(build) %}
    {% if 'held' not in build %}{{ return(none) }}{% endif %}
    {% set hands_on_all = build.dry or build.subject.trial or dbt_gate.is_blocked(build) %}
    {% set rows = build.get('unpublished' if hands_on_all else 'missing') %}
    {% do build.update({'hands_on': {'rows': rows is not none, 'full_refresh': build.left.full_refresh if hands_on_all else build.held.full_refresh}}) %}
    {% if rows %}
        {% set spare = dbt_gate.table_for(build.node, 'tmp_held') %}
        {% do dbt_gate.drop_own_table(build, spare) %}
        {% do dbt_gate.run_now(build, 'The held rows', dbt_gate.create_kept_sql(spare, 'select * from ' ~ rows)) %}
        {% do build.update({'held_rows': spare}) %}
    {% endif %}
{% endmacro %}
