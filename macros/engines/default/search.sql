{#- What prohibited_fields needs to search values. Standard SQL has no regex, so only an engine's own folder can give these. -#}

{#- Settings for the statement that searches, to last until its transaction ends. -#}
{% macro prepare_search() %}{{ return(adapter.dispatch('prepare_search', 'dbt_gate')()) }}{% endmacro %}

{% macro default__prepare_search() %}{% endmacro %}


{#- For a `from`: the few rows, as `searched`, that meet a long condition. -#}
{% macro rare_rows(rows, condition) %}{{ return(adapter.dispatch('rare_rows', 'dbt_gate')(rows, condition)) }}{% endmacro %}

{#- Planners take an equality to be rare, and only then find a parallel scan worth its cost. -#}
{% macro default__rare_rows(rows, condition) -%}
    {{ rows }} as searched
    where 1 = case when {{ condition }}
    then 1 end
{%- endmacro %}


{#- A value of any kind as text that compares byte by byte; a nested one as JSON. It fails on no value. -#}
{% macro searchable_text(sql, kind) %}{{ return(adapter.dispatch('searchable_text', 'dbt_gate')(sql, kind)) }}{% endmacro %}


{% macro byte_length(text) %}{{ return(adapter.dispatch('byte_length', 'dbt_gate')(text)) }}{% endmacro %}


{#- A short cut, for engines whose regex is slow: true only of text like [a-z_][a-z0-9_]*, and always free to be false. -#}
{% macro is_known_identifier(text) %}{{ return(adapter.dispatch('is_known_identifier', 'dbt_gate')(text)) }}{% endmacro %}

{% macro default__is_known_identifier(text) %}{{ return('false') }}{% endmacro %}


{#- In a regex, the character with these four hex digits. An escape suits a database of any encoding. -#}
{% macro regex_character(code) %}{{ return(adapter.dispatch('regex_character', 'dbt_gate')(code)) }}{% endmacro %}

{% macro default__regex_character(code) %}{{ return('\\u' ~ code) }}{% endmacro %}


{#- The text with every match replaced by plain words. -#}
{% macro replace_matches(text, pattern, words) %}
    {{ return(adapter.dispatch('replace_matches', 'dbt_gate')(text, pattern, words)) }}
{% endmacro %}

{% macro default__replace_matches(text, pattern, words) -%}
    regexp_replace({{ text }}, {{ dbt_gate.literal(pattern) }}, {{ dbt_gate.literal(words) }}, 'g')
{%- endmacro %}


{#- What the pattern's one group holds at the first match; NULL or '' without one. -#}
{% macro first_capture(text, pattern) %}{{ return(adapter.dispatch('first_capture', 'dbt_gate')(text, pattern)) }}{% endmacro %}


{#-
    A SELECT of (row_id, column_name, content), a row for each value in `rows`, whose alias is `searched`.
    `contents` maps column names to SQL text. If it is none, every column is taken, as `searchable_text` would give it.
-#}
{% macro cells_of(rows, row_id, contents) %}{{ return(adapter.dispatch('cells_of', 'dbt_gate')(rows, row_id, contents)) }}{% endmacro %}

{#- For engines that zip the lists unnested in one select list. -#}
{% macro cells_by_unnest(rows, row_id, contents) %}
        select
            {{ row_id }} as row_id,
            unnest(array[{{ dbt_gate.literals(contents) }}]) as column_name,
            unnest(array[{{ contents.values() | join(', ') }}]) as content
        from {{ rows }}
{% endmacro %}


{#-
    A SELECT that cuts each cell's content before and after every match: (row_id, column_name, piece_number, piece,
    is_match, text_before, text_after). The last two are a match's neighbours, and '' where there is nothing between.
-#}
{% macro pieces(cells, pattern) %}{{ return(adapter.dispatch('pieces', 'dbt_gate')(cells, pattern)) }}{% endmacro %}

{#- `whole_match` is how the engine writes that in a replacement. chr(1) marks the cuts, so any in the text must go first. -#}
{% macro pieces_by_unnest(cells, pattern, whole_match) %}
        select *, mod(piece_number, 2) = 0 as is_match
        from (
            select
                row_id,
                column_name,
                generate_subscripts(parts, 1) as piece_number,
                unnest(parts) as piece,
                unnest(array_prepend('', parts)) as text_before,
                unnest(parts[2:]) as text_after
            from (
                select row_id, column_name, string_to_array(regexp_replace(
                    replace(content, chr(1), chr(2)),
                    {{ dbt_gate.literal(pattern) }},
                    chr(1) || {{ dbt_gate.literal(whole_match) }} || chr(1), 'g'
                ), chr(1)) as parts
                from {{ cells }}
                {# Keeps the planner from repeating the regex at each use of `parts`. -#}
                offset 0
            ) as cut
        ) as zipped
        where piece is not null
{% endmacro %}


{#- Every engine must give these. dbt will not parse a dispatch that finds no macro. -#}
{% macro default__searchable_text(sql, kind) %}{{ dbt_gate.cannot_search() }}{% endmacro %}
{% macro default__byte_length(text) %}{{ dbt_gate.cannot_search() }}{% endmacro %}
{% macro default__first_capture(text, pattern) %}{{ dbt_gate.cannot_search() }}{% endmacro %}
{% macro default__cells_of(rows, row_id, contents) %}{{ dbt_gate.cannot_search() }}{% endmacro %}
{% macro default__pieces(cells, pattern) %}{{ dbt_gate.cannot_search() }}{% endmacro %}

{% macro cannot_search() %}
    {% do dbt_gate.refuse(['Values cannot be searched until macros/engines/' ~ target.type ~ '/search.sql has all the macros that have no default.']) %}
{% endmacro %}
