{#-
    Debezium writes a placeholder where an update left a large value as it was. In a table of current rows it would
    overwrite the value. The published one cannot simply be kept: a change that the model's SQL has dropped, for a later
    one of the same key, may have set another.
-#}

{% macro debezium_placeholder() %}{{ return('__debezium_unavailable_value') }}{% endmacro %}


{#- The checks that `change_log` gains on a table of current rows. A history may keep what the connector wrote, and so may a delete. -#}
{% macro placeholder_checks(test, subject) %}
    {% set args, plan = test.args, subject.get('plan') if subject.building else none %}
    {% if not args.unavailable_value or not dbt_gate._holds_current_rows(args, subject, plan) %}{{ return([]) }}{% endif %}

    {% set spellings, found = dbt_gate.literals(dbt_gate._placeholder_spellings(args.unavailable_value)), [] %}
    {% for column in subject.columns or [] if column.kind in ('text', 'json', 'nested', 'other') %}
        {% set is_placeholder = dbt_gate.as_text(column.sql) ~ ' in (' ~ spellings ~ ')' %}
        {#- Most texts are too short to be worth comparing with each spelling. -#}
        {% set is_long = dbt_gate.byte_length(dbt_gate.as_text(column.sql)) ~ ' >= ' ~ args.unavailable_value | length %}
        {% do found.append('(' ~ is_long ~ ' and ' ~ is_placeholder ~ ')' if column.kind == 'text' else is_placeholder) %}
    {% endfor %}
    {% if not found %}{{ return([]) }}{% endif %}

    {% set is_delete = dbt_gate.bracketed(plan.delete_when) if plan.delete_when else dbt_gate.is_operation(args, ['d', 'delete']) %}
    {{ return([{
        'reason': 'unavailable value',
        'says': "with the connector's placeholder for an unchanged value, which the model must fill from the key's earlier changes",
        'passes': 'not coalesce(' ~ found | join(' or ') ~ ', false) or ' ~ is_delete,
    }]) }}
{% endmacro %}


{#- Whether a change takes the place of its key's last one. In a history, the position is part of the key. -#}
{% macro _holds_current_rows(args, subject, plan) %}
    {% if not plan or plan.mode not in ('merge', 'replace') %}{{ return(false) }}{% endif %}
    {% set grain = (dbt_gate.sibling_columns(subject, 'grain', 'key') or []) | map(attribute='name') | list %}
    {% set key = (plan.key or grain) | map('lower') | list %}
    {% set places = [args.position, args.order_by] | select | map(attribute='name') | map('lower') | list %}
    {{ return(key and not key | select('in', places) | list) }}
{% endmacro %}


{#- As text, JSON and an array of one. Debezium's own is known as bytes too: as PostgreSQL shows them, and in base64. -#}
{% macro _placeholder_spellings(value) %}
    {% set spellings = [value, '"' ~ value ~ '"', '["' ~ value ~ '"]', '[' ~ value ~ ']', '{' ~ value ~ '}'] %}
    {% if value == dbt_gate.debezium_placeholder() %}
        {% do spellings.extend(['\\x5f5f646562657a69756d5f756e617661696c61626c655f76616c7565', 'X19kZWJleml1bV91bmF2YWlsYWJsZV92YWx1ZQ==']) %}
    {% endif %}
    {{ return(spellings) }}
{% endmacro %}
