{#- `ref` gives next versions. These put the models' own names back, where the name itself would reach readers. -#}

{#- A model's compiled SQL, reading the published tables. -#}
{% macro with_own_names(node, sql) %}
    {{ return(dbt_gate._swap_names(node, sql, '(^|[^\\w$])')) }}
{% endmacro %}


{#- The same, only where a name begins a text, as in `_dbt_source_relation`. A text that names a table to read stays. -#}
{% macro with_own_names_in_text(node, sql) %}
    {{ return(dbt_gate._swap_names(node, sql, "((?<!table[(])(?<!identifier[(])'[\\w:/-]*)")) }}
{% endmacro %}


{#- `before` is a pattern with one group, for what comes before a name. -#}
{% macro _swap_names(node, sql, before) %}
    {% if dbt_gate.gate_schema() not in sql %}{{ return(sql) }}{% endif %}
    {% set swapped = namespace(sql=sql) %}
    {% for parent in dbt_gate.parents_in_sql(node) %}
        {% set own_names = dbt_gate.spellings_of(dbt_gate.own_table_of(parent)) %}
        {% for given in dbt_gate.spellings_of(dbt_gate.next_version_of(parent)) %}
            {% set pattern = '(?i)' ~ before ~ modules.re.escape(given) ~ "(?![\\w$]|'::regclass)" %}
            {% set swapped.sql = modules.re.sub(pattern, '\\g<1>' ~ own_names[loop.index0] | replace('\\', '\\\\'), swapped.sql) %}
        {% endfor %}
    {% endfor %}
    {{ return(swapped.sql) }}
{% endmacro %}


{#- The ways in which a project's own `ref`, or a macro, may write a relation. The longer ones come first. -#}
{% macro spellings_of(relation) %}
    {{ return([
        relation.render(),
        [relation.database, relation.schema, relation.identifier] | select | join('.'),
        relation.include(database=false).render(),
        relation.schema ~ '.' ~ relation.identifier,
    ]) }}
{% endmacro %}


{#- Whether compiled SQL has the exact name of a relation. -#}
{% macro names(relation, sql) %}
    {% for spelling in dbt_gate.spellings_of(relation)[2:] %}
        {% if modules.re.search('(?<![\\w$])' ~ modules.re.escape(spelling) ~ '(?![\\w$])', sql) %}{{ return(true) }}{% endif %}
    {% endfor %}
    {{ return(false) }}
{% endmacro %}


{#- The models with a next version that a node's SQL can name. An ephemeral model is part of that SQL. -#}
{% macro parents_in_sql(node) %}
    {% set index, parents = dbt_gate.project_index(), [] %}
    {% for id in node.depends_on.get('nodes', []) if id in index.below_gated %}
        {% set parent = dbt_gate.node_of(id) %}
        {% if id in index.published or id in index.views %}
            {% do parents.append(parent) %}
        {% elif parent.config.materialized == 'ephemeral' %}
            {% do parents.extend(dbt_gate.parents_in_sql(parent)) %}
        {% endif %}
    {% endfor %}
    {{ return(parents) }}
{% endmacro %}


{#- A next version at its model's own name. Elementary files a table's metrics under the name that a test was given. -#}
{% macro at_own_name(relation) %}
    {% set node = dbt_gate.shared().get('next_versions', {}).get(relation.identifier) %}
    {{ return(dbt_gate.own_table_of(node) if node and relation.schema == dbt_gate.gate_schema() else relation) }}
{% endmacro %}
