{#- What a single card number looks like. Whether it is one depends also on its column: see lookalikes.sql. -#}

{#- The ranges follow Braintree's credit-card-type, less those that would take in many more ids than cards. -#}
{% macro issuer_pattern() %}
    {% set issuers = {
        'Visa': '4[0-9]{15}|4[0-9]{18}',
        'Mastercard': '(?:5[1-5][0-9]{2}|222[1-9]|22[3-9][0-9]|2[3-6][0-9]{2}|27[01][0-9]|2720)[0-9]{12}',
        'American Express': '3[47][0-9]{13}',
        'Discover': '(?:6011|64[4-9][0-9]|65[0-9]{2})[0-9]{12}(?:[0-9]{3})?',
        'Diners Club': '3(?:0[0-5]|[689][0-9])[0-9]{11}(?:[0-9]{2})?',
        'JCB': '35(?:2[89]|[3-8][0-9])[0-9]{12,15}',
        'UnionPay': '(?:62[0-9]{2}|81[0-6][0-9]|817[01])[0-9]{12,15}',
        'Maestro': '(?:5018|5020|5038|56[0-9]{2}|5893|6304|639[0-9]|6759|676[1-3])[0-9]{12,15}',
        'Mir': '220[0-4][0-9]{12,15}',
    } %}
    {{ return('^(?:' ~ issuers.values() | join('|') ~ ')$') }}
{% endmacro %}


{#- Where a word announces a card, the rest of the ranges count too: all of Maestro's, and long Visa and Diners Club numbers. -#}
{% macro rare_issuer_pattern() %}
    {{ return('^(?:(?:5[06-9]|6[0-9])[0-9]{12,17}|4[0-9]{17}|3(?:0[0-5]|[689][0-9])[0-9]{16})$') }}
{% endmacro %}


{#- A check digit test. From the right, digits count in turn as themselves and as their place in `weighted`. -#}
{% macro check_digit_fits(digits, length, weighted) -%}
    mod(
        {%- for place in range(length) %}
                {{ '+ ' if not loop.first }}position(substr({{ digits }}, {{ length - place }}, 1) in '{{ weighted if place is odd else '0123456789' }}') - 1
        {%- endfor %},
                10
            ) = 0
{%- endmacro %}


{#- `padded` is the digits with zeros in front, 19 in all. A 14-digit number that is a sound barcode is taken for one. -#}
{% macro could_be_card(digits, padded, is_announced='false') -%}
    case
            when not {{ dbt_gate.check_digit_fits(padded, 19, '0516273849') }} then false
            when not {{ dbt_gate.matches(digits, dbt_gate.issuer_pattern()) }}
                and not ({{ is_announced }} and {{ dbt_gate.matches(digits, dbt_gate.rare_issuer_pattern()) }}) then false
            when length({{ digits }}) = 14 and {{ dbt_gate.check_digit_fits(digits, 14, '0741852963') }} then false
            else true
        end
{%- endmacro %}
