{#- What only a published model's build does. -#}

{#- Give the plan that the stamp records, or refuse a build that could harm or mislead readers. -#}
{% macro plan_build(node, marks) %}
    {% set label, direct = dbt_gate.label_of(node), dbt_gate.is_direct_target() %}
    {% set state, mistakes = dbt_gate.state_of(node), dbt_gate.mistakes_in_reading(node, marks) %}
    {% set upgrade_steps = dbt_gate.upgrade_steps_for(node) %}

    {#- dbt counts the `to` of a foreign key among the refs, and never calls ref() for it. -#}
    {% set foreign_keys = dbt_gate.take_foreign_keys(node) %}
    {% do dbt_gate.refuse_unrouted(node, foreign_keys | length, upgrade_steps) %}

    {% set plan = dbt_gate.plan_of(node) %}
    {% set elsewhere = dbt_gate.history_elsewhere(node) if state.publication and state.publication.relation != node.relation_name else none %}
    {% if elsewhere %}
        {% do mistakes.append(
            'its history is in ' ~ elsewhere.include(database=false) ~ ', and its name is now ' ~ this.include(database=false) ~ '. '
            ~ (upgrade_steps | join or 'Change the name back, or move the history with ' ~ dbt_gate.command('adopt ' ~ label) ~ '.')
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
    {% set asked = node.unique_id in dbt_gate.shared().get('asked_if_incremental', {}) %}
    {% if plan.materialized == 'incremental' and state.is_leftover and (not asked or dbt_gate.is_microbatch(node) or dbt_gate.names(this, sql)) %}
        {% do mistakes.append(
            this.include(database=false) ~ ' is an empty table that is no history, and dbt would take it for one. '
            ~ dbt_gate.command('build') ~ ' drops it, unless views of your own read it.'
        ) %}
    {% endif %}
    {% set full_refresh = should_full_refresh() %}
    {% set reads_a_part = marks | selectattr('window') | list or marks | selectattr('partial') | list %}
    {% if full_refresh and plan.mode != 'replace' and (reads_a_part or plan.mode == 'window') and not direct %}
        {% do mistakes.append(
            'it builds one window, so --full-refresh would leave readers that window alone. Rebuild its days with '
            ~ dbt_gate.command('backfill ' ~ dbt_gate.settings_of(node).product ~ ' --from DAY --to DAY')
            ~ ', and set `full_refresh: false` on it to let the flag pass it by.'
        ) %}
    {% endif %}
    {% do dbt_gate.refuse(dbt_gate.blame(label, mistakes)) %}

    {% if asked or plan.strategy %}{% do marks.append({'read': node.unique_id, 'version': state.version, 'watermark': asked and plan.mode != 'window'}) %}{% endif %}
    {% set had_history = plan.mode != 'replace' and dbt_gate.has_history(node) %}
    {% set grows = state.has_table if plan.strategy else had_history %}
    {{ return(dict(
        plan,
        whole=true if full_refresh or not grows else false,
        full_refresh=true if full_refresh else false,
        incremental=plan.materialized == 'incremental' and state.has_table and not full_refresh,
        contracted=true if config.get('contract').enforced else false,
        foreign_keys=foreign_keys,
        had_history=true if had_history else false,
        old_candidate_rows=none if direct else state.old_candidate_rows,
        **dbt_gate.place_in_time(node)
    )) }}
{% endmacro %}


{#- The parts of a plan that tie it to the ledger and to the run. -#}
{% macro place_in_time(node) %}
    {% set publication = dbt_gate.state_of(node).publication %}
    {{ return({
        'after_run': publication.run_id if publication else 0,
        'followers': dbt_gate.selected_followers_of(node),
        'vars': dbt_gate.digest_of_vars(),
    }) }}
{% endmacro %}


{#- `unrendered` is how many of the node's refs its SQL never calls. -#}
{% macro refuse_unrouted(node, unrendered=0, more=[]) %}
    {% set routed, has_refs = dbt_gate.shared().setdefault('routed', {}), node.refs | length > unrendered %}
    {#- Its refs may all be in hooks, which have not been rendered yet. -#}
    {% if has_refs and node.unique_id not in routed %}{% do dbt_gate.relation_named(dbt_gate.call_of_ref(node.refs[0])) %}{% endif %}
    {% set unrouted = has_refs and node.unique_id not in routed %}
    {% if unrouted or not dbt_gate.has_macro_file() %}{% do dbt_gate.refuse([dbt_gate.macro_file_advice()] + more) %}{% endif %}
{% endmacro %}


{#- A work table holds one batch, and its build replaces whatever has its name. -#}
{% macro refuse_to_replace_published(node, stamp) %}
    {% if stamp and stamp.candidate == node.relation_name %}{{ return(none) }}{% endif %}
    {% if should_full_refresh() or (stamp and stamp.publish and stamp.publish.mode == 'replace') %}{{ return(none) }}{% endif %}
    {% if dbt_gate.is_ledger_seal(dbt_gate.relation_at(this).seal) %}
        {% do dbt_gate.refuse([
            dbt_gate.label_of(node) ~ ': ' ~ this.include(database=false) ~ ' holds published history, and without `gate_publish` this build would '
            ~ 'replace it with one batch. To leave the gate, write `materialized: incremental`. To replace it, pass --full-refresh.'
        ]) %}
    {% endif %}
{% endmacro %}


{#- Put the batch in place, and show what publishing it would leave. Gives the relations to drop after the commit. -#}
{% macro swap_in_batch(build) %}
    {% set node, batch = build.node, dbt_gate.candidate_of(build.node) %}
    {% set last_plan = (build.last_stamp or {}).get('publish') or {} %}
    {% set merged = dbt_gate.table_for(node, 'merged') if build.get('merged') or last_plan.get('merged') else none %}
    {% set leftovers = dbt_gate.readers_to_drop([dbt_gate.next_version_of(node), batch]) %}
    {% set old_tables = dbt_gate.make_way(build, [batch, merged] if merged else [batch]) %}
    {% do dbt_gate.put_in_place(build, build.candidate, batch) %}
    {% if build.get('merged') %}{% do dbt_gate.put_in_place(build, build.merged, merged) %}{% endif %}
    {% if not build.plan.whole and not build.get('merged') %}{% do dbt_gate.prepare_for_join(build, batch) %}{% endif %}
    {% if not build.plan.whole %}{% do dbt_gate.send_unsent(build) %}{% endif %}

    {% set select = dbt_gate.next_version_sql(node, dbt_gate.stamp_for(build)) %}
    {% if dbt_gate.is_direct_target() %}
        {% set table = this.incorporate(type='table', path={'identifier': dbt_gate.fitted(this.identifier, '__gate_new')}) %}
        {% do dbt_gate.drop_own_table(build, table) %}
        {% do dbt_gate.run_now(build, 'The next version, for a direct target', dbt_gate.create_kept_sql(table, select)) %}
        {% do leftovers.extend(dbt_gate.swap_in(table, this.incorporate(type='table'))) %}
        {% do dbt_gate.forget_state_of(node) %}
    {% else %}
        {% do dbt_gate.show_next_version(build, select) %}
    {% endif %}
    {% for table in old_tables %}{% do dbt_gate.run_soon(build, none, 'drop table if exists ' ~ table ~ ' cascade') %}{% endfor %}
    {{ return(leftovers) }}
{% endmacro %}


{% macro show_next_version(build, select) %}
    {% set view = dbt_gate.next_version_of(build.node) %}
    {% do dbt_gate.run_soon(build, 'The next version', dbt_gate.replace_next_version_sql(view, select)) %}
    {% do dbt_gate.shared().setdefault('next_versions', {}).update({view.identifier: build.node}) %}
    {% do dbt_gate.keep_a_stand_in(build) %}
{% endmacro %}
