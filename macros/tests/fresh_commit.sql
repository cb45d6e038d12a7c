{% test fresh_commit(model) %}{{ dbt_gate.evidence(kwargs) }}{% endtest %}


{% macro declare_fresh_commit(given) %}
    {{ return({
        'default': 'fail',
        'asserts': 'freshness',
        'phase': 'before' if given.get('checkpoint') else 'split',
        'on_column': 'column',
        'identity': ['checkpoint', 'column', 'filter'],
        'limits': ['max_age_hours'],
        'arguments': {
            'column': {'type': 'column', 'required': true, 'of': 'checkpoint', 'kinds': dbt_gate.time_kinds()},
            'max_age_hours': {'type': 'number', 'required': true, 'min': 0},
            'checkpoint': {'type': 'relation'},
            'filter': {'type': 'text'},
        },
    }) }}
{% endmacro %}


{% macro rule_fresh_commit(test, subject) %}
    {% set args = test.args %}
    {% set place = args.checkpoint.label if args.checkpoint else subject.label %}
    {% set commits = dbt_gate.judged(test, args.checkpoint.sql if args.checkpoint else subject.rows) ~ ' as commits'
        ~ (' where ' ~ dbt_gate.bracketed(args.filter) if args.filter else '') %}
    {% set now = '%.6f' | format(modules.datetime.datetime.fromisoformat(subject.now).timestamp()) %}

    {% set stale = '1 = 0' if dbt_gate.is_backfill() else 'age_seconds > 3600 * ' ~ args.max_age_hours %}
    {% set hours = dbt_gate.number_text('round(' ~ dbt_gate.exact('abs(age_seconds) / 3600.0') ~ ', 2)') %}
    {% set newest = 'The newest commit in ' ~ place ~ ' is {} hours ' %}
    {#- With a checkpoint, a build has already read its answer, so only another build can change it. -#}
    {% set advice = ' Check the load, then rebuild: a retry of the test cannot pass.' if subject.building else ' Check the load.' %}
    {% set message %}case
        when age_seconds is null then {{ dbt_gate.literal(place ~ ' has no commit' ~ (' that matches the filter.' if args.filter else '.') ~ advice) }}
        when age_seconds < -3600 then {{ dbt_gate.sentence(newest ~ 'in the future. Check its writer\'s clock and zone.', hours) }}
        when {{ stale }} then {{ dbt_gate.sentence(newest ~ 'old, over the bound of ' ~ args.max_age_hours ~ '.' ~ advice, hours) }}
        else {{ dbt_gate.sentence(newest ~ ('old. Its age is waived for this backfill.' if dbt_gate.is_backfill() else 'old.'), hours) }}
    end{% endset %}

    {% set sql %}
select {{ dbt_gate.finding(
    failures=dbt_gate.either('age_seconds is null or age_seconds < -3600 or ' ~ stale, 1, 0),
    outcome=test.outcome, observed='age_seconds / 3600.0', message=message,
) }}
from (
    select {{ now }} - {{ dbt_gate.epoch_seconds('max(' ~ args.column.sql ~ ')') }} as age_seconds
    from {{ commits }}
) as newest
    {%- endset %}
    {{ return({'sql': sql, 'query': 'select max(' ~ args.column.sql ~ ') as newest_commit from ' ~ commits}) }}
{% endmacro %}
