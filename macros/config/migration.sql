{#- All that the package does about earlier formats. Beyond this, it takes a stored column or field that is missing for NULL. -#}

{% macro upgrade_steps() %}
    {{ return(
        "A model's own name is now its published table. To upgrade from dbt_gate 0.1: "
        ~ '(1) Add macros/dbt_gate.sql, which `dbt-gate init` writes. '
        ~ "(2) Give each published model dbt's own `schema: curated`, or the schema that its `gate_publish.schema` named, and remove that key. "
        ~ 'Its readers and rows then stay where they are. Or else move each with ' ~ dbt_gate.command('adopt MODEL') ~ '. '
        ~ "(3) Where a model read a published parent's batch through ref(), write `dbt_gate.batch(ref(...))`."
    ) }}
{% endmacro %}


{#- Those steps, in a list, if the model was last published under format 1. -#}
{% macro upgrade_steps_for(node) %}
    {% set publication = dbt_gate.state_of(node).publication %}
    {{ return([dbt_gate.upgrade_steps()] if publication and publication.format == 1 else []) }}
{% endmacro %}


{#- Where format 2 kept the journal for attached DuckDB databases. -#}
{% macro old_journal() %}{{ return(dbt_gate.gate_table('unfinished')) }}{% endmacro %}


{#- To go on with a select list on `<model>__repairs`, which has the `stored` columns. The enforcer's first write adds these. -#}
{% macro columns_that_format_1_lacks(stored) -%}
    {%- for name in ['_gate_last_hash', '_gate_about', '_gate_telling', '_gate_deliveries'] if name not in stored %},
    cast(null as {{ 'bigint' if name == '_gate_deliveries' else 'text' }}) as {{ name }}
    {%- endfor %}
{%- endmacro %}
