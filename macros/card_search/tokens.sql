{#- Processor tokens: a known prefix, then at least 14 characters that were drawn at random and not written by a person. -#}

{#- Stripe's. Checkout.com has tok and src too, in lower case. -#}
{% macro token_prefixes() %}
    {{ return(['tok', 'btok', 'ctok', 'ctoken', 'cvctok', 'pm', 'card', 'src', 'ba']) }}
{% endmacro %}


{% macro token_pattern() %}
    {% set forms = [
        '(?:' ~ dbt_gate.token_prefixes() | join('|') ~ ')_[0-9A-Za-z]{14,}',
        'tokencc_[a-z]{2}(?:_[0-9a-z]{6}){2,}',
        '(?:ccof|cnon):[0-9A-Za-z_-]{14,}',
    ] %}
    {{ return('(?:' ~ forms | join('|') ~ ')') }}
{% endmacro %}


{#- True of every text that holds that pattern, which also has Braintree's tokencc and Square's ccof and cnon. -#}
{% macro token_hint(text) -%}
    {%- set last_letters = (dbt_gate.token_prefixes() + ['tokencc']) | map('last') | unique | join -%}
    (
                (position('_' in {{ text }}) > 0 and {{ dbt_gate.matches(text, '[' ~ last_letters ~ ']_[0-9A-Za-z_]{7}') }})
                or position('ccof:' in {{ text }}) > 0 or position('cnon:' in {{ text }}) > 0
            )
{%- endmacro %}


{#- The prefixes whose tokens may lack a capital. After the others, such text is mostly a hash that serves as a key. -#}
{% macro starts_like_lower_case_token(text) -%}
    ({{ text }} like 'tok%' or {{ text }} like 'src%')
{%- endmacro %}


{#- CTEs that end in found_tokens (row_id, column_name, what). -#}
{% macro found_tokens(cells) -%}
{%- set token = dbt_gate.token_pattern() -%}
{%- set capitalised = '(?:[A-Z][a-z]{2,}|A[st]|By|I[dfns]|No|O[fknr]|To|Up|[QV][0-9])' -%}
{%- set words = '_(?:[a-z]{3,}|[0-9]+|' ~ capitalised ~ '|[A-Z]{2,4}(?:' ~ capitalised ~ '|$))+$|_[A-Z]+[0-9]*$' -%}
cells_with_tokens as (
    select * from {{ cells }} where {{ dbt_gate.matches('content', token) }}
),

found_tokens as (
    select row_id, column_name, 'a processor token' as what
    from ({{ dbt_gate.pieces('cells_with_tokens', token) }}) as pieces
    where is_match
        and {{ dbt_gate.matches('text_before', dbt_gate.word_boundary() ~ '$') }}
        and {{ dbt_gate.matches('piece', '[_:].*(?:[A-Z].*[a-z]|[a-z].*[A-Z])|^tok|^src_[2-7a-z]{26}$') }}
        and (piece like 'tokencc%' or piece like '%:%' or not {{ dbt_gate.matches('piece', words) }})
)
{%- endmacro %}
