{#- Stored first: numbering the rows as they stream past would keep the whole scan on one core. -#}
{% macro duckdb__rare_rows(rows, condition) -%}
    (
        with _gate_rare as materialized (select * from {{ dbt_gate.default__rare_rows(rows, condition) }})
        select * from _gate_rare
    ) as searched
{%- endmacro %}


{% macro duckdb__searchable_text(sql, kind) -%}
    cast({{ 'to_json(' ~ sql ~ ')' if kind == 'nested' else sql }} as text)
{%- endmacro %}


{% macro duckdb__byte_length(text) %}strlen({{ text }}){% endmacro %}


{#- One regex, where a name or a hash would otherwise meet two. -#}
{% macro duckdb__is_known_identifier(text) %}regexp_full_match({{ text }}, '[a-z_][a-z0-9_]*'){% endmacro %}


{% macro duckdb__regex_character(code) %}{{ return('\\x{' ~ code ~ '}') }}{% endmacro %}


{% macro duckdb__first_capture(text, pattern) %}regexp_extract({{ text }}, {{ dbt_gate.literal(pattern) }}, 1){% endmacro %}


{% macro duckdb__cells_of(rows, row_id, contents) %}
    {%- if contents %}{{ return(dbt_gate.cells_by_unnest(rows, row_id, contents)) }}{% endif %}
        select row_id, unnest(json_keys(fields)) as column_name, unnest(json_extract_string(fields, '$.*')) as content
        from (select {{ row_id }} as row_id, to_json(struct_pack(*columns(*))) as fields from {{ rows }})
{% endmacro %}


{% macro duckdb__pieces(cells, pattern) %}{{ return(dbt_gate.pieces_by_unnest(cells, pattern, '\\0')) }}{% endmacro %}
