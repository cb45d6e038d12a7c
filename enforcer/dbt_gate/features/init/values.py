"""Guess rules about single values, and try them."""

from collections.abc import Iterator, Sequence

from dbt_gate.features.init import names
from dbt_gate.features.init.draft import DraftRule
from dbt_gate.features.init.grain import TIMES
from dbt_gate.features.init.profile import Profiler, Spread
from dbt_gate.features.init.quoting import column_sql, or_null, text_sql

MOST_LABELS = 12
MOST_LISTS = 10
#: With fewer rows to each value than this, there are likely values that have not come yet.
ROWS_PER_LABEL = 5
#: A rule that more of the rows break is not a rule of this table.
RARE = 0.02


def suggest_rules(
    profiler: Profiler, spreads: Sequence[Spread], not_null: Sequence[str], listed: Sequence[str]
) -> tuple[int, list[DraftRule]]:
    """The rows that the rules were tried on, and the rules. One that some rows break is not active: that is a person's call.

    `not_null` and `listed` name the columns that have such a test. A rule beside it would set aside the rows that now hold the batch.
    """
    guesses = [guess for spread in spreads for guess in guessed(spread, spread.column.name.lower() in not_null)]
    rows, counts = profiler.breaking([breach for *_, breach in guesses])
    rules = [
        DraftRule(
            reason, expression, f"{count:,} of {rows:,} rows would break this." if count else f"True of all {rows:,} rows.", not count
        )
        for (reason, expression, _), count in zip(guesses, counts, strict=True)
        if count <= RARE * rows
    ]
    unlisted = [each for each in spreads if each.column.name.lower() not in listed]
    for spread in [each for each in unlisted if has_few_values(each) and names.is_label(each.column.name)][:MOST_LISTS]:
        name, labels = spread.column.name, profiler.labels(spread.column, MOST_LABELS)
        if len(labels) <= MOST_LABELS and all(map(names.looks_like_label, labels)):
            # Whether it may be missing is the other rule's business.
            expression = or_null(name, f"in ({', '.join(map(text_sql, labels))})")
            rules.append(DraftRule(f"unknown {name}", expression, f"The only values in {rows:,} rows. Add any that may yet come."))
    return rows, rules


def guessed(spread: Spread, tested_for_null: bool) -> Iterator[tuple[str, str, str]]:
    """A reason, its rule for the YAML, and SQL for the rows that break it."""
    column, name = spread.column, spread.column.name
    is_amount = names.is_amount(name) and column.kind in ("integer", "decimal", "float")
    if not tested_for_null and (is_amount or names.is_identifier(name) or names.is_label(name) or column.kind in TIMES):
        yield f"missing {name}", f"{column_sql(name)} is not null", f"{column.sql} is null"
    if is_amount and spread.filled:
        yield f"negative {name}", or_null(name, ">= 0"), f"{column.sql} < 0"


def has_few_values(spread: Spread) -> bool:
    return spread.column.kind == "text" and 0 < spread.distinct <= min(MOST_LABELS, spread.filled / ROWS_PER_LABEL)
