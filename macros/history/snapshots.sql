{#-
    The UTC time that `as_of` stands for. `now` is the run's start, which is before anything that a snapshot records
    in the same run; `latest` is the moment of asking.
-#}
{% macro snapshot_moment(test, clock, label) %}
    {% set window = clock.window %}
    {% set written = dbt_gate.recorded_pin(test) or {
        'latest': dbt_gate.real_time(),
        'now': clock.now,
        'window_start': dbt_gate.start_of(window.start, window.zone),
        'window_end': dbt_gate.start_of(window.end, window.zone),
    }.get(test.args.as_of, test.args.as_of) %}
    {{ return(try_or_compiler_error(
        'dbt_gate: ' ~ label ~ ', test pinned_reference: `as_of` must be latest, now, window_start, window_end '
        ~ 'or a time such as 2026-03-02T00:00:00Z; got `' ~ written ~ '`.',
        dbt_gate.time_from, written,
    )) }}
{% endmacro %}


{#- The rows of a dbt snapshot that were valid at that moment. -#}
{% macro snapshot_version(test, subject, problems) %}
    {% set to, moment = test.args.to, dbt_gate.snapshot_moment(test, subject, subject.label) %}
    {% set renamed = (to.node.config.get('snapshot_meta_column_names') if to.node else none) or {} %}
    {% set valid = {} %}
    {% for name in ('dbt_valid_from', 'dbt_valid_to', 'dbt_is_deleted') %}
        {% do valid.update({name: dbt_gate.column_named(renamed.get(name) or name, to, 'as_of', [] if name == 'dbt_is_deleted' else problems)}) %}
    {% endfor %}
    {% if problems %}{{ return({}) }}{% endif %}

    {% set seconds = '%.6f' | format(moment.timestamp()) %}
    {{ return({
        'pin': moment.isoformat(),
        'filter': dbt_gate.epoch_seconds(valid.dbt_valid_from.sql) ~ ' <= ' ~ seconds
            ~ ' and (' ~ valid.dbt_valid_to.sql ~ ' is null or ' ~ dbt_gate.epoch_seconds(valid.dbt_valid_to.sql) ~ ' > ' ~ seconds ~ ')'
            ~ (' and coalesce(lower(' ~ dbt_gate.as_text(valid.dbt_is_deleted.sql) ~ "), '') <> 'true'" if valid.dbt_is_deleted else ''),
    }) }}
{% endmacro %}
