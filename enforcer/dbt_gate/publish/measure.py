"""Count what a change set would do, for the guards, the preview and the ledger."""

from collections.abc import Container
from dataclasses import replace
from datetime import date

from dbt_gate.facts.impact import Impact
from dbt_gate.facts.tables import Column, names_of, only, without
from dbt_gate.publish.changes import ChangeSet
from dbt_gate.publish.checksum import checksum_of
from dbt_gate.publish.comparison import Comparison
from dbt_gate.publish.identity import blank, collapsed


def outline(change: ChangeSet, dbt_views: Container[str]) -> Impact:
    """What follows from the model's columns and config, whichever rows its batch has. dbt can build `dbt_views` again."""
    schema = change.schema
    return Impact(
        model=change.model.label,
        table=change.table.label,
        ownership=change.ownership,
        has_history=change.has_history,
        identity_before=change.identity_before,
        identity=change.identity,
        renamed_from=schema.renamed[0].name if schema.renamed else None,
        blank=blank(change),
        new_columns=tuple(names_of(schema.new)),
        dropped_columns=tuple(names_of(schema.dropped)),
        retyped_columns=tuple((new.name, old.type, new.type) for old, new in schema.retyped if old.type != new.type),
        views_in_the_way=tuple(view for view in change.views_to_clear if view.lower() not in dbt_views),
    )


def measure(change: ChangeSet, dbt_views: Container[str], beside: Container[str]) -> Impact:
    """`beside` are the labels of the tables that are published with it."""
    impact = replace(outline(change, dbt_views), outside_window=outside_window(change), unkeyed=unkeyed(change))
    impact = replace(impact, repeated=repeated(change), copy_is_stale=copy_is_stale(change))
    if impact.outside_window or impact.unkeyed or impact.repeated or impact.copy_is_stale:
        return impact

    return replace(
        with_row_counts(impact, change),
        sizes=sizes(change),
        moved=sum(count for scope, count in change.scopes.items() if scope.name == "moved"),
        rewritten=rewritten(change),
        collapsed=collapsed(change),
        orphans=change.row_change.orphans(beside),
        lossy=lossy(change),
        checksum=checksum_of(change.engine, change.candidate, without(change.batch_columns, change.stamp.traits.ignore)),
    )


def with_row_counts(impact: Impact, change: ChangeSet) -> Impact:
    changed = changed_keys(change)
    return replace(impact, added=change.difference.come - changed, changed=changed, removed=change.difference.gone - changed)


def outside_window(change: ChangeSet) -> int:
    if change.plan.mode != "window":
        return 0
    return change.engine.count(f"{change.candidate} as new_row where not coalesce({change.in_window('new_row')}, false)")


def unkeyed(change: ChangeSet) -> int:
    """The batch's rows with a missing or repeated key. Only a grain that was lowered to a warning lets them in."""
    traits = change.stamp.traits
    goes_by_grain = bool(change.plan.key) and set(change.plan.key) == set(traits.key)
    if not goes_by_grain or traits.unique or change.plan.strategy:
        return 0
    return _rows_among(change, f"{change.repeats_of(traits.key)} as keyed")


def repeated(change: ChangeSet) -> int:
    """The rows that share a grain's key after dbt's strategy, which may leave a published row beside the batch's."""
    count = 0
    for grain in change.stamp.traits.grains if change.plan.merged else ():
        if len(only(change.columns, grain)) == len(grain):
            same_key = change.engine.dialect.same_key(grain, change.columns, change.batch_columns)
            in_batch = f"exists (select 1 from {change.candidate} as new_row where {same_key})"
            count += _rows_among(change, f"{change.repeats_of(grain)} as old_row where {in_batch}")
    return count


def _rows_among(change: ChangeSet, keys: str) -> int:
    return int(change.engine.rows(f"select coalesce(sum(_gate_size), 0) from {keys}")[0][0])


