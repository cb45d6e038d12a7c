"""Measure how well the rows that are already published fit the way in which rows are identified now."""

from dbt_gate.facts.tables import names_of, only
from dbt_gate.publish.changes import ChangeSet


def blank(change: ChangeSet) -> dict[str, int]:
    """For each column that newly identifies rows, the published rows that have no value in it."""
    if change.plan.whole or not change.has_history:
        return {}
    engine, now, before = change.engine, change.identity, change.identity_before
    counts = {name: engine.count(change.table) for name in now.columns if name not in names_of(change.matched_columns)}
    # Without an identity to compare with, a NULL is a stray row of the table's past, and no sign of a change.
    if before:
        for column in only(change.old_columns, now.columns_gained_since(before)):
            counts[column.name] = engine.count(f"{change.table} where {column.sql} is null")
    return {name: count for name, count in counts.items() if count}


def collapsed(change: ChangeSet) -> int:
    """How many published rows are lost because they share a key. None count if the key is unchanged and was never unique."""
    now, before = change.identity, change.identity_before
    is_grain = set(now.key) in [set(grain) for grain in now.grains]
    has_changed = before is not None and set(before.key) != set(now.key)
    scope = next((scope for scope in change.scopes if scope.name == "key"), None)
    if scope is None or not change.removed_count or not (is_grain or has_changed):
        return 0

    engine = change.engine
    key = ", ".join(engine.dialect.comparable(column, "old_row") for column in only(change.matched_columns, now.key))
    counted = f"select old_row.*, count(*) over (partition by {key}) as _gate_copies from {change.in_scope} as old_row where {scope.inside}"
    sharing = f"(select * from ({counted}) as counted where _gate_copies > 1) as old_row"
    published = engine.count(sharing)
    if not published:
        return 0
    same_key = engine.dialect.same_key(now.key, change.matched_columns, change.batch_columns)
    replacing = engine.count(f"{change.candidate} as new_row where exists (select 1 from {sharing} where {same_key})")
    return max(0, published - replacing)
