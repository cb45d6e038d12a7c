{#- Numbers of 14 to 19 digits that stand on their own in a text: the cards, and the ids that could be taken for cards. -#}

{#- The first four digits. Leaving out 0, 1 and 20 spares the work on years, timestamps and the ids made from them. -#}
{% macro first_group() %}
    {{ return('(?:2[1-9]|[3-9][0-9])[0-9]{2}') }}
{% endmacro %}


{#- The inside of a regex class: the spaces and dashes that part a card's groups, and the + of a form. -#}
{% macro gap_characters() %}
    {% set wide = dbt_gate.regex_character('2000') ~ '-' ~ dbt_gate.regex_character('2015') %}
    {{ return(wide ~ dbt_gate.regex_character('202f') ~ dbt_gate.regex_character('2212') ~ ' \\t\\xa0+-') }}
{% endmacro %}


{#- The same gaps, as JSON and links escape them. -#}
{% macro escaped_gap() %}
    {{ return('\\\\t|\\\\u[02]0[0-2a][0-9a-f]|%20') }}
{% endmacro %}


{#- A loose and quick form of the pattern below. -#}
{% macro long_number_start() %}
    {{ return(dbt_gate.first_group() ~ '(?:[0-9%' ~ dbt_gate.gap_characters() ~ ']{10}|[.][0-9]{4}[.]|\\\\[tu])') }}
{% endmacro %}


{% macro _long_number_pattern() %}
    {% set gap = '(?:[' ~ dbt_gate.gap_characters() ~ ']{1,3}|' ~ dbt_gate.escaped_gap() ~ ')' %}
    {% set layouts = [
        gap ~ '[0-9]{4}(?:' ~ gap ~ '[0-9]{4}' ~ gap ~ '[0-9]{3,}|[0-9]{2}' ~ gap ~ '[0-9]{4,})',
        '[.][0-9]{4}[.][0-9]{4}[.][0-9]{4,}',
    ] %}
    {#- A magnetic stripe's second track goes on with the expiry and a service code. -#}
    {% set track = '[=D][23][0-9](?:0[1-9]|1[0-2])[12567][024][0-9]+' %}
    {#- Short runs match too, so that the end of a postcode is not taken for a first group. -#}
    {{ return(dbt_gate.first_group() ~ '(?:' ~ layouts | join('|') ~ ')|[0-9]{5,}(?:[.][0-9]+|' ~ track ~ ')?') }}
{% endmacro %}


{#- A link's parameters are ids, unless one of them is named for a card. -#}
{% macro _without_link_parameters(text) -%}
    {%- set names_a_card = '(?i)[?&](?:[^\\s=&]*(?:card|visa|amex|cvv|cvc)|(?:[^\\s=&]*[^a-z])?(?:cc|pan))[^\\s=&]*=' -%}
    case
            when position('?' in {{ text }}) = 0 or {{ dbt_gate.matches(text, names_a_card) }} then {{ text }}
            else {{ dbt_gate.replace_matches(text, '[?][A-Za-z_][^\\s=;]*=[^\\s"\'<>,|;]*', '?') }}
        end
{%- endmacro %}


{#-
    CTEs that end in long_numbers (row_id, column_name, digits, is_grouped, label). See `number_label`.
    A short fifth group may be the end of a long card, or a security code, so such a number is read both ways.
-#}
{% macro long_numbers(cells) -%}
cells_with_numbers as (
    select row_id, column_name, {{ dbt_gate._without_link_parameters('content') }} as content
    from {{ cells }}
    where {{ dbt_gate.matches('content', dbt_gate.long_number_start()) }}
),

digit_runs as (
    select
        row_id,
        column_name,
        piece,
        position(substr(piece, 5, 1) in '0123456789') = 0 as is_grouped,
        right(text_before, 50) as text_before,
        left(text_after, 10) as text_after
    from ({{ dbt_gate.pieces('cells_with_numbers', dbt_gate._long_number_pattern()) }}) as pieces
    where is_match and length(piece) >= 14 and {{ dbt_gate.matches('piece', '^' ~ dbt_gate.first_group()) }}
),

labelled_runs as (
    select
        row_id,
        column_name,
        case
            when is_grouped then {{ dbt_gate.replace_matches('piece', dbt_gate.escaped_gap() ~ '|[^0-9]', '') }}
            when not {{ dbt_gate.matches('piece', '[^0-9]') }} then piece
            {# Zeros alone are what a numeric column, or a trip through a float, leaves on a card. -#}
            when not {{ dbt_gate.matches('piece', '[.]0*[1-9]') }} then {{ dbt_gate.first_capture('piece', '^([0-9]+)') }}
        end as digits,
        is_grouped,
        case when is_grouped then {{ dbt_gate.first_capture('text_after', '^[ -]([0-9]{1,3})(?:$|[^0-9/-])') }} end as fifth_group,
        {{ dbt_gate.number_label() }} as label
    from digit_runs
),

long_numbers as (
    select row_id, column_name, digits, is_grouped, label
    from labelled_runs
    where label is not null and length(digits) between 14 and 19
    union all
    select row_id, column_name, digits || fifth_group, is_grouped, label
    from labelled_runs
    where label is not null and length(digits) = 16 and fifth_group <> ''
)
{%- endmacro %}
