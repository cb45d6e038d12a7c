{#-
    A row as text that equals another's exactly when their values do: the non-NULL columns, sorted by name, each with its
    name and length. It does not change with the connection's zone, the column order or a new column that is NULL.
-#}
{% macro row_text(columns, alias=none) %}
    {% set parts = [] %}
    {% for column in columns | sort(attribute='name', case_sensitive=true) %}
        {% set text = dbt_gate.canonical_text(dbt_gate.qualified(column, alias)) %}
        {% do parts.append(dbt.concat([dbt_gate.literal(column.name ~ '='), dbt_gate.as_text(dbt.length(text)), "':'", text, "';'"]) | trim) %}
    {% endfor %}
    {{ return(dbt_gate.joined(parts)) }}
{% endmacro %}


{#- Stored in queues and repairs, so a change to it or to `row_text` needs a new prefix and a migration. -#}
{% macro row_hash(columns, alias=none) -%}
    {{ dbt_gate.md5(dbt_gate.joined(["'1|'", dbt_gate.row_text(columns, alias)])) }}
{%- endmacro %}


{#-
    A text for each of two rows, which are equal when the rows have the same values in those of the named columns that both have.
    A column may have been retyped from one to the other.
-#}
{% macro texts_to_compare(names, left_columns, left_alias, right_columns, right_alias) %}
    {% set lefts, rights = [], [] %}
    {% for left in left_columns if left.name in names %}
        {% for right in right_columns if right.name == left.name %}
            {% do lefts.append(dbt_gate.beside_kind(dbt_gate.qualified(left, left_alias), right.kind)) %}
            {% do rights.append(dbt_gate.beside_kind(dbt_gate.qualified(right, right_alias), left.kind)) %}
        {% endfor %}
    {% endfor %}
    {{ return([dbt_gate.row_text(lefts), dbt_gate.row_text(rights)]) }}
{% endmacro %}


{#- The column, spelt as it would be if it had been of the other kind. -#}
{% macro beside_kind(column, other_kind) %}
    {% if column.kind == other_kind %}{{ return(column) }}{% endif %}
    {% set kinds, text = [column.kind, other_kind], dbt_gate.canonical_text(column) %}
    {% if kinds | select('in', ['integer', 'decimal', 'float']) | list %}
        {% set number = dbt_gate.number_text(dbt_gate.exact('(' ~ dbt_gate.safe_number(column) ~ ')')) %}
        {{ return(dict(column, kind='text', sql='coalesce(' ~ number ~ ', ' ~ text ~ ')')) }}
    {% elif kinds | select('in', dbt_gate.time_kinds()) | list %}
        {% set time = "regexp_replace(replace(" ~ text ~ ", 'T', ' '), '( 00:00:00)?(Z|[+]00(:00)?)?$', '')" %}
        {{ return(dict(column, kind='text', sql=time)) }}
    {% endif %}
    {{ return(column) }}
{% endmacro %}


{#- Around the statements of a build that make row hashes. The enforcer's connection always has these settings. -#}
{% macro with_text_settings(build) %}
    {% set wanted = dbt_gate.text_settings() if build.subject.columns | selectattr('kind', 'in', ['float', 'nested', 'other']) | list else {} %}
    {% if wanted and dbt_gate.engine().get('forgets_sessions') %}
        {% do build.update({'before_each_statement': dbt_gate.set_for_now(wanted) ~ ';\n'}) %}
    {% elif wanted %}
        {% set current %}
select {% for name in wanted %}current_setting('{{ name }}') as setting_{{ loop.index }}{{ ', ' if not loop.last }}{% endfor %}
        {%- endset %}
        {% set before = dict(zip(wanted, run_query(current).rows[0])) %}
        {% do dbt_gate.run_now(build, 'The settings that hashes are made under', dbt_gate.set_for_now(wanted)) %}
    {% endif %}
    {{ caller() }}
    {% do build.pop('before_each_statement', none) %}
    {% do dbt_gate.run_now(build, "The connection's own settings", dbt_gate.set_for_now(before)) if before is defined %}
{% endmacro %}


{% macro qualified(column, alias) %}
    {{ return(dict(column, sql=alias ~ '.' ~ column.sql) if alias else column) }}
{% endmacro %}


{#- A column in a form that can be grouped, sorted and joined on. -#}
{% macro comparable(column, alias=none) %}
    {% set column = dbt_gate.qualified(column, alias) %}
    {{ return(dbt_gate.canonical_text(column) if column.kind in ('json', 'nested') else column.sql) }}
{% endmacro %}


{% macro comparables(columns, alias=none) %}
    {% set values = [] %}
    {% for column in columns %}{% do values.append(dbt_gate.comparable(column, alias)) %}{% endfor %}
    {{ return(values) }}
{% endmacro %}


{% macro column_list(columns) -%}
    {{ columns | map(attribute='sql') | join(', ') }}
{%- endmacro %}
