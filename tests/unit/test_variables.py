"""--vars on their way to dbt, and back from run_results.json."""

from collections import OrderedDict
from datetime import date, datetime, timezone
from pathlib import PurePosixPath

import pytest
import yaml

from dbt_gate.dbt import variables

DAY = date(2026, 3, 2)


@pytest.mark.parametrize(
    "value",
    [DAY, "2026-03-02", datetime(2026, 3, 2, 5, tzinfo=timezone.utc), {1: "a", "1": "b"}, [DAY, DAY], 1e-7, "no", "010", "🙂\n'", None],
)
def test_dbt_reads_the_value_that_we_were_given(value):
    assert yaml.safe_load(variables.as_option({"it": value})) == {"it": value}


def test_an_orchestrator_s_own_types_become_yaml_s():
    class Day(date):
        pass

    given = {"day": Day(2026, 3, 2), "labels": OrderedDict(a=1), "folder": PurePosixPath("/data")}
    assert yaml.safe_load(variables.as_option(given)) == {"day": DAY, "labels": {"a": 1}, "folder": "/data"}


def test_what_json_leaves_in_doubt():
    certain = {"number": 1, "digits": "20260302", "padded": {"01": "a"}, "words": ["a"], "nothing": None}
    doubtful = {"day": "2026-03-02", "time": ["2026-03-02T05:00:00+00:00"], "keys": {"a": {"1": "b"}}, "flag": {"true": 1}, "key": "*****"}
    assert variables.in_doubt(certain | doubtful) == list(doubtful)


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("dbt build --vars {day: 2026-03-02}", {"day": DAY}),
        ("dbt build --vars={day: '2026-03-02'} -s orders", {"day": "2026-03-02"}),
        ("dbt build --vars day: 2026-03-02\nnote: a --b --target prod", {"day": DAY, "note": "a --b"}),
        ("dbt build --vars {day: '2026-03-02'} --vars {day: 2026-03-02}", {"day": DAY}),
        ("dbt build --vars {day: 2026-03-09}", {}),
        ("dbt build --vars {key: '*****'}", {}),
        ("dbt tasks run nightly", {}),
    ],
)
def test_vars_on_the_recorded_command_line(command, expected):
    assert variables.on_command_line(command, {"day": "2026-03-02", "note": "a --b", "key": "*****"}) == expected
