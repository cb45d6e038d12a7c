{#- What is known of a gated model's current build, or none before its first. docs/architecture.md lists the fields. -#}
{% macro stamp_of(node) %}
    {% set table = dbt_gate.table_for(node, 'stamp') %}
    {% if not dbt_gate.table_exists(table) %}{{ return(none) }}{% endif %}
    {% set rows = run_query('select format, stamp from ' ~ table).rows %}
    {% if not rows %}{{ return(none) }}{% endif %}
    {% do dbt_gate.refuse_newer_format(rows[0][0], table) %}
    {{ return(fromjson(rows[0][1])) }}
{% endmacro %}


{#- The same, past an earlier dry run, whose batch is nobody's. -#}
{% macro real_stamp_of(node) %}
    {% set stamp = dbt_gate.stamp_of(node) %}
    {{ return(stamp.replaces if dbt_gate.is_of_earlier_dry_run(stamp) else stamp) }}
{% endmacro %}


{% macro is_of_earlier_dry_run(stamp) %}
    {{ return(true if stamp and stamp.get('dry') and stamp.invocation_id != invocation_id else false) }}
{% endmacro %}


{% macro refuse_newer_format(format, table) %}
    {% if format | int > dbt_gate.versions().format %}
        {% do dbt_gate.refuse([
            table ~ ' is in format ' ~ format ~ ', and this dbt_gate package knows format ' ~ dbt_gate.versions().format ~ '. Upgrade the package.'
        ]) %}
    {% endif %}
{% endmacro %}


{#-
    Helpers leave marks in the SQL, so that a build knows what it read however deep in a user's macros or
    ephemeral parents the call was. The enforcer reads the marks of plain models from their compiled code.
-#}
{% macro mark(facts) -%}
    /* dbt_gate {{ dbt_gate.json_text(facts) }} */
{%- endmacro %}


{% macro marks_in(sql) %}
    {% set marks = [] %}
    {% for text in modules.re.findall('/[*] dbt_gate ([{].*?[}]) [*]/', sql) | unique %}
        {% do marks.append(fromjson(text)) %}
    {% endfor %}
    {{ return(marks) }}
{% endmacro %}
