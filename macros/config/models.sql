{#- The `gate_` keys of a node's meta, checked against `declared`. Mistakes are added to `mistakes`. -#}
{% macro gate_meta(node, declared, mistakes) %}
    {% for name in node.config if name.startswith('gate_') %}
        {% do mistakes.append('`' ~ name ~ '` does nothing as a config. Put it under `meta`.') %}
    {% endfor %}
    {% set given = {} %}
    {% for name, value in dict(node.get('source_meta') or {}, **dict(node.get('meta') or {}, **(node.config.get('meta') or {}))).items()
        if modules.re.search('(?i)^gate[_-]', name | string) %}
        {% do given.update({name: value}) %}
    {% endfor %}
    {{ return(dbt_gate.checked_arguments(
        given, dict(declared, gate_owner={'type': 'text'}, gate_runbook={'type': 'text'}), mistakes, 'meta key'
    )) }}
{% endmacro %}


{#- What a model, seed, snapshot or source says of itself: {label, product, publish, owner, runbook, mistakes}. -#}
{% macro settings_of(node) %}
    {% set known = dbt_gate.shared().setdefault('settings', {}) %}
    {% if node.unique_id in known %}{{ return(known[node.unique_id]) }}{% endif %}

    {% set mistakes = [] %}
    {% set meta = dbt_gate.gate_meta(node, {
        'gate_product': {'type': 'text'}, 'gate_publish': {'type': 'options'}, 'gate_waive': {'type': 'mapping'}, 'gate_due': {'type': 'any'},
    }, mistakes) %}
    {% set due = dbt_gate.checked_due(meta.gate_due, mistakes) %}
    {% set publish = dbt_gate.checked_publish(meta.gate_publish, mistakes) if meta.gate_publish is mapping and dbt_gate.can_be_flagged(node) else none %}
    {% if publish and not meta.gate_product %}
        {% do mistakes.append('`gate_publish` needs `gate_product`, the name of the product that the model is published with.') %}
    {% endif %}
    {% if publish and node.get('alias') | lower == 'gate_status' %}
        {% do mistakes.append('gate_status is the table in which dbt_gate says what is published. Give the model another alias.') %}
    {% endif %}
    {#- dbt 2 shows a node's meta on its columns too. -#}
    {% set inherited = node.config.get('meta') or {} %}
    {% for column in node.columns.values() %}
        {% for name, value in dict(column.get('meta') or {}, **((column.get('config') or {}).get('meta') or {})).items()
            if (name | string).startswith('gate_') and not (name in inherited and inherited[name] == value) %}
            {% do mistakes.append('`' ~ name ~ '` does nothing on the column ' ~ column.name ~ '. Put it in the meta of the test or the model.') %}
        {% endfor %}
    {% endfor %}

    {% set label = dbt_gate.label_of(node) %}
    {{ return(known.setdefault(node.unique_id, {
        'label': label,
        'product': meta.gate_product,
        'publish': publish,
        'due': due,
        'owner': meta.gate_owner or dbt_gate.dbt_owner_of(node),
        'runbook': meta.gate_runbook,
        'mistakes': dbt_gate.blame(label, mistakes),
    })) }}
{% endmacro %}


{#- `mode` and `allow_empty` are none where they are left out: see publish/plan.sql. -#}
{% macro checked_publish(given, mistakes) %}
    {% set current = dict(given) %}
    {% if current.pop('schema', none) is not none %}
        {% do mistakes.append('`gate_publish.schema` is gone. ' ~ dbt_gate.upgrade_steps()) %}
    {% endif %}
    {% set publish = dbt_gate.checked_arguments(current, {
        'mode': {'type': 'text', 'choices': ['replace', 'window', 'append', 'merge']},
        'column': {'type': 'column', 'required': given.get('mode') == 'window'},
        'key': {'type': 'columns'},
        'delete_when': {'type': 'text'},
        'allow_empty': {'type': 'boolean'},
        'max_shrink': {'type': 'number', 'min': 0, 'max': 1, 'default': '0.5'},
    }, mistakes, '`gate_publish` key') %}
    {% if publish.column and publish.mode != 'window' %}
        {% do mistakes.append('`gate_publish.column` is for `mode: window` only; got `mode: ' ~ (publish.mode or 'none') ~ '`.') %}
    {% endif %}
    {% for name in ('key', 'delete_when') if publish[name] and publish.mode != 'merge' %}
        {% do mistakes.append('`gate_publish.' ~ name ~ '` is for `mode: merge` only; got `mode: ' ~ (publish.mode or 'none') ~ '`.') %}
    {% endfor %}
    {{ return(publish) }}
{% endmacro %}


{% macro dbt_owner_of(node) %}
    {% set owner = (node.config.get('meta') or {}).get('owner') or (node.get('meta') or {}).get('owner') or (node.get('source_meta') or {}).get('owner') %}
    {% if owner is mapping %}{{ return(owner.get('name') or owner.get('email')) }}{% endif %}
    {% if owner is sequence and owner is not string %}{{ return(owner | join(', ')) }}{% endif %}
    {{ return(owner | string if owner else node.get('group') or node.config.get('group')) }}
{% endmacro %}


{#- Everything that stops a gated model or a flagged view from being built, as far as the project alone can tell. -#}
{% macro mistakes_in_build(node) %}
    {% set settings, tests = dbt_gate.settings_of(node), dbt_gate.tests_on(node) %}
    {% set mistakes = [] %}
    {% if settings.publish and not settings.mistakes %}
        {% do mistakes.extend(dbt_gate.mistakes_in_plan(node) + dbt_gate.mistakes_in_place(node)) %}
    {% endif %}
    {% if dbt_gate.is_gated(node) %}
        {% do mistakes.extend(dbt_gate.mistakes_on_engine(node) + dbt_gate.mistakes_in_between(node) + dbt_gate.reference_mistakes(node)) %}
    {% endif %}
    {{ return(settings.mistakes + dbt_gate.blame(settings.label, mistakes) + dbt_gate.mistakes_in_tests(tests)) }}
{% endmacro %}


{#- What is wrong with where a published model lies in the graph. -#}
{% macro mistakes_in_place(node) %}
    {% set mistakes = [] %}
    {% for name, readers in (dbt_gate.exposed_below(node) if dbt_gate.is_gated(node) else {}).items() %}
        {% do mistakes.append(
            name ~ ' lies between it and another published model, so it shows rows before they are judged. It is read by '
            ~ readers | join(', ') ~ '. Publish it: give ' ~ name ~ ' `gate_publish: true`.'
        ) %}
    {% endfor %}
    {% for name in dbt_gate.snapshots_inside_product(node) %}
        {% do mistakes.append(
            'it reads the snapshot ' ~ name ~ ', which is built only once this same product is published. Give the models below '
            ~ name ~ ' a product of their own: `+meta: {gate_product: ' ~ dbt_gate.settings_of(node).product ~ '_history, gate_publish: true}`.'
        ) %}
    {% endfor %}
    {{ return(mistakes) }}
{% endmacro %}


{% macro mistakes_in_between(node) %}
    {% set mistakes, followers = [], dbt_gate.project_index().followers %}
    {% for between in dbt_gate.gated_lineage(node).between if between.unique_id not in followers and between.get('language') != 'python' %}
        {% if between.config.materialized in ('incremental', 'snapshot') %}
            {% set cure = 'Give it' if between.resource_type == 'model' else 'Give the model that it reads' %}
            {% do mistakes.append(
                between.name ~ ' (' ~ between.config.materialized ~ ') lies between two gated models, where it would keep the rows of a held night. '
                ~ cure ~ ' `gate_publish: true`.'
            ) %}
        {% endif %}
    {% endfor %}
    {{ return(mistakes) }}
{% endmacro %}
