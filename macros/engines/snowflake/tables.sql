{#- A transient table has no Fail-safe, which would keep its rows for seven more days. -#}
{% macro snowflake__create_kept_sql(relation, select) -%}
create transient table {{ relation }} as
{{ select | trim }}
{%- endmacro %}


{#- In one step, so that no reader misses the name. -#}
{% macro snowflake__swap_in(table, target_relation, existing_relation) %}
    {% if not existing_relation or not existing_relation.is_table %}
        {{ return(dbt_gate.default__swap_in(table, target_relation, existing_relation)) }}
    {% endif %}
    {% set is_transient = dbt_gate.has_rows(dbt_gate.snowflake_listing_of(table) ~ " and is_transient = 'YES'") %}
    {% call statement('dbt_gate_swap') %}
create or replace {{ 'transient ' if is_transient }}table {{ target_relation }} clone {{ table }}{{ ' copy grants' if config.get('copy_grants') }}
    {% endcall %}
    {{ return([table]) }}
{% endmacro %}


{% macro snowflake__widen_text(relation) %}
    {% for change in dbt_gate.snowflake_widenings(relation) %}{% do run_query('alter table ' ~ relation ~ ' ' ~ change) %}{% endfor %}
{% endmacro %}


{#- For `alter table`: what gives each short text column the default length. A collation must be said again. -#}
{% macro snowflake_widenings(relation) %}
    {% set changes = [] %}
    {% for row in run_query('describe table ' ~ relation).rows %}
        {% for length in modules.re.findall('^VARCHAR[(]([0-9]+)[)]', row[1]) if length | int < 16777216 %}
            {% do changes.append('alter column ' ~ dbt_gate.quoted(row[0]) ~ ' set data type ' ~ row[1] | replace('(' ~ length ~ ')', '')) %}
        {% endfor %}
    {% endfor %}
    {{ return(changes) }}
{% endmacro %}


{#- A build is no transaction here, since every DDL statement commits. Its stamp goes first and comes last, so nothing trusts a part of it. -#}
{% macro snowflake__begin_transaction(build) %}
    {% do dbt_gate._refuse_unfinished_publish(model) %}
    {% set kind = dbt_gate.relation_at_start(this).kind if build.plan else none %}
    {% if kind in ('dynamic table', 'hybrid table') %}
        {% do dbt_gate.refuse([
            dbt_gate.label_of(model) ~ ': ' ~ this ~ ' is a ' ~ kind ~ ', and dbt_gate publishes into plain tables only. Put one in its place, or drop it.'
        ]) %}
    {% endif %}
    {% do dbt_gate.shared().setdefault('query_tags', {}).update({model.unique_id: set_query_tag()}) %}
{% endmacro %}


{% macro snowflake__commit_transaction() %}
    {% do unset_query_tag(dbt_gate.shared().query_tags[model.unique_id]) %}
{% endmacro %}


{#- While the enforcer's journal has work left on a model's table or next version, a build would misread them, or have its own replaced. -#}
{% macro _refuse_unfinished_publish(node) %}
    {% set journal, names = dbt_gate.gate_table('gate_journal'), [] %}
    {% for each in [node] + dbt_gate.gated_lineage(node).parents | list %}
        {% if dbt_gate.settings_of(each).publish %}
            {% do names.extend([dbt_gate.own_table_of(each) | string, dbt_gate.next_version_of(each) | string]) %}
        {% endif %}
    {% endfor %}
    {% if names and dbt_gate.relation_at_start(journal).kind and dbt_gate.has_rows(journal ~ ' where relation in (' ~ dbt_gate.literals(names) ~ ')') %}
        {% do dbt_gate.refuse([
            dbt_gate.label_of(node) ~ ': a publish of it or of a parent is under way, or was cut short. '
            ~ dbt_gate.command('status') ~ ' waits for it, or finishes it. Then build again.'
        ]) %}
    {% endif %}
{% endmacro %}
