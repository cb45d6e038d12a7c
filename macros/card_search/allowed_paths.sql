{#-
    CTEs that end in unallowed_cells: the cells, less whatever lies at or under the paths (doc.lesson.name).

    The text is cut at its strings and braces. A piece's depth is the count of open braces, and its path is the latest key
    at each depth up to its own. Brackets are not counted, so a path leads through arrays.
-#}
{% macro unallowed_cells(cells, paths) -%}
{%- set steps = [] -%}
{%- for path in paths %}{% do steps.append(path.count('.')) %}{% endfor -%}
{%- set levels = range(1, (steps | max) + 1) -%}
{%- set has_path -%}
    ({% for path in paths -%}
        lower({{ dbt_gate.literal(path) }}) like lower(column_name) || '.%'{{ ' or ' if not loop.last }}
    {%- endfor %}) and position('{' in content) > 0
{%- endset -%}
{%- set so_far = 'over (partition by row_id, column_name order by piece_number rows unbounded preceding)' -%}
documents as (
    select * from {{ cells }} where {{ has_path }}
),

nested_pieces as (
    select
        row_id,
        column_name,
        piece_number,
        piece,
        is_match and piece like '%:' as is_key,
        sum(case piece when '{' then 1 when '}' then -1 else 0 end) {{ so_far }} as depth
    from ({{ dbt_gate.pieces('documents', '"[^"\\\\]*(?:\\\\.[^"\\\\]*)*"(?:\\s*:)?|[{}]') }}) as pieces
    where piece <> ''
),

placed_pieces as (
    select
        nested_pieces.*
        {%- for level in levels %},
        {# The number in front makes the latest key the greatest. -#}
        substr(max(
            case when is_key and depth = {{ level }}
                then lpad({{ dbt_gate.as_text('piece_number') }}, 10, '0') || split_part(piece, '"', 2)
            end
        ) {{ so_far }}, 11) as key_{{ level }}
        {%- endfor %}
    from nested_pieces
),

kept_pieces as (
    select
        row_id,
        column_name,
        piece_number,
        {# The comma before a key may have gone with an allowed neighbour. -#}
        case when is_key then ',' || piece else piece end as piece
    from placed_pieces
    where piece in ('{', '}') or not coalesce(
        {%- set path_so_far = ['column_name'] %}
        {%- for level in levels %}
        {%- do path_so_far.append('key_' ~ level) %}
        {{ 'or ' if not loop.first }}depth >= {{ level }} and {{ dbt_gate.is_allowed(path_so_far | join(" || '.' || "), paths) }}
        {%- endfor %},
        false
    )
),

unallowed_cells as (
    select row_id, column_name, content from {{ cells }} where not ({{ has_path }})
    union all
    select row_id, column_name, {{ dbt_gate.listed('piece', "''", 'piece_number') }}
    from kept_pieces
    group by row_id, column_name
)
{%- endmacro %}


{% macro is_allowed(name, allow) -%}
    {%- if allow -%}
        lower({{ name }}) in ({% for entry in allow %}lower({{ dbt_gate.literal(entry) }}){{ ', ' if not loop.last }}{% endfor %})
    {%- else -%}
        false
    {%- endif -%}
{%- endmacro %}
