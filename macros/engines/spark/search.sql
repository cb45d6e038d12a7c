{#-
    The optimizer restates a filter for each combination of its columns' aliases, and runs out of memory on a view of twenty.
    It leaves alone one that is not deterministic, as a partition's number is not.
-#}
{% macro spark__rare_rows(rows, condition) -%}
    {{ rows }} as searched
    where spark_partition_id() >= case when {{ condition }}
    then 0 end
{%- endmacro %}


{% macro spark__searchable_text(sql, kind) -%}
    {{ 'to_json(' ~ sql ~ ')' if kind in ('nested', 'json') else 'cast(' ~ sql ~ ' as string)' }}
{%- endmacro %}


{% macro spark__byte_length(text) %}octet_length({{ text }}){% endmacro %}


{% macro spark__replace_matches(text, pattern, words) -%}
    regexp_replace({{ text }}, {{ dbt_gate.literal(pattern) }}, {{ dbt_gate.literal(words) }})
{%- endmacro %}


{% macro spark__first_capture(text, pattern) %}regexp_extract({{ text }}, {{ dbt_gate.literal(pattern) }}, 1){% endmacro %}


{% macro spark__cells_of(rows, row_id, contents) %}
    {%- set entries = [] %}
    {%- for name, text in (contents or {}).items() %}{% do entries.extend([dbt_gate.literal(name), text]) %}{% endfor %}
    {%- set whole_row = "from_json(to_json(struct(searched.*), map('ignoreNullFields', 'false')), 'map<string, string>')" %}
        select {{ row_id }} as row_id, explode({{ 'map(' ~ entries | join(', ') ~ ')' if contents else whole_row }}) as (column_name, content)
        from {{ rows }}
{% endmacro %}


{#- chr(1) marks the cuts, so any in the text must go first. Each piece leaves with its neighbours, and not with the whole list. -#}
{% macro spark__pieces(cells, pattern) %}
        select *, mod(piece_number, 2) = 0 as is_match
        from (
            select row_id, column_name, inline(transform(parts, (piece, place) -> named_struct(
                'piece_number', place + 1, 'piece', piece, 'text_before', coalesce(get(parts, place - 1), ''), 'text_after', get(parts, place + 1)
            )))
            from (
                select row_id, column_name, split(
                    regexp_replace(replace(content, chr(1), chr(2)), {{ dbt_gate.literal(pattern) }}, chr(1) || '$0' || chr(1)), chr(1)
                ) as parts
                from {{ cells }}
            ) as cut
        ) as zipped
{% endmacro %}
