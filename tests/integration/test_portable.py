"""macros/portable stands in for parts of Python that dbt 2 lacks, so Python is its oracle. tests/dbt2 runs this on dbt 2."""

import json
import random
import re
from datetime import datetime, timedelta, timezone

import pytz

FLOATS = [0.0, 1.0, -2.5, 0.5, 1.5, 1e-7, 1.25e-5, 0.0001, 1e16, 1e22, -1.5e-10, 123456789.125, 1235.0, 122.5, 999.9, 0.1 + 0.2]
TEXTS = ["plain", "é ß 中 😀", 'a "b" \\ \n\t\x7f', "0.00001 1e-7", "a/b%20c"]
#: Midnight comes twice, comes not at all, or is a day away from UTC's.
DAYS = [("America/Havana", "2026-03-08"), ("America/Havana", "2026-11-01"), ("America/Santiago", "2026-04-05")]
DAYS += [("Pacific/Kiritimati", "2026-01-01"), ("Europe/Berlin", "2026-03-29"), ("Asia/Kolkata", "2026-03-02"), ("UTC", "2026-03-02")]
TIMES = {
    **dict.fromkeys(("2026-03-02T05:00:00Z", "2026-03-02 05:00", "2026-03-02T07:00+02:00", "2026-03-02T01:00:00-04"), "05:00:00"),
    "2026-03-02": "00:00:00",
    "2026-03-02T05:00:00.120": "05:00:00.120000",
}


def first_moment(zone, day):
    moments = (datetime.fromisoformat(day).replace(tzinfo=timezone.utc) + timedelta(minutes=15 * step) for step in range(-60, 60))
    return next(f"{moment:%Y-%m-%d %H:%M:%S}" for moment in moments if str(moment.astimezone(pytz.timezone(zone))) >= day)


def cases():
    """Each is a macro, its arguments, and what it must give."""
    chance = random.Random(1)
    for number in FLOATS + [chance.uniform(-10, 10) * 10 ** chance.randint(-12, 18) for _ in range(40)]:
        yield "float_text", [number], repr(number)
        yield "significant", [number, 3], float(f"{number:.3g}")
        yield "rounded", [number % 1e15], round(number % 1e15)
    yield "rounded", [-2.5], -2
    for value in [*TEXTS, {"z": FLOATS, "a": [{"é": None, "b": True}, 10, TEXTS]}]:
        yield "json_text", [value], json.dumps(value, sort_keys=True)
    for text in TEXTS:
        yield "size_in_bytes", [text], len(text.encode())
        yield "first_bytes", [text, 8], text.encode()[:8].decode(errors="ignore")
    for number in (0, 999, 1000, -1234567, 1234567.5, 0.00012):
        yield "with_commas", [number], f"{number:,}"
    for share in (0, 0.0004, 0.125, 0.99999, 1):
        yield "share_text", [share], f"{share:.1%}"
    for count in (1, 3, 7):
        yield "last_of", [[1, 2, 3], count], [1, 2, 3][-count:]
    for pattern, text in [("a|ab", "ab"), ("a|b", "ab"), ("a", "a\n"), ("b", "ab")]:
        yield "is_whole_match", [pattern, text], bool(re.fullmatch(pattern, text))
    for zone, day in DAYS:
        yield "start_of", [day, zone], first_moment(zone, day)
    for text, time in TIMES.items():
        yield "iso_time", [text], f"2026-03-02T{time}+00:00"


ANSWERS = """
{% macro is_whole_match(pattern, text) %}{{ return(dbt_gate.whole_match(pattern, text) is not none) }}{% endmacro %}
{% macro iso_time(text) %}{{ return(dbt_gate.time_from(text).isoformat()) }}{% endmacro %}
{% macro answers() %}
    {% set found = [] %}
    CALLS
    {% do run_query('create table answers as select ' ~ dbt_gate.literal(tojson(found))) %}
{% endmacro %}
"""


def test_the_shared_spellings_give_what_python_gives(duck):
    def call(name, arguments):
        macro = name if f"macro {name}(" in ANSWERS else f"dbt_gate.{name}"
        return f"{{% do found.append({macro}({', '.join(map(in_jinja, arguments))})) %}}"

    duck.write("macros/answers.sql", ANSWERS.replace("CALLS", "\n".join(call(name, arguments) for name, arguments, _ in cases())))
    reply = duck.dbt("run-operation", "answers")
    assert reply.code == 0, reply
    answers = json.loads(duck.sql("select * from answers")[0][0])
    assert [(*case, answer) for case, answer in zip(cases(), answers, strict=True) if answer != case[2]] == []


def in_jinja(value):
    return json.dumps(value, ensure_ascii=False).replace("null", "none")
