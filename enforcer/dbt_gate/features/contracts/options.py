"""A column's `logicalTypeOptions`, as row rules."""

from dbt_gate.facts import Json
from dbt_gate.features.contracts import NotImported
from dbt_gate.features.contracts.columns import Field

_BOUNDS = {"minimum": ">=", "maximum": "<=", "exclusiveMinimum": ">", "exclusiveMaximum": "<"}
_LENGTHS = {"minLength": (">=", "short"), "maxLength": ("<=", "long")}


def options_taken_from(column: Json) -> Json:
    """Version 3.0 has a flag beside a bound, where later ones have a bound of its own."""
    options: Json = column.pop("logicalTypeOptions", {})
    for exclusive, inclusive in (("exclusiveMinimum", "minimum"), ("exclusiveMaximum", "maximum")):
        if not isinstance(options.get(exclusive), bool):
            continue
        if options.pop(exclusive) and inclusive in options:
            options[exclusive] = options.pop(inclusive)
    return options


def rule_of(field: Field, option: str, value: object) -> tuple[str, str]:
    """A reason, and SQL that is true of a good value."""
    name, text = field.name, str(value)
    if option in _BOUNDS:
        side = "below" if ">" in _BOUNDS[option] else "above"
        return f"{name} {side} its range", f"{field.sql} {_BOUNDS[option]} {field.bound(text)}"
    if option in _LENGTHS and text.isdecimal():
        operator, fault = _LENGTHS[option]
        return f"{name} too {fault}", f"length({field.text_sql}) {operator} {int(text)}"
    if option == "pattern":
        return f"{name} does not match its pattern", field.matches(text)
    if option == "multipleOf" and field.type == "integer" and text.isdecimal() and int(text):
        return f"{name} is not a multiple of {text}", f"mod({field.sql}, {int(text)}) = 0"
    raise NotImported("no test states it")
