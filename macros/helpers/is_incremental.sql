{#- dbt's `is_incremental`, which is also true on a published model that has history. The project's own macro calls it. -#}
{% macro is_incremental() %}
    {% if not execute %}{{ return(false) }}{% endif %}
    {% if model.get('resource_type') != 'model' %}{{ return(dbt.is_incremental()) }}{% endif %}

    {% if not dbt_gate.is_gated(model) %}
        {% do dbt_gate.hand_back(model) %}
        {#- A model that left before its first publish has an empty table, and must fill it from the start. -#}
        {{ return(dbt.is_incremental() and not dbt_gate.is_placeholder(this)) }}
    {% endif %}
    {% if not dbt_gate.settings_of(model).publish %}{{ return(false) }}{% endif %}
    {% do dbt_gate.shared().setdefault('asked_if_incremental', {}).update({model.unique_id: none}) %}
    {{ return(true if dbt_gate.state_of(model).has_history and not should_full_refresh() else false) }}
{% endmacro %}
