{#- What is known of a gated model's current build, or none before its first. docs/architecture.md lists the fields. -#}
{% macro stamp_of(node) %}
    {% set known = dbt_gate.shared().setdefault('stamps', {}) %}
    {% if node.unique_id in known %}{{ return(known[node.unique_id]) }}{% endif %}

    {% set table, is_built_here = dbt_gate.table_for(node, 'stamp'), dbt_gate.is_built_here(node) %}
    {% set exists = dbt_gate.relation_at_start(table).kind if is_built_here else dbt_gate.table_exists(table) %}
    {% set rows = dbt_gate.catalog_rows('select format, stamp from ' ~ table) if exists else [] %}
    {% if rows %}{% do dbt_gate.refuse_newer_format(rows[0][0], table) %}{% endif %}
    {% set stamp = fromjson(rows[0][1]) if rows else none %}
    {{ return(known.setdefault(node.unique_id, stamp) if is_built_here else stamp) }}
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
