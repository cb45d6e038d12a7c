{#- The one scan of the search. It keeps the few values, or cells, that deserve a closer look. -#}

{#- What may come before a card or a token: no part of a word or a decimal, though an escaped line break may. -#}
{% macro word_boundary() %}
    {{ return('(?:^|[^0-9A-Za-z_.]|[^0-9][.]|\\\\[nrt])') }}
{% endmacro %}


{#- Floats, times, uuids and bytes cannot hold a card as written. Other odd types, such as xml, can. -#}
{% macro is_searchable(column) %}
    {{ return(
        column.kind in ['text', 'json', 'nested', 'integer', 'decimal']
        or column.kind == 'other' and not modules.re.search('^(uuid|time|interval|bytea|blob|binary|bit|geometry|geography|vector)\\b', column.type | lower)
    ) }}
{% endmacro %}


{#- In every card whose gaps are not escaped. -#}
{% macro number_hint() %}{{ return('[0-9]{4}[^A-Za-z:",/]{10}') }}{% endmacro %}


{#- True of every text that holds a card or a token. The cheapest tests come first, so that most values never meet a regex. -#}
{% macro may_hold_secret(text) -%}
    {#- A magnetic stripe's first track puts a B before the card. -#}
    {%- set number = dbt_gate.word_boundary() ~ 'B?' ~ dbt_gate.long_number_start() -%}
    {%- set token = dbt_gate.word_boundary() ~ dbt_gate.token_pattern() -%}
    {#- PostgreSQL's regex slows with every alternative, so each hint has a short one of its own. -#}
    {%- set escape_hint = 'position(chr(92) in ' ~ text ~ ') > 0 and ' ~ dbt_gate.matches(text, '[0-9]{4}\\\\') -%}
    case
            when {{ dbt_gate.byte_length(text) }} < 14 then false
            when {{ dbt_gate.is_known_identifier(text) }} then {{ dbt_gate.starts_like_lower_case_token(text) }}
            when {{ dbt_gate.token_hint(text) }} and {{ dbt_gate.matches(text, token) }} then true
            when {{ dbt_gate.matches(text, dbt_gate.number_hint()) }} or ({{ escape_hint }})
                then {{ dbt_gate.matches(text, number) }}
        end
{%- endmacro %}


{#- True of every row that holds a card, a token or a key in one of these columns, bar the ids that `shortcuts` leave out. -#}
{% macro _suspicion_of(columns, names, shortcuts) %}
    {% set texts, suspicions = [], [] %}
    {% for column in columns %}
        {% set text, lengths = dbt_gate.searched_text(column), shortcuts.ids.get(column.name) %}
        {% if column.kind in ['integer', 'decimal'] %}
            {% set suspicion = dbt_gate.unless_bulk_id(column, lengths, text ~ " not like '1%'") %}
            {% do suspicions.append('searched.' ~ column.sql ~ ' >= 10000000000000 and ' ~ suspicion) %}
        {% else %}
            {% set suspicion = dbt_gate.unless_worded_id(text, shortcuts.wordings.get(column.name), dbt_gate.may_hold_secret(text)) %}
            {% do suspicions.append(dbt_gate.unless_bulk_id(column, lengths, suspicion)) %}
            {% do texts.append(text) %}
        {% endif %}
    {% endfor %}
    {% if texts %}{% do suspicions.append(dbt_gate.holds_key(texts, names)) %}{% endif %}
    {{ return(suspicions | join('\n        or ')) }}
{% endmacro %}


{#- The same, but the columns that are mostly plain are only looked at in a row where one of them is not. -#}
{% macro _suspicion_of_row(columns, names, shortcuts) %}
    {% set plain, others, doubts = [], [], [] %}
    {% for column in columns %}
        {% set proof = shortcuts.plain.get(column.name) %}
        {% if proof %}
            {% do plain.append(column) %}
            {% do doubts.append('not (' ~ proof ~ ')') %}
        {% else %}
            {% do others.append(column) %}
        {% endif %}
    {% endfor %}

    {% set suspicions = [dbt_gate._suspicion_of(others, names, shortcuts)] if others else [] %}
    {% if plain %}
        {% do suspicions.append('case when ' ~ doubts | join('\n        or ') ~ '\n        then ' ~ dbt_gate._suspicion_of(plain, names, shortcuts) ~ ' end') %}
    {% endif %}
    {{ return(suspicions | join('\n        or ')) }}
{% endmacro %}


{#-
    CTEs that end in suspect_rows (_gate_suspect_id and the row) and cells (row_id, column_name, content).
    Without `columns`, as for an ephemeral model, each row is taken apart as JSON. `shortcuts` is from `search_shortcuts`.
-#}
{% macro suspect_cells(rows, columns, names, allow, shortcuts) -%}
{%- set contents = {} -%}
{%- for column in columns %}{% do contents.update({column.name: dbt_gate.searched_text(column)}) %}{% endfor -%}
suspect_rows as (
    select {{ dbt_gate.engine().new_row_id }} as _gate_suspect_id, searched.*
    from {{ dbt_gate.rare_rows(rows, dbt_gate._suspicion_of_row(columns, names, shortcuts)) if columns else rows ~ ' as searched' }}
),

cells as (
    select row_id, column_name, content
    from ({{ dbt_gate.cells_of('suspect_rows as searched', '_gate_suspect_id', contents if columns else none) }}) as all_cells
    where not {{ dbt_gate.is_allowed('column_name', allow) }}
        and ({{ dbt_gate.may_hold_secret('content') }}
        or {{ dbt_gate.holds_key(['content'], names) }})
)
{%- endmacro %}
