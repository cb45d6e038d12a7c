{#- Text as a SQL literal; none as NULL. -#}
{% macro literal(text) %}
    {{ return('null' if text is none else adapter.dispatch('literal', 'dbt_gate')(text | string)) }}
{% endmacro %}

{% macro default__literal(text) %}{{ return("'" ~ dbt.escape_single_quotes(text) ~ "'") }}{% endmacro %}


{% macro as_text(sql) %}
    {% set shared = dbt_gate.shared() %}
    {{ return('cast(' ~ sql ~ ' as ' ~ (shared.get('text_type') or shared.setdefault('text_type', dbt.type_string() | trim | lower)) ~ ')') }}
{% endmacro %}


{#- Texts end to end, leaving out the NULL ones. -#}
{% macro joined(parts) %}{{ return(adapter.dispatch('joined', 'dbt_gate')(parts or ["''"])) }}{% endmacro %}

{% macro default__joined(parts) %}
    {% set filled = [] %}
    {% for part in parts %}{% do filled.append('coalesce(' ~ part ~ ", '')") %}{% endfor %}
    {{ return('(' ~ dbt.concat(filled) | trim ~ ')') }}
{% endmacro %}

{#- For engines whose concat() skips NULL. PostgreSQL's takes at most 100 arguments. -#}
{% macro joined_by_concat(parts) %}
    {% set batches = [] %}
    {% for batch in parts | batch(90) %}{% do batches.append('concat(' ~ batch | join(', ') ~ ')') %}{% endfor %}
    {{ return(batches[0] if batches | length == 1 else dbt_gate.joined_by_concat(batches)) }}
{% endmacro %}


{#- An aggregate: the texts in the order of one value, with a separator between them. NULL without any. All three are SQL. -#}
{% macro listed(value, separator, order) %}{{ return(adapter.dispatch('listed', 'dbt_gate')(value, separator, order)) }}{% endmacro %}

{% macro default__listed(value, separator, order) %}{{ return(dbt.listagg(value, separator, 'order by ' ~ order)) }}{% endmacro %}


{% macro md5(sql) %}{{ return(adapter.dispatch('md5', 'dbt_gate')(sql)) }}{% endmacro %}

{% macro default__md5(sql) %}{{ return(dbt.hash(sql) | trim) }}{% endmacro %}


{#- Whether the regular expression occurs in the text. Standard SQL has no such operator, so this is the commonest spelling. -#}
{% macro matches(sql, pattern) %}{{ return(adapter.dispatch('matches', 'dbt_gate')(sql, pattern)) }}{% endmacro %}

{% macro default__matches(sql, pattern) -%}
    regexp_instr({{ sql }}, {{ dbt_gate.literal(pattern) }}) > 0
{%- endmacro %}


{#-
    A column's value as text that is the same for every spelling of one number or JSON document.
    Only that of a float, a nested value or an `other` kind may follow the connection: see `text_settings`.
-#}
{% macro canonical_text(column) %}{{ return(adapter.dispatch('canonical_text', 'dbt_gate')(column) | trim) }}{% endmacro %}

{% macro default__canonical_text(column) %}{{ return(dbt_gate.as_text(column.sql)) }}{% endmacro %}


{#- The settings that change a `canonical_text`, each with the value under which it is exact, and is hashed. -#}
{% macro text_settings() %}{{ return(adapter.dispatch('text_settings', 'dbt_gate')()) }}{% endmacro %}

{% macro default__text_settings() %}{{ return({}) }}{% endmacro %}

{#- Change settings for no longer than the transaction, if the engine can. -#}
{% macro set_for_now(settings) %}{{ return(adapter.dispatch('set_for_now', 'dbt_gate')(settings)) }}{% endmacro %}

{% macro default__set_for_now(settings) %}{{ return(dbt_gate.set_for('session', settings)) }}{% endmacro %}

{% macro set_for(scope, settings) -%}
    {% for name, value in settings.items() %}set {{ scope }} {{ name }} = {{ dbt_gate.literal(value) }}{{ ';\n' if not loop.last }}{% endfor %}
{%- endmacro %}
