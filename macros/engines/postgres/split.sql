{#- Unlogged and not temporary, since parallel workers cannot read a temporary table. -#}
{% macro postgres__create_scratch_sql(relation, select) -%}
create unlogged table {{ relation }} as
{{ select | trim }};
analyze {{ relation }}
{%- endmacro %}


{% macro postgres__key_digest(values) -%}
    hash_record_extended(row({{ values | join(', ') }}), 0)
{%- endmacro %}


{% macro postgres__payload(columns) -%}
    {{ dbt_gate.row_text(columns) }} collate "C"
{%- endmacro %}


{% macro postgres__delete_rows_sql(relation, removed) -%}
delete from {{ relation }}
where ctid = any (array{{ removed }})
{%- endmacro %}
