{% test prohibited_fields(model) %}{{ dbt_gate.evidence(kwargs) }}{% endtest %}


{% macro declare_prohibited_fields(given) %}
    {{ return({
        'default': 'fail',
        'lowerable': false,
        'asserts': 'privacy',
        'phase': 'screen',
        'arguments': {
            'fields': {'type': 'texts', 'default': []},
            'allow': {'type': 'texts', 'default': []},
        },
    }) }}
{% endmacro %}


{% macro rule_prohibited_fields(test, subject) %}
    {% set names, allow = dbt_gate.prohibited_names(test.args.fields), test.args.allow | map('trim') | list %}
    {% set rows = dbt_gate.judged(test, subject.rows) %}
    {% set is_ephemeral = subject.columns is none %}

    {% set named, searched = [], [] %}
    {% for column in subject.columns or [] if column.name | lower not in allow | map('lower') %}
        {% if dbt_gate.name_letters(column.name) in names %}
            {% do named.append(column.name) %}
        {% elif dbt_gate.is_searchable(column) %}
            {% do searched.append(column) %}
        {% endif %}
    {% endfor %}
    {% do dbt_gate.prepare_search() %}
    {% set search = dbt_gate._search_of_values(subject, rows, searched, names, allow) if searched or is_ephemeral else none %}
    {% set known_count = none if test.where else subject.get('count') %}

    {% if is_ephemeral %}
        {% set named_sql = '(select ' ~ dbt_gate.listed('column_name', "', '", 'column_name')
            ~ ' from (' ~ dbt_gate.found_columns(rows, names, allow) ~ ') as named)' %}
    {% else %}
        {% set named_sql = dbt_gate.text_value(named | sort | join(', ') if named else none) %}
    {% endif %}

    {% set sql %}
with {% if search %}{{ search }},

places as (
    select
        {{ dbt_gate.sentence('{} holds {} in {} {}.', 'column_name', 'what', dbt_gate.figure('row_count'), dbt_gate.either('row_count = 1', "'row'", "'rows'")) }} as place,
        row_number() over (order by row_count desc, column_name, what) as place_number
    from (select column_name, what, count(distinct row_id) as row_count from finds group by column_name, what) as counted
),

{% endif %}totals as (
    select
        {{ named_sql }} as named_columns,
        {%- if search %}
        (select count(distinct row_id) from finds) as found_rows,
        (
            select {{ dbt_gate.listed("case when place_number <= 10 then place else 'There are more.' end", "' '", 'place_number') }}
            from places
            where place_number <= 11
        ) as found_places,
        {%- else %}
        0 as found_rows,
        {{ dbt_gate.text_value(none) }} as found_places,
        {%- endif %}
        {{ '(select count(*) from ' ~ rows ~ ' as judged)' if known_count is none else known_count }} as all_rows
)

select {{ dbt_gate.finding(
    failures='case when named_columns is null then found_rows when all_rows = 0 then 1 else all_rows end',
    outcome=test.outcome, denominator='all_rows', message=dbt_gate.prohibited_message(),
) }}
from totals
    {%- endset %}

    {% set query -%}
        {%- if named or not search -%}
select * from {{ rows }} as judged{{ ' where 1 = 0' if not named }}
        {%- else -%}
with {{ search }}

select {{ '*' if is_ephemeral else subject.columns | map(attribute='sql') | join(', ') }}
from suspect_rows
where _gate_suspect_id in (select row_id from finds){{ ' or ' ~ named_sql ~ ' is not null' if is_ephemeral }}
        {%- endif -%}
    {%- endset %}
    {{ return({'sql': sql, 'query': query}) }}
{% endmacro %}


{#- CTEs that end in `finds`, or none once a quicker search has cleared the rows. -#}
{% macro _search_of_values(subject, rows, columns, names, allow) %}
    {% set shortcuts, finds = dbt_gate.search_shortcuts(subject, rows, columns), dbt_gate.finds_in_cells(names, allow) %}
    {% if shortcuts.wordings %}
        {% set quick = dbt_gate.suspect_cells(rows, columns, names, allow, shortcuts) %}
        {% if run_query('with ' ~ quick ~ ',\n\n' ~ finds ~ '\n\nselect count(*) from finds').rows[0][0] | int == 0 %}{{ return(none) }}{% endif %}
    {% endif %}
    {{ return(dbt_gate.suspect_cells(rows, columns, names, allow, dict(shortcuts, wordings={})) ~ ',\n\n' ~ finds) }}
{% endmacro %}


{% macro prohibited_message() %}
    {% set found = dbt_gate.sentence(
        '{}{}Remove or mask this in the model\'s SQL or at its source, then rebuild. If it is harmless, add its column or JSON path to `allow`.',
        dbt_gate.either('named_columns is not null', dbt_gate.sentence('Prohibited columns: {}. ', 'named_columns')),
        dbt_gate.either('found_rows > 0', dbt_gate.sentence('{} ', 'found_places')),
    ) %}
    {% set clean = 'No prohibited name, card number or processor token.' %}
    {{ return(dbt_gate.either('named_columns is null and found_rows = 0', dbt_gate.literal(clean), found)) }}
{% endmacro %}
