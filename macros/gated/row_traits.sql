{#- The traits by which the queue knows a row from one build to the next. -#}

{#-
    by_day    its key may name another row on another day
    carries   its history only grows, so a row may never be read again
-#}
{% macro note_how_rows_come(build) %}
    {% set watermarked = dbt_gate.reads_past_watermark(build) %}
    {% set windowed = build.traits.get('window_column') or build.subject.reads_window
        or (not build.settings.publish and dbt_gate.inherits_window(build.node)) %}
    {% set modes = dbt_gate.modes_fed_by(build.node) %}
    {% set only_grows = modes and not modes | reject('in', ['append', 'merge']) | list %}
    {% do build.traits.update({
        'by_day': true if windowed and not watermarked else false,
        'carries': true if watermarked or only_grows else false,
    }) %}
{% endmacro %}


{% macro reads_past_watermark(build) %}
    {{ return(build.marks | selectattr('watermark') | list | length > 0) }}
{% endmacro %}


{#- Whether it reads a model that holds one window. A published model gives all of its history, unless its batch is asked for. -#}
{% macro inherits_window(node) %}
    {% set known = dbt_gate.shared().setdefault('inherits_window', {}) %}
    {% if node.unique_id in known %}{{ return(known[node.unique_id]) }}{% endif %}
    {% set found = [] %}
    {% for id in node.depends_on.get('nodes', []) if id in graph.nodes %}
        {% set parent = graph.nodes[id] %}
        {% set gives_history = dbt_gate.is_gated(parent) and dbt_gate.is_flagged(parent) and not dbt_gate.calls(node, ['batch']) %}
        {% if not gives_history and (dbt_gate.calls(parent, ['in_window']) or dbt_gate.inherits_window(parent)) %}
            {% do found.append(id) %}
        {% endif %}
    {% endfor %}
    {{ return(known.setdefault(node.unique_id, found | length > 0)) }}
{% endmacro %}


{#- Repairs need the grain's traits before the split comes to it. -#}
{% macro learn_identity(build) %}
    {% set grain = build.tests | selectattr('declaration.keys_rows') | first %}
    {% if grain and 'key' not in build.traits %}{% do dbt_gate.keep_traits(build, dbt_gate.bind(grain, build.subject)) %}{% endif %}
    {% do dbt_gate.note_build_time_columns(build) %}
{% endmacro %}


{#- build_time: the columns in which every row has this run's time or id, such as `current_timestamp as dbt_updated_at`. -#}
{% macro note_build_time_columns(build) %}
    {% set keeps_queue = dbt_gate.engine().row_id is not none or dbt_gate.engine().get('keeps_queue') %}
    {% if 'build_time' in build.traits or not keeps_queue %}{{ return(none) }}{% endif %}
    {% set columns = build.subject.columns
        | selectattr('kind', 'in', ['timestamp', 'timestamptz', 'text'])
        | rejectattr('name', 'in', build.traits.get('key', [])) | list %}
    {% set found = [] %}
    {% if columns and build.subject['count'] %}
        {% set first_row %}
select {% for column in columns %}{{ dbt_gate.is_of_this_run(column) }} as found_{{ loop.index }}{{ ', ' if not loop.last }}{% endfor %}
from (select * from {{ build.subject.rows }} limit 1) as first_row
        {%- endset %}
        {% set in_first_row = run_query(first_row).rows[0] %}
        {% for column in columns %}
            {% set others = '(select 1 from ' ~ build.subject.rows ~ ' where not ' ~ dbt_gate.is_of_this_run(column) ~ ' limit 1)' %}
            {% if in_first_row[loop.index0] and not dbt_gate.count_rows(others) %}{% do found.append(column.name) %}{% endif %}
        {% endfor %}
    {% endif %}
    {% do build.traits.update({'build_time': found}) %}
{% endmacro %}


{% macro is_of_this_run(column) -%}
    {%- set started = run_started_at.astimezone(modules.pytz.utc).strftime('%Y-%m-%d %H:%M:%S') -%}
    {%- set span = "between cast('" ~ started ~ "+00:00' as timestamptz) and cast('" ~ dbt_gate.real_time() ~ "' as timestamptz)" -%}
    {%- if column.kind == 'text' -%}
        {%- set text = dbt_gate.as_text(column.sql) -%}
        coalesce({{ text }} = '{{ invocation_id }}' or {{ text }} like '{{ started | replace(' ', '_') }}%', false)
    {%- else -%}
        {%- set moment = 'cast(' ~ column.sql ~ ' as timestamptz)' -%}
        {%- set in_utc = dbt_gate.moment_from_utc(column.sql) if column.kind == 'timestamp' else moment -%}
        coalesce({{ moment }} = current_timestamp or {{ moment }} {{ span }} or {{ in_utc }} {{ span }}, false)
    {%- endif -%}
{%- endmacro %}


{#- The columns that a row's hash is over. -#}
{% macro hashed_columns(build) %}
    {{ return(build.subject.columns | rejectattr('name', 'in', build.traits.get('ignore', []) + build.traits.get('build_time', [])) | list) }}
{% endmacro %}


{#- about: for each of tonight's reasons, the columns that its check names. A row that changes in one of them is a new version. -#}
{% macro note_columns_at_issue(build, rules) %}
    {% set about = {} %}
    {% for rule in rules %}
        {% for check in rule.checks if check.reason in build.reasons %}
            {% set sql = ([check.passes, rule.where or ''] + rule.get('joins', [])) | join(' ') | lower %}
            {% set words = modules.re.findall('\\w+', sql) %}
            {% for column in dbt_gate.hashed_columns(build) if column.name | lower in words or column.sql | lower in sql %}
                {% do about.setdefault(check.reason, []).append(column.name) %}
            {% endfor %}
        {% endfor %}
    {% endfor %}
    {% do build.traits.update({'about': about}) %}
{% endmacro %}
