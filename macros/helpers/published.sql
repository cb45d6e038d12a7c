{% macro published(relation) -%}
    {%- set no_rows = 'select * from ' ~ relation.render() ~ ' where 1 = 0' if relation.render is defined else '' -%}
    {%- if not execute or model.get('resource_type') == 'unit_test' %}{{ return('(' ~ no_rows ~ ')') }}{% endif -%}

    {%- set node = dbt_gate.gated_node_behind(relation, 'published', published=true) -%}
    {%- do dbt_gate.note_read(node, refs=-1) if relation | string != this | string -%}
    {%- set readers, facts = dbt_gate.history_of(node), {'read': node.unique_id, 'version': dbt_gate.state_of(node).version} -%}
    {%- if not readers -%}
        {{ return(dbt_gate.marked_read(facts, no_rows)) }}
    {%- endif -%}

    {#- A column that is new tonight is there too, so that the model's SQL can name it. -#}
    {%- set new = dbt_gate.columns_of(relation.render()) if dbt_gate.table_exists(relation) else [] -%}
    {{ return(dbt_gate.marked_read(
        facts,
        'select ' ~ dbt_gate.converted_columns(dbt_gate.union_of_columns(readers.columns, new), readers.columns, {})
        ~ '\nfrom ' ~ readers.sql ~ (' where 1 = 0' if flags.EMPTY else ''),
    )) }}
{%- endmacro %}
