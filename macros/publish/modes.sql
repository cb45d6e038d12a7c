{#-
    What each mode does, for the next version and for the enforcer alike. A published row is `old_row`, and one of the batch `new_row`.

    `change` is {stamp, columns, old_columns}: the stamp's `candidate`, `window`, `traits`, `repairs` and `publish`, and the columns of the batch
    and of the published table.
-#}

{#-
    The published rows that the batch stands in for, as a list of {name, inside, outside, key}.
    No row is `inside` two scopes, and a row that is `outside` all of them stays. With a `key`, only rows that share it with the batch are inside.
    They are kept apart since an `or` between them would scan all of history.
-#}
{% macro scopes_of(change) %}
    {% set plan, traits = change.stamp.publish, change.stamp.traits %}
    {% if dbt_gate.covers_table(plan) %}
        {{ return([{'name': 'table', 'inside': '1 = 1', 'outside': '1 = 0', 'key': []}]) }}
    {% elif plan.mode == 'window' %}
        {% set inside = dbt_gate.in_published_window(change, 'old_row') %}
        {% set scope = {'name': 'window', 'inside': inside, 'outside': 'not coalesce(' ~ inside ~ ', false)', 'key': []} %}
    {% elif plan.get('reach') == 'periods' %}
        {% set inside = dbt_gate.near_periods(change) %}
        {% set scope = {'name': 'periods', 'inside': inside, 'outside': 'not coalesce(' ~ inside ~ ', false)', 'key': []} %}
    {% elif plan.key %}
        {% set inside = dbt_gate.has_key_in_batch(change, plan.key, unless=dbt_gate.is_excepted(change, 'add')) %}
        {% set scope = {'name': 'key', 'inside': inside, 'outside': 'not ' ~ inside, 'key': plan.key} %}
    {% endif %}
    {% set scopes = [scope] if scope is defined else [] %}

    {% set further = [('retracted', dbt_gate.is_excepted(change, 'retract'), [])] %}
    {#- A grain has one row a key, so a key that comes from another day or group leaves that one. -#}
    {% for grain in traits.get('grains', []) if scopes and grain | sort != plan.key | sort %}
        {% do further.append(('moved', dbt_gate.has_key_in_batch(change, grain), grain)) %}
    {% endfor %}
    {% for name, inside, key in further if inside %}
        {% set conditions = scopes | map(attribute='outside') | list + [inside] %}
        {% do scopes.append({'name': name, 'inside': conditions | join(' and '), 'outside': 'not ' ~ inside, 'key': key}) %}
    {% endfor %}
    {{ return(scopes) }}
{% endmacro %}


{% macro covers_table(plan) %}{{ return(plan.whole or plan.get('reach') == 'table') }}{% endmacro %}


{#- SQL: `old_row` may be in one of a microbatch's periods. The strategy compares in the connection's zone, so this takes a day more each way. -#}
{% macro near_periods(change) %}
    {% set periods, day = change.stamp.publish.periods, modules.datetime.timedelta(days=1) %}
    {% set start, end = dbt_gate.date_from(periods.start[:10]) - day, dbt_gate.date_from(periods.end[:10]) + day + day %}
    {% set window = {'start': start.isoformat(), 'end': end.isoformat(), 'zone': 'UTC'} %}
    {{ return('(' ~ dbt_gate.window_filter('old_row.' ~ dbt_gate.event_column(change).sql, window) ~ ')') }}
{% endmacro %}


{#- The published column that a microbatch's `event_time` names, or none. -#}
{% macro event_column(change) %}
    {% set name = change.stamp.publish.periods.column | lower %}
    {% for column in change.old_columns if column.name | lower == name and column.kind in dbt_gate.time_kinds() %}{{ return(column) }}{% endfor %}
    {{ return(none) }}
{% endmacro %}


{#- The columns in which a published row may differ from the batch's and still stay as it is. -#}
{% macro ignored_by(stamp) %}
    {{ return(stamp.traits.get('ignore', []) | list if stamp.publish.mode == 'append' and not dbt_gate.covers_table(stamp.publish) else []) }}
{% endmacro %}


{% macro in_published_window(change, alias) %}
    {% set columns = change.old_columns if alias == 'old_row' else change.columns %}
    {% set column = columns | selectattr('name', 'eq', change.stamp.traits.window_column) | first %}
    {{ return('(' ~ dbt_gate.window_filter(alias ~ '.' ~ column.sql, change.stamp.window) ~ ')' if column else '1 = 0') }}
{% endmacro %}


{% macro has_key_in_batch(change, key, unless=none) -%}
    {%- set same = dbt_gate.same_key(key, change.old_columns, change.columns, dbt_gate.zones_of(change.stamp)) -%}
    exists (select 1 from {{ change.stamp.candidate }} as new_row where {{ same }}{{ ' and not ' ~ unless if unless }})
{%- endmacro %}


{#- SQL: `old_row` and `new_row` have one key, though its columns may since have been retyped. `zones` is as in `zones_of`. -#}
{% macro same_key(key, old_columns, new_columns, zones={}) %}
    {% set equal = [] %}
    {% for name in key %}
        {% set old = old_columns | selectattr('name', 'eq', name) | first %}
        {% set new = new_columns | selectattr('name', 'eq', name) | first %}
        {% if not old %}{{ return('1 = 0') }}{% endif %}
        {% set sides = [dbt_gate.qualified(old, 'old_row'), dbt_gate.qualified(new, 'new_row')] %}
        {% do equal.append(dbt_gate.same_value(sides[0], sides[1], zones.get(name, 'UTC'))) %}
    {% endfor %}
    {{ return(equal | join(' and ') or '1 = 0') }}
{% endmacro %}


{% macro same_value(old, new, zone) %}
    {% set times = [old.kind, new.kind] | select('in', dbt_gate.time_kinds()) | list %}
    {% if old.kind == new.kind %}
        {% set sides = dbt_gate.comparables([old, new]) %}
    {% elif times | length == 2 %}
        {% set sides = [dbt_gate.converted(old, new, zone), new.sql] %}
    {% elif times %}
        {% set sides = [dbt_gate.beside_kind(old, new.kind).sql, dbt_gate.beside_kind(new, old.kind).sql] %}
    {% else %}
        {% set sides = [dbt_gate.canonical_text(old), dbt_gate.canonical_text(new)] %}
    {% endif %}
    {% set recollated = old.kind == new.kind and old.get('collation') != new.get('collation') %}
    {{ return(sides[0] ~ ' = ' ~ (dbt_gate.collated(sides[1], new) if recollated else sides[1])) }}
{% endmacro %}


{#- By column, the zone in which its dates begin, where that need not be UTC. -#}
{% macro zones_of(stamp) %}
    {{ return({stamp.traits.window_column: stamp.window.zone} if stamp.traits.get('window_column') else {}) }}
{% endmacro %}


{#-
    The published table's columns, and its window column under the name that the batch has for it, if that is new.
    It counts as renamed if the model has lost the one that `was` its window column, and the table lacks the one that `is_now`.
-#}
{% macro with_renamed(old_columns, columns, was, is_now) %}
    {% set former = old_columns | selectattr('name', 'eq', was) | first %}
    {% set both_stand = columns | selectattr('name', 'eq', was) | list or old_columns | selectattr('name', 'eq', is_now) | list %}
    {{ return(old_columns + [dict(former, name=is_now)] if former and is_now and not both_stand else old_columns) }}
{% endmacro %}
