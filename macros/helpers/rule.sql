{#-
    One of the package's tests as a singular test, for a model whose YAML belongs to another package.
    It notes its name and arguments in its meta, and is then read like the generic one.
-#}
{% macro rule(relation, name) %}
    {%- for argument, value in kwargs.items() if value.identifier is defined -%}
        {%- do dbt_gate.refuse([model.name ~ ': write `' ~ argument ~ '` as a text, such as "ref(\'lessons\')".']) -%}
    {%- endfor -%}
    {%- do config(meta={'gate_rule': {'name': name, 'arguments': kwargs}}) -%}
    {%- if not execute %}{% do dbt_gate._depend_on_relations_in(kwargs) %}{% endif -%}
    {%- if execute and (not model.refs or dbt_gate.at_own_name(relation).identifier != dbt_gate.subject_of_test(model).alias) -%}
        {%- do dbt_gate.refuse([model.name ~ ': dbt_gate.rule needs a model, as the first ref() of the file.']) -%}
    {%- endif -%}
    {{ return(dbt_gate.evidence(kwargs)) }}
{% endmacro %}


{% macro _depend_on_relations_in(value) %}
    {% if value is string %}
        {% for call in modules.re.findall('\\b(?:ref|source)\\s*[(]\\s*[\'"][^()]*[)]', value) %}{% do dbt_gate.relation_named(call) %}{% endfor %}
    {% elif value is mapping or value is sequence %}
        {% for entry in (value.values() if value is mapping else value) %}{% do dbt_gate._depend_on_relations_in(entry) %}{% endfor %}
    {% endif %}
{% endmacro %}


{#- Such a test's node with the `test_metadata` of a generic test. Any other node as it is. -#}
{% macro as_generic_test(node) %}
    {% set rule = (node.config.get('meta') or {}).get('gate_rule') %}
    {% if not rule or not node.refs %}{{ return(node) }}{% endif %}

    {% set arguments = dict(rule.arguments, model='get_where_subquery(' ~ dbt_gate.call_of_ref(node.refs[0]) ~ ')') %}
    {{ return(dict(node, test_metadata={'namespace': 'dbt_gate', 'name': rule.name, 'kwargs': arguments})) }}
{% endmacro %}


{#- A node, or one of a node's `refs`, as the call that names it. -#}
{% macro call_of_ref(given) %}
    {% set version = ', v=' ~ dbt_gate.json_text(given.version) if given.get('version') is not none else '' %}
    {{ return("ref('" ~ [given.get('package'), given.name] | select | join("', '") ~ "'" ~ version ~ ')') }}
{% endmacro %}


{% macro subject_of_test(node) %}
    {% set test = dbt_gate.as_generic_test(node) %}
    {{ return(dbt_gate.node_of(test.get('attached_node') or dbt_gate.node_named(test.test_metadata.kwargs.model, test.depends_on.nodes))) }}
{% endmacro %}
