{% macro watermark(column, default) -%}
    {%- if not execute or model.get('resource_type') == 'unit_test' %}{{ return('(' ~ default ~ ')') }}{% endif -%}

    {%- do dbt_gate.meet_reader(model) -%}
    {%- set node = dbt_gate.gated_node_behind(this, 'watermark', published=true) -%}
    {%- set readers = none if should_full_refresh() else dbt_gate.history_of(node) -%}
    {%- set facts = {'read': node.unique_id, 'version': dbt_gate.state_of(node).version, 'watermark': true} -%}
    {%- if not readers %}{{ return('(' ~ dbt_gate.mark(facts) ~ ' ' ~ default ~ ')') }}{% endif -%}

    {%- set mistakes = [] -%}
    {%- set found = dbt_gate.column_named(column, readers, 'dbt_gate.watermark', mistakes) -%}
    {%- do dbt_gate.refuse(dbt_gate.blame(node.name, mistakes)) -%}
    {{ return(dbt_gate.marked_read(facts, 'select coalesce(max(' ~ found.sql ~ '), ' ~ default ~ ') from ' ~ readers.sql)) }}
{%- endmacro %}
