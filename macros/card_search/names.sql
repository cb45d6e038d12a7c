{#- Prohibited names. Two names are the same when their letters and digits are: paymentToken is "Payment Token". -#}

{% macro payment_names() %}
    {{ return([
        'card_number', 'card_num', 'card_no', 'card_pan', 'cc_number', 'cc_num', 'credit_card_number', 'credit_card_no',
        'debit_card_number', 'primary_account_number',
        'cvv', 'cvv2', 'cvc', 'cvc2', 'card_cvv', 'card_cvc', 'card_security_code', 'card_pin',
        'track1_data', 'track2_data',
        'payment_token', 'payment_method_token', 'payment_method_nonce', 'card_token', 'stripe_token',
    ]) }}
{% endmacro %}


{#- The inside of a regex class: white space and ASCII punctuation. -#}
{% macro punctuation() %}
    {{ return('\\s!-/:-@\\[-`{-~') }}
{% endmacro %}


{% macro name_letters(name) %}
    {{ return(modules.re.sub('[' ~ dbt_gate.punctuation() ~ ']+', '', name | lower)) }}
{% endmacro %}


{#- Maps each name's letters to its spelling in the list, which is the one that messages use. -#}
{% macro prohibited_names(fields) %}
    {% set names = {} %}
    {% for name in dbt_gate.payment_names() + fields if dbt_gate.name_letters(name) %}
        {% do names.update({dbt_gate.name_letters(name): name}) %}
    {% endfor %}
    {{ return(names) }}
{% endmacro %}


{#- A regex for every spelling of the names, for use under (?i). `gap` may stand between any two letters. -#}
{% macro name_pattern(names, gap='[ _.$@#/-]*') %}
    {% set spellings = [] %}
    {% for letters in names %}
        {% set parts = [] %}
        {% for letter in letters %}
            {% if letter.isascii() %}
                {% do parts.append(letter) %}
            {% else %}
                {# (?i) may fold ASCII only, and many JSON writers escape all other letters. #}
                {% set cases = letter ~ '|' ~ letter.upper() %}
                {% do parts.append('(?:' ~ cases ~ '|' ~ dbt_gate.json_text(cases)[1:-1].replace('\\', '\\\\+') ~ ')') %}
            {% endif %}
        {% endfor %}
        {% do spellings.append(parts | join(gap)) %}
    {% endfor %}
    {{ return(gap ~ '(?:' ~ spellings | join('|') ~ ')' ~ gap) }}
{% endmacro %}


{#- SQL for the list's spelling of a name that is known to match, so that no text from the data is repeated. -#}
{% macro listed_name(found, names) -%}
    coalesce(
            {%- for letters, name in names.items() if not letters.isascii() %}
            case when {{ dbt_gate.matches(found, '(?i)["\']' ~ dbt_gate.name_pattern([letters]) ~ '[\\\\"\']') }}
                then {{ dbt_gate.literal(name) }} end,
            {%- endfor %}
            case {{ dbt_gate.replace_matches('lower(' ~ found ~ ')', '\\\\[nrt]|[^0-9a-z]', '') }}
                {%- for letters, name in names.items() if letters.isascii() %}
                when '{{ letters }}' then {{ dbt_gate.literal(name) }}
                {%- endfor %}
            end,
            'a listed name'
        )
{%- endmacro %}