def copy_is_stale(change: ChangeSet) -> bool:
    """Whether someone changed the published rows after the strategy copied them. Publishing would undo that change."""
    in_reach = sum(count for scope, count in change.scopes.items() if scope.name in ("table", "periods", "key"))
    return change.plan.copied not in (None, in_reach)


def changed_keys(change: ChangeSet) -> int:
    """A row that goes and one that comes with its key count as one that is changed."""
    engine, key = change.engine, change.key
    if not change.removed_count or not key:
        return 0
    same_key = engine.dialect.same_key(key, change.matched_columns, change.columns)
    come, gone = f"{change.difference.differing} as new_row", f"{change.removed} as old_row"
    changed = engine.count(f"{come} where exists (select 1 from {gone} where {same_key})")
    if change.stamp.traits.unique or not changed:
        return changed
    replaced = engine.count(f"{gone} where exists (select 1 from {come} where {same_key})")
    return min(changed, replaced, change.difference.come, change.difference.gone)


def sizes(change: ChangeSet) -> dict[date | None, tuple[int, int]]:
    if not change.scopes:
        return {}
    if change.plan.whole:
        return {None: (sum(change.scopes.values()), change.arriving_count)}
    # An owner who withdraws a repair has asked for its row to go.
    lost = change.removed_count - change.added_count - sum(count for scope, count in change.scopes.items() if scope.name == "retracted")
    if change.plan.mode != "window" and lost > 0:
        rows = change.engine.count(change.old_rows)
        return {None: (rows, rows - lost)}
    if change.plan.mode != "window":
        return {}

    def per_day(rows: str, columns: list[Column]) -> dict[date, int]:
        dated = only(columns, [change.stamp.traits.window_column])
        if not dated:
            return {}
        day = change.engine.dialect.day_of(dated[0], change.stamp.window.zone)
        return dict(change.engine.rows(f"select {day}, count(*) from {rows} group by 1"))

    before = per_day(f"{change.table} as old_row where {change.in_window('old_row')}", change.matched_columns)
    after = per_day(change.candidate.sql, change.columns)
    return {day: (int(before[day]), int(after.get(day, 0))) for day in sorted(before)}


def rewritten(change: ChangeSet) -> int:
    """Where history is kept: removed rows that do not come back. A column that comes, goes or is ignored changes no row."""
    is_dbts_refresh = change.plan.is_as_dbt and change.plan.full_refresh
    keeps_history = (change.plan.mode == "append" and not is_dbts_refresh) or change.stamp.traits.keeps_history
    if not keeps_history or not change.removed or not change.removed_count:
        return 0
    shared = names_of(without(only(change.columns, names_of(change.old_columns)), change.stamp.traits.ignore))
    comparison = Comparison.between(change.engine.dialect, only(change.old_columns, shared), only(change.columns, shared))
    surplus = comparison.surplus(f"(select * from {change.removed} as old_row where not {change.is_retracted})", change.added)
    return int(change.engine.rows(f"select coalesce(sum(-surplus), 0) from ({surplus}) as differing where surplus < 0")[0][0])


def lossy(change: ChangeSet) -> int:
    """The rows that stay and would lose a value to a retype. No rollback keeps them, so each must survive a cast there and back."""
    if not change.schema.retyped or change.plan.covers_table:
        return 0
    loses = " or ".join(_loses_value(change, old.of("old_row"), new) for old, new in change.schema.retyped)
    stays = "".join(f" and {scope.outside}" for scope in change.scopes)
    return change.engine.count(f"{change.table} as old_row where ({loses}){stays}")


def _loses_value(change: ChangeSet, old: Column, new: Column) -> str:
    """A date or a time must also stay in its day."""
    engine, schema = change.engine, change.schema
    if not {old.kind, new.kind} <= set(engine.dialect.call("time_kinds")):
        return engine.loses_value(old.sql, old, new)
    there = replace(new, sql=f"({schema.converted(engine, old, new)})")
    days = [engine.dialect.day_of(column, change.identity.zone_of(new.name)) for column in (old, there)]
    return f"({schema.converted(engine, there, old)}) is distinct from {old.sql} or {days[0]} is distinct from {days[1]}"
