{#-
    What stands at a published model's own name. It is read once an invocation, so that the SQL and its build agree.
      kind, seal      see `relation_at`
      old_candidate_rows  see below
      is_leftover     an empty table of ours that no standing publish has made
      has_table       a table that dbt would add to
      publication     the ledger's newest entry about the model, or none
      version         that entry's, or 0
-#}
{% macro state_of(node) %}
    {% set known = dbt_gate.shared().setdefault('states', {}) %}
    {% if node.unique_id in known %}{{ return(known[node.unique_id]) }}{% endif %}

    {#- The version is read before the rows, so that a publish in between makes the build look older and not newer. -#}
    {% set table, at_start = dbt_gate.own_table_of(node), dbt_gate.take_state_at_start(node) %}
    {% set publication = at_start.publication if at_start else dbt_gate.publication_of(node) %}
    {% set existing = at_start.existing if at_start else dbt_gate.relation_at(table) %}
    {% set old_candidate_rows = dbt_gate.old_candidate_rows(node) if existing.kind == 'table' and not dbt_gate.is_ledger_seal(existing.seal) else none %}
    {% set is_rolled_back = publication and not publication.version and dbt_gate.is_ledger_seal(existing.seal) %}
    {% set is_leftover = true if (is_rolled_back or existing.seal == dbt_gate.placeholder_seal()) and not dbt_gate.has_rows(table) else false %}
    {{ return(known.setdefault(node.unique_id, dict(
        existing,
        old_candidate_rows=old_candidate_rows,
        is_leftover=is_leftover,
        has_table=existing.kind == 'table' and not is_leftover and old_candidate_rows is none,
        publication=publication,
        version=publication.version if publication else 0,
    ))) }}
{% endmacro %}


{#- Whether a model has a table that dbt would add to, with rows. -#}
{% macro has_history(node) %}
    {% set state = dbt_gate.state_of(node) %}
    {% if 'has_rows' not in state %}{% do state.update({'has_rows': state.has_table and dbt_gate.has_rows(dbt_gate.own_table_of(node))}) %}{% endif %}
    {{ return(state.has_rows) }}
{% endmacro %}


{#- A model's history, as {sql, label, columns}, or none. -#}
{% macro history_of(node) %}
    {% if not dbt_gate.settings_of(node).publish or not dbt_gate.has_history(node) %}{{ return(none) }}{% endif %}
    {% set table = dbt_gate.own_table_of(node) %}
    {{ return({'sql': table | string, 'label': table.identifier, 'columns': dbt_gate.columns_of(table)}) }}
{% endmacro %}


{% macro placeholder_seal() %}{{ return('dbt_gate_placeholder') }}{% endmacro %}


{% macro is_ledger_seal(seal) %}{{ return(seal is not none and seal != dbt_gate.placeholder_seal()) }}{% endmacro %}


{% macro is_placeholder(table) %}
    {{ return(dbt_gate.relation_at_start(table).seal == dbt_gate.placeholder_seal() and not dbt_gate.has_rows(table)) }}
{% endmacro %}


{% macro has_rows(table) %}
    {{ return(dbt_gate.catalog_rows('select 1 as found from ' ~ table ~ ' limit 1') | length > 0) }}
{% endmacro %}


{#-
    An old candidate is one unjudged batch, from when the model was built at its own name. Each stamp hands its size on to the next.
    A table of any other size has since been built by dbt, and is history. Gives its size, or none.
-#}
{% macro old_candidate_rows(node) %}
    {% set stamp, table = dbt_gate.stamp_of(node), dbt_gate.own_table_of(node) %}
    {% if not stamp %}{{ return(none) }}{% endif %}
    {% set rows = stamp.counts.accepted if stamp.candidate == table | string else (stamp.publish or {}).get('old_candidate_rows') %}
    {{ return(rows if rows is not none and dbt_gate.count_rows(table) == rows else none) }}
{% endmacro %}


{#- The newest entry of the ledger about a model's published table, or none. -#}
{% macro publication_of(node) %}
    {% if not dbt_gate.table_exists(dbt_gate.gate_table('publications')) %}{{ return(none) }}{% endif %}
    {{ return(dbt_gate.publication_from(dbt_gate.newest_publications([node.unique_id]).get(node.unique_id))) }}
{% endmacro %}


{#- The ledger's rows, by model id. -#}
{% macro newest_publications(ids) %}
    {% set table, rows = dbt_gate.gate_table('publications'), {} %}
    {% set newest = dbt_gate.is_newest_publication(table, dbt_gate.literals(ids)) %}
    {% for row in dbt_gate.catalog_rows('select format, run_id, version, relation, action, details, model_id from ' ~ table ~ ' where ' ~ newest) %}
        {% do rows.update({row[6]: row}) %}
    {% endfor %}
    {{ return(rows) }}
{% endmacro %}


{#- SQL on a row of `publications`, for the enforcer too. `ids` is a list in SQL. -#}
{% macro is_newest_publication(table, ids) -%}
(model_id, run_id) in (select model_id, max(run_id) from {{ table }} where model_id in ({{ ids }}) group by model_id)
{%- endmacro %}


{% macro publication_from(row) %}
    {% if not row %}{{ return(none) }}{% endif %}
    {% do dbt_gate.refuse_newer_format(row[0], 'The ledger') %}
    {% set details = fromjson(row[5]) %}
    {{ return({
        'format': row[0] | int, 'run_id': row[1] | int, 'version': row[2] | int, 'relation': row[3], 'action': row[4],
        'build_id': details.get('build_id'), 'window_column': (details.get('identity') or {}).get('column'),
    }) }}
{% endmacro %}


{#- The table that holds a model's history under another name than its own, or none. -#}
{% macro history_elsewhere(node) %}
    {% set publication, own = dbt_gate.publication_of(node), dbt_gate.own_table_of(node) %}
    {% if not publication or publication.relation == own | string %}{{ return(none) }}{% endif %}
    {% set table = dbt_gate.relation_from(publication.relation) %}
    {#- Where names ignore letter case, or the database was renamed, the two may be one table. -#}
    {% set is_same = (table.schema ~ '.' ~ table.identifier) | lower == (own.schema ~ '.' ~ own.identifier) | lower
        and dbt_gate.is_ledger_seal(dbt_gate.relation_at(own).seal) %}
    {{ return(table if not is_same and dbt_gate.relation_at(table).kind == 'table' else none) }}
{% endmacro %}


{#- Whether the build that `stamp` records is still to be published. -#}
{% macro is_pending(node, stamp) %}
    {% if not stamp or not stamp.publish or stamp.trial %}{{ return(false) }}{% endif %}
    {% set publication = dbt_gate.state_of(node).publication %}
    {{ return(not publication or (publication.build_id != stamp.build_id and not dbt_gate.is_overtaken(node, stamp))) }}
{% endmacro %}


{#- Whether a rollback since a build began has ruled it out. -#}
{% macro is_overtaken(node, stamp) %}
    {% set publication = dbt_gate.state_of(node).publication %}
    {% if not publication or publication.build_id == stamp.build_id %}{{ return(false) }}{% endif %}
    {{ return(publication.action == 'rollback' and publication.run_id > stamp.publish.get('after_run', 0)) }}
{% endmacro %}


{#- Whether a build was ever published, though it may have been rolled back since. -#}
{% macro was_published(node, stamp) %}
    {% set publication = dbt_gate.state_of(node).publication %}
    {% if not publication or publication.build_id == stamp.build_id %}{{ return(publication is not none) }}{% endif %}
    {% if publication.run_id <= stamp.publish.get('after_run', 0) %}{{ return(false) }}{% endif %}
    {% set naming = 'model_id = ' ~ dbt_gate.literal(node.unique_id) ~ " and details like '%" ~ stamp.build_id ~ "%'" %}
    {{ return(dbt_gate.has_rows(dbt_gate.gate_table('publications') ~ ' where ' ~ naming)) }}
{% endmacro %}
