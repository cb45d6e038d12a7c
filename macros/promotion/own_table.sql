{#-
    dbt runs a test on the model's table, so its SQL may name that table: `orders.amount`, or `ref('orders')` in a subquery.
    A build judges rows that are not there yet. These macros point such SQL at them.
-#}

{#- A test's written arguments, with each `{{ ref() }}` of its own model spelt out. A model cannot ref itself. -#}
{% macro without_own_ref(written, node) %}
    {% set arguments = dict(written) %}
    {% for name, text in written.items() if text is string and name != 'model' %}
        {% for tag in dbt_gate.jinja_tags_in(text) if tag != text | trim and dbt_gate.whole_match('[{][{]\\s*ref\\s*[(][^()]*[)]\\s*[}][}]', tag) %}
            {% if dbt_gate.node_named(tag, [node.unique_id]) %}
                {% do arguments.update({name: arguments[name] | replace(tag, node.relation_name)}) %}
            {% endif %}
        {% endfor %}
    {% endfor %}
    {{ return(arguments) }}
{% endmacro %}


{#- What dbt's test would find in the model's table: the batch, and the published rows that it does not replace. -#}
{% macro own_rows(subject) %}
    {% set plan = subject.get('plan') %}
    {% set history = dbt_gate.history_of(subject.node) if plan and not plan.whole else none %}
    {% if not history %}{{ return(subject.rows) }}{% endif %}

    {% set traits = {'window_column': dbt_gate.column_named(plan.column, subject, 'column', []).name} if plan.column else {} %}
    {% set stamp = {'candidate': subject.rows, 'window': subject.window, 'traits': traits, 'repairs': {}, 'publish': plan} %}
    {% set scopes = dbt_gate.scopes_of({'stamp': stamp, 'columns': subject.columns, 'old_columns': history.columns}) %}
    {% set rows %}(
    select {{ dbt_gate.column_list(subject.columns) }} from {{ subject.rows }}
    union all
    select {{ dbt_gate.converted_columns(subject.columns, history.columns, dbt_gate.zones_of(stamp)) }}
    from {{ history.sql }} as old_row
    where {{ scopes | map(attribute='outside') | join(' and ') or '1 = 1' }}
){% endset %}
    {{ return(rows) }}
{% endmacro %}


{#- SQL in which a column of the table is one of the row being judged, and the table in a subquery is `own_rows`. -#}
{% macro about_own_row(sql, subject) %}
    {% set re, node = modules.re, subject.node %}
    {% set table = node.get('alias') or node.identifier %}
    {% if subject.columns is none or not re.search('(?i)dbt_subquery|' ~ re.escape(table), sql) %}{{ return(sql) }}{% endif %}

    {% set name = '(?:"[^"]*"|`[^`]*`|\\w+)' %}
    {% set tokens = re.findall("(?s)'[^']*'|--[^\n]*|/[*].*?[*]/|" ~ name ~ '(?:[.]' ~ name ~ ')*|\\s+|.', sql) %}
    {% set paths = [] %}
    {% for token in tokens %}
        {% do paths.append(re.sub('["`]', '', token) | lower) %}
    {% endfor %}

    {% set own_names = ['dbt_subquery', table | lower, (node.schema ~ '.' ~ table) | lower, (node.database ~ '.' ~ node.schema ~ '.' ~ table) | lower] %}
    {% set columns = subject.columns | map(attribute='name') | map('lower') | list %}
    {% set places = dbt_gate.places_of(paths, table | lower) %}
    {% set pieces = [] %}
    {% for token in tokens %}
        {% set place = places[loop.index0] %}
        {% set qualifier, _, column = paths[loop.index0].rpartition('.') %}
        {% if token == node.relation_name and place.after in ('from', 'join', ',') %}
            {% do pieces.append(dbt_gate.own_rows(subject) ~ ('' if place.aliased else ' as ' ~ dbt_gate.unfolded(table | lower))) %}
        {% elif qualifier in own_names and column in columns and place.after not in ('from', 'join') %}
            {% set bare = re.findall(name, token) | last %}
            {% if place.subqueries | selectattr('has_own_name') | list and qualifier != 'dbt_subquery' %}
                {% do pieces.append(dbt_gate.unfolded(table | lower) ~ '.' ~ bare) %}
            {% else %}
                {% do pieces.append(('_gate_input.' if place.subqueries else '') ~ bare) %}
            {% endif %}
        {% else %}
            {% do pieces.append(token) %}
        {% endif %}
    {% endfor %}
    {{ return(pieces | join) }}
{% endmacro %}


{#-
    For each token: the word that it comes `after`, whether it is `aliased`, and the `subqueries` around it.
    A subquery `has_own_name` if it calls one of its own tables `table`, which then hides the outer one.
-#}
{% macro places_of(tokens, table) %}
    {% set not_an_alias = '^(where|join|inner|left|right|full|cross|natural|on|using|group|order|having|limit|union|except|intersect)$|^\\W|^$' %}
    {% set words = tokens | map('trim') | select | list %}
    {% set places, brackets, state = [], [], namespace(seen=0) %}
    {% for token in tokens %}
        {% set after = words[state.seen - 1] if state.seen else '' %}
        {% if token | trim %}{% set state.seen = state.seen + 1 %}{% endif %}
        {% set aliased = not modules.re.search(not_an_alias, words[state.seen:] | first | default('')) %}
        {% if token == '(' %}
            {% do brackets.append({}) %}
        {% elif token == ')' and brackets %}
            {% do brackets.pop() %}
        {% elif token == 'select' and brackets %}
            {% do brackets[-1].update({'is_subquery': true}) %}
        {% elif brackets and token.split('.') | last == table and not aliased and (after in ('from', 'join', 'as') or '.' not in token) %}
            {% do brackets[-1].update({'has_own_name': true}) %}
        {% endif %}
        {% do places.append({'after': after, 'aliased': aliased, 'subqueries': brackets | selectattr('is_subquery') | list}) %}
    {% endfor %}
    {{ return(places) }}
{% endmacro %}
