{#-
    Run the model's SQL, once, into the stage. Every later statement reads that, so the counts add up even if the SQL is
    costly or gives other rows each time.

    build.stage is {relation, row_id, in_place}. In place, the stage has the model's columns and no more, and becomes
    the candidate once the bad rows are deleted. Otherwise the accepted rows are copied out of it.
-#}
{% macro stage_input(build, sql) %}
    {% set engine = dbt_gate.engine() %}
    {#- A contract's constraints are for the accepted rows, so they must not meet the raw input. -#}
    {% set has_row_id = engine.row_id is not none and not engine.get('forgets_sessions') and not config.get('contract').enforced %}
    {#- dbt runs the sql_header with each table that it creates, and a header may not bear running twice. -#}
    {% set in_place = has_row_id and (not engine.get('temporary_schema') or config.get('sql_header') is not none) %}
    {#- No row is taken out of a model that is not split, so it needs no row id. -#}
    {% set is_candidate = not build.splits and not dbt_gate.is_microbatch(build.node) %}
    {% set in_place, has_row_id = in_place or is_candidate, has_row_id or is_candidate %}
    {% if in_place %}
        {% set relation = dbt_gate.spare_table(build) %}
        {% set response = dbt_gate.run_now(build, 'The input', dbt_gate.create_batch_sql(build, relation, sql)) %}
    {% elif has_row_id %}
        {% set relation = dbt_gate.table_for(build.node, 'tmp_input').incorporate(path=engine.temporary_schema) %}
        {% do dbt_gate.run_now(build, 'The input', 'create or replace temporary table ' ~ relation ~ ' as (\n' ~ sql ~ '\n)') %}
        {% do build.scratch.append(relation) %}
    {% else %}
        {% if config.get('sql_header') and engine.get('forgets_sessions') %}
            {% do build.update({'before_each_statement': config.get('sql_header') ~ '\n;\n'}) %}
        {% elif config.get('sql_header') %}
            {% do dbt_gate.run_now(build, 'The sql_header', config.get('sql_header')) %}
        {% endif %}
        {% set relation = dbt_gate.scratch_table(build, 'input', 'The input', dbt_gate.numbered('(\n' ~ sql ~ '\n)')) %}
        {% do build.pop('before_each_statement', none) %}
    {% endif %}

    {% set columns = dbt_gate.columns_of(relation) | rejectattr('name', 'eq', none if has_row_id else '_gate_row_id') | list %}
    {% do dbt_gate.check_model_columns(build, columns) %}
    {% do build.update({'stage': {'relation': relation, 'row_id': engine.row_id if has_row_id else '_gate_row_id', 'in_place': in_place}}) %}
    {% do build.subject.update({
        'rows': relation | string,
        'columns': columns,
        'count': response.rows_affected if in_place and engine.counts_created_rows else dbt_gate.count_rows(relation),
    }) %}

    {% if is_candidate %}{{ return(none) }}{% endif %}

    {% if has_row_id and engine.row_id in columns | map(attribute='name') | map('lower') %}
        {% do dbt_gate.restage(build, 'numbered', 'A column hides the engine\'s row id', relation | string) %}
    {% endif %}
    {% if config.get('contract').enforced %}{% do dbt_gate.round_as_contracted(build) %}{% endif %}
{% endmacro %}


{% macro numbered(rows) -%}
select _gate_rows.*, {{ dbt_gate.engine().new_row_id }} as _gate_row_id
from {{ rows }} as _gate_rows
{%- endmacro %}


{#- Make `rows`, which read the stage, the new stage. -#}
{% macro restage(build, purpose, title, rows) %}
    {% set relation = dbt_gate.scratch_table(build, purpose, title, dbt_gate.numbered(rows)) %}
    {% if build.stage.in_place %}{% do dbt_gate.drop_own_table(build, build.stage.relation) %}{% endif %}
    {% do build.stage.update({'relation': relation, 'row_id': '_gate_row_id', 'in_place': false}) %}
    {% do build.subject.update({'rows': relation | string, 'count': dbt_gate.count_rows(relation)}) %}
{% endmacro %}


{#- Add the rows of a table to the stage, in the model's types. -#}
{% macro add_to_stage(build, table, title) %}
    {% set stage, columns = build.stage, build.subject.columns %}
    {% set ids = ', (select coalesce(max(_gate_row_id), 0) from ' ~ stage.relation ~ ') + row_number() over (order by 1 = 1)' if stage.row_id == '_gate_row_id' else '' %}
    {% set insert %}
insert into {{ stage.relation }} ({{ dbt_gate.column_list(columns) }}{{ ', _gate_row_id' if ids }})
select {{ dbt_gate.converted_columns(columns, dbt_gate.columns_of(table), {}) }}{{ ids }}
from {{ table }}
    {%- endset %}
    {% do dbt_gate.widen_text(stage.relation) %}
    {% do dbt_gate.run_now(build, title, insert) %}
    {% do build.subject.update({'count': build.subject['count'] + dbt_gate.count_rows(table)}) %}
{% endmacro %}


{#- A free name beside the candidate's, for the table that the next statement makes, and that will be swapped in. -#}
{% macro spare_table(build, suffix='__gate_new') %}
    {% set candidate = dbt_gate.candidate_of(build.node) if build.plan else this %}
    {% set relation = candidate.incorporate(type='table', path={'identifier': dbt_gate.fitted(candidate.identifier, suffix ~ build.get('suffix', ''))}) %}
    {% do dbt_gate.drop_own_table(build, relation) %}
    {{ return(relation) }}
{% endmacro %}


{#- Build the candidate by copying `rows`, which have the model's columns. dbt applies the contract here. -#}
{% macro copy_to_candidate(build, rows) %}
    {% set relation = dbt_gate.spare_table(build, '__gate_copy') %}
    {#- The sql_header has run with the model's SQL. -#}
    {% set create = dbt_gate.create_batch_sql(build, relation, rows) | replace(config.get('sql_header') or '', '', 1) %}
    {% do dbt_gate.run_now(build, 'The accepted rows', create) %}
    {% if build.stage.in_place %}{% do build.scratch.append(build.stage.relation) %}{% endif %}
    {% do build.update({'candidate': relation}) %}
{% endmacro %}


{#- dbt's own statement. A row access policy is for readers, and would hide rows of a batch from its tests. -#}
{% macro create_batch_sql(build, relation, select) %}
    {% set create, policy = get_create_table_as_sql(false, relation, select), config.get('row_access_policy') %}
    {{ return(create | replace('with row access policy ' ~ policy, '', 1) if policy and build.waits else create) }}
{% endmacro %}


{% macro check_model_columns(build, columns) %}
    {% set mistakes, plan = [], build.plan %}
    {% for column in columns if column.name.lower().startswith('_gate_') %}
        {% do mistakes.append('the column `' ~ column.name ~ '` starts with `_gate_`, which dbt_gate keeps for its own. Rename it.') %}
    {% endfor %}
    {% set owner = {'label': build.settings.label, 'columns': columns} %}
    {% if plan and plan.column %}
        {% set column = dbt_gate.column_named(plan.column, owner, 'gate_publish.column', mistakes, dbt_gate.time_kinds()) %}
        {% if column %}{% do build.traits.update({'window_column': column.name, 'day': column.name}) %}{% endif %}
    {% endif %}
    {% if plan %}
        {% set key, is_dbts = [], plan.strategy and plan.strategy.key %}
        {% for written in plan.key %}{% do key.append(dbt_gate.column_named(written, owner, 'key', [] if is_dbts else mistakes)) %}{% endfor %}
        {% if none in key and not is_dbts %}{% do mistakes.append('a key must list columns of the model. To merge by others, name them in `gate_publish.key`.') %}{% endif %}
        {% do plan.update({'key': [] if none in key else key | map(attribute='name') | list}) %}
    {% endif %}
    {% do dbt_gate.refuse(dbt_gate.blame(build.settings.label, mistakes)) %}
{% endmacro %}


{#- After a prohibited value is found: every row counts as quarantined, none is stored, and no other rule sees one. -#}
{% macro discard_input(build) %}
    {% set subject = build.subject %}
    {% do dbt_gate.store_empty_quarantine(build) %}
    {% do dbt_gate.copy_to_candidate(build, 'select ' ~ dbt_gate.column_list(subject.columns) ~ ' from ' ~ subject.rows ~ ' where 1 = 0') %}

    {% for test in build.tests if not build.findings.get(test.id, {}).get('blocks') %}
        {% do build.findings.update({test.id: dbt_gate.finding_of('skipped', 'Not judged: the batch holds a prohibited field.')}) %}
    {% endfor %}
    {% do build.update({
        'counts': {'input': subject['count'], 'accepted': 0, 'quarantined': subject['count'], 'duplicate': 0},
        'reasons': {'prohibited field': subject['count']},
    }) %}
{% endmacro %}
