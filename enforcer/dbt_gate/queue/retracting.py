"""Take a repair's row back out of a table that only grows. The package's gated/exceptions.sql is the build's part in this."""

from dbt_gate.errors import GateError
from dbt_gate.facts.tables import only
from dbt_gate.queue.recognising import laid_by_last_build
from dbt_gate.queue.tables import IDENTITY, ModelTables, is_absent


def schedule_retractions(tables: ModelTables, which: str) -> None:
    """Call it for repairs that are about to end. The next publish then takes out the rows of those that were published."""
    if not tables.grows:
        return
    published = f"_gate_state = 'published' and {which}"
    if not tables.key:
        _refuse_unknowable(tables, published)
    tables.engine.update(tables.repairs, {"_gate_retracted_by": 0}, published)


def _refuse_unknowable(tables: ModelTables, which: str) -> None:
    """Without a key, a published row is known by its values, and goes together with every row that has them."""
    engine, publish = tables.engine, tables.model.publish
    after = f"{which} and _gate_side = 'after'"
    if publish is None or not engine.count(f"{tables.repairs} where {after}") or not engine.exists(publish.table):
        return
    row_hash = engine.dialect.row_hash(tables.hashed, "typed")
    repaired = f"""
        select {row_hash} as row_hash, sum(coalesce(_gate_deliveries, 1)) as copies, count(_gate_purged_at) as blanked
        from {tables.rows_of(tables.repairs, after)} as typed group by 1"""
    typed = f"select {tables.copies.typed(publish.table, tables.hashed)} from {publish.table} as kept"
    published = f"select {row_hash} as row_hash from ({typed}) as typed"
    unknowable = f"""
        select 1 from ({repaired}) as repaired
        left join ({published}) as published on published.row_hash = repaired.row_hash
        group by repaired.row_hash, copies, blanked
        having count(published.row_hash) > copies or blanked > 0"""
    if engine.rows(unknowable):
        raise GateError(
            f"{tables.model.label} has no grain, and the published row of this repair cannot be told from others. Nothing was changed. "
            "Give the model a dbt_gate.grain, build it, and try again."
        )


def settle_retractions(tables: ModelTables, run_id: int) -> None:
    """Call it before the table changes, and after the repairs that this run publishes are marked."""
    engine, repairs = tables.engine, tables.stamp.repairs
    retracted = {"_gate_retracted_by": run_id}
    if repairs.retracted:
        same = "done._gate_fix_id = kept._gate_fix_id and done._gate_row_hash = kept._gate_row_hash"
        is_done = f"exists (select 1 from {repairs.exceptions} as done where {same})"
        engine.update(tables.repairs, retracted, f"_gate_retracted_by = 0 and {is_done}")
    # A repair that ended since the build, whose row this build replaces, has nothing left to retract.
    engine.update(tables.repairs, retracted, f"_gate_retracted_by = 0 and {laid_by_last_build(tables, lapsed=True)}")
    if not tables.grows or not repairs.applied:
        return
    # A repair that ended between the build and now is published all the same.
    ended = "_gate_state = 'withdrawn' and _gate_published_by is null and _gate_purged_at is null"
    is_accepted = f"{laid_by_last_build(tables)} and {is_absent('kept', f'select _gate_row_hash from {tables.quarantine}')}"
    engine.update(tables.repairs, {"_gate_published_by": run_id, "_gate_retracted_by": 0}, f"{ended} and {is_accepted}")
    _keep_displaced(tables, run_id)


def _keep_displaced(tables: ModelTables, run_id: int) -> None:
    """Keep the published row that a first repair replaces, so that withdrawing the repair can restore it."""
    engine, plan, publish = tables.engine, tables.stamp.plan, tables.model.publish
    if publish is None or plan.mode != "merge" or plan.whole or tables.stamp.traits.key_repeats:
        return
    earlier = f"select _gate_row_hash from {tables.repairs} where _gate_published_by < {run_id}"
    first = f"_gate_side = 'after' and _gate_published_by = {run_id} and {is_absent('kept', earlier)}"
    if not engine.count(f"{tables.repairs} as kept where {first}"):
        return
    ours = [*IDENTITY, "_gate_fix_id", "_gate_action", "_gate_set", "_gate_state", "_gate_published_by"]
    with engine.seeking():
        displaced = engine.scratch(
            "displaced",
            f"""
            select new_row.*, {", ".join(f"old_row.{name}" for name in ours)}
            from {tables.rows_of(tables.repairs, first)} as old_row
            join (select {tables.copies.typed(publish.table, tables.columns)} from {publish.table} as kept) as new_row
                on {engine.dialect.same_key(plan.key, tables.columns, tables.columns)}""",
        )
    tables.insert(tables.repairs, {name: name for name in ours} | {"_gate_side": "'displaced'"}, displaced)


def take_back_retractions(tables: ModelTables, run_id: int) -> None:
    engine = tables.engine
    engine.delete(tables.repairs, f"_gate_side = 'displaced' and _gate_published_by = {run_id}")
    engine.update(tables.repairs, {"_gate_retracted_by": 0}, f"_gate_retracted_by = {run_id}")
    unpublished = {"_gate_published_by": "null", "_gate_retracted_by": "null"}
    engine.update(tables.repairs, unpublished, f"_gate_state = 'withdrawn' and _gate_published_by = {run_id}")


def reopened(tables: ModelTables) -> str:
    """SQL for the queue rows that wait again, since this build retracts their repairs."""
    exceptions = tables.stamp.repairs.exceptions
    return f"select _gate_row_hash from {exceptions} where _gate_reopens" if exceptions else "select ''"


def only_added_to(tables: ModelTables) -> str:
    """SQL: the batch has the publish key of `old_row` only because a repair adds a row to it."""
    repairs = tables.stamp.repairs
    if not repairs.adds:
        return "false"
    key_hash = tables.engine.dialect.row_hash(only(tables.columns, tables.stamp.plan.key), "old_row")
    return f"{key_hash} in (select _gate_hash from {repairs.exceptions} where _gate_kind = 'add')"
