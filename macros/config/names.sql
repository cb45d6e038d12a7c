{% macro gate_schema() %}
    {{ return(var('gate_schema', none) or target.schema ~ '_gate') }}
{% endmacro %}


{#- A table of the ledger. -#}
{% macro gate_table(identifier) %}
    {{ return(api.Relation.create(database=target.get('database') if dbt_gate.engine().databases else none, schema=dbt_gate.gate_schema(), identifier=identifier, type='table')) }}
{% endmacro %}


{#- The name under which a model is stored and shown: one per version, and per package. -#}
{% macro label_of(node) %}
    {% if node.resource_type == 'source' %}{{ return(node.source_name ~ '.' ~ node.name) }}{% endif %}
    {{ return(node.name ~ ('_v' ~ node.version | string | replace('.', '_') if node.get('version') is not none else '')) }}
{% endmacro %}


{#- One of the tables that the gate keeps for a model, such as `orders__quarantine`. -#}
{% macro table_for(node, purpose) %}
    {% set package = '' if node.package_name == project_name else node.package_name ~ '__' %}
    {{ return(dbt_gate.gate_table(dbt_gate.fitted(package ~ dbt_gate.label_of(node), '__' ~ purpose))) }}
{% endmacro %}


{#- `name ~ suffix`, shortened with a hash if the engine would cut it. -#}
{% macro fitted(name, suffix) %}
    {% set room = dbt_gate.engine().longest_name - suffix | length %}
    {% if name.encode() | length <= room %}{{ return(name ~ suffix) }}{% endif %}
    {{ return(name.encode()[:room - 9].decode('utf-8', 'ignore') ~ '_' ~ local_md5(name)[:8] ~ suffix) }}
{% endmacro %}


{% macro candidate_of(node) %}
    {{ return(api.Relation.create(database=node.database, schema=node.schema, identifier=node.alias, type='table')) }}
{% endmacro %}


{% macro published_table_of(node, publish) %}
    {% set generate = context.get(project_name, {}).get('generate_schema_name') or generate_schema_name %}
    {% set schema = generate(publish.schema, node) | trim %}
    {% set schema = schema ~ '_curated' if schema | lower == node.schema | lower else schema %}
    {{ return(api.Relation.create(database=node.database, schema=schema, identifier=node.alias, type='table')) }}
{% endmacro %}
