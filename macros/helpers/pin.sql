{% macro pin(relation, column) -%}
    {%- if not execute or model.get('resource_type') == 'unit_test' %}{{ return('null') }}{% endif -%}
    {%- set node = dbt_gate.gated_node_behind(relation, 'pin') -%}
    {%- do dbt_gate.note_read(node, refs=-1) -%}

    {%- set pinned = {} -%}
    {%- for test in dbt_gate.tests_on(node) if test.declaration.get('pins') -%}
        {%- for name in test.args[test.declaration.pins] or [] -%}
            {%- do pinned.setdefault(name | lower | trim('"`'), test) -%}
        {%- endfor -%}
    {%- endfor -%}
    {%- set test = pinned.get(column | lower) -%}
    {%- if not test -%}
        {%- do dbt_gate.refuse(['dbt_gate.pin: ' ~ dbt_gate.not_allowed('pinned column of ' ~ node.name ~ ',', column, pinned | list)]) -%}
    {%- endif -%}

    {%- set stamp = dbt_gate.stamp_of(node) -%}
    {%- if stamp and test.id in stamp.tests -%}
        {{ return(dbt_gate.literal(stamp.tests[test.id].finding.get('pin'))) }}
    {%- endif -%}
    {#- The parent is deferred to another target or not built yet, and such a run is never published. -#}
    {{ return(dbt_gate.unbuilt_pin(test)) }}
{%- endmacro %}
