{% macro as_published(relation) -%}
    {%- if not execute or model.get('resource_type') == 'unit_test' %}{{ return('(select * from ' ~ relation ~ ')') }}{% endif -%}

    {%- set node = dbt_gate.gated_node_behind(relation, 'as_published', published=true) -%}
    {%- set readers, stamp = dbt_gate.readers_table_of(node), dbt_gate.stamp_of(node) -%}
    {%- set facts = {'read': node.unique_id, 'version': readers.version if readers else 0, 'build_id': stamp.build_id if stamp else 'none'} -%}
    {%- set mode = dbt_gate.settings_of(node).publish.mode -%}
    {%- if not readers or not stamp or mode == 'replace' or flags.EMPTY -%}
        {{ return(dbt_gate.marked_read(facts, 'select * from ' ~ relation)) }}
    {%- endif -%}

    {%- set candidate = relation.render() -%}
    {%- set tonight = dbt_gate.columns_of(candidate) -%}
    {%- set columns = dbt_gate.union_of_columns(tonight, readers.columns) -%}
    {%- set history = '(select ' ~ dbt_gate.aligned_columns(columns, readers.columns) ~ ' from ' ~ readers.sql ~ ')' -%}
    {%- set same_key = dbt_gate.same_key(tonight | selectattr('name', 'in', stamp.traits.get('key', [])) | list, 'history', 'tonight') -%}
    {#- In append mode an unchanged row stays as it was published, with its ignored columns. -#}
    {%- set compared = tonight | rejectattr('name', 'in', stamp.traits.get('ignore', [])) | list -%}
    {%- set unchanged = dbt_gate.row_text(compared, 'history') ~ ' = ' ~ dbt_gate.row_text(compared, 'tonight') -%}

    {%- set query %}
select {{ dbt_gate.aligned_columns(columns, tonight) }}
from {{ candidate }} as tonight
{%- if mode == 'append' %}
where not exists (select 1 from {{ history }} as history where {{ same_key }} and {{ unchanged }})
{%- endif %}
union all
select * from {{ history }} as history
{%- if mode == 'window' %}
where not coalesce({{ dbt_gate.window_filter(dbt_gate.quoted(stamp.traits.window_column), stamp.window) }}, false)
{%- else %}
where not exists (select 1 from {{ candidate }} as tonight where {{ same_key }}{{ ' and not ' ~ dbt_gate.bracketed(unchanged) if mode == 'append' }})
{%- endif %}
    {%- endset -%}
    {{ return(dbt_gate.marked_read(facts, query)) }}
{%- endmacro %}
