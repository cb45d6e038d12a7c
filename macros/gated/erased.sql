{#-
    SQL conditions that together find the rows, called `alias`, which a purge has erased.

    `<model>__erased` knows each by a hash of its key and of the columns that the purge's condition named, or of all its columns.
    Once one of those is gone, the hash of its key alone has to do.
-#}
{% macro erased_conditions(erased, columns, alias) %}
    {% set names, conditions = columns | map(attribute='name') | list, [] %}
    {% for row in run_query('select distinct _gate_hashed, _gate_key from ' ~ erased).rows %}
        {% set whole = not fromjson(row[0]) | reject('in', names) | list %}
        {% set hashed = fromjson(row[0] if whole else row[1]) %}
        {% if hashed and not hashed | reject('in', names) | list %}
            {% do conditions.append(
                dbt_gate.row_hash(columns | selectattr('name', 'in', hashed) | list, alias)
                ~ ' in (select ' ~ ('_gate_hash' if whole else '_gate_key_hash') ~ ' from ' ~ erased
                ~ ' where _gate_hashed = ' ~ dbt_gate.literal(row[0]) ~ ' and _gate_key = ' ~ dbt_gate.literal(row[1]) ~ ')'
            ) %}
        {% endif %}
    {% endfor %}
    {{ return(conditions) }}
{% endmacro %}


{#- An erased row that is still in the raw data is counted like any other, and its values are not kept. -#}
{% macro blank_erased_rows(build) %}
    {% set erased = dbt_gate.table_for(build.node, 'erased') %}
    {% if not build.counts.quarantined or not dbt_gate.table_exists(erased) %}{{ return(none) }}{% endif %}
    {% call dbt_gate.with_text_settings(build) %}
        {% for condition in dbt_gate.erased_conditions(erased, build.subject.columns, 'kept') %}
            {% set blanking %}
{{ dbt_gate.before_changing_rows(build.quarantine) }}update {{ build.quarantine }} as kept
set {% for column in build.subject.columns %}{{ column.sql }} = null{{ ', ' if not loop.last }}{% endfor %}
where {{ condition }}
            {%- endset %}
            {% do dbt_gate.run_now(build, 'Rows that were erased', blanking) %}
        {% endfor %}
    {% endcall %}
{% endmacro %}


{#- For the enforcer: for each column in which the model's screening rules find something, a query of the values that they forbid. -#}
{% macro forbidden_values(id, rows, columns) %}
    {% set node, found = graph.nodes[id], {} %}
    {% for test in dbt_gate.tests_on(node) if test.phase == 'screen' %}
        {% set all_at_once = dbt_gate.subject_of(node, rows, columns, dbt_gate.clock(), false) %}
        {% if dbt_gate.settled(dbt_gate.finding_by_scan(test, all_at_once)).outcome == 'fail' %}
            {% for column in columns %}
                {% set finding = dbt_gate.settled(dbt_gate.finding_by_scan(test, dict(all_at_once, columns=[column]))) %}
                {% if finding.outcome == 'fail' %}{% do found.setdefault(column.name, []).append(finding.query) %}{% endif %}
            {% endfor %}
        {% endif %}
    {% endfor %}
    {{ return(found) }}
{% endmacro %}
