{#- What a gated build does about an enforced contract, besides letting dbt apply it to the accepted rows. -#}

{#- The rules must judge the value that readers get: 0.004 is not above zero once it is a numeric(9, 2). -#}
{% macro round_as_contracted(build) %}
    {% set declared, values, rounded = {}, [], [] %}
    {% for name, column in build.node.columns.items() %}{% do declared.update({name | lower: column.get('data_type') or ''}) %}{% endfor %}
    {% for column in build.subject.columns %}
        {% set type = dbt_gate.rounding_type(column, declared.get(column.name | lower, '')) %}
        {% do values.append('cast(' ~ column.sql ~ ' as ' ~ type ~ ') as ' ~ column.sql if type else column.sql) %}
        {% do rounded.append(column) if type %}
    {% endfor %}
    {% if not rounded %}{{ return(none) }}{% endif %}
    {% do dbt_gate.restage(build, 'rounded', 'The input, rounded as the contract says', '(select ' ~ values | join(', ') ~ ' from ' ~ build.subject.rows ~ ')') %}
    {% do build.subject.update({'columns': dbt_gate.columns_of(build.stage.relation) | rejectattr('name', 'eq', '_gate_row_id') | list}) %}
{% endmacro %}


{#-
    Take the contract's foreign keys out of the node, so that dbt makes the batch without them, and give them for the published table.
    On the batch one would refuse a row whose parent is only published tonight, and would keep its parent's rows from being replaced.
-#}
{% macro take_foreign_keys(node) %}
    {% set keys = [] %}
    {% if not config.get('contract').enforced %}{{ return(keys) }}{% endif %}
    {% for holder in node.columns.values() | list + [node] %}
        {% set constraints = holder.get('constraints') or [] %}
        {% for key in constraints if key.type == 'foreign_key' and (key.get('to') or key.get('expression')) %}
            {% set own = key.get('columns') or [adapter.quote(holder.name) if holder.get('quote') else holder.name] %}
            {% set referred = key.to ~ ' (' ~ key.to_columns | join(', ') ~ ')' if key.get('to') else key.expression %}
            {% set names = [] %}
            {% for name in own %}{% do names.append(name.strip('"') if name.startswith('"') else name | lower) %}{% endfor %}
            {% do keys.append({'kind': 'foreign key', 'columns': names, 'sql': 'foreign key (' ~ own | join(', ') ~ ') references ' ~ referred}) %}
        {% endfor %}
        {% set others = constraints | rejectattr('type', 'eq', 'foreign_key') | list %}
        {% if others | length < constraints | length %}
            {% if dbt_gate.is_dbt_2() %}
                {% do dbt_gate.refuse([node.name ~ ': dbt 2 cannot keep a foreign key off the batch. Use a `relationships` test in its place.']) %}
            {% endif %}
            {% do holder.update({'constraints': others}) %}
        {% endif %}
    {% endfor %}
    {{ return(keys) }}
{% endmacro %}
