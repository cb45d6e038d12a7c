{#- Gives the SQL that stores `rows`. They wait under another name, so that the last build's stay readable until the swap. -#}
{% macro begin_quarantine(build, rows) %}
    {% set relation = dbt_gate.table_for(build.node, 'tmp_quarantine') %}
    {% do dbt_gate.drop_own_table(build, relation) %}
    {% do build.subject.update({'quarantined': relation | string}) %}
    {% do build.update({'quarantine': relation}) %}
    {{ return(dbt_gate.create_kept_sql(relation, rows)) }}
{% endmacro %}


{% macro store_empty_quarantine(build) %}
    {% set columns, nothing = dbt_gate.erasable_list(build.subject.columns), dbt_gate.text_value(none) %}
    {% set rows = 'select ' ~ columns ~ ', ' ~ nothing ~ ' as _gate_reason, ' ~ nothing ~ ' as _gate_row_hash\nfrom ' ~ build.subject.rows ~ '\nwhere 1 = 0' %}
    {% do dbt_gate.run_soon(build, 'The quarantined rows', dbt_gate.begin_quarantine(build, rows)) %}
{% endmacro %}


{#-
    Put the candidate and its quarantine in place, and give what is left to drop after the commit.

    The old stamp goes first and the new one comes last. An enforcer reads stamps before it touches a candidate, so the
    two take their locks in one order; and without transactions, a build that dies here leaves no stamp to trust.
-#}
{% macro swap_in_build(build, target_relation) %}
    {% for relation in [dbt_gate.table_for(build.node, 'stamp')] + build.scratch %}
        {% do dbt_gate.drop_own_table(build, relation) %}
    {% endfor %}
    {% if build.splits %}
        {% do dbt_gate.write_beside(build.quarantine) %}
        {% do dbt_gate.put_in_place(build, build.quarantine, dbt_gate.table_for(build.node, 'quarantine'), replacing=true) %}
    {% elif not build.last_stamp or build.last_stamp.get('splits', true) %}
        {% do dbt_gate.drop_own_table(build, dbt_gate.table_for(build.node, 'quarantine')) %}
    {% endif %}
    {% if build.get('applied') %}{% do dbt_gate.put_in_place(build, build.applied, dbt_gate.table_for(build.node, 'applied'), replacing=true) %}{% endif %}
    {% if build.get('held_rows') %}
        {% do dbt_gate.put_in_place(build, build.held_rows, dbt_gate.table_for(build.node, 'held'), replacing=true) %}
    {% elif ((build.last_stamp or {}).get('hands_on') or {}).get('rows') %}
        {% do dbt_gate.drop_own_table(build, dbt_gate.table_for(build.node, 'held')) %}
    {% endif %}
    {% if build.plan %}{{ return(dbt_gate.swap_in_batch(build)) }}{% endif %}
    {% do dbt_gate.send_unsent(build) %}
    {{ return(dbt_gate.swap_in(build.candidate, target_relation)) }}
{% endmacro %}


{% macro stamp_for(build) %}
    {% if build.get('stamp') %}{{ return(build.stamp) }}{% endif %}
    {% set subject, node, last = build.subject, build.node, build.last_stamp %}
    {{ return(build.setdefault('stamp', {
        'build_id': local_md5(invocation_id ~ node.unique_id),
        'model_id': node.unique_id,
        'invocation_id': invocation_id,
        'candidate': dbt_gate.candidate_of(node) | string,
        'started_at': build.started_at,
        'run_started_at': run_started_at.isoformat(),
        'now': subject.now,
        'clock_moved': build.clock_moved,
        'window': subject.window,
        'trial': subject.trial,
        'dry': build.dry,
        'replaces': (last.replaces if last and last.get('dry') else last) if build.dry else none,
        'held': build.get('held'),
        'hands_on': build.get('hands_on'),
        'backfill': dbt_gate.is_backfill(),
        'publish': build.plan,
        'marks': build.marks,
        'parents': build.parents,
        'history_parents': build.history_parents,
        'counts': build.counts,
        'reasons': build.reasons,
        'repairs': build.repairs,
        'undated': build.get('undated'),
        'traits': build.traits,
        'splits': build.splits,
        'digest_of_tests': dbt_gate.digest_of_tests(),
        'tests': dbt_gate.findings_to_keep(build) if build.tests else {},
    })) }}
{% endmacro %}


{#- By test. Queries for later must name tables that are still there then. -#}
{% macro findings_to_keep(build) %}
    {% set subject, tests = build.subject, {} %}
    {% set quarantine, columns = dbt_gate.table_for(build.node, 'quarantine') | string, dbt_gate.column_list(subject.columns) %}
    {% set input = '(select ' ~ columns ~ ' from ' ~ dbt_gate.candidate_of(build.node) ~ ' union all select ' ~ columns ~ ' from ' ~ quarantine ~ ')' %}
    {% for test in build.tests %}
        {% set finding = build.findings.get(test.id) %}
        {% for holder in ([finding, finding.get('breakdown')] if finding else []) if holder and holder.get('query') %}
            {% do holder.update({'query': holder.query | replace(subject.rows, input) | replace(subject.quarantined, quarantine)}) %}
        {% endfor %}
        {% do tests.update({test.id: {'fingerprint': test.fingerprint, 'finding': finding}}) %}
    {% endfor %}
    {{ return(tests) }}
{% endmacro %}


{% macro write_stamp(build) %}
    {% do dbt_gate.store_stamp(build, dict(dbt_gate.stamp_for(build), publish=build.plan, finished_at=dbt_gate.real_time())) %}
{% endmacro %}


{% macro store_stamp(build, stamp) %}
    {% set table, text = dbt_gate.table_for(build.node, 'stamp'), dbt_gate.json_text(stamp) %}
    {% set row = 'select ' ~ dbt_gate.versions().format ~ ' as format, ' ~ dbt_gate.text_value(text) ~ ' as stamp' %}
    {% do dbt_gate.write_beside(table) %}
    {% do dbt_gate.run_now(build, 'The stamp', dbt_gate.create_kept_sql(table, row)) %}
    {% do dbt_gate.shared().setdefault('stamps', {}).update({build.node.unique_id: fromjson(text)}) %}
{% endmacro %}
