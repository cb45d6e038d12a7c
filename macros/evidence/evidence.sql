{#-
    The body of every dbt_gate test: one evidence row, on a pass too.

    `arguments` is only there so that the test takes any. They are read from the graph, as the materialization reads
    them, and a misspelt one is then this model's mistake and not the whole project's.
-#}
{% macro evidence(arguments) %}
    {%- do config(**dbt_gate.fixed_config()) -%}
    {%- if not execute %}{{ return('select 1') }}{% endif -%}
    {%- do dbt_gate.refuse_other_adapter() -%}

    {%- set node = dbt_gate.subject_of_test(model) -%}
    {%- set test = dbt_gate.tests_on(node) | selectattr('id', 'eq', model.unique_id) | first -%}
    {%- do dbt_gate.refuse(test.mistakes if test else dbt_gate.describe_other_test(model.unique_id, node.unique_id).mistakes) -%}
    {%- if flags.WHICH not in ('build', 'test', 'retry', 'show') -%}
        {#- The tables may not exist yet, and nothing runs this SQL. -#}
        {{ return(dbt_gate.evidence_row(test, none, dbt_gate.finding_of('skipped', 'Compiled, not run.'))) }}
    {%- endif -%}

    {%- do dbt_gate.add_unlisted_to_cache(this) -%}
    {%- set relation = dbt_gate.relation_named(modules.re.search('get_where_subquery[(](.*)[)]', test.node.test_metadata.kwargs.model).group(1)) -%}
    {#- Under --defer the name may lead to another target's table, which this target's stamp says nothing about. -#}
    {%- if dbt_gate.is_gated(node) and (node.relation_name.endswith(relation) or (dbt_gate.next_version_of(node) | string).endswith(relation)) -%}
        {{ return(dbt_gate.evidence_on_gated(test, node)) }}
    {%- endif -%}
    {%- set subject = dbt_gate.plain_subject(node, relation) -%}
    {{ return(dbt_gate.evidence_row(test, none, dbt_gate.finding_by_scan(test, subject))) }}
{% endmacro %}


{% macro evidence_on_gated(test, node) %}
    {% set stamp = dbt_gate.stamp_of(node) %}
    {% set built = stamp.tests.get(test.id) if stamp else none %}
    {% if not stamp or stamp.candidate != dbt_gate.candidate_of(node) | string %}
        {% set finding = dbt_gate.finding_of('fail', 'The model has not been built as a gated model yet. Build it.') %}
    {% elif not built or built.fingerprint != test.fingerprint %}
        {% set finding = dbt_gate.finding_of('fail', 'The rule has changed since the model was built. Rebuild the model: a retry of the test cannot pass.') %}
    {% else %}
        {% set finding = built.finding or dbt_gate.finding_by_scan(test, dbt_gate.built_subject(node, stamp)) %}
    {% endif %}
    {{ return(dbt_gate.evidence_row(test, stamp.build_id if stamp else none, finding)) }}
{% endmacro %}


{#- Judge a table as it stands. -#}
{% macro finding_by_scan(test, subject) %}
    {% set bound = dbt_gate.bind(test, subject) %}
    {% if bound.phase == 'rows' %}
        {% if bound.get('joins') %}{% do dbt_gate.plan_for_lookups() %}{% endif %}
        {% set tally %}(
    select breach, count(*) as row_count
    from (
        select {{ dbt_gate.indented(dbt_gate.breach_code(bound), 8) }} as breach
        {{ dbt_gate.indented(dbt_gate.from_rows(dbt_gate.judged(bound, subject.rows), [bound]), 8) }}
    ) as judged
    group by breach
){% endset %}
        {{ return(dbt_gate.row_finding(bound, tally, 'breach', 'coalesce(sum(row_count), 0)', subject.rows)) }}
    {% endif %}
    {{ return(dbt_gate.batch_finding(bound, subject)) }}
{% endmacro %}


{#- `finding` holds either its values, or `sql` that selects those that `dbt_gate.finding` lists. -#}
{% macro evidence_row(test, build_id, finding) -%}
{#- An ephemeral model is a CTE of this statement alone, so no later query can list its rows. -#}
{%- set finding = dict(finding, query=none, breakdown=none) if '__dbt__cte__' in finding.get('query') | string else finding -%}
{{ dbt_gate.run_note() }}select
    {{ dbt_gate.versions().format }} as format,
    {{ dbt_gate.text_value(invocation_id) }} as invocation_id,
    {{ dbt_gate.text_value(build_id) }} as build_id,
    {{ dbt_gate.text_value(test.fingerprint) }} as fingerprint,
    finding.*,
    {{ dbt_gate.text_value(finding.get('pin')) }} as pin,
    {{ dbt_gate.text_value(finding.get('query')) }} as query,
    {{ dbt_gate.text_value(dbt_gate.json_text(finding.breakdown) if finding.get('breakdown') else none) }} as breakdown,
    {{ 1 if dbt_gate.may_fail(test) else 0 }} as allowed
from (
{{ finding.get('sql') or dbt_gate.known_finding_sql(finding) }}
) as finding
{%- endmacro %}
