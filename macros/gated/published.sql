{#- The steps that only a published model's build takes. -#}

{#- Give the plan that the stamp records, or refuse a build that could harm or mislead readers. -#}
{% macro plan_build(node, marks) %}
    {% set label, direct = dbt_gate.label_of(node), dbt_gate.is_direct_target() %}
    {% set state, usage, mistakes = dbt_gate.state_of(node), dbt_gate.usage_in_build(node, marks), [] %}
    {% set upgrading = state.publication and state.publication.format == 1 %}

    {#- dbt counts the `to` of a foreign key among the refs, and never calls ref() for it. -#}
    {% set foreign_keys = dbt_gate.take_foreign_keys(node) %}
    {% set unrouted = node.refs | length > foreign_keys | length and node.unique_id not in dbt_gate.shared().get('routed', {}) %}
    {% if unrouted or not dbt_gate.has_macro_file() %}
        {% do dbt_gate.refuse(dbt_gate.macro_file_advice() + ([dbt_gate.upgrade_steps()] if upgrading else [])) %}
    {% endif %}

    {% set plan = dbt_gate.plan_of(node, usage, mistakes) %}
    {% set elsewhere = dbt_gate.history_elsewhere(node) if state.publication and state.publication.relation != node.relation_name else none %}
    {% if elsewhere %}
        {% do mistakes.append(
            'its history is in ' ~ elsewhere.include(database=false) ~ ', and its name is now ' ~ this.include(database=false) ~ '. '
            ~ (dbt_gate.upgrade_steps() if upgrading else 'Change the name back, or move the history with ' ~ dbt_gate.command('adopt ' ~ label) ~ '.')
        ) %}
    {% endif %}
    {% if direct and dbt_gate.is_ledger_seal(state.seal) %}
        {% do mistakes.append(
            'a ledger has published ' ~ this.include(database=false) ~ ', so a build may not write it. '
            ~ 'Take ' ~ target.name ~ ' out of the var `gate_direct_targets`, or give it a schema of its own.'
        ) %}
    {% endif %}
    {% if state.get('hides_rows') %}
        {% do mistakes.append(
            this.include(database=false) ~ ' hides rows from this role by row-level security, so the build would misread its history. '
            ~ 'Give the role a policy `using (true)`, or `bypassrls`.'
        ) %}
    {% endif %}
    {% set full_refresh = should_full_refresh() %}
    {% if full_refresh and (usage.window or plan.mode == 'window') and not direct %}
        {% do mistakes.append(
            'it builds one window, so --full-refresh would leave readers that window alone. Rebuild its days with '
            ~ dbt_gate.command('backfill ' ~ dbt_gate.settings_of(node).product ~ ' --from DAY --to DAY')
            ~ ', and set `full_refresh: false` on it to let the flag pass it by.'
        ) %}
    {% endif %}
    {% do dbt_gate.refuse(dbt_gate.blame(label, mistakes)) %}

    {% if usage.incremental %}{% do marks.append({'read': node.unique_id, 'version': state.version, 'watermark': plan.mode != 'window'}) %}{% endif %}
    {% do dbt_gate.shared().setdefault('modes', {}).update({node.unique_id: plan.mode}) %}
    {{ return(dict(
        plan,
        whole=true if plan.mode == 'replace' or full_refresh or not state.has_history else false,
        full_refresh=true if full_refresh else false,
        contracted=true if config.get('contract').enforced else false,
        foreign_keys=foreign_keys,
        had_history=true if state.has_history else false,
        old_candidate_rows=none if direct else state.old_candidate_rows,
        after_run=state.publication.run_id if state.publication else 0,
        followers=dbt_gate.selected_followers_of(node),
    )) }}
{% endmacro %}


{#- A work table holds one batch, and its build replaces whatever has its name. -#}
{% macro refuse_to_replace_published(node, stamp) %}
    {% if stamp and stamp.candidate == node.relation_name %}{{ return(none) }}{% endif %}
    {% if should_full_refresh() or (stamp and stamp.publish and stamp.publish.mode == 'replace') %}{{ return(none) }}{% endif %}
    {% if dbt_gate.is_ledger_seal(dbt_gate.occupant_of(this).seal) %}
        {% do dbt_gate.refuse([
            dbt_gate.label_of(node) ~ ': ' ~ this.include(database=false) ~ ' holds published history, and without `gate_publish` this build would '
            ~ 'replace it with one batch. To leave the gate, set `materialized` back too. To replace it, pass --full-refresh.'
        ]) %}
    {% endif %}
{% endmacro %}


{#- Put the batch in place, and show what publishing it would leave. Gives the relations to drop after the commit. -#}
{% macro swap_in_batch(build, existing_relation) %}
    {% set node, batch = build.node, dbt_gate.candidate_of(build.node) %}
    {% set view = dbt_gate.next_version_of(node) %}
    {% set leftovers = dbt_gate.clear_for_batch(build, batch, view) %}
    {% do dbt_gate.put_in_place(build, build.candidate, batch) %}
    {% if not build.plan.whole %}
        {% do dbt_gate.prepare_for_join(build, batch) %}
        {% do dbt_gate.send_steps(build) %}
    {% endif %}

    {% set select = dbt_gate.next_version_sql(node, dbt_gate.stamp_for(build)) %}
    {% if dbt_gate.is_direct_target() %}
        {% set table = this.incorporate(type='table', path={'identifier': dbt_gate.fitted(this.identifier, '__gate_new')}) %}
        {% do dbt_gate.drop_own_table(build, table) %}
        {% do dbt_gate.step(build, 'The next version, for a direct target', dbt_gate.create_kept_sql(table, select)) %}
        {% do leftovers.extend(dbt_gate.swap_in(table, this.incorporate(type='table'), existing_relation)) %}
    {% else %}
        {% do dbt_gate.quick_step(build, 'The next version', 'create view ' ~ view ~ ' as\n' ~ select) %}
        {% do dbt_gate.tell_cache_of(view) %}
        {% do dbt_gate.shared().setdefault('next_versions', {}).update({view.identifier: node}) %}
        {% do build.update({'has_next_version': true}) %}
        {% do dbt_gate.keep_a_placeholder(build) %}
    {% endif %}
    {% do dbt_gate.shared().states.pop(node.unique_id) %}
    {{ return(leftovers) }}
{% endmacro %}


{#- Followers and hooks need a table to name before the first publish. -#}
{% macro keep_a_placeholder(build) %}
    {% set state, table = dbt_gate.state_of(build.node), dbt_gate.own_table_of(build.node) %}
    {% if state.kind is not none and not state.is_placeholder %}{{ return(none) }}{% endif %}

    {% do dbt_gate.send_steps(build) %}
    {% set columns = dbt_gate.collated_columns_of(dbt_gate.candidate_of(build.node)) %}
    {% do dbt_gate.write_beside(table) %}
    {% if state.kind is none %}
        {% do dbt_gate.step(build, 'An empty table, until the first publish', dbt_gate.create_sealed_sql(table, columns, dbt_gate.placeholder_seal())) %}
    {% else %}
        {% do dbt_gate.widen_placeholder(build, table, columns) %}
    {% endif %}
{% endmacro %}
