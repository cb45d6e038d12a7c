{#- What a single card number looks like. Whether it is one depends also on its column: see lookalikes.sql. -#}

{% macro issuer_pattern() %}
    {% set issuers = {
        'Visa': '4[0-9]{15}|4[0-9]{18}',
        'Mastercard': '(?:5[1-5][0-9]{2}|222[1-9]|22[3-9][0-9]|2[3-6][0-9]{2}|27[01][0-9]|2720)[0-9]{12}',
        'American Express': '3[47][0-9]{13}',
        'Discover': '(?:6011|64[4-9][0-9]|65[0-9]{2})[0-9]{12}',
        'Diners Club': '3(?:0[0-5]|[689][0-9])[0-9]{11}(?:[0-9]{2})?',
        'JCB': '35(?:2[89]|[3-8][0-9])[0-9]{12}',
        'UnionPay': '62[0-9]{14}|62[0-9]{17}',
        'Maestro': '(?:5018|5020|5038|5893|6304|6759|676[1-3])[0-9]{12}',
        'Mir': '220[0-4][0-9]{12}',
    } %}
    {{ return('^(?:' ~ issuers.values() | join('|') ~ ')$') }}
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
{% macro could_be_card(digits, padded) -%}
    case
            when not {{ dbt_gate.matches(digits, dbt_gate.issuer_pattern()) }} then false
            when length({{ digits }}) = 14 and {{ dbt_gate.check_digit_fits(digits, 14, '0741852963') }} then false
            else {{ dbt_gate.check_digit_fits(padded, 19, '0516273849') }}
        end
{%- endmacro %}
