{#-
    Find the input rows that repairs are about. Here a rejection is a repair that sets nothing.

    A repair knows its row in the first of these ways that it can:
      key      by the grain's key, and the values at issue (`_gate_about`). Any other column may change.
      values   by all the columns that the model had then, and still has
      hash     by a hash of those, once its payload is gone
    One side of a conflict must also have the values that told it from the others (`_gate_telling`).

    One scan picks out the rows that may be meant, by a cheap digest, and only those are compared. It gives
      rows       those rows, with `_gate_row_id`
      table      a row for each repair and each row that fits it, or has its key: `_gate_fits`, `_gate_is_its_row`
      sets       each `_gate_set` in force, and `stranded`, those that name a column which is gone
-#}
{% macro match_repairs(build, repairs) %}
    {% do dbt_gate.learn_identity(build) %}
    {% set stored = dbt_gate.columns_of(repairs) %}
    {% set known = '(' ~ dbt_gate.known_repairs_sql(build, repairs, stored) ~ ')' %}
    {% set shapes = [] %}
    {% for row in run_query('select distinct _gate_way, _gate_hashed, _gate_set, _gate_issue, _gate_told, _gate_shape from ' ~ known ~ ' as known').rows %}
        {% do shapes.append(dbt_gate.shape_of_repair(build, stored, row)) %}
    {% endfor %}

    {% call dbt_gate.with_text_settings(build) %}
        {% do dbt_gate.scratch_table(build, 'near', 'The rows that they may name', dbt_gate.near_rows_sql(build, known, shapes)) %}
        {% do dbt_gate.scratch_table(build, 'matched', 'The rows that they name', dbt_gate.matches_sql(build, known, shapes, build.scratch[-1])) %}
    {% endcall %}
    {{ return({
        'rows': build.scratch[-2],
        'table': build.scratch[-1],
        'sets': shapes | map(attribute='set') | unique(case_sensitive=true) | list,
        'stranded': shapes | selectattr('stranded') | map(attribute='set') | list,
    }) }}
{% endmacro %}


{#- The row of each repair that has the raw values, with the way to know it. Repairs of one `_gate_shape` are matched by the same SQL. -#}
{% macro known_repairs_sql(build, repairs, stored) -%}
{%- set key = build.traits.key if build.traits.get('unique') else [] -%}
{%- set stored_key = stored | selectattr('name', 'in', key) | list -%}
select *, concat_ws('|', _gate_way, _gate_hashed, _gate_set, _gate_issue, _gate_told) as _gate_shape
from (
    select
        *,
        case
            {#- An erasure leaves nothing but the hash of a rejected row. #}
            when _gate_about is null and _gate_action = 'reject' then 'hash'
            {%- if key and stored_key | length == key | length %}
            when {{ stored_key | map(attribute='sql') | join(' is not null and ') }} is not null
                {%- if build.traits.by_day %}
                and {{ dbt_gate.is_of_this_window(build) }}
                {%- endif %}
                {#- Without `_gate_about`, a repair of the key does not say which side of a conflict it was. #}
                and (_gate_about is not null or ({% for name in key %}position({{ dbt_gate.literal(dbt_gate.json_text(name)) }} in _gate_set) + {% endfor %}0) = 0)
                then 'key'
            {%- endif %}
            when _gate_purged_at is null then 'values'
            else 'hash'
        end as _gate_way,
        coalesce(_gate_about, _gate_set) as _gate_issue,
        coalesce(_gate_telling, '[]') as _gate_told
    from {{ repairs }}
    where _gate_side = 'before' or _gate_action = 'reject'
) as repairs
{%- endmacro %}


{#- SQL on `_gate_input` and `_gate_repair` for the repairs of one shape. -#}
{% macro shape_of_repair(build, stored, row) %}
    {% set way, hashed, issue, told = row[0], fromjson(row[1]), fromjson(row[3]), fromjson(row[4]) %}
    {% set columns = build.subject.columns %}
    {% set names = columns | map(attribute='name') | list %}
    {% set lasting = dbt_gate.hashed_columns(build) | map(attribute='name') | select('in', hashed) | list %}
    {% set same_values = dbt_gate.same_values(lasting, columns, stored) %}

    {% if way == 'key' %}
        {% set probe = dbt_gate.digests_of(build.traits.key, columns, stored) %}
        {% set related = dbt_gate.same_values(build.traits.key, columns, stored) %}
        {% set fits = [dbt_gate.same_values(issue | reject('in', build.traits.get('build_time', [])) | list, columns, stored)] %}
    {% elif way == 'values' %}
        {% set probe = dbt_gate.digests_of(lasting, columns, stored) %}
        {% set related, fits = same_values if lasting else 'false', [] %}
    {% else %}
        {% set hashes = [
            dbt_gate.row_hash(columns | selectattr('name', 'in', hashed) | list, '_gate_input'),
            'coalesce(_gate_repair._gate_last_hash, _gate_repair._gate_row_hash)',
        ] %}
        {% set kept = issue | select('in', names) | list %}
        {% set probe = dbt_gate.digests_of(kept, columns, stored) if kept else hashes %}
        {% set related, fits = hashes | join(' = '), [] %}
    {% endif %}

    {% do fits.append(dbt_gate.same_values(told, columns, stored)) %}
    {#- A telling column that is gone may have been renamed. If it was dropped, the sides are one row, and that is not this side. -#}
    {% for old in stored | selectattr('name', 'in', told) | rejectattr('name', 'in', names) %}
        {% set renamings = ['false'] %}
        {% for new in columns | rejectattr('name', 'in', hashed) %}
            {% do renamings.append(dbt_gate.same_values([old.name], [dict(new, name=old.name)], stored)) %}
        {% endfor %}
        {% do fits.append('(' ~ renamings | join(' or ') ~ ')') %}
    {% endfor %}

    {{ return({
        'name': row[5], 'set': row[2], 'stranded': fromjson(row[2]) | reject('in', names) | list | length > 0,
        'probe': probe, 'related': related, 'fits': fits | join(' and '), 'exact': same_values if way == 'key' else 'true',
    }) }}
{% endmacro %}


{#- SQL: `_gate_input` and `_gate_repair` have the same values in those of the named columns that both have. -#}
{% macro same_values(names, columns, stored) %}
    {% set texts = dbt_gate.texts_to_compare(names, columns, '_gate_input', stored, '_gate_repair') %}
    {{ return(texts[0] ~ ' = ' ~ texts[1]) }}
{% endmacro %}


{#- A digest for each of the two, equal if `same_values` holds. Columns that compare as they are spare making any text. -#}
{% macro digests_of(names, columns, stored) %}
    {% set plain = [] %}
    {% for column in columns if column.name in names and column.kind in ('integer', 'decimal', 'text', 'date', 'timestamp', 'timestamptz') %}
        {% if stored | selectattr('name', 'eq', column.name) | selectattr('type', 'eq', column.type) | list %}{% do plain.append(column) %}{% endif %}
    {% endfor %}
    {% if not plain %}{{ return(dbt_gate.texts_to_compare(names, columns, '_gate_input', stored, '_gate_repair')) }}{% endif %}
    {{ return([
        dbt_gate.digest_of(dbt_gate.comparables(plain[:20], '_gate_input')),
        dbt_gate.digest_of(dbt_gate.comparables(plain[:20], '_gate_repair')),
    ]) }}
{% endmacro %}


{% macro near_rows_sql(build, known, shapes) -%}
{%- set scans = {} -%}
{%- for shape in shapes %}{% do scans.setdefault(shape.probe | join(' = '), []).append(shape) %}{% endfor -%}
{%- set columns = dbt_gate.column_list(build.subject.columns) -%}
with near as (
    {%- for alike in scans.values() %}
    {{ 'union all' if not loop.first }}
    select {{ columns }}, _gate_input.{{ build.stage.row_id }} as _gate_row_id
    from {{ build.subject.rows }} as _gate_input
    where {{ alike[0].probe[0] }} in (
        select {{ alike[0].probe[1] }}
        from {{ dbt_gate.indented(known, 8) }} as _gate_repair
        where _gate_shape in ({{ dbt_gate.literals(alike | map(attribute='name')) }})
    )
    {%- endfor %}
)

select {{ columns }}, _gate_row_id
from (select *, row_number() over (partition by _gate_row_id order by _gate_row_id) as _gate_rank from near) as numbered
where _gate_rank = 1
{%- endmacro %}


{#- Of several rows that fit a repair, it means those that have not changed at all, or else none. -#}
{% macro matches_sql(build, known, shapes, near) -%}
with known as {{ known }},

related as (
    {%- for shape in shapes %}
    {{ 'union all' if not loop.first }}
    select
        _gate_input._gate_row_id,
        _gate_repair._gate_row_hash,
        _gate_repair._gate_fix_id,
        {{ shape.fits }} as _gate_fits,
        {{ shape.exact }} as _gate_exact,
        {{ dbt_gate.row_hash(dbt_gate.hashed_columns(build), '_gate_input') }} as _gate_version
    from {{ near }} as _gate_input
    join known as _gate_repair on {{ shape.related }}
    where _gate_repair._gate_shape = {{ dbt_gate.literal(shape.name) }}
    {%- endfor %}
)

select
    _gate_row_id,
    _gate_row_hash,
    _gate_fix_id,
    _gate_fits,
    _gate_fits and (
        _gate_exact
        or min(_gate_version) over (partition by _gate_row_hash, _gate_fits) = max(_gate_version) over (partition by _gate_row_hash, _gate_fits)
    ) as _gate_is_its_row
from related
{%- endmacro %}
