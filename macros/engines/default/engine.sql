{#-
    Each file of this folder declares primitives, and gives them in standard SQL and dbt's cross-database macros.
    An engine's own folder overrides those that differ, under the same file names.
-#}

{#-
    Facts about the engine:
      longest_name          in bytes
      databases             whether a table's name has a database part
      double                the type of a 64-bit float
      row_id                a hidden column to delete rows by, if there is one
      new_row_id            SQL that numbers rows where there is none
      counts_created_rows   whether `create table as` reports its row count
      temporary_schema      where to stage the input, if a temporary table and a copy cost less than deleting in place
      refused_configs       model configs that a gated build cannot honour, each with the reason
-#}
{% macro engine() %}{{ return(dbt_gate.dispatched('engine')()) }}{% endmacro %}

{% macro default__engine() %}
    {{ return({
        'longest_name': 63,
        'databases': target.get('database') != target.schema,
        'double': dbt.type_float(),
        'row_id': none,
        'new_row_id': 'row_number() over (order by 1 = 1)',
        'counts_created_rows': false,
        'temporary_schema': none,
    }) }}
{% endmacro %}


{#- `adapter.dispatch` takes a millisecond to search, so for primitives that a build calls hundreds of times its answer is kept. -#}
{% macro dispatched(name) %}
    {#- dbt's static analysis cannot read `adapter.dispatch` with a variable, and this spelling passes it by. -#}
    {% if not execute %}{{ return(adapter['dispatch'](name, 'dbt_gate')) }}{% endif %}
    {% set found = dbt_gate.shared().setdefault('dispatched', {}) %}
    {% if name not in found %}
        {% set macro = adapter['dispatch'](name, 'dbt_gate').macro %}
        {% do found.update({name: [macro.package_name, macro.name]}) %}
    {% endif %}
    {{ return(context[found[name][0]][found[name][1]]) }}
{% endmacro %}
