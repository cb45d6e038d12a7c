"""dbt's --vars, with the types that YAML gives them.

run_results.json is JSON, so it has dates and a mapping's keys as text, and masks secrets. What a run really had is found in
the command line that it recorded.
"""

import json
import math
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import date, datetime
from typing import Any

import yaml

from dbt_gate.facts import Json

MASK = "*****"
OF_ONE_RUN = ("gate_start", "gate_end", "gate_now", "gate_pins", "gate_backfill", "gate_allowed_tests")


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True


# The Python API is handed an orchestrator's own subclasses, and values that YAML has no type for.
_Dumper.add_multi_representer(dict, _Dumper.represent_dict)
_Dumper.add_multi_representer(list, _Dumper.represent_list)
_Dumper.add_multi_representer(date, _Dumper.represent_date)
_Dumper.add_multi_representer(datetime, _Dumper.represent_datetime)
_Dumper.add_multi_representer(object, lambda dumper, value: dumper.represent_str(str(value)))


def as_option(variables: Json) -> str:
    """Text from which dbt reads the same values."""
    return yaml.dump(variables, Dumper=_Dumper, default_flow_style=True, sort_keys=False, allow_unicode=True, width=math.inf).strip()


def to_repeat(variables: Json, scrub: Callable[[str], str]) -> tuple[str, ...]:
    """As `name: value`, those that a later build needs too."""
    return tuple(scrub(as_option({name: value})[1:-1]) for name, value in variables.items() if name not in OF_ONE_RUN)


def as_recorded(variables: Json, scrub: Callable[[str], str]) -> Json:
    """The `vars` and `invocation_command` that dbt 1 would record of them."""
    return {"vars": _scrubbed(_as_recorded(variables), scrub), "invocation_command": scrub(f"dbt --vars {as_option(variables)}")}


def _scrubbed(value: Any, scrub: Callable[[str], str]) -> Any:
    if isinstance(value, dict):
        return {key: _scrubbed(each, scrub) for key, each in value.items()}
    if isinstance(value, list):
        return [_scrubbed(each, scrub) for each in value]
    return value if scrub(str(value)) == str(value) else scrub(str(value))


def in_doubt(recorded: Json) -> list[str]:
    """The names of the vars that may have been something else before they were written as JSON."""
    return [name for name, value in recorded.items() if _retyped(value) != value or MASK in str(value)]


def on_command_line(command: str, recorded: Json) -> Json:
    """The recorded vars that the command line gives, with the types that YAML gives them."""
    found: Json = {}
    for given in _mappings_after_vars(command):
        found |= {name: value for name, value in given.items() if name in recorded and _as_recorded(value) == recorded[name]}
    return {name: value for name, value in found.items() if MASK not in str(value)}


def _mappings_after_vars(command: str) -> Iterator[Json]:
    """dbt records its arguments without their quotes, so the value may end at any later option."""
    for option in re.finditer(r" --vars[ =]", command):
        rest = command[option.end() :]
        for end in re.finditer(r" -|\Z", rest):
            with suppress(yaml.YAMLError, ValueError):
                given = yaml.safe_load(rest[: end.start()])
                if isinstance(given, dict):
                    yield given


def _as_recorded(value: Any) -> Any:
    return json.loads(json.dumps(value, skipkeys=True, default=lambda each: each.isoformat() if isinstance(each, date) else str(each)))


def _retyped(value: Any) -> Any:
    """The value, if all that could have lost a type did."""
    if isinstance(value, dict):
        return {_retyped_key(key): _retyped(each) for key, each in value.items()}
    if isinstance(value, list):
        return [_retyped(each) for each in value]
    for kind in (date, datetime):
        with suppress(TypeError, ValueError):
            if kind.fromisoformat(value).isoformat() == value:
                return kind.fromisoformat(value)
    return value


def _retyped_key(key: str) -> Any:
    with suppress(ValueError):
        typed = json.loads(key)
        if not isinstance(typed, str | list | dict) and json.dumps(typed) == key:
            return typed
    return key
