{#-
    For a row rule that compares a batch with the model's own published rows:
      mode      how the model is published, or none
      rows      SQL for the published rows, with the batch's columns. none while there are none to compare with.
      columns   those of the batch's columns that the published table has
      stored    those by name, each with the type that it has in `rows`
      outside   SQL that is true of a published row outside tonight's window
      earlier   the same, before it
      marks     for the stamp, so that the build only counts while the table is as it was read
-#}
{% macro published_rows(subject) %}
    {% set publish = subject.plan if subject.building else none %}
    {% if not publish %}{{ return({'mode': none, 'rows': none, 'columns': subject.columns, 'marks': []}) }}{% endif %}

    {% set readers = dbt_gate.history_of(subject.node) %}
    {% set read = {
        'mode': 'replace' if publish.full_refresh else publish.mode,
        'marks': [{'read': subject.node.unique_id, 'version': dbt_gate.state_of(subject.node).version}],
    } %}
    {% if not readers %}{{ return(dict(read, rows=none, columns=subject.columns)) }}{% endif %}

    {#- A column that has become text must still compare, or the build would fail before anyone could allow the change. -#}
    {% set kinds, values = dict(zip(readers.columns | map(attribute='name'), readers.columns | map(attribute='kind'))), [] %}
    {% set stored = dict(zip(readers.columns | map(attribute='name'), readers.columns)) %}
    {% for column in subject.columns %}
        {% set retyped = column.kind == 'text' and kinds.get(column.name, 'text') != 'text' %}
        {% if retyped %}{% do stored.update({column.name: column}) %}{% endif %}
        {% do values.append(dbt_gate.as_text(column.sql) ~ ' as ' ~ column.sql if retyped else dbt_gate.converted_columns([stored.get(column.name, column)], readers.columns, {})) %}
    {% endfor %}

    {% set day = dbt_gate.column_named(publish.column, subject, 'gate_publish.column', []) if publish.column %}
    {% set inside = dbt_gate.window_filter(day.sql, subject.window) if day else '1 = 0' %}
    {{ return(dict(read,
        rows='(select ' ~ values | join(', ') ~ ' from ' ~ readers.sql ~ ')',
        columns=subject.columns | selectattr('name', 'in', kinds) | list,
        stored=stored,
        outside='not coalesce(' ~ inside ~ ', false)',
        earlier=dbt_gate.day_of(day, subject.window.zone) ~ ' < ' ~ dbt_gate.date_value(subject.window.start) if day else '1 = 1',
    )) }}
{% endmacro %}


{#- The rows of the batch that a test compares with each other. A rejected row has been settled by its owner, and takes no part. -#}
{% macro rows_in_play(test, subject) %}
    {{ return(dbt_gate.judged(test, dbt_gate.judged({'where': 'not ' ~ subject.rejected if subject.get('rejected')}, subject.rows))) }}
{% endmacro %}
