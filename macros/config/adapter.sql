{#-
    An adapter is supported if it has a folder of macros and a module of the enforcer, both of its own name.
    Dispatch is no proof of the folder, since it also finds the macros of an adapter that this one builds on.
-#}
{% macro refuse_other_adapter(has_module=true) %}
    {% if not (dbt_gate.has_engine() and has_module) and project_name != 'dbt_gate_selftest' %}
        {% do dbt_gate.refuse([
            'The adapter `' ~ target.type ~ '` is not supported, so no gated model is built and no dbt_gate test is run. '
            ~ 'docs/engines.md names those that are, and ' ~ dbt_gate.command('selftest') ~ ' lists what this one would need.'
        ]) %}
    {% endif %}
{% endmacro %}


{% macro has_engine() %}{{ return(dbt_gate[target.type ~ '__engine'] is defined) }}{% endmacro %}
