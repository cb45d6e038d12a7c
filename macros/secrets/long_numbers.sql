{#- Numbers of 14 to 19 digits that stand on their own in a text: the cards, and the ids that could be taken for cards. -#}

{#- The first four digits. Leaving out 0, 1 and 20 spares the work on years, timestamps and the ids made from them. -#}
{% macro first_group() %}
    {{ return('(?:2[1-9]|[3-9][0-9])[0-9]{2}') }}
{% endmacro %}


{#- A loose and quick form of the pattern below. -#}
{% macro long_number_start() %}
    {{ return(dbt_gate.first_group() ~ '[0-9 \\xa0-]{10}') }}
{% endmacro %}


{% macro long_number_pattern() %}
    {% set layouts = [] %}
    {% for gap in ['[ \\xa0]{1,2}', ' ?- ?'] %}
        {% do layouts.append(['', '[0-9]{4}', '[0-9]{4}', '[0-9]{3,}'] | join(gap)) %}
        {% do layouts.append(['', '[0-9]{6}', '[0-9]{4,}'] | join(gap)) %}
    {% endfor %}
    {# Short runs match too, so that the end of a postcode is not taken for a first group. #}
    {{ return(dbt_gate.first_group() ~ '(?:' ~ layouts | join('|') ~ ')|[0-9]{5,}') }}
{% endmacro %}


{#-
    CTEs that end in long_numbers (row_id, column_name, digits, is_grouped, label).
    The label is the word before the number, 'card' for all words that announce one, and '=' where it is the whole value.
-#}
{% macro long_numbers(cells) -%}
{%- set last_word = '([^0-9' ~ dbt_gate.punctuation() ~ ']+)[0-9' ~ dbt_gate.punctuation() ~ ']*$' -%}
{%- set card_word = '(?:card|visa|amex|(?:^|[^a-z])(?:cc|pan|paid with))(?:[ _]*(?:number|num|no|nr|is|was))*[^0-9a-z/]*$' -%}
{#- More of a word, or decimals. A lone .0 is what a trip through a float leaves on a card. -#}
{%- set continued = '^(?:[A-Za-z_]|[.](?:[1-9]|0[0-9]))' -%}
{#- A path, a phone number, a sign or prefix, a link's parameter, an IBAN, a decimal comma. -#}
{%- set id_before = '[/+-]$|[?&][^ =]+=$|[a-z]{2}[0-9]{2} $|(?:^| )-?[0-9],$' -%}
{%- set id_after = '^(?:-[0-9A-Za-z]|@|[.](?:jpe?g|png|gif|pdf|html?|csv|json))' -%}
cells_with_numbers as (
    select * from {{ cells }} where {{ dbt_gate.matches('content', dbt_gate.long_number_start()) }}
),

digit_runs as (
    select
        row_id,
        column_name,
        piece,
        case when {{ dbt_gate.matches('piece', '[^0-9]') }}
            then {{ dbt_gate.replace_matches('piece', '[^0-9]', '') }} else piece
        end as digits,
        lower(right(text_before, 30)) as text_before,
        left(text_after, 6) as text_after
    from ({{ dbt_gate.pieces('cells_with_numbers', dbt_gate.long_number_pattern()) }}) as pieces
    where is_match and length(piece) >= 14 and {{ dbt_gate.matches('piece', '^' ~ dbt_gate.first_group()) }}
),

labelled_runs as (
    select
        row_id,
        column_name,
        digits,
        digits <> piece as is_grouped,
        case
            when text_before = '' and text_after = '' then '='
            when not {{ dbt_gate.matches('text_before', dbt_gate.word_boundary() ~ '$') }} then null
            when {{ dbt_gate.matches('text_after', continued) }} then null
            when {{ dbt_gate.matches('text_before', card_word) }} then 'card'
            when {{ dbt_gate.matches('text_before', id_before) }} then null
            when {{ dbt_gate.matches('text_after', id_after) }} then null
            else coalesce({{ dbt_gate.first_capture('text_before', last_word) }}, '')
        end as label
    from digit_runs
),

long_numbers as (
    select * from labelled_runs where label is not null and length(digits) between 14 and 19
)
{%- endmacro %}
