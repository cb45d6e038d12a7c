{#-
    PostgreSQL's hash of a numeric leaves out its sign, and that of a bigint folds its halves into one.
    That of a record is a weighted sum of its fields' hashes, so it is hashed again.
-#}
{% macro postgres__checksum_term(columns) %}
    {% set values = dbt_gate.payload(columns) %}
    {% for column in columns[:300] %}
        {% if column.kind == 'decimal' %}
            {% do values.append(column.sql ~ ' < 0') %}
        {% elif column.type == 'bigint' %}
            {% do values.append(column.sql ~ ' >> 32') %}
        {% endif %}
    {% endfor %}
    {{ return('hashint8extended(' ~ dbt_gate.digest_of(values) ~ ', 0)') }}
{% endmacro %}
