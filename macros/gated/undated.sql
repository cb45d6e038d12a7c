{#-
    A row whose date is NULL is in no window, so no rule ever sees it. The build looks for such rows by running the model's SQL with
    `in_window` asking for NULL instead. `<model>__undated` keeps their hashes, so that each is reported until one publish has told of it.
-#}
{% macro note_undated_rows(build, sql) %}
    {% set found = [] %}
    {% for filter, column in (dbt_gate.shared().get('window_filters', {}).items() | list) if filter in sql and not build.subject.trial %}
        {% set undated, anyway = dbt_gate.undated_queries(sql, filter, column) %}
        {% set rows = dbt_gate.count_rows(undated) %}
        {% if rows and rows > dbt_gate.count_rows(anyway) %}
            {% do found.append({'column': column, 'sql': dbt_gate.undated_hashes_sql(build, undated, anyway)}) %}
        {% endif %}
    {% endfor %}
    {% if not found %}{{ return(none) }}{% endif %}

    {% set table, spare = dbt_gate.table_for(build.node, 'undated'), dbt_gate.table_for(build.node, 'tmp_undated') %}
    {% do dbt_gate.drop_own_table(build, spare) %}
    {% do dbt_gate.run_now(build, 'The rows that are in no window', dbt_gate.create_kept_sql(spare, dbt_gate.undated_sql(build, found, table))) %}
    {% do dbt_gate.put_in_place(build, spare, table, replacing=true) %}
    {% do dbt_gate.send_unsent(build) %}
    {% do build.update({'undated': {
        'columns': found | map(attribute='column') | list,
        'rows': dbt_gate.count_rows(table),
        'new': dbt_gate.count_rows('(select 1 as found from ' ~ table ~ ' where not reported)'),
    }}) %}
{% endmacro %}


{#- A row goes by its key where it has one, so that it is not new again whenever one of its values changes. -#}
{% macro undated_hashes_sql(build, undated, anyway) -%}
{%- set theirs = dict(build, traits={'ignore': build.traits.get('ignore', [])}, subject=dict(build.subject, rows=undated ~ ' as undated', count=1)) -%}
{%- do dbt_gate.note_build_time_columns(theirs) -%}
{%- set row_hash = dbt_gate.row_hash(dbt_gate.hashed_columns(theirs)) -%}
{%- set key = build.subject.columns | selectattr('name', 'in', build.traits.get('key', [])) | list -%}
select {% if key %}case when {{ key | map(attribute='sql') | join(' is not null and ') }} is not null then {{ dbt_gate.row_hash(key) }} else {{ row_hash }} end
    {%- else %}{{ row_hash }}{% endif %} as row_hash
from {{ undated }} as undated
where {{ row_hash }} not in (select {{ row_hash }} from {{ anyway }} as anyway)
{%- endmacro %}


{% macro undated_sql(build, found, table) -%}
select
    tonight.row_hash,
    tonight.nth,
    {%- if dbt_gate.table_exists(table) %}
    earlier.row_hash is not null and {{ 'true' if dbt_gate.last_build_was_published(build.node) else 'earlier.reported' }} as reported
    {%- else %}
    false as reported
    {%- endif %}
from (
    select row_hash, row_number() over (partition by row_hash order by row_hash) as nth
    from ({{ found | map(attribute='sql') | join('\nunion all\n') }}) as hashes
) as tonight
{%- if dbt_gate.table_exists(table) %}
left join {{ table }} as earlier on earlier.row_hash = tonight.row_hash and earlier.nth = tonight.nth
{%- endif %}
{%- endmacro %}


{#- A work table has no publication of its own, so this asks the runs, which name the builds that they judged. -#}
{% macro last_build_was_published(node) %}
    {% set stamp, runs = dbt_gate.stamp_of(node), dbt_gate.gate_table('runs') %}
    {% if not stamp or not stamp.get('undated') or not dbt_gate.table_exists(runs) %}{{ return(false) }}{% endif %}
    {{ return(dbt_gate.has_rows(runs ~ " where decision = 'publish' and details like '%" ~ stamp.build_id ~ "%'")) }}
{% endmacro %}
