{#- CTEs that end in finds (row_id, column_name, what): each key, card and token in the CTE `cells`. -#}
{% macro finds_in_cells(names, allow) -%}
{%- set paths = [] -%}
{%- for entry in allow if '.' in entry %}{% do paths.append(entry) %}{% endfor -%}
{%- set cells = 'unallowed_cells' if paths else 'cells' -%}
{% if paths -%}
{{ dbt_gate.unallowed_cells('cells', paths) }},

{% endif -%}
{{ dbt_gate.found_keys(cells, names) }},

{{ dbt_gate.found_tokens(cells) }},

{{ dbt_gate.found_cards(cells) }},

finds as (
    select * from found_keys
    union all
    select * from found_tokens
    union all
    select * from found_cards
)
{%- endmacro %}


{#- A SELECT of (column_name): the prohibited columns of rows whose columns are not known ahead, even if there are no rows. -#}
{% macro found_columns(rows, names, allow) -%}
{%- set null_row -%}
    (
            select no_rows.*, 0 as _gate_id
            from (select 1 as _gate_one) as one_row left join (select * from {{ rows }} as model_rows where 1 = 0) as no_rows on 1 = 1
        ) as searched
{%- endset -%}
select column_name
    from ({{ dbt_gate.cells_of(null_row, '_gate_id', none) }}) as all_columns
    where {{ dbt_gate.matches('column_name', '(?i)^' ~ dbt_gate.name_pattern(names, '[' ~ dbt_gate.punctuation() ~ ']*') ~ '$') }}
        and not {{ dbt_gate.is_allowed('column_name', allow) }}
{%- endmacro %}
