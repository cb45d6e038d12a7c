{#-
    dbt 1 renders with Python's Jinja, and dbt 2 with its own. This folder has what the two would do differently,
    spelt so that they agree. tests/unit/test_jinja_idioms.py lists the idioms, and keeps them out of the other files.
-#}

{#- Only for what no one spelling can serve. -#}
{% macro is_dbt_2() %}{{ return(not dbt_version.startswith('1.')) }}{% endmacro %}


{#- dbt 1.12 searches every package's macros each time that one of these names is used. This puts them first, for one node. -#}
{% macro shorten_lookups() %}
    {% if dbt_gate.is_dbt_2() %}{{ return(none) }}{% endif %}
    {% for name in ('dbt_gate', 'return', 'adapter', 'modules', 'graph', 'execute', 'invocation_id') %}
        {% do context.update({name: context[name]}) %}
    {% endfor %}
{% endmacro %}


{#- `re.fullmatch`. That of dbt 2 tries only the first alternative that fits, and gives no groups. -#}
{% macro whole_match(pattern, text, flags='') %}
    {{ return(modules.re.search('(?' ~ flags ~ ':^(?:' ~ pattern ~ '))(?![\\s\\S])', text)) }}
{% endmacro %}


{#- `items[-count:]`, which in dbt 2 is empty where there are fewer. -#}
{% macro last_of(items, count) %}
    {{ return(items[[items | length - count, 0] | max:]) }}
{% endmacro %}


{#- The UTF-8 bytes of one character. -#}
{% macro utf8_of(character) %}
    {% set bytes = [] %}
    {% for pair in (character | urlencode).split('%')[1:] %}{% do bytes.append(pair | int(base=16)) %}{% endfor %}
    {{ return(bytes) }}
{% endmacro %}


{% macro size_in_bytes(text) %}
    {{ return(modules.re.sub('%..', '.', text | urlencode) | length) }}
{% endmacro %}


{#- As many whole characters as fit in `size` bytes. -#}
{% macro first_bytes(text, size) %}
    {% for count in range(size, 0, -1) %}
        {% if dbt_gate.size_in_bytes(text[:count]) <= size %}{{ return(text[:count]) }}{% endif %}
    {% endfor %}
    {{ return('') }}
{% endmacro %}


{#- `value | string`, with a float as Python spells it. -#}
{% macro scalar_text(value) %}
    {{ return(dbt_gate.float_text(value) if value is float else value | string) }}
{% endmacro %}


{#- JSON with sorted keys, in ASCII, exactly as Python writes it. Fingerprints are hashes of this text. -#}
{% macro json_text(value) %}
    {% set text = tojson(value, sort_keys=true) %}
    {% if not modules.re.search('[^ -~]|0[.]0000|[0-9]e-[0-9](?:[^0-9]|$)', text) %}{{ return(text) }}{% endif %}

    {% set pieces = [] %}
    {% for piece in modules.re.findall('"[^"\\\\]*(?:\\\\.[^"\\\\]*)*"|[0-9][-+.e0-9]*|[^"0-9]+', text) %}
        {% do pieces.append(dbt_gate.float_text(piece | float) if modules.re.search('^[0-9]+[.e]', piece) else piece) %}
    {% endfor %}
    {% set escaped = [pieces | join] %}
    {% for character in modules.re.findall('[^ -~]', text) | unique(case_sensitive=true) %}
        {% do escaped.append(escaped.pop() | replace(character, dbt_gate._json_escape(character))) %}
    {% endfor %}
    {{ return(escaped[0]) }}
{% endmacro %}


{% macro _json_escape(character) %}
    {% set bytes = dbt_gate.utf8_of(character) %}
    {% set code = namespace(point=bytes[0] % [128, 32, 16, 8][bytes | length - 1]) %}
    {% for byte in bytes[1:] %}{% set code.point = code.point * 64 + byte % 64 %}{% endfor %}

    {#- Past U+FFFF, JSON takes a surrogate pair. -#}
    {% set beyond = code.point - 65536 %}
    {% set pieces = [] %}
    {% for unit in ([code.point] if beyond < 0 else [55296 + beyond // 1024, 56320 + beyond % 1024]) %}
        {% do pieces.append('\\u') %}
        {% for weight in (4096, 256, 16, 1) %}{% do pieces.append('0123456789abcdef'[unit // weight % 16]) %}{% endfor %}
    {% endfor %}
    {{ return(pieces | join) }}
{% endmacro %}
