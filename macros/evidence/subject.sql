{#-
    A subject is what a rule judges:
      node, label    the model or source
      rows           SQL that can follow `from`, and still needs an alias
      columns        see `columns_of`; none for an ephemeral model, which cannot be queried ahead
      now, window    the clock of the build, or of this run
      trial          built or run under --empty or --sample
      building       true inside the materialization, where `rows` is the whole input
      plan           inside the materialization of a published model, see publish/plan.sql
      quarantined    the rows set aside, or none if the subject is not gated
-#}
{% macro subject_of(node, rows, columns, clock, trial) %}
    {{ return({
        'node': node, 'label': dbt_gate.label_of(node), 'rows': rows, 'columns': columns,
        'now': clock.now, 'window': clock.window, 'trial': trial, 'building': false, 'quarantined': none,
    }) }}
{% endmacro %}


{% macro plain_subject(node, relation) %}
    {% set columns = none if node.config.get('materialized') == 'ephemeral' else dbt_gate.columns_of(relation) %}
    {% set rows = '(select * from ' ~ relation ~ ' where 1 = 0)' if flags.EMPTY else relation %}
    {{ return(dbt_gate.subject_of(node, rows, columns, dbt_gate.clock(), dbt_gate.is_trial())) }}
{% endmacro %}


{#- A gated model's accepted rows, on the clock that it was built by. -#}
{% macro built_subject(node, stamp) %}
    {% set subject = dbt_gate.subject_of(node, stamp.candidate, dbt_gate.columns_of(stamp.candidate), stamp, stamp.trial) %}
    {{ return(dict(subject, quarantined=dbt_gate.table_for(node, 'quarantine') | string)) }}
{% endmacro %}


{#- The table behind the text of a ref() or source() call, without the filter that --empty and --sample put around it. -#}
{% macro relation_named(call) %}
    {{ return(render('{' ~ '% set found = ' ~ call ~ ' %' ~ '}{{ found if found is string else found.render() }}')) }}
{% endmacro %}


{#- The part of `rows` that the test's `where` leaves. -#}
{% macro judged(test, rows) -%}
    {%- if test.where -%}
        (select * from {{ rows }} as _gate_input where {{ dbt_gate.bracketed(test.where) }})
    {%- else -%}
        {{ rows }}
    {%- endif -%}
{%- endmacro %}


{#- Whether the subject's rows are one window's: it filters by `in_window`, or feeds a table that is published by window. -#}
{% macro follows_window(subject) %}
    {{ return(subject.get('reads_window') or 'window' in dbt_gate.modes_fed_by(subject.node)) }}
{% endmacro %}
