"""What a contract says of one column's values, as row rules."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, time

from dbt_gate.facts import Json
from dbt_gate.facts.window import moment
from dbt_gate.features.init.quoting import column_sql, jinja_text, one_of, or_null, text_sql

NUMBER = re.compile(r"[-+]?\d+(\.\d+)?([eE][-+]?\d+)?")
BOUNDS = {"minimum": ">=", "maximum": "<=", "exclusiveMinimum": ">", "exclusiveMaximum": "<"}
LENGTHS = {"minLength": ">=", "maxLength": "<="}


@dataclass(frozen=True)
class Field:
    """A property of the contract, under the name that it has in the warehouse."""

    name: str
    type: str | None

    @property
    def sql(self) -> str:
        return column_sql(self.name)

    def literal(self, value: object) -> str:
        text = str(value).lower() if isinstance(value, bool) else str(value)
        return text if self.type in ("integer", "number") and NUMBER.fullmatch(text) else text_sql(text)

    def bound(self, text: str) -> str | None:
        """None unless it is a number or ISO 8601: a warehouse would read 01/02/2026 by its own settings."""
        if self.type in ("integer", "number"):
            return text if NUMBER.fullmatch(text) else None
        with suppress(ValueError, OverflowError):
            if self.type == "time":
                return f"'{time.fromisoformat(text)}'"
            if self.type in ("date", "timestamp"):
                # In UTC, since a column without a zone is in UTC and a warehouse would drop the bound's offset.
                return f"'{date.fromisoformat(text) if self.type == 'date' and len(text) <= 10 else moment(text)}'"
        return None

    def unless_null(self, expression: str) -> str:
        return or_null(self.name, expression, required=False)

    def among(self, values: Sequence[object]) -> str:
        return one_of(self.name, [self.literal(value) for value in values if value is not None] or ["null"])

    def matches(self, pattern: object) -> str:
        text = f"dbt_gate.as_text(dbt_gate.quoted({jinja_text(self.name)}))"
        return f"{{{{ dbt_gate.matches({text}, {jinja_text(str(pattern))}) }}}}"


def rules_of(field: Field, written: Json) -> Iterator[tuple[str, str, str]]:
    """Each rule's reason, its expression and the key that it came from. What is carried over is taken out of `written`."""
    name = field.name
    if written.pop("required", False):
        yield f"missing {name}", f"{field.sql} is not null", "required"
    if values := [each.get("value") for each in written.pop("enum", ())]:
        yield f"unknown {name}", field.unless_null(field.among(values)), "enum"

    options = written.get("logicalTypeOptions", {})
    for exclusive, inclusive in (("exclusiveMinimum", "minimum"), ("exclusiveMaximum", "maximum")):
        # Version 3.0 has a flag here, beside the bound.
        if isinstance(options.get(exclusive), bool) and options.pop(exclusive) and inclusive in options:
            options[exclusive] = options.pop(inclusive)
    for key, value in list(options.items()):
        if not isinstance(value, str):
            continue
        if key in BOUNDS and (bound := field.bound(value)):
            side = "below" if ">" in BOUNDS[key] else "above"
            yield f"{name} {side} its range", field.unless_null(f"{field.sql} {BOUNDS[key]} {bound}"), key
        elif key in LENGTHS and value.isdecimal():
            expression = field.unless_null(f"length({field.sql}) {LENGTHS[key]} {int(value)}")
            yield f"{name} too {'short' if key == 'minLength' else 'long'}", expression, key
        elif key == "pattern":
            yield f"{name} does not match its pattern", field.unless_null(field.matches(value)), key
        elif key == "multipleOf" and field.type == "integer" and value.isdecimal() and int(value):
            yield f"{name} is not a multiple of {value}", field.unless_null(f"mod({field.sql}, {int(value)}) = 0"), key
        else:
            continue
        del options[key]
