{% macro gate_schema() %}
    {{ return(var('gate_schema', none) or target.schema ~ '_gate') }}
{% endmacro %}


{#- A table of the ledger. -#}
{% macro gate_table(identifier) %}
    {% set database = target.get('database') if dbt_gate.engine().databases else none %}
    {{ return(api.Relation.create(database=database, schema=dbt_gate.gate_schema(), identifier=identifier, type='table')) }}
{% endmacro %}


{#- The name under which a model is stored and shown: one per version, and per package. -#}
{% macro label_of(node) %}
    {% if node.resource_type == 'source' %}{{ return(node.source_name ~ '.' ~ node.name) }}{% endif %}
    {{ return(node.name ~ ('_v' ~ node.version | string | replace('.', '_') if node.get('version') is not none else '')) }}
{% endmacro %}


{#- One of the tables that the gate keeps for a model, such as `orders__quarantine`. -#}
{% macro table_for(node, purpose) %}
    {% set known = dbt_gate.shared().setdefault('tables', {}) %}
    {% set key = [node.package_name, node.get('source_name'), node.name, node.get('version'), purpose] | join('/') %}
    {% if key in known %}{{ return(known[key]) }}{% endif %}

    {% set package = '' if node.package_name == project_name else node.package_name ~ '__' %}
    {% set name = dbt_gate.fitted(package ~ dbt_gate.label_of(node), '__' ~ purpose) %}
    {#- The enforcer must know it again in a listing of the schema. -#}
    {{ return(known.setdefault(key, dbt_gate.gate_table(name | lower if name != name | lower and dbt_gate.engine().get('upper_case_names') else name))) }}
{% endmacro %}


{#- `name ~ suffix`, shortened with a hash if the engine would cut it. No engine cuts a name of 63 bytes. -#}
{% macro fitted(name, suffix) %}
    {% if modules.re.search('^[ -~]{0,63}$', name ~ suffix) %}{{ return(name ~ suffix) }}{% endif %}
    {% set room = dbt_gate.engine().longest_name - suffix | length %}
    {% if dbt_gate.size_in_bytes(name) <= room %}{{ return(name ~ suffix) }}{% endif %}
    {{ return(dbt_gate.first_bytes(name, room - 9) ~ '_' ~ local_md5(name)[:8] ~ suffix) }}
{% endmacro %}


{#- dbt's own name for a model. -#}
{% macro own_table_of(node) %}
    {{ return(api.Relation.create(database=node.get('database'), schema=node.schema, identifier=node.alias, type='table')) }}
{% endmacro %}


{#- Where a gated model's build puts its accepted rows. A view has its next version alone. -#}
{% macro candidate_of(node) %}
    {% if node.config.materialized == 'view' %}{{ return(dbt_gate.next_version_of(node)) }}{% endif %}
    {{ return(dbt_gate.table_for(node, 'batch') if dbt_gate.settings_of(node).publish else dbt_gate.own_table_of(node)) }}
{% endmacro %}


{#-
    The next version has the model's own alias, so that SQL which says `orders.id` works on it too.
    Where that could name something else in the gate schema, it is `<model>__next`.
-#}
{% macro next_version_of(node) %}
    {% set known = dbt_gate.shared().setdefault('next_version_names', {}) %}
    {% if node.unique_id in known %}{{ return(known[node.unique_id]) }}{% endif %}

    {% set index, alias = dbt_gate.project_index(), node.alias | lower %}
    {% set is_taken = dbt_gate.is_ledger_name(alias)
        or alias in index.in_gate_schema
        or index.by_alias.get(alias, []) | length > 1
        or alias.split('__')[:-1] | select('in', index.gated_labels) | list %}
    {% set table = dbt_gate.table_for(node, 'next') if is_taken else dbt_gate.gate_table(node.alias) %}
    {{ return(known.setdefault(node.unique_id, table.incorporate(type='view'))) }}
{% endmacro %}


{#- A new table of the ledger must start with `gate_`, since users' next versions may have any other name already. -#}
{% macro is_ledger_name(name) %}
    {{ return(dbt_gate.whole_match(
        'runs|findings|publications|results|alerts|ledger_format|versions|current_version|lock_[0-9]+|(gate|tmp)_.*', name
    ) is not none) }}
{% endmacro %}


{#- The relation that a rendered name stands for. -#}
{% macro relation_from(name) %}
    {% set parts = modules.re.findall('"[^"]*"|`[^`]*`|[^.]+', name) | map('trim', '"`') | list %}
    {{ return(api.Relation.create(database=parts[-3] if parts | length > 2 else none, schema=parts[-2], identifier=parts[-1], type='table')) }}
{% endmacro %}


{#- A dbt-gate command for a message. It names the target and any outside dbt, so that it does the same wherever it is pasted. -#}
{% macro command(words) %}
    {% set outside = env_var('DBT_GATE_DBT', '') %}
    {% set options = ' --target ' ~ dbt_gate._shell_word(target.name) ~ (' --dbt ' ~ dbt_gate._shell_word(outside) if outside else '') %}
    {{ return('`dbt-gate ' ~ words ~ options ~ '`') }}
{% endmacro %}


{% macro _shell_word(text) %}
    {{ return(text if dbt_gate.whole_match('[\\w./-]+', text) else "'" ~ text | replace("'", "'\\''") ~ "'") }}
{% endmacro %}
