{#- What the views over the ledger need. Standard SQL has neither, so these are the commonest spellings. -#}

{#- For a select list: a row for each date from `first` up to but not including `end`. -#}
{% macro each_day(first, end) %}{{ return(adapter.dispatch('each_day', 'dbt_gate')(first, end)) }}{% endmacro %}

{% macro default__each_day(first, end) -%}
    explode(sequence({{ first }}, date_add({{ end }}, -1)))
{%- endmacro %}


{#- To end the `from` of such a select, on an engine whose select lists cannot make rows. -#}
{% macro for_each_day(first, end) %}{{ return(adapter.dispatch('for_each_day', 'dbt_gate')(first, end)) }}{% endmacro %}

{% macro default__for_each_day(first, end) %}{{ return('') }}{% endmacro %}


{#- One of a model's four counts, from the JSON in `runs.counts`. `model_label` is SQL. -#}
{% macro recorded_count(counts, model_label, name) %}
    {{ return('cast(' ~ adapter.dispatch('recorded_count', 'dbt_gate')(counts, model_label, name) ~ ' as ' ~ dbt.type_bigint() ~ ')') }}
{% endmacro %}

{% macro default__recorded_count(counts, model_label, name) -%}
    get_json_object({{ counts }}, {{ dbt_gate.sentence('$.{}.' ~ name, model_label) }})
{%- endmacro %}
