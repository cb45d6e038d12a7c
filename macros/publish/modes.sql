{#-
    What each mode does, for the next version and for the enforcer alike. A published row is `old_row`, and one of the batch `new_row`.

    `change` is {stamp, columns, old_columns}: the stamp's `candidate`, `window`, `traits`, `repairs` and `publish`, and the columns of the batch
    and of the published table.
-#}

{#-
    The published rows that the batch stands in for, as a list of {name, inside, outside, by_key}.
    No row is `inside` two scopes, and a row that is `outside` all of them stays.
    They are kept apart since an `or` between them would scan all of history.
-#}
{% macro scopes_of(change) %}
    {% set plan, traits = change.stamp.publish, change.stamp.traits %}
    {% if plan.whole %}
        {{ return([{'name': 'table', 'inside': '1 = 1', 'outside': '1 = 0', 'by_key': false}]) }}
    {% elif plan.mode == 'window' %}
        {% set inside = dbt_gate.in_published_window(change, 'old_row') %}
        {% set scope = {'name': 'window', 'inside': inside, 'outside': 'not coalesce(' ~ inside ~ ', false)', 'by_key': false} %}
    {% elif plan.key %}
        {% set inside, adds = dbt_gate.has_key_in_batch(change, plan.key), dbt_gate.is_excepted(change, 'add') %}
        {% set inside = '(' ~ inside ~ ' and not ' ~ adds ~ ')' if adds else inside %}
        {% set scope = {'name': 'key', 'inside': inside, 'outside': 'not ' ~ inside, 'by_key': true} %}
    {% endif %}
    {% set scopes = [scope] if scope is defined else [] %}

    {% set further = [('retracted', dbt_gate.is_excepted(change, 'retract'), false)] %}
    {#- A grain has one row a key, so a key that comes from another day or group leaves that one. -#}
    {% if scopes and traits.get('unique') and traits.key | sort != plan.key | sort %}
        {% do further.append(('moved', dbt_gate.has_key_in_batch(change, traits.key), true)) %}
    {% endif %}
    {% for name, inside, by_key in further if inside %}
        {% set conditions = scopes | map(attribute='outside') | list + [inside] %}
        {% do scopes.append({'name': name, 'inside': conditions | join(' and '), 'outside': 'not ' ~ inside, 'by_key': by_key}) %}
    {% endfor %}
    {{ return(scopes) }}
{% endmacro %}


{#- The columns in which a published row may differ from the batch's and still stay as it is. -#}
{% macro ignored_by(stamp) %}
    {{ return(stamp.traits.get('ignore', []) | list if stamp.publish.mode == 'append' and not stamp.publish.whole else []) }}
{% endmacro %}


{% macro in_published_window(change, alias) %}
    {% set columns = change.old_columns if alias == 'old_row' else change.columns %}
    {% set column = columns | selectattr('name', 'eq', change.stamp.traits.window_column) | first %}
    {{ return('(' ~ dbt_gate.window_filter(alias ~ '.' ~ column.sql, change.stamp.window) ~ ')' if column else '1 = 0') }}
{% endmacro %}


{% macro has_key_in_batch(change, key) -%}
    exists (select 1 from {{ change.stamp.candidate }} as new_row where {{ dbt_gate.same_key(key, change.old_columns, change.columns) }})
{%- endmacro %}


{#- SQL: `old_row` and `new_row` have one key, though its columns may since have been retyped. -#}
{% macro same_key(key, old_columns, new_columns) %}
    {% set equal = [] %}
    {% for name in key %}
        {% set old = old_columns | selectattr('name', 'eq', name) | first %}
        {% set new = new_columns | selectattr('name', 'eq', name) | first %}
        {% if not old %}{{ return('1 = 0') }}{% endif %}
        {% set sides = [dbt_gate.qualified(old, 'old_row'), dbt_gate.qualified(new, 'new_row')] %}
        {% if old.kind == new.kind %}
            {% do equal.append(dbt_gate.comparables(sides) | join(' = ')) %}
        {% else %}
            {% do equal.append(dbt_gate.canonical_text(sides[0]) ~ ' = ' ~ dbt_gate.canonical_text(sides[1])) %}
        {% endif %}
    {% endfor %}
    {{ return(equal | join(' and ') or '1 = 0') }}
{% endmacro %}
