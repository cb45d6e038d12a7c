{#
    Tells cards from ids by the company that they keep. One id in ten passes the Luhn check, so an id that passes
    nearly always has lookalikes in its column that fail. A card has none.

    Distinct numbers are counted, since an id that repeats is no more evidence than an id that does not.
#}

{# More pass than chance explains: 12%, and four of its standard deviations. #}
{% macro beyond_chance(passing, numbers) -%}
    {{ passing }} > 0.12 * {{ numbers }} + 1.2 * sqrt({{ numbers }})
{%- endmacro %}


{# A number that is written or announced like a card needs three failing lookalikes, as one may be a mistyped card. #}
{% macro looks_like_ids(alike) -%}
    {%- set passing = 'sum(passing) over (partition by column_name, is_grouped, ' ~ alike ~ ')' -%}
    {%- set numbers = 'sum(numbers) over (partition by column_name, is_grouped, ' ~ alike ~ ')' -%}
    (
            {{ numbers }}
                - {{ passing }}
                >= case when is_grouped or label = 'card' then 3 else 1 end
            and not {{ dbt_gate.beyond_chance(passing, numbers) }}
        )
{%- endmacro %}


{# CTEs that end in found_cards (row_id, column_name, what). #}
{% macro found_cards(cells) -%}
{{ dbt_gate.long_numbers(cells) }},

distinct_numbers as (
    select
        column_name,
        is_grouped,
        digits,
        lpad(digits, 19, '0') as padded,
        coalesce(max(case when label = 'card' then label end), min(label)) as label
    from long_numbers
    group by column_name, is_grouped, digits
),

checked_numbers as (
    select
        column_name,
        is_grouped,
        digits,
        label,
        length(digits) as size,
        left(digits, 4) as stem,
        {{ dbt_gate.could_be_card('digits', 'padded') }} as passes
    from distinct_numbers
),

families as (
    select column_name, is_grouped, size, stem, label, count(*) as numbers, count(case when passes then 1 end) as passing
    from checked_numbers
    group by column_name, is_grouped, size, stem, label
),

crowds as (
    select
        column_name,
        is_grouped,
        size,
        {{ dbt_gate.beyond_chance('sum(passing)', 'sum(numbers)') }} as holds_cards,
        {# So many unrelated numbers fail that one is bound to pass. -#}
        count(distinct case when passing < numbers then stem end) >= 6
            and count(distinct case when passing < numbers then label end) >= 6 as is_scattered
    from families
    group by column_name, is_grouped, size
),

judged_families as (
    select
        column_name,
        is_grouped,
        size,
        stem,
        label,
        holds_cards or not (
            is_scattered and label <> 'card'
            or {{ dbt_gate.looks_like_ids('size, stem') }}
            or {{ dbt_gate.looks_like_ids("label, case when label <> '=' then size end") }}
        ) as holds_cards
    from families
    join crowds using (column_name, is_grouped, size)
),

cards as (
    select column_name, is_grouped, digits
    from checked_numbers
    join judged_families using (column_name, is_grouped, size, stem, label)
    where passes and holds_cards
),

found_cards as (
    select row_id, column_name, 'a card number' as what
    from long_numbers
    join cards using (column_name, is_grouped, digits)
)
{%- endmacro %}
