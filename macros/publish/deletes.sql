{#- Under `gate_publish.delete_when`, a row of the batch may only stand for its key: it replaces the published rows with none. -#}

{#- The rows of a stamp's batch that readers get, as something that can follow `from` and still needs an alias. -#}
{% macro arriving_rows(stamp) %}
    {% set delete_when = stamp.publish.get('delete_when') %}
    {% if not delete_when %}{{ return(stamp.candidate) }}{% endif %}
    {{ return('(select * from ' ~ stamp.candidate ~ ' as batch where not coalesce(' ~ dbt_gate.bracketed(delete_when) ~ ', false))') }}
{% endmacro %}
