{#- The statements that take back what future grants gave on the gate schema. Its comment says that this was done, so a later grant stays. -#}
{% macro snowflake_close_schema_sql() %}
    {% set schema, listed = dbt_gate.gate_table('runs').without_identifier(), dbt_gate._snowflake_gate_schema() %}
    {% if not listed or listed.is_closed or not listed.is_ours %}{{ return([]) }}{% endif %}
    {% set statements = [] %}
    {% for heir in dbt_gate.snowflake_heirs() %}{% do statements.append('revoke usage on schema ' ~ schema ~ ' from ' ~ heir ~ ' cascade') %}{% endfor %}
    {% set comment = [listed.comment, dbt_gate.closing_notice()] | select | join(' ') %}
    {{ return(statements + ['comment on schema ' ~ schema ~ ' is ' ~ dbt_gate.literal(comment)]) }}
{% endmacro %}


{#- The roles that can use the gate schema by a future grant of its database, as `revoke` names them. -#}
{% macro snowflake_heirs() %}
    {% set schema, listed = dbt_gate.gate_table('runs').without_identifier(), dbt_gate._snowflake_gate_schema() %}
    {% if not listed or listed.is_closed %}{{ return([]) }}{% endif %}
    {% set future = dbt_gate.named_rows('show future grants in database ' ~ schema.include(schema=false)) %}
    {% set given = future | selectattr('grant_on', 'eq', 'SCHEMA') | selectattr('privilege', 'eq', 'USAGE') | map(attribute='grantee_name') | list %}

    {% set heirs = [] %}
    {% for grant in dbt_gate.named_rows('show grants on schema ' ~ schema) if grant.privilege == 'USAGE' and grant.grantee_name in given %}
        {% if grant.granted_to != 'ROLE' %}
            {% do heirs.append('database role ' ~ grant.grantee_name) %}
        {% elif grant.grantee_name not in (listed.owner, listed.own_role) %}
            {% do heirs.append('role ' ~ dbt_gate.quoted(grant.grantee_name.strip('"'))) %}
        {% endif %}
    {% endfor %}
    {{ return(heirs) }}
{% endmacro %}


{% macro _snowflake_gate_schema() %}
    {% set stored = dbt_gate.snowflake_stored_names(dbt_gate.gate_table('runs')) %}
    {% set sql %}
select schema_owner as owner, comment, current_role() as own_role, is_role_in_session(schema_owner) as is_ours
from {{ dbt_gate.quoted(stored[0]) }}.information_schema.schemata
where schema_name = {{ dbt_gate.literal(stored[1]) }}
    {%- endset %}
    {% for row in dbt_gate.named_rows(sql) %}{{ return(dict(row, is_closed=dbt_gate.closing_notice() in (row.comment or ''))) }}{% endfor %}
    {{ return(none) }}
{% endmacro %}
