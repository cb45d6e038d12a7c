{#- `gate_due` as {weekdays, month_days}: numbers from Monday's 0, and days of the month. none where it is not set. -#}
{% macro checked_due(given, mistakes) %}
    {% if given is none %}{{ return(none) }}{% endif %}
    {% set names = ['monday', 'tuesday', 'wednesday', 'thursday', 'friday', 'saturday', 'sunday'] %}
    {% set weekdays_by_word = {'daily': [0, 1, 2, 3, 4, 5, 6], 'weekdays': [0, 1, 2, 3, 4], 'never': []} %}
    {% for name in names %}{% do weekdays_by_word.update({name: [loop.index0], name[:3]: [loop.index0]}) %}{% endfor %}

    {% set due = {'weekdays': [], 'month_days': []} %}
    {% for word in modules.re.findall('[^\\s,\\[\\]\'"]+', given | string | lower) %}
        {% if word in weekdays_by_word %}
            {% do due.weekdays.extend(weekdays_by_word[word]) %}
        {% elif dbt_gate.whole_match('[0-9]{1,2}', word) and word | int in range(1, 32) %}
            {% do due.month_days.append(word | int) %}
        {% else %}
            {% do mistakes.append(
                '`gate_due` must be daily, weekdays, never, or a list of days of the week or the month, such as [mon, thu] or [1, 15]; got `' ~ word ~ '`.'
            ) %}
        {% endif %}
    {% endfor %}
    {{ return(due) }}
{% endmacro %}


{#- For the models of one product: the days that any of them names, or else every day. -#}
{% macro due_of(ids) %}
    {% set given, due = [], {'weekdays': [], 'month_days': []} %}
    {% for id in ids %}{% do given.append(dbt_gate.settings_of(dbt_gate.node_of(id)).due) %}{% endfor %}
    {% for each in given | select | list or [dbt_gate.checked_due('daily', [])] %}
        {% do due.weekdays.extend(each.weekdays) %}
        {% do due.month_days.extend(each.month_days) %}
    {% endfor %}
    {{ return(due) }}
{% endmacro %}
