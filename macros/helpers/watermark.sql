{% macro watermark(column, default) -%}
    {%- if not execute or model.get('resource_type') == 'unit_test' %}{{ return('(' ~ default ~ ')') }}{% endif -%}

    {%- set node = dbt_gate.gated_node_behind(this, 'watermark', published=true) -%}
    {%- set readers = dbt_gate.readers_table_of(node) -%}
    {%- set facts = {'read': node.unique_id, 'version': readers.version if readers else 0, 'watermark': true} -%}
    {%- if not readers %}{{ return('(' ~ dbt_gate.mark(facts) ~ ' ' ~ default ~ ')') }}{% endif -%}

    {%- set mistakes = [] -%}
    {%- set found = dbt_gate.column_named(column, readers, 'dbt_gate.watermark', mistakes) -%}
    {%- do dbt_gate.refuse(dbt_gate.blame(node.name, mistakes)) -%}
    {{ return(dbt_gate.marked_read(facts, 'select coalesce(max(' ~ found.sql ~ '), ' ~ default ~ ') from ' ~ readers.sql)) }}
{%- endmacro %}
