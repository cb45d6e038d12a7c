{#-
    A row that was set aside for pointing at a missing row comes back once that row is there.

    Most models read it again. One whose history only grows never would, so its build takes the row from the queue.
    The row is then judged like any other, and the publish releases it.
-#}
{% macro bring_rows_back(build) %}
    {% set tests = build.tests | selectattr('declaration.rows_return') | list %}
    {% if not tests or not build.plan or build.plan.full_refresh or build.subject.trial %}{{ return(none) }}{% endif %}
    {% if build.plan.strategy and not build.plan.strategy.repairable %}{{ return(none) }}{% endif %}
    {% do dbt_gate.note_how_rows_come(build) %}
    {% set queue = dbt_gate.table_for(build.node, 'queue') %}
    {% if not build.traits.carries or not dbt_gate.table_exists(queue) %}{{ return(none) }}{% endif %}

    {% do dbt_gate.learn_identity(build) %}
    {% set bound = [] %}
    {% for test in tests %}{% do bound.append(dbt_gate.bind(test, build.subject)) %}{% endfor %}
    {% set rows = dbt_gate.scratch_table(build, 'returning', 'Queued rows whose reference has come', dbt_gate.returning_sql(build, queue, bound)) %}
    {% if dbt_gate.has_rows(rows) %}
        {% do dbt_gate.add_to_stage(build, rows, 'The input, with those rows') %}
        {% do build.late.append(rows) %}
    {% endif %}
{% endmacro %}


{% macro returning_sql(build, queue, bound_tests) -%}
{%- set columns, stored = build.subject.columns, dbt_gate.columns_of(queue) -%}
{%- set key, is_grain = build.plan.key, build.traits.get('unique') and build.traits.key | sort == build.plan.key | sort -%}
{%- set history = dbt_gate.history_of(build.node) -%}
{%- set zones = dbt_gate.zones_of({'traits': build.traits, 'window': build.subject.window}) -%}
{%- set resolved = [] -%}
{%- for bound in bound_tests -%}
    {%- do resolved.append('(_gate_reason = ' ~ dbt_gate.literal(bound.checks[0].reason) ~ ' and ' ~ dbt_gate.breach_code(bound) ~ ' is null)') -%}
{%- endfor -%}
{%- set stored_names = stored | map(attribute='name') | list -%}
{%- set hashed = dbt_gate.hashed_columns(build) | selectattr('name', 'in', stored_names) | list -%}
{#- Each product that requires the model queues the row. Its own product's entry says whether it has been published. -#}
with entries as (
    select *, row_number() over (
        partition by _gate_row_hash order by _gate_product = {{ dbt_gate.literal(build.settings.product) }} desc, _gate_state desc
    ) as _gate_rank
    from {{ queue }}
),

waiting as (
    select {{ dbt_gate.converted_columns(columns, stored, zones) }}, _gate_reason, _gate_deliveries, _gate_queued_by
    from entries
    where _gate_rank = 1 and _gate_state = 'open' and _gate_purged_at is null{{ ' and _gate_day is null' if not dbt_gate.reads_past_watermark(build) }}
        {#- A repair brings its row along by itself. #}
        {%- if dbt_gate.table_exists(dbt_gate.table_for(build.node, 'repairs')) %}
        and _gate_row_hash not in (select _gate_row_hash from {{ dbt_gate.table_for(build.node, 'repairs') }} where _gate_state = 'pending')
        {%- endif %}
),

resolved as (
    select _gate_input.*
    {{ dbt_gate.from_rows('waiting', bound_tests) }}
    where {{ resolved | join('\n        or ') }}
)

select {{ dbt_gate.column_list(columns) }}
from resolved as old_row
{#- Without a grain, each copy that came was a row of its own. #}
{%- if not build.traits.get('key') %}
{{ dbt_gate.for_each_copy('old_row._gate_deliveries') }}
{%- endif %}
{#- Never beside itself, and never over a version that may be newer. #}
{%- if key %}
where not exists (select 1 from {{ build.subject.rows }} as new_row where {{ dbt_gate.same_key(key, columns, columns) }})
    {%- if not is_grain %}
    and not exists (
        select 1 from {{ queue }} as new_row
        where new_row._gate_queued_by > old_row._gate_queued_by and {{ dbt_gate.same_key(key | select('in', stored_names) | list, columns, stored) }}
    )
    {%- endif %}
    {%- if not is_grain and history %}
    and not exists (select 1 from {{ history.sql }} as new_row where {{ dbt_gate.same_key(key, columns, history.columns) }})
    {%- endif %}
{%- else %}
where not exists (
    select 1 from {{ build.subject.rows }} as new_row where {{ dbt_gate.row_text(hashed, 'new_row') }} = {{ dbt_gate.row_text(hashed, 'old_row') }}
)
{%- endif %}
{%- endmacro %}
