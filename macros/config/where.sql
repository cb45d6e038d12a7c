{#-
    A test's `where` as SQL, or none. dbt passes it through `get_where_subquery`, which a project may override to fill
    placeholders in, or to filter every test. Only a promoted test takes a filter that it did not ask for.
-#}
{% macro where_in_force(test, subject, mistakes) %}
    {% if not test.where and not test.promoted %}{{ return(none) }}{% endif %}
    {% set node = subject.node %}
    {% set relation = api.Relation.create(database=node.get('database'), schema=node.schema, identifier=node.get('alias') or node.identifier) %}
    {% if dbt_gate.is_dbt_2() and model.get('unique_id') != test.id %}{{ return(dbt_gate._where_as_written(test, subject, mistakes)) }}{% endif %}
    {% set subquery = dbt_gate.where_subquery_of(test.node, relation) %}
    {% if subquery == relation | string %}{{ return(none) }}{% endif %}

    {% set re = modules.re %}
    {% set alias = '(?:\\s*(?:as\\s+)?\\w+)?' %}
    {% set filter = dbt_gate.whole_match('[(]\\s*select\\s+[*]\\s+from\\s+' ~ re.escape(relation | string) ~ '(?:\\s+where\\b(.*))?\\s*[)]' ~ alias, subquery, 'is') %}
    {% if filter and not re.search('(?i)\\slimit\\s+[0-9]+\\s*$', filter.group(1) or '') %}
        {{ return(dbt_gate.about_own_row(filter.group(1) | trim, subject) if filter.group(1) else none) }}
    {% elif test.promoted %}
        {% do mistakes.append(
            "the project's `get_where_subquery` does more than filter rows, so a row cannot be judged alone. "
            ~ 'Have it give `(select * from RELATION where CONDITION) dbt_subquery`, or remove `gate_on_fail`.'
        ) %}
    {% endif %}
    {{ return(test.where) }}
{% endmacro %}


{#- dbt 2 cannot give `get_where_subquery` the test's config during a build. dbt's own macro adds nothing, and any other is refused. -#}
{% macro _where_as_written(test, subject, mistakes) %}
    {% for prefix in ('', 'default__', target.type ~ '__') if dbt_gate.project_defines(prefix ~ 'get_where_subquery') %}
        {% do mistakes.append(
            "on dbt 2 a build cannot apply the project's own `get_where_subquery`. "
            ~ ('Remove that macro, or `gate_on_fail`.' if test.promoted else "Remove that macro, or the test's `where`.")
        ) %}
    {% endfor %}
    {{ return(dbt_gate.about_own_row(test.where | trim, subject) if test.where else none) }}
{% endmacro %}


{#- The macro takes the filter from `config`, which during a build is the model's. So the test's stands in for it meanwhile. -#}
{% macro where_subquery_of(test_node, relation) %}
    {% if dbt_gate.is_dbt_2() %}{{ return(get_where_subquery(relation) | string | trim) }}{% endif %}
    {% set own_config = config %}
    {% do context.update({'config': dict(test_node.config, meta_get=test_node.config.meta.get)}) %}
    {% set subquery = get_where_subquery(relation) | string | trim %}
    {% do context.update({'config': own_config}) %}
    {{ return(subquery) }}
{% endmacro %}
