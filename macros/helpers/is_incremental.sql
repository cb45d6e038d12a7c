{#- dbt's `is_incremental`, which goes by the published table on a model with the flag. The project's own macro calls it. -#}
{% macro is_incremental() %}
    {% if not execute %}{{ return(false) }}{% endif %}
    {% if model.get('resource_type') != 'model' %}{{ return(dbt.is_incremental()) }}{% endif %}
    {% do dbt_gate.meet_reader(model) %}

    {% if not dbt_gate.is_gated(model) %}
        {#- A model that left before its first publish may have an empty table, and must fill it from the start. -#}
        {{ return(dbt.is_incremental() and not dbt_gate.is_placeholder(this)) }}
    {% endif %}
    {% if model.config.materialized == 'gated' and dbt_gate.settings_of(model).publish %}
        {% do dbt_gate.refuse(dbt_gate.blame(dbt_gate.label_of(model), [dbt_gate.say_which_it_is('calls is_incremental()')])) %}
    {% endif %}
    {% if model.config.materialized != 'incremental' %}{{ return(false) }}{% endif %}

    {% do dbt_gate.shared().setdefault('asked_if_incremental', {}).update({model.unique_id: none}) %}
    {% set has_batches = model.unique_id in dbt_gate.shared().get('microbatches', {}) %}
    {{ return(true if (dbt_gate.state_of(model).has_table or has_batches) and not should_full_refresh() else false) }}
{% endmacro %}
