{#- Under `gate_publish.delete_when`, a row of the batch may only stand for its key: it replaces the published rows with none. -#}

{#- The rows that a build brings to readers: its batch, or what dbt's strategy made of that. As something that can follow `from` and still needs an alias. -#}
{% macro arriving_rows(stamp) %}
    {% set delete_when = stamp.publish.get('delete_when') %}
    {% if not delete_when %}{{ return(stamp.publish.get('merged') or stamp.candidate) }}{% endif %}
    {{ return('(select * from ' ~ stamp.candidate ~ ' as batch where not coalesce(' ~ dbt_gate.bracketed(delete_when) ~ ', false))') }}
{% endmacro %}
