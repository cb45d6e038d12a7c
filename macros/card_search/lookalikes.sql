{#-
    Tells cards from ids by the company that they keep. One id in ten passes the Luhn check, so an id that passes
    nearly always has lookalikes in its column that fail. A card has none.

    Distinct numbers are counted, since an id that repeats is no more evidence than an id that does not.
-#}

{#- Up to this share of a column's ids may pass. -#}
{% macro chance_share() %}{{ return(0.12) }}{% endmacro %}


{#- More pass than chance explains, by four standard deviations. -#}
{% macro beyond_chance(window) -%}
    sum(passing) over {{ window }} > {{ dbt_gate.chance_share() }} * sum(numbers) over {{ window }} + 1.2 * sqrt(sum(numbers) over {{ window }})
{%- endmacro %}


{#-
    A lookalike that fails may be a mistyped card. So a number among words needs two.
    One that is written or announced like a card, or as "my number", needs three.
-#}
{% macro looks_like_ids(window) -%}
    sum(numbers - passing) over {{ window }} >= case
                when is_grouped or label in ('card', 'my') then 3
                when label = '=' then 1
                else 2
            end
                and not {{ dbt_gate.beyond_chance(window) }}
{%- endmacro %}


{#- How many stems or labels the failing numbers of one size have. -#}
{% macro _kinds_that_fail(rank, same_size) -%}
    max(case when passing_row_id is null then {{ rank }} else 0 end) over {{ same_size }}
{%- endmacro %}


{#-
    CTEs that end in found_cards (row_id, column_name, what). There are windows where joins would read better:
    a planner cannot guess how many numbers a regex will find, and its nested loops over a column of ids take hours.
-#}
{% macro found_cards(cells) -%}
{%- set same_number = "(partition by digits, column_name, is_grouped order by label <> 'card', label)" -%}
{%- set same_size = '(partition by column_name, is_grouped, size)' -%}
{%- set same_stem = '(partition by column_name, is_grouped, size, stem)' -%}
{%- set same_label = "(partition by column_name, is_grouped, label, case when label <> '=' then size end)" -%}
{{ dbt_gate.long_numbers(cells) }},

sightings as (
    select
        row_id,
        column_name,
        is_grouped,
        digits,
        lpad(digits, 19, '0') as padded,
        first_value(label) over {{ same_number }} as label,
        row_number() over {{ same_number }} = 1 as is_first
    from long_numbers
),

families as (
    select
        column_name,
        is_grouped,
        size,
        stem,
        label,
        passing_row_id,
        count(case when is_first then 1 end) as numbers,
        count(case when is_first then passing_row_id end) as passing
    from (
        select
            sightings.*,
            length(digits) as size,
            left(digits, 4) as stem,
            case when {{ dbt_gate.could_be_card('digits', 'padded', "label = 'card'") }} then row_id end as passing_row_id
        from sightings
    ) as checked
    group by column_name, is_grouped, size, stem, label, passing_row_id
),

ranked_families as (
    select
        families.*,
        dense_rank() over (partition by column_name, is_grouped, size, passing_row_id is null order by stem) as stem_rank,
        dense_rank() over (partition by column_name, is_grouped, size, passing_row_id is null order by label) as label_rank
    from families
),

judged_families as (
    select
        column_name,
        passing_row_id,
        case
            when {{ dbt_gate.beyond_chance(same_size) }} then true
            when {{ dbt_gate.looks_like_ids(same_stem) }} then false
            when {{ dbt_gate.looks_like_ids(same_label) }} then false
            when label = 'card' then true
            {# Among so many unrelated numbers that fail, one is bound to pass. Fewer will do if one follows the same word. -#}
            else least({{ dbt_gate._kinds_that_fail('stem_rank', same_size) }}, {{ dbt_gate._kinds_that_fail('label_rank', same_size) }})
                < case when sum(numbers - passing) over {{ same_label }} > 0 and not is_grouped and label <> 'my' then 4 else 6 end
        end as holds_cards
    from ranked_families
),

found_cards as (
    select passing_row_id as row_id, column_name, 'a card number' as what
    from judged_families
    where holds_cards and passing_row_id is not null
)
{%- endmacro %}
