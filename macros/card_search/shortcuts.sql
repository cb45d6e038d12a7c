{#-
    Short cuts for the search of a large table. Its first rows show which are worth trying, and decide nothing else.
      plain      {column name: SQL that is true only of a value without a card, a token or a key, and is true of most}
      ids        {column name: the lengths at which its bare numbers are ids}. See bulk_ids.sql.
      wordings   {column name: the words that its ids come after}. See worded_ids.sql.
-#}
{% macro search_shortcuts(subject, rows, columns) %}
    {% set shortcuts = {'plain': {}, 'ids': {}, 'wordings': {}} %}
    {% set columns = columns | selectattr('kind', 'in', ['text', 'integer', 'decimal']) | list %}
    {% set fewest_rows = dbt_gate.fewest_sampled() * 100 %}
    {% if not columns or subject.get('count', fewest_rows) < fewest_rows %}{{ return(shortcuts) }}{% endif %}

    {% set seen = run_query(dbt_gate._survey_sql(rows, columns)).rows[0] %}
    {% for column in columns %}
        {% set numbers, proof = seen[2 * loop.index0] | int, seen[2 * loop.index0 + 1] | int %}
        {% if numbers == 1 %}
            {% do shortcuts.ids.update({column.name: dbt_gate.lengths_of_ids(rows, column)}) %}
        {% elif numbers == 2 %}
            {% set wordings = dbt_gate.wordings_of_ids(rows, column) %}
            {% if wordings %}{% do shortcuts.wordings.update({column.name: wordings}) %}{% endif %}
        {% elif proof %}
            {% do shortcuts.plain.update({column.name: dbt_gate._proofs_of_plainness(dbt_gate.searched_text(column))[proof - 1]}) %}
        {% endif %}
    {% endfor %}
    {{ return(shortcuts) }}
{% endmacro %}


{% macro searched_text(column) %}{{ return(dbt_gate.searchable_text('searched.' ~ column.sql, column.kind)) }}{% endmacro %}


{#- The cheapest first: a short value, a name or a hash, prose. Each rules out all that `may_hold_secret` and `holds_key` look for. -#}
{% macro _proofs_of_plainness(text) %}
    {{ return([
        dbt_gate.byte_length(text) ~ ' < 14 and ' ~ text ~ " not like '%{%'",
        dbt_gate.is_known_identifier(text) ~ ' and not ' ~ dbt_gate.starts_like_lower_case_token(text),
        'not ' ~ dbt_gate.matches(text, '[_:{\\\\]|' ~ dbt_gate.number_hint()),
    ]) }}
{% endmacro %}


{#- Two numbers for each column: whether long numbers are common in it, bare (1) or among words (2); and which proof suits it. Else 0. -#}
{% macro _survey_sql(rows, columns) -%}
select
    {%- for column in columns %}
    {%- set text = dbt_gate.searched_text(column) %}
    case
        when count(case when {{ dbt_gate.is_bare_number(text) }} then 1 end) >= 100
            and count(case when {{ dbt_gate.is_sampled(text) }} then 1 end) <= {{ dbt_gate.most_sampled_of_first() }} then 1
        {%- if column.kind == 'text' %}
        when count({{ dbt_gate.first_long_number(text) }}) >= 100 then 2
        {%- endif %}
        else 0
    end as numbers_{{ loop.index }},
    {%- if column.kind == 'text' %}
    case
        {%- for proof in dbt_gate._proofs_of_plainness(text) %}
        when count(case when not ({{ proof }}) then 1 end) <= 0.2 * count({{ text }}) then {{ loop.index }}
        {%- endfor %}
        else 0
    end
    {%- else %}
    0
    {%- endif %} as proof_{{ loop.index }}{{ ',' if not loop.last else '' }}
    {%- endfor %}
from (select {{ dbt_gate.column_list(columns) }} from {{ rows }} as all_rows limit 1000) as searched
{%- endmacro %}
