{#- What the history views need to know of each product, so that they say what `dbt-gate status` does. -#}

{#-
    By product:
      status        the `gate_status` beside its tables, if there is one yet
      accumulates   whether a table keeps the days of earlier publishes
      due           see `checked_due`
-#}
{% macro published_products() %}
    {% set members, products = {}, {} %}
    {% for node in (graph.nodes.values() if execute else []) if node.resource_type != 'test' and 'gate_product' in (node.config.meta or {}) %}
        {% do members.setdefault(dbt_gate.settings_of(node).product, []).append(node.unique_id) %}
    {% endfor %}

    {% for name, ids in members.items() if name %}
        {% set product = {'status': none, 'accumulates': false, 'due': dbt_gate.due_of(ids)} %}
        {% for id in ids if dbt_gate.is_gated(graph.nodes[id]) and dbt_gate.settings_of(graph.nodes[id]).publish %}
            {% set node = graph.nodes[id] %}
            {% set status = api.Relation.create(database=node.get('database'), schema=node.schema, identifier='gate_status') %}
            {% if not product.status and dbt_gate.table_exists(status) %}{% do product.update({'status': status | string}) %}{% endif %}
            {% if dbt_gate.mode_of(node) != 'replace' %}{% do product.update({'accumulates': true}) %}{% endif %}
        {% endfor %}
        {% do products.update({name: product}) %}
    {% endfor %}
    {{ return(products) }}
{% endmacro %}


{#- The `product`, `day`, `published_at` and `last_decision` of these products, from wherever their `gate_status` is. -#}
{% macro status_rows(products) -%}
    {%- set names_by_table = {} -%}
    {%- for name, product in products.items() if product.status %}{% do names_by_table.setdefault(product.status, []).append(name) %}{% endfor -%}
    {%- for table, names in names_by_table.items() %}
    select product, day, published_at, last_decision from {{ table }} where product in ({{ dbt_gate.literals(names) }})
    union all
    {%- endfor %}
    select {{ dbt_gate.as_text('null') }} as product, cast(null as date) as day, cast(null as {{ dbt.type_timestamp() }}) as published_at, {{ dbt_gate.as_text('null') }} as last_decision
    from (select 1 as one) as nothing
    where 1 = 0
{%- endmacro %}


{#- SQL: whether the days of the product in the column `product` add up in its tables. -#}
{% macro accumulates(products, product) %}
    {% set names = [] %}
    {% for name, each in products.items() if each.accumulates %}{% do names.append(name) %}{% endfor %}
    {{ return(product ~ ' in (' ~ dbt_gate.literals(names) ~ ')' if names else '1 = 0') }}
{% endmacro %}


{#- SQL: whether `day` is among the `gate_due` of `product`. 1 January 1970 was a Thursday. -#}
{% macro is_due(products, product, day) -%}
    {%- set weekday = 'mod(' ~ dbt.datediff("cast('1970-01-01' as date)", day, 'day') | trim ~ ' + 3, 7)' -%}
    case
        {%- for name, each in products.items() if each.due.weekdays | unique | list | length < 7 %}
        when {{ product }} = {{ dbt_gate.literal(name) }}
            then {{ weekday }} in ({{ (each.due.weekdays or [-1]) | join(', ') }})
            or extract(day from {{ day }}) in ({{ (each.due.month_days or [-1]) | join(', ') }})
        {%- endfor %}
        when {{ day }} is not null then true
    end
{%- endmacro %}


{#- How long after the start of the day on which it falls due a publish is on time. -#}
{% macro on_time_hours() %}
    {% set mistakes = [] %}
    {% set given = {'gate_on_time_hours': var('gate_on_time_hours', 24)} %}
    {% set hours = dbt_gate.checked_arguments(given, {'gate_on_time_hours': {'type': 'number', 'min': 0, 'max': 8784, 'default': '24'}}, mistakes) %}
    {% do dbt_gate.refuse(mistakes) %}
    {{ return(hours.gate_on_time_hours) }}
{% endmacro %}
