{#-
    dbt calls the materialization once for each batch of a `microbatch` model. Their rows add up in `<model>__batches`.
    The last call judges them together, and runs each batch's strategy in turn. Only it writes a stamp.

    `<model>__periods` lists the batches that have been built since the last publish, by any run.
-#}

{#- The record of a later batch's call. The first call has read the parents and planned the build. -#}
{% macro resumed_build(node) %}
    {% set first = dbt_gate.shared().get('microbatches', {}).get(node.unique_id) %}
    {{ return(dict(first, scratch=[], script=[], unsent=[], script_written=0, subject=dict(first.subject)) if first else none) }}
{% endmacro %}


{#- Keep one batch's rows. After the last, make them all the stage, and give true. -#}
{% macro add_batch(build, sql) %}
    {% set node, period = build.node, dbt_gate.period_of(model.batch) %}
    {% set batches, is_first = dbt_gate.table_for(node, 'batches'), 'periods' not in build %}
    {% do dbt_gate.refuse_microbatch_of_itself(build, sql) %}
    {% do build.update({'suffix': '_' ~ model.batch.id | replace('T', '_')}) %}
    {% do dbt_gate.stage_input(build, sql) %}
    {% do dbt_gate.write_beside(batches) %}

    {% set screened = dict(build, findings={}) %}
    {% do dbt_gate.judge_batch(screened, 'screen') %}
    {% set rows = 'select ' ~ dbt_gate.column_list(build.subject.columns) ~ ', ' ~ dbt_gate.text_value(period.start) ~ ' as _gate_period\nfrom '
        ~ build.subject.rows ~ (' where 1 = 0' if dbt_gate.is_blocked(screened) else '') %}
    {% if is_first %}
        {% do dbt_gate.drop_own_table(build, batches) %}
        {% do dbt_gate.run_now(build, 'The first batch', dbt_gate.create_kept_sql(batches, rows)) %}
        {% do dbt_gate.widen_text(batches) %}
    {% else %}
        {% do dbt_gate.run_now(build, 'One more batch', 'insert into ' ~ batches ~ '\n' ~ rows) %}
    {% endif %}
    {% do dbt_gate.list_period(build, period, is_first) %}
    {% for relation in build.scratch + ([build.stage.relation] if build.stage.in_place else []) %}{% do dbt_gate.drop_own_table(build, relation) %}{% endfor %}
    {% do dbt_gate.send_unsent(build) %}

    {% do build.update({'suffix': '', 'scratch': []}) %}
    {% do build.setdefault('periods', []).append(dict(
        period, sql=dbt_gate.strategy_of_batch(build, batches), blocked=screened.findings if dbt_gate.is_blocked(screened) else {},
    )) %}
    {% if is_first %}{% do dbt_gate.shared().setdefault('microbatches', {}).update({node.unique_id: dict(build)}) %}{% endif %}
    {% if not dbt_gate.is_last_batch(period) %}{{ return(false) }}{% endif %}
    {% do dbt_gate.stage_batches(build, batches) %}
    {{ return(true) }}
{% endmacro %}


{#- As UTC text that sorts, and that --event-time-start takes. -#}
{% macro period_of(batch) %}
    {{ return({'start': dbt_gate._event_time(batch.event_time_start), 'end': dbt_gate._event_time(batch.event_time_end)}) }}
{% endmacro %}


{% macro _event_time(time) %}
    {{ return(dbt_gate.time_from(time | string).astimezone(modules.pytz.utc).strftime('%Y-%m-%dT%H:%M:%S')) }}
{% endmacro %}


{#- What --event-time-end says, or none. dbt 2 shows it only in its command line. -#}
{% macro given_end_of_batches() %}
    {% set given = invocation_args_dict %}
    {% if not dbt_gate.is_dbt_2() %}{{ return(given.sample['end'] if given.get('sample') else given.get('event_time_end')) }}{% endif %}
    {% set found = modules.re.search('\\s--event-time-end[ =]([0-9-]+(?:[ T][0-9:]+)?)', given.invocation_command) %}
    {{ return(found.group(1) if found else env_var('DBT_EVENT_TIME_END', '') or none) }}
{% endmacro %}


{#- dbt does not say so. It is the one that reaches the run's end, or that dbt has cut short. -#}
{% macro is_last_batch(period) %}
    {% if not period.end.endswith(':00:00' if config.get('batch_size') == 'hour' else 'T00:00:00') %}{{ return(true) }}{% endif %}
    {% set given = dbt_gate.given_end_of_batches() %}
    {#- A run that starts within a period's first second has that period too. -#}
    {{ return(period.end >= dbt_gate._event_time(given) if given else period.end > dbt_gate._event_time(run_started_at)) }}
{% endmacro %}


{% macro refuse_microbatch_of_itself(build, sql) %}
    {% if dbt_gate.names(dbt_gate.own_table_of(build.node), sql) %}
        {% do dbt_gate.refuse([
            build.settings.label ~ ': a `microbatch` model that reads `this` cannot be published, since it would not see the earlier batches of its run. '
            ~ 'Read no `this`, or use another strategy.'
        ]) %}
    {% endif %}
{% endmacro %}


{% macro list_period(build, period, is_first) %}
    {% if not build.waits or build.dry or build.subject.trial %}{{ return(none) }}{% endif %}
    {% set table = dbt_gate.table_for(build.node, 'periods') %}
    {% if is_first %}{% do dbt_gate.run_soon(build, none, 'create table if not exists ' ~ table ~ ' (period_start text, period_end text)') %}{% endif %}
    {% do dbt_gate.run_soon(build, none, 'insert into ' ~ table ~ ' values (' ~ dbt_gate.literals([period.start, period.end]) ~ ')') %}
{% endmacro %}


{#- The adapter's SQL takes the period from the call that it is made in. It is run later, on the batch's accepted rows. -#}
{% macro strategy_of_batch(build, batches) %}
    {% if not build.plan.strategy %}{{ return(none) }}{% endif %}
    {% set keeps_columns = dbt_gate.on_schema_change() == 'ignore' and not build.plan.whole %}
    {% set columns = [] %}
    {% for column in adapter.get_columns_in_relation(dbt_gate.own_table_of(build.node) if keeps_columns else batches) %}
        {% if column.name | lower != '_gate_period' %}{% do columns.append(column) %}{% endif %}
    {% endfor %}
    {% set part = dbt_gate.table_for(build.node, 'tmp_part') %}
    {{ return(dbt_gate.strategy_sql(build, dbt_gate.copy_for(build), part, columns, dbt_gate.predicates_of(config))) }}
{% endmacro %}


{#- dbt goes on after a batch that fails. Such a run must leave no stamp, or a later test run could have it published. -#}
{% macro stage_batches(build, batches) %}
    {% set periods = build.periods | sort(attribute='start') %}
    {% if periods[1:] | map(attribute='start') | list != periods[:-1] | map(attribute='end') | list %}
        {% do dbt_gate.refuse([build.settings.label ~ ': an earlier batch has failed, so none of this run counts. Build the model again.']) %}
    {% endif %}
    {% do build.update({'periods': periods}) %}
    {% do build.plan.update({'periods': {
        'start': periods[0].start, 'end': periods[-1].end, 'column': config.get('event_time'), 'given': dbt_gate.given_end_of_batches() is not none,
    }}) %}
    {% do build.stage.update({'in_place': false}) %}
    {% do dbt_gate.restage(build, 'batches', 'The input, of all batches', batches | string) %}
    {% do build.scratch.append(batches) %}
{% endmacro %}


{#- As `late_rows_apart`. A row that the queue has added or repaired is in no period. -#}
{% macro periods_apart(build, copy) %}
    {% set columns, key = dbt_gate.column_list(build.subject.columns), build.subject.columns | selectattr('name', 'in', build.traits.get('key', [])) | list %}
    {#- A row that two batches gave is a duplicate to the grain, yet each batch must have it. -#}
    {% set rows %}
select
    _gate_input.*,
    {% if build.counts.duplicate %}row_number() over (partition by _gate_period, {{ dbt_gate.comparables(key) | join(', ') }} order by _gate_row_id){% else %}1{% endif %} as _gate_nth
from {{ build.stage.relation }} as _gate_input
where {{ '1 = 1' if build.counts.accepted else '1 = 0' }}
{%- if build.get('suspects') %}
    and not exists (select 1 from {{ build.suspects }} as bad where bad._gate_row_id = _gate_input._gate_row_id and bad._gate_reason is not null)
{%- endif %}
    {%- endset %}
    {% set accepted = 'select ' ~ columns ~ ' from ' ~ dbt_gate.scratch_table(build, 'accepted', 'The accepted rows, by batch', rows) ~ ' where _gate_nth = 1 and ' %}

    {% set parts = [] %}
    {% for period in build.periods %}
        {% set rows = accepted ~ '_gate_period = ' ~ dbt_gate.literal(period.start) %}
        {#- On a first run, dbt makes the table from the first batch. -#}
        {% do parts.append({'rows': none, 'sql': 'insert into ' ~ copy ~ ' (' ~ columns ~ ')\n' ~ rows} if loop.first and build.plan.whole else {'rows': rows, 'sql': period.sql}) %}
    {% endfor %}
    {% set late = [accepted ~ '_gate_period is null'] + (['select ' ~ columns ~ ' from ' ~ build.displaced] if build.get('displaced') else []) %}
    {{ return({'input': parts, 'late': late | join('\nunion all\n')}) }}
{% endmacro %}
