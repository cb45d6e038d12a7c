"""Is a column's new type only wider than its old one? Types are spelt as the engines spell them."""

import re

#: The decimal digits that each can need.
WHOLE_NUMBERS = {"tinyint": 3, "smallint": 5, "int": 10, "integer": 10, "bigint": 19, "hugeint": 39}
DECIMALS = ("numeric", "decimal", "number")
TEXTS = ("text", "varchar", "character varying", "string")
SINGLE, DOUBLE = ("real", "float4"), ("double", "double precision")
#: A double has every whole number of this many digits.
EXACT_IN_DOUBLE = 15


def is_wider(old: str, new: str) -> bool:
    """Whether every value of `old` is the same value in `new`."""
    (was, was_sizes), (now, sizes) = _parsed(old), _parsed(new)
    if was in TEXTS and now in TEXTS:
        return not sizes or (bool(was_sizes) and sizes >= was_sizes)
    if now in DOUBLE:
        # DuckDB and Spark call the single one `float`.
        return was in (*SINGLE, "float") or WHOLE_NUMBERS.get(was, EXACT_IN_DOUBLE + 1) <= EXACT_IN_DOUBLE
    if was in WHOLE_NUMBERS and now in WHOLE_NUMBERS:
        return WHOLE_NUMBERS[now] >= WHOLE_NUMBERS[was]
    if now not in DECIMALS or not (was in WHOLE_NUMBERS or was in DECIMALS):
        return False
    before = [WHOLE_NUMBERS[was]] if was in WHOLE_NUMBERS else was_sizes
    return not sizes or (bool(before) and all(map(int.__ge__, _digits(sizes), _digits(before))))


def _parsed(spelling: str) -> tuple[str, list[int]]:
    found = re.fullmatch(r"([a-z0-9 ]+?) ?(?:\(([-\d, ]+)\))?", spelling.lower())
    return (found[1], [int(size) for size in found[2].split(",")] if found[2] else []) if found else (spelling, [])


def _digits(sizes: list[int]) -> tuple[int, int]:
    """Before the point and after it."""
    precision, scale, *_ = *sizes, 0
    return precision - scale, scale
