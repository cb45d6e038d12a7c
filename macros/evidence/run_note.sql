{#-
    dbt 2 records none of a run's options, so the SQL that it leaves in target/ has a comment with those that the enforcer must follow.
    The project's own vars may be secret, and are masked as dbt 1 masks a secret. The enforcer then asks for them.
-#}
{% macro run_note() %}
    {% if not dbt_gate.is_dbt_2() %}{{ return('') }}{% endif %}
    {% set given, variables = invocation_args_dict, {} %}
    {% for name, value in (given.get('vars') or {}).items() %}
        {% do variables.update({name: value if name.startswith('gate_') else '*****'}) %}
    {% endfor %}
    {% set options = {'target': target.name, 'vars': variables, 'sample': dbt_gate.reads_a_sample()} %}
    {% for name in ('profile', 'profiles_dir', 'defer_state', 'empty', 'full_refresh', 'favor_state') if given.get(name) %}
        {% do options.update({name: given[name]}) %}
    {% endfor %}
    {% set state = modules.re.search('\\s--state[ =](.+?)(?: -|$)', given.invocation_command) %}
    {% do options.update({'state': state.group(1) if state else env_var('DBT_STATE', '')}) %}
    {% if given.get('favor_state') %}{% do options.update({'defer': given.get('defer')}) %}{% endif %}
    {{ return('/* dbt_gate_run ' ~ dbt_gate.json_text({invocation_id: options}) | replace('/', '\\u002f') ~ ' */\n') }}
{% endmacro %}
