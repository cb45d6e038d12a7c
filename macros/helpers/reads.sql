{#-
    What each node has read of the models with a next version, noted as its SQL is rendered:
      refs    the calls of `ref` that no helper has taken for something else
      batch   whether it asked for the batch
-#}
{% macro note_read(parent, refs, batch=false) %}
    {% set reads = dbt_gate.shared().setdefault('reads', {}).setdefault(model.get('unique_id'), {}) %}
    {% set before = reads.get(parent.unique_id, {'refs': 0, 'batch': false}) %}
    {% do reads.update({parent.unique_id: {'refs': before.refs + refs, 'batch': before.batch or batch}}) %}
{% endmacro %}


{#- One call of `ref` can serve a helper and the SQL too. The name that it gave is then in the SQL, outside the helpers' marks. -#}
{% macro note_reads_in(node, sql) %}
    {% if '/* dbt_gate ' not in sql and 'macro.dbt_gate.pin' not in node.depends_on.macros %}{{ return(none) }}{% endif %}
    {% set outside_helpers = modules.re.sub('(?s)/[*] dbt_gate [{][^{}\n]*"read"[^\n]*\n.*?/[*] dbt_gate end [*]/', '', sql) %}
    {% for parent in dbt_gate.parents_in_sql(node) if dbt_gate.names(dbt_gate.next_version_of(parent), outside_helpers) %}
        {% set noted = dbt_gate.shared().get('reads', {}).get(node.unique_id, {}).get(parent.unique_id, {'refs': 0}) %}
        {% do dbt_gate.note_read(parent, refs=1 - noted.refs) %}
    {% endfor %}
{% endmacro %}


{#-
    Whether one of `readers` takes a published model's next version (`whole`), or its `batch`.
    One that another invocation built has left no note, and is taken to read what it can.
-#}
{% macro how_read(parent, readers) %}
    {% set reading, id = {'whole': false, 'batch': false}, parent.unique_id %}
    {% for reader in readers %}
        {% set noted = dbt_gate.shared().get('reads', {}).get(reader.unique_id) %}
        {% if noted is not none %}
            {% set read = noted.get(id, {'refs': 0, 'batch': false}) %}
        {% else %}
            {% set is_child = id in reader.depends_on.nodes %}
            {% set read = {'refs': 1 if is_child else 0, 'batch': is_child and 'macro.dbt_gate.batch' in reader.depends_on.macros} %}
        {% endif %}
        {% do reading.update({'whole': reading.whole or read.refs > 0, 'batch': reading.batch or read.batch}) %}
    {% endfor %}
    {{ return(reading) }}
{% endmacro %}


{#- Note which build of each gated ancestor this one reads, and of which it reads all of history and not one batch. -#}
{% macro read_parents(build, sql) %}
    {% set node, published = build.node, dbt_gate.project_index().published %}
    {% set lineage = dbt_gate.gated_lineage(node) %}
    {% do dbt_gate.note_reads_in(node, sql) %}
    {% do build.update({'parents': {}, 'history_parents': []}) %}

    {% for parent in lineage.parents %}
        {% set id, stamp = parent.unique_id, dbt_gate.real_stamp_of(parent) %}
        {% set reading = dbt_gate.how_read(parent, [node] + lineage.between) if id in published else {'whole': false, 'batch': true} %}
        {% do build.parents.update({id: stamp.build_id if stamp else none}) %}
        {% do dbt_gate.refuse_older_rows(build, parent, stamp, reading) %}
        {% if id in published and (reading.whole or reading.batch) %}{% do dbt_gate.mark_read(build, parent, stamp, reading.batch) %}{% endif %}
        {% set is_replaced = reading.whole and stamp and stamp.publish and stamp.publish.mode == 'replace' %}
        {% if not reading.batch and not is_replaced %}{% do build.history_parents.append(id) %}{% endif %}
    {% endfor %}

    {% for view in lineage.between if view.unique_id in published %}
        {% set stamp = dbt_gate.real_stamp_of(view) %}
        {% if dbt_gate.is_pending(view, stamp) %}{% do dbt_gate.mark_read(build, view, stamp) %}{% endif %}
    {% endfor %}
{% endmacro %}


{% macro mark_read(build, parent, stamp, as_batch=false) %}
    {% set state = dbt_gate.state_of(parent) %}
    {#- After a rollback the next version shows the published table alone, which is no build's. -#}
    {% set is_taken_back = stamp and not as_batch and state.publication and state.publication.build_id != stamp.build_id and dbt_gate.is_overtaken(parent, stamp) %}
    {% do build.marks.append({'read': parent.unique_id, 'version': state.version, 'build_id': none if is_taken_back else stamp.build_id if stamp else 'none'}) %}
{% endmacro %}


{% macro refuse_older_rows(build, parent, stamp, reading) %}
    {% set label = build.settings.label %}
    {% if reading.batch and stamp != dbt_gate.stamp_of(parent) %}
        {% do dbt_gate.refuse([label ~ ': the batch of ' ~ parent.name ~ ' is that of a dry run. Rebuild ' ~ parent.name ~ '.']) %}
    {% elif reading.whole and dbt_gate.is_pending(parent, stamp) and not dbt_gate.existing_next_version(parent) %}
        {% do dbt_gate.refuse([label ~ ': the next version of ' ~ parent.name ~ ' is gone, so it would read older rows. Rebuild ' ~ parent.name ~ '.']) %}
    {% endif %}
{% endmacro %}
