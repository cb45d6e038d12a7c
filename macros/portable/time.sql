{#- dbt 2 cannot hand a method to `try_or_compiler_error`, so each of these is a macro. Each raises on other text. -#}

{% macro date_from(text) %}{{ return(modules.datetime.date.fromisoformat(text)) }}{% endmacro %}


{% macro zone_from(name) %}{{ return(modules.pytz.timezone(name)) }}{% endmacro %}


{#- An ISO time, in UTC. One without a zone is UTC already. -#}
{% macro time_from(text) %}
    {% set re = modules.re %}
    {#- dbt 2 needs the seconds, and an offset's minutes. -#}
    {% set whole = re.sub('^([0-9-]{10}[T ][0-9]{2}:[0-9]{2})([-+]|$)', '\\1:00\\2', text | replace('Z', '+00:00')) %}
    {% set written = modules.datetime.datetime.fromisoformat(re.sub('(:[0-9.]+[-+][0-9]{2})$', '\\1:00', whole)).isoformat() %}
    {% set zoned = written if re.search('T.*[-+]', written) else written ~ '+00:00' %}
    {{ return(modules.datetime.datetime.fromisoformat(zoned).astimezone(modules.pytz.utc)) }}
{% endmacro %}
