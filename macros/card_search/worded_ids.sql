{#-
    The same for ids that come after the same words in very many rows, as in `order 4100000000007919 shipped`.

    A wording is {start, size, after, digest}: how many characters come before the id, the id's digits, the character after it,
    and a digest of the words, which as values of rows must stay out of the SQL.
    Leaving such ids out takes lookalikes from the column's other numbers. So that search can clear a column, and never convict one.
-#}

{#- The first run of digits in a text, if it is as long as a card. Else NULL. -#}
{% macro first_long_number(text) -%}
    case when {{ dbt_gate.byte_length(text) }} > 14
        then nullif({{ dbt_gate.first_capture(text, '^[^0-9]*([0-9]{14,19})(?:$|[^0-9])') }}, '')
    end
{%- endmacro %}


{#- Those of the column's commonest wordings whose numbers are plainly ids. -#}
{% macro wordings_of_ids(rows, column) %}
    {% set text, wordings = dbt_gate.searched_text(column), [] %}
    {% for row in run_query(dbt_gate._common_wordings_sql(rows, column)).rows %}
        {% set wording = {'start': row[0] | int, 'size': row[1] | int, 'after': dbt_gate._after_an_id()[row[2] | int], 'digest': row[3]} %}
        {% set is_sampled = dbt_gate._id_ends_in(text, wording, '37_') ~ ' and ' ~ dbt_gate._has_wording(text, wording) %}
        {% if dbt_gate.sampled_lengths_of_ids(rows, dbt_gate._id_in(text, wording), is_sampled) %}{% do wordings.append(wording) %}{% endif %}
    {% endfor %}
    {{ return(wordings) }}
{% endmacro %}


{#- `suspicion`, but of a text with one of these wordings only what follows its id is looked at. One in a thousand stays whole. -#}
{% macro unless_worded_id(text, wordings, suspicion) -%}
    {%- if not wordings %}{{ return(suspicion) }}{% endif -%}
    case
            {%- for wording in wordings %}
            {%- set id_end = wording.start + wording.size %}
            when {{ dbt_gate._has_wording(text, wording) }} then {{ dbt_gate._id_ends_in(text, wording, '137_') }}
                or case when {{ dbt_gate.byte_length(text) }} >= {{ id_end + 14 }}
                    then {{ dbt_gate.may_hold_secret('substr(' ~ text ~ ', ' ~ (id_end + 1) ~ ')') }}
                end
            {%- endfor %}
            else {{ suspicion }}
        end
{%- endmacro %}


{#- None of these joins the id to what follows, as `=` does in a magnetic stripe's data. -#}
{% macro _after_an_id() %}{{ return(['', ' ', ',', '.', ';', ':', '!', '?', ')', '"', '}']) }}{% endmacro %}


{% macro _id_in(text, wording) %}{{ return('substr(' ~ text ~ ', ' ~ (wording.start + 1) ~ ', ' ~ wording.size ~ ')') }}{% endmacro %}


{% macro _id_ends_in(text, wording, ending) %}
    {{ return(text ~ " like '" ~ '_' * (wording.start + wording.size - ending | length) ~ ending ~ "%'") }}
{% endmacro %}


{% macro _digest_of_words(text, start) %}
    {% set words = {'sql': 'left(' ~ text ~ ', ' ~ start ~ ')', 'kind': 'text', 'type': 'text'} %}
    {{ return(dbt_gate.as_text(dbt_gate.key_digest([words]))) }}
{% endmacro %}


{% macro _has_wording(text, wording) -%}
    ({{ text }} like '{{ '_' * (wording.start + wording.size) }}{{ wording.after ~ '%' if wording.after else '' }}'
                and {{ dbt_gate._digest_of_words(text, wording.start) }} = {{ dbt_gate.literal(wording.digest) }}
                and not {{ dbt_gate.matches(dbt_gate._id_in(text, wording), '[^0-9]') }})
{%- endmacro %}


{#- Each costs a scan for its sample, so there are at most three. -#}
{% macro _common_wordings_sql(rows, column) -%}
{%- set text = dbt_gate.searched_text(column) -%}
with numbers as (
    select content, digits, cast(position(digits in content) - 1 as {{ dbt.type_int() }}) as id_start
    from (select {{ text }} as content, {{ dbt_gate.first_long_number(text) }} as digits from {{ rows }} as searched limit 1000) as texts
    where digits <> content
),

wordings as (
    select
        id_start,
        length(digits) as id_size,
        case substr(content, id_start + length(digits) + 1, 1)
            {%- for character in dbt_gate._after_an_id() %}
            when '{{ character }}' then {{ loop.index0 }}
            {%- endfor %}
        end as after_id,
        {{ dbt_gate._digest_of_words('content', 'id_start') }} as digest,
        digits
    from numbers
)

select id_start, id_size, after_id, digest, count(*) as row_count
from wordings
where after_id is not null and id_start <= 200
group by id_start, id_size, after_id, digest
having count(*) >= 100 and count(case when {{ dbt_gate.is_sampled('digits') }} then 1 end) <= {{ dbt_gate.most_sampled_of_first() }}
order by row_count desc
limit 3
{%- endmacro %}
