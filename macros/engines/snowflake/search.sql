{% macro snowflake__searchable_text(sql, kind) %}
    {{ return(dbt_gate.canonical_text({'sql': sql, 'kind': kind if kind in ('json', 'nested', 'integer') else 'text', 'type': ''})) }}
{% endmacro %}


{% macro snowflake__byte_length(text) %}octet_length({{ text }}){% endmacro %}


{% macro snowflake__replace_matches(text, pattern, words) -%}
    {%- set regex = dbt_gate.snowflake_regex(pattern) -%}
    regexp_replace({{ text }}, {{ regex.sql }}, {{ dbt_gate.literal(words) }}, 1, 0, '{{ regex.flags }}')
{%- endmacro %}


{% macro snowflake__first_capture(text, pattern) -%}
    {%- set regex = dbt_gate.snowflake_regex(pattern) -%}
    regexp_substr({{ text }}, {{ regex.sql }}, 1, 1, '{{ regex.flags }}e', {{ regex.group }})
{%- endmacro %}


{% macro snowflake__cells_of(rows, row_id, contents) %}
    {%- if contents %}
        select
            {{ row_id }} as row_id,
            _gate_name as column_name,
            case _gate_name
                {%- for name, text in contents.items() %}
                when {{ dbt_gate.literal(name) }} then {{ text }}
                {%- endfor %}
            end as content
        from {{ rows }}
        cross join (values {% for name in contents %}({{ dbt_gate.literal(name) }}){{ ', ' if not loop.last }}{% endfor %}) as _gate_names (_gate_name)
    {%- else %}
        select
            row_id,
            case when field.key = upper(field.key) then lower(field.key) else field.key end as column_name,
            cast(field.value as varchar) as content
        from (select {{ row_id }} as row_id, object_construct_keep_null(*) as fields from {{ rows }}) as whole_rows,
            lateral flatten(input => whole_rows.fields) as field
    {%- endif %}
{% endmacro %}


{#- \x01 marks the cuts, so any in the text must go first. -#}
{% macro snowflake__pieces(cells, pattern) %}
    {%- set in_order = 'over (partition by row_id, column_name order by piece_number)' %}
    {%- set marked = dbt_gate.replace_matches('replace(content, chr(1), chr(2))', pattern, fromjson('["\\u0001\\\\0\\u0001"]')[0]) %}
        select
            row_id,
            column_name,
            piece_number,
            piece,
            mod(piece_number, 2) = 0 as is_match,
            coalesce(lag(piece) {{ in_order }}, '') as text_before,
            lead(piece) {{ in_order }} as text_after
        from (
            select row_id, column_name, part.index + 1 as piece_number, cast(part.value as varchar) as piece
            from (select row_id, column_name, split({{ marked }}, chr(1)) as parts from {{ cells }}) as cut,
                lateral flatten(input => cut.parts) as part
        ) as numbered
{% endmacro %}
