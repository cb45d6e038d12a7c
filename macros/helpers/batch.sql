{% macro batch(relation) -%}
    {%- if not execute or model.get('resource_type') == 'unit_test' %}{{ return('(select * from ' ~ relation ~ ')') }}{% endif -%}
    {%- set node = dbt_gate.gated_node_behind(relation, 'batch') -%}
    {%- do dbt_gate.note_read(node, refs=-1, batch=true) -%}
    {%- set stamp = dbt_gate.stamp_of(node) if dbt_gate.settings_of(node).publish else none -%}
    {#- A work table is its batch. A parent that is deferred, or not built yet, has none here. -#}
    {%- if not stamp or stamp.candidate != dbt_gate.candidate_of(node) | string -%}
        {{ return('(select * from ' ~ relation ~ ')') }}
    {%- endif -%}

    {%- do dbt_gate.refuse(dbt_gate.blame(model.name, dbt_gate.mistakes_in_reading_batch(model, node, stamp))) -%}
    {%- do dbt_gate.tell_cache_of(dbt_gate.candidate_of(node)) -%}
    {{ return(dbt_gate.marked_read(
        {
            'read': node.unique_id, 'version': dbt_gate.state_of(node).version, 'build_id': stamp.build_id,
            'batch': true, 'partial': stamp.publish.mode != 'replace' and not stamp.publish.full_refresh,
        },
        'select * from ' ~ stamp.candidate ~ (' where 1 = 0' if flags.EMPTY else ''),
    )) }}
{%- endmacro %}


{% macro mistakes_in_reading_batch(reader, node, stamp) %}
    {% set index, mistakes = dbt_gate.project_index(), [] %}
    {% set follows = reader.get('unique_id') in index.followers %}
    {% set products = [] %}
    {% for table in (dbt_gate.tables_fed_by(reader) if reader.get('unique_id') in index.on_the_way else []) %}
        {% do products.append(dbt_gate.settings_of(table).product) %}
    {% endfor %}

    {% set elsewhere = follows or products | reject('eq', dbt_gate.settings_of(node).product) | list %}
    {% set has_window = stamp.traits.get('window_column') or stamp.marks | selectattr('window') | list %}
    {% if elsewhere and not has_window %}
        {% do mistakes.append(
            'dbt_gate.batch needs a window across products, and ' ~ node.name ~ ' has none: its next batch would come whether or not this '
            ~ 'model had kept the last. Read ref() and filter it, or put both models in one product.'
        ) %}
    {% endif %}
    {% if (follows or reader.get('unique_id') in index.published) and reader.config.materialized in ('view', 'materialized_view') %}
        {% do mistakes.append('a view of dbt_gate.batch would show rows before they are judged. Make it a table, or read ref().') %}
    {% elif follows and dbt_gate.is_building() and not dbt_gate.is_trial() %}
        {% if (dbt_gate.state_of(node).publication or {}).get('build_id') != stamp.build_id %}
            {% do mistakes.append('the batch of ' ~ node.name ~ ' is not published. ' ~ dbt_gate.command('build') ~ ' builds this model once it is.') %}
        {% endif %}
    {% endif %}
    {{ return(mistakes) }}
{% endmacro %}
