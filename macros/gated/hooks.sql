{#-
    A build never changes what readers have, though `this` is their table. Whether it has is found by the effect.
    A published model's post-hooks are the enforcer's to run.
-#}

{% macro run_pre_hooks(build, inside_transaction) %}
    {% if not pre_hooks | selectattr('transaction', 'equalto', inside_transaction) | list %}{{ return(none) }}{% endif %}
    {% do dbt_gate.send_unsent(build) %}
    {% set table = dbt_gate.own_table_of(build.node) %}
    {% set before = dbt_gate.state_of_rows(table, begin=inside_transaction) if build.waits and dbt_gate.can_be_written(build.node) else none %}
    {% do run_hooks(pre_hooks, inside_transaction=inside_transaction) %}
    {% if before %}{% do dbt_gate.refuse_change(build.node, 'a pre-hook', before, dbt_gate.state_of_rows(table)) %}{% endif %}
{% endmacro %}


{% macro can_be_written(node) %}
    {{ return(dbt_gate.state_of(node).kind == 'table' and not dbt_gate.engine().get('publishes_views')) }}
{% endmacro %}


{#- {rows, transaction}. `rows` changes with any of the table's values. `transaction` names the open one, where there is one. -#}
{% macro state_of_rows(table, begin=false) %}
    {% if begin %}{% call statement('dbt_gate_begin') %}select 1{% endcall %}{% endif %}
    {{ return({'rows': dbt_gate.sum_of_rows(table), 'transaction': dbt_gate.transaction_id()}) }}
{% endmacro %}


{% macro sum_of_rows(table) %}
    {% if not dbt_gate.table_exists(table) %}{{ return(none) }}{% endif %}
    {% set sum = 'coalesce(sum(' ~ dbt_gate.checksum_term(dbt_gate.columns_of(table)) ~ '), 0)' %}
    {{ return(run_query("select count(*) as row_count, 'sum ' || " ~ dbt_gate.as_text(sum) ~ ' as total from ' ~ table).rows[0] | list) }}
{% endmacro %}


{#- The error ends the transaction, and so undoes whatever has not been committed. -#}
{% macro refuse_change(node, culprit, before, after) %}
    {% if before.rows == after.rows %}{{ return(none) }}{% endif %}
    {% do dbt_gate.refuse([dbt_gate.change_refusal(node.unique_id, culprit, undone=before.transaction and before.transaction == after.transaction)]) %}
{% endmacro %}


{% macro change_refusal(id, culprit, undone) %}
    {% set node = dbt_gate.node_of(id) %}
    {{ return(
        dbt_gate.label_of(node) ~ ': ' ~ culprit ~ ' changed the rows of ' ~ node.schema ~ '.' ~ node.alias ~ ', which only a publish may do. '
        ~ ('That is undone.' if undone else "That is committed, so readers' rows have changed.")
        ~ " Move that logic into the model's SQL. To replace rows, give an incremental model a `unique_key`."
    ) }}
{% endmacro %}


{#- A model's SQL can run queries as it is rendered, through any macro. So this comes as early in that as can be. -#}
{% macro watch_model_sql(node) %}
    {% set harmless = ['macro.' ~ project_name ~ '.ref', 'macro.' ~ project_name ~ '.is_incremental', 'macro.dbt.should_full_refresh'] %}
    {% for name in node.depends_on.macros if name not in harmless and not name.startswith('macro.dbt_gate.') and not dbt_gate.is_microbatch(node) %}
        {% set before = dbt_gate.state_before_model_sql(dbt_gate.own_table_of(node)) if dbt_gate.can_be_written(node) else none %}
        {{ return(dbt_gate.shared().setdefault('watched', {}).update({node.unique_id: before})) }}
    {% endfor %}
{% endmacro %}


{% macro refuse_writes_by_model_sql(node) %}
    {% if node.unique_id not in dbt_gate.project_index().tables %}{{ return(none) }}{% endif %}
    {% set states = dbt_gate.states_around_model_sql(dbt_gate.own_table_of(node), dbt_gate.shared().get('watched', {}).get(node.unique_id)) %}
    {% if states %}{% do dbt_gate.refuse_change(node, 'a query that its SQL runs', states[0], states[1]) %}{% endif %}
    {% if dbt_gate.shared().get('watched', {}).get(node.unique_id, {}) and states[0].transaction %}{% do adapter.commit() %}{% endif %}
{% endmacro %}


{#- For a table that waits for no enforcer. A work table's rows have been judged, so a value that a hook changes fails the build. -#}
{% macro run_post_hooks(build, inside_transaction) %}
    {% if not post_hooks | selectattr('transaction', 'equalto', inside_transaction) | list %}{{ return(none) }}{% endif %}
    {% do dbt_gate.send_unsent(build) %}
    {% set before = dbt_gate.sum_of_rows(dbt_gate.candidate_of(build.node)) %}
    {% do run_hooks(post_hooks, inside_transaction=inside_transaction) %}

    {#- The enforcer counts the rows itself. -#}
    {% set after = dbt_gate.sum_of_rows(dbt_gate.candidate_of(build.node)) %}
    {% if not after or after == before or after[0] != before[0] %}{{ return(none) }}{% endif %}
    {% if not inside_transaction %}
        {% do dbt_gate.begin_transaction(build) %}
        {% do dbt_gate.drop_own_table(build, dbt_gate.table_for(build.node, 'stamp')) %}
        {% do dbt_gate.send_unsent(build) %}
        {% do dbt_gate.commit_transaction() %}
    {% endif %}
    {% do dbt_gate.refuse([
        build.settings.label ~ ": a post-hook changed values of the accepted rows after the rules had judged them. Move that logic into the model's SQL."
    ]) %}
{% endmacro %}


{#- A digest of the project's own --vars, by which the enforcer knows that post-hooks would see the build's. They may be secret. -#}
{% macro digest_of_vars() %}
    {% set given = {} %}
    {% for name, value in (invocation_args_dict.get('vars') or {}).items() if not (name | string).startswith('gate_') %}
        {% do given.update({name | string: value | string}) %}
    {% endfor %}
    {{ return(local_md5(dbt_gate.json_text(given))) }}
{% endmacro %}
