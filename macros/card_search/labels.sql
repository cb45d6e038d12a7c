{#-
    What the text around a long number says of it, as SQL over `piece`, `text_before` and `text_after`:
      '='       it is the whole value
      'card'    a word announces a card, or it is a magnetic stripe's data
      NULL      it is part of something else, such as a word, a decimal, a path or a phone number
      a word    otherwise the last one before it that says anything: `tracking`, of "tracking number is"
-#}
{% macro number_label() -%}
    {%- set punctuation, before = dbt_gate.punctuation(), 'lower(text_before)' -%}
    {%- set filler = '(?:number|num|no|nr|is|was)' -%}
    {%- set card_word = '(?:card|visa|amex|maestro|unionpay|(?:^|[^a-z])(?:cc|pan|paid with))(?:[ _]*' ~ filler ~ ')*[^0-9a-z/]*$' -%}
    {%- set last_word = '([^0-9' ~ punctuation ~ ']+)(?:[ _]+' ~ filler ~ ')*[0-9' ~ punctuation ~ ']*$' -%}
    case
            when piece like '%=%' or piece like '%D%' or (text_before like '%B' and text_after like '^%') then 'card'
            when text_before = '' and text_after = '' then '='
            when text_before not like '% ' and not {{ dbt_gate.matches('text_before', dbt_gate.word_boundary() ~ '$') }} then null
            when text_after not like ' %' and {{ dbt_gate.matches('text_after', '^(?:[A-Za-z_]|[.][0-9])') }} then null
            when {{ dbt_gate.matches(before, card_word) }} then 'card'
            when {{ dbt_gate._follows_an_id() }} then null
            when text_after not like ' %' and {{ dbt_gate._goes_on_as_an_id() }} then null
            else coalesce({{ dbt_gate.first_capture(before, last_word) }}, '')
        end
{%- endmacro %}


{#- 1227, 12/27 or 12-2027. -#}
{% macro _expiry() %}
    {{ return('(?:0[1-9]|1[0-2])[/-]?(?:20)?[23][0-9]') }}
{% endmacro %}


{#- People part a card from a name or an expiry with the same slashes and hyphens that paths and prefixed ids use. -#}
{% macro _follows_an_id() -%}
    {%- set link = '(?:[:.]|^/| /)[^ ]*/$|^/$' -%}
    {%- set beside_expiry = dbt_gate.matches('text_after', '^/' ~ dbt_gate._expiry() ~ '(?:$|[^0-9])')
        ~ ' or ' ~ dbt_gate.matches('text_before', '[A-Za-z]/' ~ dbt_gate._expiry() ~ '/$') -%}
    {%- set letters = '[^\\s0-9/=_:"-]+' -%}
    {%- set name = '(?:' ~ letters ~ ' ' ~ letters ~ '|(?:^|[\\s":,])[A-Z][a-z]+|(?:^| )' ~ dbt_gate._expiry() ~ ')-$' -%}
    {#- A phone number, a parameter named as an id, an IBAN, a decimal comma. -#}
    {%- set other_id = '[+]$|[?&][^ =&]*id=$|[a-z]{2}[0-9]{2} $|(?:^| )-?[0-9],$' -%}
    case
                when text_before like '%/' then {{ dbt_gate.matches('text_before', link) }} or not ({{ beside_expiry }})
                when text_before like '%-' then not {{ dbt_gate.matches('text_before', name) }}
                else {{ dbt_gate.matches('lower(text_before)', other_id) }}
            end
{%- endmacro %}


{#- A suffix, an address or a file's name. An expiry or a person's name is no suffix. -#}
{% macro _goes_on_as_an_id() -%}
    {%- set card_details = '^-(?:' ~ dbt_gate._expiry() ~ '(?:$|[^0-9A-Za-z])|[A-Z](?:[a-z]{2}|[.]? [A-Z]))' -%}
    {{ dbt_gate.matches('text_after', '^(?:-[0-9A-Za-z]|@|[.](?:jpe?g|png|gif|pdf|html?|csv|json))') }}
                and not {{ dbt_gate.matches('text_after', card_details) }}
                and not (is_grouped and {{ dbt_gate.matches('text_after', '^-[0-9]{1,3}(?:$|[^0-9A-Za-z-])') }})
{%- endmacro %}
