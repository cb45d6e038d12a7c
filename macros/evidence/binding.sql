{#-
    Apply a test's rule to a subject. The result is the test, with its arguments resolved, plus what `rule_x` returns.

    A row rule returns
      checks      a list of {reason, passes, says, outcome}, tried in order. `passes` is SQL, and NULL is a breach.
      joins       left joins that the checks need. They repeat no row, and expose only columns named `_gate_...`.
      lookup      {title, select, alias, condition}: the parts of its one join, if a build should work that out once
      pin, fault  the version that it judged against; or why it could not judge at all, which fails the test
    A batch rule returns `sql` (see `finding`) or a ready `finding`, and the `query` that lists what fails.
    Either may return `traits` and `marks` for the stamp, and `problems`. For `dbt-gate explain` a batch rule may add a
    `breakdown` ({title, query}), and a row rule a `breakdown_by` ({title, columns}).
-#}
{% macro bind(test, subject) %}
    {% set mistakes = [] %}
    {% set resolved = dbt_gate.resolved(test, subject, mistakes) %}
    {% set rule = {} if mistakes else dbt_gate['rule_' ~ test.rule](resolved, subject) %}
    {% do dbt_gate.refuse(dbt_gate.blame(subject.label ~ ', test ' ~ test.check, mistakes + rule.get('problems', []))) %}
    {% for check in (rule.checks if test.promoted else []) %}
        {% do check.update({'passes': dbt_gate.about_own_row(check.passes, subject)}) %}
    {% endfor %}
    {{ return(dict(resolved, **rule)) }}
{% endmacro %}


{#-
    The test with its live `where` and arguments: a relation becomes {sql, label, node}, and a column name becomes the column.
    A column is the subject's, unless its declaration says `of` which relation argument, and that one is given.
-#}
{% macro resolved(test, subject, mistakes) %}
    {% set declared = test.declaration.arguments %}
    {% set written = test.node.test_metadata.kwargs %}
    {% set written = dbt_gate.without_own_ref(written, subject.node) if test.promoted else written %}
    {% set given = dbt_gate.with_columns_found(dbt_gate.given_arguments(written, test.rule, live=true), subject.columns) %}
    {% set args = dbt_gate.checked_arguments(given, declared, mistakes) %}
    {% if test.promoted and args.column_name %}
        {% do args.update({'column_name': dbt_gate.about_own_row(args.column_name, subject)}) %}
    {% endif %}

    {% set filled = args.items() | selectattr(1) | map('first') | list %}
    {% for name, declaration in declared.items() if declaration.type == 'relation' and name in filled %}
        {% set node = dbt_gate.node_of(dbt_gate.node_named(args[name], test.node.depends_on.nodes)) %}
        {% set itself = node and node.unique_id == subject.node.unique_id %}
        {% set own_rows = dbt_gate.own_rows(subject) if itself and test.promoted else subject.rows %}
        {% set sql = own_rows if itself else dbt_gate.relation_named(args[name]) %}
        {% set ephemeral = node and node.config.get('materialized') == 'ephemeral' %}
        {% do args.update({name: {
            'sql': sql, 'node': node, 'label': node.name if node else args[name],
            'columns': subject.columns if itself else none if ephemeral else dbt_gate.columns_of(sql),
        }}) %}
    {% endfor %}

    {% for name, declaration in declared.items() if declaration.type in ('column', 'columns') and name in filled %}
        {% set owner = args.get(declaration.get('of')) or subject %}
        {% set columns = [] %}
        {% for written in ([args[name]] if declaration.type == 'column' else args[name]) %}
            {% do columns.append(dbt_gate.column_named(written, owner, name, mistakes, declaration.get('kinds'))) %}
        {% endfor %}
        {% do args.update({name: columns[0] if declaration.type == 'column' else columns}) %}
    {% endfor %}
    {{ return(dict(test, args=args, where=dbt_gate.where_in_force(test, subject, mistakes))) }}
{% endmacro %}


{#- Find a column of `owner` ({label, columns}) by its exact name, or else in any letter case. -#}
{% macro column_named(written, owner, argument, mistakes, kinds=none) %}
    {% set name = modules.re.sub('^(["`])(.*)\\1$', '\\2', written) %}
    {% if owner.columns is none %}
        {% set folds = dbt_gate.whole_match('[A-Za-z_][A-Za-z0-9_]*', written) and written != written | lower %}
        {{ return({'name': name, 'sql': written if folds else dbt_gate.unfolded(name) if name == written else dbt_gate.quoted(name), 'type': none, 'kind': 'unknown'}) }}
    {% endif %}

    {% set found = owner.columns | selectattr('name', 'eq', name) | list %}
    {% for column in ([] if found else owner.columns) if column.name | lower == name | lower %}
        {% do found.append(column) %}
    {% endfor %}
    {% if not found %}
        {% do mistakes.append('`' ~ argument ~ '`: ' ~ dbt_gate.not_allowed(owner.label ~ ' column', name, owner.columns | map(attribute='name') | list)) %}
    {% elif kinds and found[0].kind not in kinds %}
        {% do mistakes.append('`' ~ argument ~ '` must be a column of type ' ~ kinds | join(', ') ~ '; `' ~ name ~ '` is ' ~ found[0].type ~ '. Cast it in the model.') %}
    {% endif %}
    {{ return(found[0] if found else none) }}
{% endmacro %}


{#- The argument `name` of the first `rule` test on the same subject, as columns. none if there is no such test. -#}
{% macro sibling_columns(subject, rule, name) %}
    {% set sibling = dbt_gate.tests_on(subject.node) | selectattr('rule', 'eq', rule) | first %}
    {% if not sibling or not sibling.args[name] %}{{ return(none) }}{% endif %}
    {% set columns, mistakes = [], [] %}
    {% for written in ([sibling.args[name]] if sibling.args[name] is string else sibling.args[name]) %}
        {% do columns.append(dbt_gate.column_named(written, subject, name, mistakes)) %}
    {% endfor %}
    {% do dbt_gate.refuse(dbt_gate.blame(subject.label ~ ', test ' ~ rule, mistakes)) %}
    {{ return(columns) }}
{% endmacro %}


{% macro time_kinds() %}
    {{ return(['date', 'timestamp', 'timestamptz']) }}
{% endmacro %}
