{#-
    dbt's own tests as row rules, for `gate_on_fail` on a gated model. Each breaks on the rows that dbt's SQL returns,
    so a NULL passes all but not_null. `column_name` is SQL, as it is to dbt.
-#}

{% macro promoted(arguments, asserts='validity') %}
    {{ return({
        'default': 'quarantine',
        'asserts': asserts,
        'on_column': 'column_name',
        'arguments': dict({'column_name': {'type': 'text', 'required': true}}, **arguments),
    }) }}
{% endmacro %}


{% macro fails_where(reason, breach) %}
    {{ return({'checks': [{'reason': reason, 'passes': 'not coalesce(' ~ dbt_gate.bracketed(breach) ~ ', false)'}]}) }}
{% endmacro %}


{% macro declare_dbt_not_null(given) %}{{ return(dbt_gate.promoted({})) }}{% endmacro %}

{% macro rule_dbt_not_null(test, subject) %}
    {{ return(dbt_gate.fails_where(test.args.column_name ~ ' is null', test.args.column_name ~ ' is null')) }}
{% endmacro %}


{% macro declare_dbt_accepted_values(given) %}
    {{ return(dbt_gate.promoted({'values': {'type': 'scalars', 'required': true}, 'quote': {'type': 'boolean', 'default': true}})) }}
{% endmacro %}

{% macro rule_dbt_accepted_values(test, subject) %}
    {% set args = test.args %}
    {#- dbt does not escape the values, so its users already have. -#}
    {% set values = "'" ~ args['values'] | join("', '") ~ "'" if args.quote else args['values'] | join(', ') %}
    {{ return(dbt_gate.fails_where(args.column_name ~ ' is not an accepted value', args.column_name ~ ' not in (' ~ values ~ ')')) }}
{% endmacro %}


{% macro declare_dbt_relationships(given) %}
    {% set arguments = {'to': {'type': 'relation', 'required': true}, 'field': {'type': 'text', 'required': true}} %}
    {#- `rows_return`: see gated/returning.sql. -#}
    {{ return(dict(dbt_gate.promoted(arguments, 'references'), rows_return=true)) }}
{% endmacro %}

{% macro rule_dbt_relationships(test, subject) %}
    {% set args = test.args %}
    {% set lookup = dbt_gate.lookup(test, [args.column_name], args.to.sql, [args.field]) %}
    {{ return(dict(
        dbt_gate.fails_where(args.column_name ~ ' is not in ' ~ args.to.label, args.column_name ~ ' is not null and not ' ~ dbt_gate.bracketed(lookup.found)),
        joins=[lookup.join],
        breakdown_by={'title': 'Commonest unknown ' ~ args.column_name, 'columns': [{'sql': args.column_name}]},
    )) }}
{% endmacro %}
