{#-
    Each file of this folder declares primitives, and gives them in standard SQL and dbt's cross-database macros.
    An engine's own folder overrides those that differ, under the same file names.
-#}

{#-
    Facts about the engine:
      longest_name          in bytes
      databases             whether a table's name has a database part
      double                the type of a 64-bit float
      row_id                a hidden column to delete rows by, if there is one
      new_row_id            SQL that numbers rows where there is none
      counts_created_rows   whether `create table as` reports its row count
      takes_several_statements  whether it runs several that are sent together, in the build's transaction
      temporary_schema      where to stage the input, if a temporary table and a copy cost less than deleting in place
      upper_case_names      whether it keeps an unquoted name in upper case
      keeps_queue           whether it has the queue, though no `row_id`
      forgets_sessions      whether each statement has a connection of its own, so that no temporary table, setting or row id lasts
      publishes_views       whether a published table is a view of versions
      cascades              whether dbt drops the views on a relation that it builds
      comments_on_view_columns  whether dbt persists the docs of a view's columns after making it
      strategies            by name, what each incremental strategy replaces: `nothing`, or the batch's `key`, `periods` or `partitions`, or the `table`
-#}
{% macro engine() %}
    {% set shared = dbt_gate.shared() %}
    {% if execute and not shared.get('engine') %}{% do dbt_gate.refuse_other_adapter() %}{% endif %}
    {{ return(shared.get('engine') or shared.setdefault('engine', adapter.dispatch('engine', 'dbt_gate')())) }}
{% endmacro %}

{% macro default__engine() %}
    {{ return({
        'longest_name': 63,
        'databases': target.get('database') != target.schema,
        'double': dbt.type_float(),
        'row_id': none,
        'new_row_id': 'row_number() over (order by 1 = 1)',
        'counts_created_rows': false,
        'temporary_schema': none,
        'strategies': {},
    }) }}
{% endmacro %}


{#- What a gated model's config, or the profile, asks for and this engine cannot give. It needs no connection. -#}
{% macro mistakes_on_engine(node) %}{{ return(adapter.dispatch('mistakes_on_engine', 'dbt_gate')(node)) }}{% endmacro %}

{% macro default__mistakes_on_engine(node) %}{{ return([]) }}{% endmacro %}


{% macro refused_configs(node, reasons) %}
    {% set mistakes = [] %}
    {% for name, reason in reasons.items() if node.config.get(name) %}
        {% do mistakes.append('`' ~ name ~ '` cannot be set on a gated model: ' ~ reason) %}
    {% endfor %}
    {{ return(mistakes) }}
{% endmacro %}
