{#-
    A build's statements. target/run gets the script so far, so that it ends with what failed.

    Sending a statement costs dbt milliseconds. Where an engine takes several at once, a quick one waits and goes with the next.
    So whatever reads the result of `run_soon` must call `send_unsent` first.
-#}

{#- Run one now. dbt says nothing between a model's start and its end, so a long one is reported. -#}
{% macro run_now(build, title, sql) %}
    {% set started = modules.datetime.datetime.now().timestamp() %}
    {% do dbt_gate._add_statement(build, title, sql) %}
    {% set response = dbt_gate.send_unsent(build) %}
    {% set seconds = (modules.datetime.datetime.now().timestamp() - started) | int %}
    {% if seconds >= 5 %}
        {% do log('dbt_gate: ' ~ build.settings.label ~ ' is building. ' ~ title ~ ': ' ~ seconds ~ ' s.', info=true) %}
    {% endif %}
    {{ return(response) }}
{% endmacro %}


{#- One without a title is left out of the script. -#}
{% macro run_soon(build, title, sql) %}
    {% do dbt_gate._add_statement(build, title, sql) %}
    {% if not build.sends_together %}{% do dbt_gate.send_unsent(build) %}{% endif %}
{% endmacro %}


{% macro _add_statement(build, title, sql) %}
    {% set sql = build.get('before_each_statement', '') ~ sql if title else sql %}
    {% do build.unsent.append(sql) %}
    {% if title %}{% do build.script.append('-- ' ~ title ~ '\n' ~ sql | trim | trim(';') ~ ';\n') %}{% endif %}
{% endmacro %}


{#- Gives the response to the last one. -#}
{% macro send_unsent(build) %}
    {% if not build.unsent %}{{ return(none) }}{% endif %}
    {% set sql = build.unsent | join(';\n') %}
    {% if build.script | length > build.script_written %}{% do write(dbt_gate.run_note() ~ build.script | join('\n')) %}{% endif %}
    {% do build.update({'unsent': [], 'script_written': build.script | length}) %}
    {{ return(adapter.execute(sql, auto_begin=true)[0]) }}
{% endmacro %}


{#- For tables that no view reads and dbt's cache does not know. `adapter.drop_relation` builds a whole Jinja context each time. -#}
{% macro drop_own_table(build, relation) %}
    {% do dbt_gate.write_beside(relation) %}
    {% do dbt_gate.run_soon(build, none, 'drop table if exists ' ~ relation) %}
{% endmacro %}


{#- A table that lasts until the build ends. The batches of a microbatch, which may run at once, each have a `suffix`. -#}
{% macro scratch_table(build, purpose, title, select) %}
    {% set relation = dbt_gate.table_for(build.node, 'tmp_' ~ purpose ~ build.get('suffix', '')) %}
    {% do dbt_gate.drop_own_table(build, relation) %}
    {% do dbt_gate.run_now(build, title, dbt_gate.create_scratch_sql(relation, select)) %}
    {% do build.scratch.append(relation) if relation not in build.scratch %}
    {{ return(relation) }}
{% endmacro %}
