{#- The columns of `flatten` are renamed, since a model may have a `key` or a `value` of its own. -#}
{% macro snowflake__for_each_copy(count) -%}
cross join lateral flatten(input => array_generate_range(0, {{ count }}))
    as _gate_copies (_gate_copy_seq, _gate_copy_key, _gate_copy_path, _gate_copy_number, _gate_copy_value, _gate_copy_this)
{%- endmacro %}
