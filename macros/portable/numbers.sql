{#- dbt 2 has few of Python's number formats, and rounds a half upwards. These use plain arithmetic and text. -#}

{#- The nearest whole number. A half goes to the even one. -#}
{% macro rounded(number) %}
    {% set whole = number | abs | int %}
    {% set rest = number | abs - whole %}
    {% set size = whole + 1 if rest > 0.5 or (rest == 0.5 and whole is odd) else whole %}
    {{ return(size if number >= 0 else 0 - size) }}
{% endmacro %}


{#- The number, as a float, to so many significant digits. -#}
{% macro significant(number, digits) %}
    {% if number | abs < 1e-290 %}{{ return(0.0) }}{% endif %}
    {% set shift = digits - dbt_gate._digits_of(number).point %}
    {% set scale = ('1e' ~ shift | abs) | float %}
    {{ return((dbt_gate.rounded(number * scale if shift > 0 else number / scale) ~ 'e' ~ (0 - shift)) | float) }}
{% endmacro %}


{#- Without an exponent or trailing zeros: 0.00001, 2. -#}
{% macro plain_text(number) %}
    {% if number is not float %}{{ return(number | string) }}{% endif %}
    {% set parts = dbt_gate._digits_of(number) %}
    {% set digits, point = parts.digits, parts.point %}
    {% if point >= digits | length %}
        {% set text = (digits ~ '0' * (point - digits | length)) or '0' %}
    {% else %}
        {% set text = digits[:point] ~ '.' ~ digits[point:] if point > 0 else '0.' ~ '0' * (0 - point) ~ digits %}
    {% endif %}
    {{ return(('-' if number < 0 else '') ~ text) }}
{% endmacro %}


{#- 1,234,567.5 -#}
{% macro with_commas(number) %}
    {% set parts = dbt_gate.plain_text(number).split('.') %}
    {% set whole = modules.re.sub('([0-9])(?=(?:[0-9]{3})+$)', '\\1,', parts[0]) %}
    {{ return(whole ~ ('.' ~ parts[1] if parts | length > 1 else '')) }}
{% endmacro %}


{#- A share of 0.125 is 12.5%, and one of 1 is 100.0%. -#}
{% macro share_text(share) %}
    {% set tenths = dbt_gate.rounded(share * 1000) %}
    {{ return((tenths // 10) ~ '.' ~ (tenths % 10) ~ '%') }}
{% endmacro %}


{#- A float as Python spells it: 1.0, 1e-07. -#}
{% macro float_text(number) %}
    {% set parts = dbt_gate._digits_of(number) %}
    {% set digits, exponent = parts.digits, parts.point - 1 %}
    {% if exponent >= -4 and exponent < 16 %}{{ return(number | string) }}{% endif %}
    {{ return(
        ('-' if number < 0 else '') ~ digits[:1] ~ ('.' ~ digits[1:] if digits[1:] else '')
        ~ ('e-' if exponent < 0 else 'e+') ~ ('0' if exponent | abs < 10 else '') ~ exponent | abs
    ) }}
{% endmacro %}


{#- A number's size is 0.`digits` times ten to the `point`. -#}
{% macro _digits_of(number) %}
    {% set parts = modules.re.search('^([0-9]*)[.]?([0-9]*)e?[+]?(-?[0-9]*)', number | abs | string) %}
    {% set all = parts.group(1) ~ parts.group(2) %}
    {% set digits = all.lstrip('0') %}
    {% set point = parts.group(1) | length - (all | length - digits | length) + (parts.group(3) or 0) | int %}
    {{ return({'digits': digits.rstrip('0'), 'point': point if digits else 0}) }}
{% endmacro %}
