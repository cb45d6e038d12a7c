"""What a change set does to a table's numbers: counts and sums, and no row's values."""

from dataclasses import replace
from decimal import MAX_PREC, Context, Decimal, localcontext

from dbt_gate.facts.graph import Graph
from dbt_gate.facts.impact import Impact, Preview
from dbt_gate.facts.tables import Column, names_of, only, without
from dbt_gate.publish.changes import ChangeSet
from dbt_gate.publish.comparison import Comparison


def with_preview(impact: Impact, change: ChangeSet, graph: Graph, part: str | None = None) -> Impact:
    """With a `part`, the sums are of the rows in scope, and else of the whole table."""
    rows = change.old_rows if change.exists else None
    if part:
        rows = change.in_scope if change.scopes else None
    exposures = tuple(sorted(exposure.label for exposure in graph.exposures_below([change.model.id])))
    return replace(impact, preview=Preview(part, changed_columns(change, impact.changed), totals(change, rows), exposures))


def changed_columns(change: ChangeSet, changed_rows: int) -> dict[str, int]:
    """Empty where a key repeats, since no row is then the one before."""
    dialect = change.engine.dialect
    names = names_of(without(only(change.columns, names_of(change.old_columns)), [*change.key, *change.stamp.traits.ignore]))
    if not changed_rows or not names:
        return {}
    comparisons = [Comparison.between(dialect, only(change.old_columns, [name]), only(change.columns, [name])) for name in names]
    counts = ", ".join(f"count(case when not ({each.have_equal_values}) then 1 end)" for each in comparisons)
    same_key = dialect.same_key(change.key, change.matched_columns, change.columns)
    pairs = f"{change.removed} as old_row join {change.difference.differing} as new_row on {same_key}"
    ((paired, *by_column),) = change.engine.rows(f"select count(*), {counts} from {pairs}")
    return {name: int(count) for name, count in zip(names, by_column, strict=True) if count} if paired == changed_rows else {}


def totals(change: ChangeSet, old_rows: str | None) -> dict[str, tuple[str | None, str | None]]:
    def sums(rows: str | None, columns: list[Column]) -> dict[str, Decimal]:
        numeric = [column for column in columns if column.kind in ("integer", "decimal", "float")]
        if not rows or not numeric:
            return {}
        (row,) = change.engine.rows(f"select {', '.join(f'sum({column.sql})' for column in numeric)} from {rows} as summed")
        return {column.name: Decimal(str(total or 0)) for column, total in zip(numeric, row, strict=True)}

    before = sums(old_rows, change.old_columns)
    gone, come = sums(change.removed, change.old_columns), sums(change.added, change.columns)
    # Without traps, infinity less infinity is NaN, as it is in the warehouse.
    with localcontext(Context(prec=MAX_PREC, traps=[])):
        after = {name: before.get(name, 0) - gone.get(name, 0) + come.get(name, 0) for name in before | come}
    left = names_of(change.schema.removed)
    return {name: (str(before[name]) if name in before else None, None if name in left else str(after[name])) for name in after}
