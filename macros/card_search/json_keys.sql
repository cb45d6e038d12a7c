{#- Keys are found in the text of a value, which is never parsed: a failed cast would print it, and broken JSON leaks as well. -#}

{#- A quoted name between { or , and a colon. The quotes may be single, doubled or escaped, as in JSON within JSON. -#}
{% macro key_pattern(names) %}
    {% set space = '(?:\\s|\\\\+[nrt])*' %}
    {% set quote = '(?:\\\\*["\'])+' %}
    {{ return('(?i)[{,]' ~ space ~ quote ~ dbt_gate.name_pattern(names) ~ quote ~ space ~ ':') }}
{% endmacro %}


{#- Whether any of the texts holds a prohibited key. The pattern is long, so it stands once however many they are. -#}
{% macro holds_key(texts, names) -%}
    {%- set text = texts[0] if texts | length == 1 else dbt_gate.joined(texts) -%}
    {#- PostgreSQL's regex slows with its size, so the names' first letters go first. -#}
    {%- set beginnings = [] -%}
    {%- for letters in names %}{% do beginnings.append(letters[:4]) %}{% endfor -%}
    case when {% for text in texts %}{{ ' or ' if not loop.first }}position('{' in {{ text }}) > 0{% endfor %}
            then {{ dbt_gate.matches(text, '(?i)["\']' ~ dbt_gate.name_pattern(beginnings | unique)) }}
            and {{ dbt_gate.matches(text, dbt_gate.key_pattern(names)) }}
        end
{%- endmacro %}


{#- CTEs that end in found_keys (row_id, column_name, what). -#}
{% macro found_keys(cells, names) -%}
cells_with_keys as (
    select * from {{ cells }} where {{ dbt_gate.holds_key(['content'], names) }}
),

found_keys as (
    select
        row_id,
        column_name,
        'the key ' || {{ dbt_gate.listed_name('piece', names) }} as what
    from ({{ dbt_gate.pieces('cells_with_keys', dbt_gate.key_pattern(names)) }}) as pieces
    where is_match
)
{%- endmacro %}
