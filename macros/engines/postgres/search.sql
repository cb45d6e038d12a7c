{#- The planner expects every row to reach the long expressions, and spends seconds compiling them for the few that do. -#}
{% macro postgres__prepare_search() %}{% do dbt_gate.postgres_set_for_test('jit = off') %}{% endmacro %}


{#- "C" is the quickest collation, and a nondeterministic one refuses LIKE and regex altogether. -#}
{% macro postgres__searchable_text(sql, kind) -%}
    (cast({{ 'to_json(' ~ sql ~ ')' if kind in ['nested', 'other'] else sql }} as text) collate "C")
{%- endmacro %}


{% macro postgres__byte_length(text) %}octet_length({{ text }}){% endmacro %}


{#- quote_ident leaves just such text as it is, in a fifth of the time that a regex takes. -#}
{% macro postgres__is_known_identifier(text) -%}
    octet_length(quote_ident({{ text }})) = octet_length({{ text }})
{%- endmacro %}


{% macro postgres__first_capture(text, pattern) %}substring({{ text }} from {{ dbt_gate.literal(pattern) }}){% endmacro %}


{% macro postgres__cells_of(rows, row_id, contents) %}
    {%- if contents %}{{ return(dbt_gate.cells_by_unnest(rows, row_id, contents)) }}{% endif %}
        select {{ row_id }} as row_id, _gate_field.key as column_name, _gate_field.value collate "C" as content
        {# json_each_text refuses a NUL or half a surrogate pair, and its error would show the row. -#}
        from {{ rows }}, json_each_text(cast(
            {{ dbt_gate.replace_matches('cast(to_json(searched.*) as text)', '\\\\u(?:0000|[dD][89a-fA-F][0-9a-fA-F]{2})', '\\\\u0020') }} as json
        )) as _gate_field
{% endmacro %}


{% macro postgres__pieces(cells, pattern) %}{{ return(dbt_gate.pieces_by_unnest(cells, pattern, '\\&')) }}{% endmacro %}
