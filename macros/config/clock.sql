{#- This run's now (UTC), window and zone, as text, from the vars gate_now, gate_start, gate_end and gate_timezone. `moved`: it is not the real now. -#}
{% macro clock() %}
    {% set zone_name = var('gate_timezone', none) or 'UTC' %}
    {% set zone = dbt_gate.parsed_var('gate_timezone', zone_name, dbt_gate.zone_from, 'a zone name such as Europe/Berlin') %}

    {% set now = dbt_gate.parsed_var('gate_now', var('gate_now', none) or run_started_at, dbt_gate.time_from, 'a time such as 2026-03-03T05:00:00Z') %}

    {#- A scheduler that passes its own now takes a moment to start dbt. -#}
    {% set moved = (now.timestamp() - run_started_at.timestamp()) | abs > 600 %}

    {% set day = modules.datetime.timedelta(days=1) %}
    {% set a_date = 'a date such as 2026-03-02' %}
    {% set start = dbt_gate.parsed_var('gate_start', var('gate_start', none) or now.astimezone(zone).date() - day, dbt_gate.date_from, a_date) %}
    {% set end = dbt_gate.parsed_var('gate_end', var('gate_end', none) or start + day, dbt_gate.date_from, a_date) %}
    {% if end <= start %}
        {% do dbt_gate.refuse(['the var `gate_end` (' ~ end ~ ') must be after `gate_start` (' ~ start ~ '): the window leaves its end out.']) %}
    {% elif (end - start).days > 36600 %}
        {% do dbt_gate.refuse(['the window from `gate_start` (' ~ start ~ ') to `gate_end` (' ~ end ~ ') may be at most 100 years long.']) %}
    {% endif %}

    {{ return({'now': now.isoformat(), 'moved': moved, 'window': {'start': start.isoformat(), 'end': end.isoformat(), 'zone': zone | string}}) }}
{% endmacro %}


{% macro parsed_var(name, value, parse, expected) %}
    {{ return(try_or_compiler_error('dbt_gate: the var `' ~ name ~ '` must be ' ~ expected ~ '; got `' ~ value ~ '`.', parse, value | string)) }}
{% endmacro %}


{% macro days_in(window) %}
    {{ return((dbt_gate.date_from(window.end) - dbt_gate.date_from(window.start)).days) }}
{% endmacro %}


{#- The UTC time at which a day begins in a zone. Where midnight comes twice or not at all, that is the day's first moment. -#}
{% macro start_of(day, zone_name) %}
    {% if zone_name == 'UTC' %}{{ return(day ~ ' 00:00:00') }}{% endif %}
    {% set zone, midnight, layout = dbt_gate.zone_from(zone_name), dbt_gate.time_from(day), '%Y-%m-%d %H:%M:%S' %}
    {% set moments = [] %}
    {#- The zone's offset at midnight is that of the day before or of the day after. -#}
    {% for days in (-1, 1) %}
        {% set near = midnight + modules.datetime.timedelta(days=days) %}
        {% set offset = dbt_gate.time_from(near.astimezone(zone).strftime(layout)).timestamp() - near.timestamp() %}
        {% set moment = midnight - modules.datetime.timedelta(seconds=offset | int) %}
        {% if moment.astimezone(zone).strftime(layout) >= day %}{% do moments.append(moment.strftime(layout)) %}{% endif %}
    {% endfor %}
    {{ return(moments | min) }}
{% endmacro %}


{% macro real_time() %}
    {{ return(modules.datetime.datetime.now(modules.pytz.utc).isoformat()) }}
{% endmacro %}


{#- Whether this run reads only part of its input, so that it can check config but never be published. -#}
{% macro is_trial() %}
    {{ return(true if flags.EMPTY or dbt_gate.reads_a_sample() else false) }}
{% endmacro %}


{#- Whether this command builds models, and does not only compile or test them. -#}
{% macro is_building() %}
    {{ return(flags.WHICH in ('build', 'run', 'snapshot', 'retry')) }}
{% endmacro %}


{#- What `dbt-gate build` was asked for: `dry-run` or `keep-held-rows`. A var would make dbt parse the whole project again. -#}
{% macro was_asked(option) %}
    {{ return(option in env_var('DBT_GATE_BUILD', '').split(',')) }}
{% endmacro %}


{#- dbt 2 shows --sample only in its command line. -#}
{% macro reads_a_sample() %}
    {% if not dbt_gate.is_dbt_2() %}{{ return(true if invocation_args_dict.get('sample') else false) }}{% endif %}
    {% set asked = modules.re.search('\\s--(sample|sampled|with-sample)[\\s=]', invocation_args_dict.invocation_command) %}
    {{ return(true if asked or env_var('DBT_SAMPLE', '') else false) }}
{% endmacro %}


{#- Set by `dbt-gate backfill`, and recorded in the ledger. -#}
{% macro is_backfill() %}
    {{ return(var('gate_backfill', none) is true) }}
{% endmacro %}
