"""What a publish and a rollback do to a model's queue."""

import hashlib
import json
from datetime import datetime, timedelta
from functools import cached_property

from dbt_gate.facts.product import Product
from dbt_gate.facts.tables import column_list, names_of
from dbt_gate.facts.window import Window
from dbt_gate.queue.recognising import hash_lists, hash_then, in_reach, laid_by_last_build, last_set_aside, outcomes, pairs, same_key
from dbt_gate.queue.retracting import only_added_to, reopened, settle_retractions, take_back_retractions
from dbt_gate.queue.tables import IN_FORCE, QUEUE, ModelTables, belongs_to, is_absent

#: What a queue row takes from a newer delivery of it, besides the payload.
DELIVERED = ("_gate_last_hash", "_gate_hashed", "_gate_about", "_gate_reason", "_gate_deliveries")


class Intake:
    """One model's queue, for one product. Products can share an ancestor, and each leaves rows out on its own schedule."""

    def __init__(self, tables: ModelTables, product: Product, window: Window | None) -> None:
        self.tables, self.engine, self.window = tables, tables.engine, window
        self.product = self.engine.literal(product.name)
        self.mine = belongs_to(self.engine, product, tables.model)
        self._open = f"{self.mine} and _gate_state = 'open'"

    def overdue(self, now: datetime, limit: timedelta, publishing: bool) -> int:
        """How many rows have been open for longer than the limit. Rows that this publish would release do not count."""
        if self.tables.queue not in self.tables.present:
            return 0
        old = f"_gate_queued_at < {self.engine.literal(now - limit)}"
        rows = f"(select distinct _gate_row_hash from {self.tables.queue} where {self._open} and {old}) as waiting"
        count = self.engine.count(rows)
        return self.engine.count(f"{rows} where {is_absent('waiting', self._released)}") if count and publishing else count

    def releasing(self) -> int:
        """The open rows that publishing this build would release."""
        if self.tables.queue not in self.tables.present or not self.engine.has_rows(f"{self.tables.queue} where {self._open}"):
            return 0
        return self.engine.count(f"({self._released}) as released")

    def publish(self, run_id: int) -> None:
        tables = self.tables
        had_queue = tables.queue in tables.present
        if tables.stamp.counts.quarantined:
            tables.fit(tables.queue)
        if tables.repairs in tables.present:
            tables.fit(tables.repairs)
            self._settle_repairs(run_id, had_queue)
        if had_queue:
            self._turn("open", "released", self._released, run_id)
            self._turn("released", "open", reopened(tables), run_id)
        if not tables.stamp.counts.quarantined:
            return

        numbered = f"""
            select *, row_number() over (partition by _gate_row_hash order by _gate_reason) as _gate_delivery
            from {last_set_aside(tables, self.window, self._paired)} as bad"""
        left_out = self.engine.scratch("left_out", f"select * from ({numbered}) as bad where _gate_delivery = 1")
        if had_queue:
            self._turn("released", "open", f"select _gate_row_hash from {left_out}", run_id)
            self._update(left_out, run_id)
        self._add(left_out, run_id)

    @cached_property
    def _paired(self) -> str:
        return self.engine.scratch("paired", pairs(self.tables, self.mine))

    @cached_property
    def _released(self) -> str:
        """SQL for the open rows that this build accepted: as they were, repaired, or in a newer version."""
        tables = self.tables
        sources = [
            *self._superseded(),
            *self._regrouped(),
            *self._accepted_by_value(),
            f"select _gate_row_hash from ({outcomes(tables, False)}) as applied",
        ]
        again = is_absent("stored", f"select _gate_row_hash from {self._paired}") if tables.stamp.counts.quarantined else "true"
        rows = f"select _gate_row_hash from {tables.queue} as stored where {self._open} and {again}"
        table = self.engine.scratch("released", f"{rows} and _gate_row_hash in ({' union all '.join(sources)})")
        return f"select _gate_row_hash from {table}"

    def _superseded(self) -> list[str]:
        """Open rows whose key this build has. In a published table a key is one row on any day, and a later day's is the newer."""
        tables = self.tables
        if not tables.key:
            return []
        reach = self._no_newer if tables.model.publish else in_reach(tables)
        waiting = tables.rows_of(tables.queue, f"{self._open} and {reach}")
        return [
            f"select _gate_row_hash from {waiting} as old_row where exists (select 1 from {rows} as new_row where {same_key(tables)})"
            for rows in (tables.candidate, f"(select * from {tables.quarantine} where _gate_reason <> 'rejected')")
        ]

    def _regrouped(self) -> list[str]:
        """Open rows that a merge replaces because the batch has their merge key, where that is not the grain's."""
        tables, plan = self.tables, self.tables.stamp.publish
        if plan is None or plan.mode != "merge" or not plan.key or set(plan.key) == set(names_of(tables.key)):
            return []
        same = self.engine.dialect.same_key(plan.key, tables.columns, tables.columns)
        replaced = f"exists (select 1 from {tables.candidate} as new_row where {same}) and not {only_added_to(tables)}"
        return [
            f"select _gate_row_hash from {tables.rows_of(tables.queue, f'{self._open} and {self._no_newer}')} as old_row where {replaced}"
        ]

    @property
    def _no_newer(self) -> str:
        """SQL: a queue row is not from a later day than this build."""
        stamp = self.tables.stamp
        return f"coalesce(_gate_day < {self.engine.literal(stamp.window.end)}, true)" if stamp.traits.by_day else "true"

    def _accepted_by_value(self) -> list[str]:
        """Open rows that no key names, and whose values this build accepted."""
        tables, sources = self.tables, []
        # Hashing a whole candidate is slow. Only rows of this window can be in one that is published by window.
        waiting = f"{self._open} and {in_reach(tables) if tables.stamp.traits.window_column else 'true'}"
        for listed, columns in hash_lists(tables, waiting).items():
            has_key = bool(tables.stamp.traits.key) and set(tables.stamp.traits.key) <= set(names_of(columns))
            if not columns or (has_key and tables.key):
                continue
            stored = f"{tables.rows_of(tables.queue, f'{waiting} and _gate_hashed = {listed}')} as old_row"
            near = f"exists (select 1 from {stored} where {same_key(tables)})" if has_key else "true"
            hashes = f"select {self.engine.dialect.row_hash(columns, 'new_row')} from {tables.candidate} as new_row where {near}"
            sources.append(f"select _gate_row_hash from {stored} where {hash_then(tables, columns)} in ({hashes})")
        return sources

    def _settle_repairs(self, run_id: int, had_queue: bool) -> None:
        tables = self.tables
        still_bad = f"select _gate_row_hash from {tables.quarantine}"
        is_accepted = f"_gate_state = 'pending' and {laid_by_last_build(tables)} and {is_absent('kept', still_bad)}"
        self.engine.update(tables.repairs, {"_gate_state": "'published'", "_gate_published_by": run_id}, is_accepted)
        settle_retractions(tables, run_id)
        overtaken = [laid_by_last_build(tables, lapsed=True)]
        if had_queue and tables.stamp.traits.carries:
            # A repair made since the build would bring its row along tomorrow, over the newer one that is published now.
            unrepaired = is_absent("kept", outcomes(tables, lapsed=False))
            overtaken.append(f"_gate_state = 'pending' and _gate_row_hash in ({self._released}) and {unrepaired}")
        for which in overtaken:
            self.engine.update(tables.repairs, {"_gate_state": "'lapsed'", "_gate_lapsed_by": run_id}, f"{IN_FORCE} and {which}")

    def _turn(self, old: str, new: str, names: str, run_id: int) -> None:
        earlier = "coalesce(cast(_gate_changed_by as text), '') || ',' || coalesce(_gate_changed_before, '')"
        values = {"_gate_state": f"'{new}'", "_gate_changed_by": run_id, "_gate_changed_before": earlier}
        self.engine.update(self.tables.queue, values, f"{self.mine} and _gate_state = '{old}' and _gate_row_hash in ({names})")

    def _update(self, left_out: str, run_id: int) -> None:
        """An open row takes the values of its newest delivery. It keeps its name and its age, and a rollback needs what it had."""
        tables, engine = self.tables, self.engine
        changed = f"""
            {self._open} and kept._gate_purged_at is null and kept._gate_row_hash = new_row._gate_row_hash and not new_row._gate_is_blank
            and (
                coalesce(kept._gate_last_hash, kept._gate_row_hash) <> new_row._gate_last_hash
                or kept._gate_reason <> new_row._gate_reason
                or kept._gate_about is distinct from new_row._gate_about
            )"""
        outdated = f"exists (select 1 from {left_out} as new_row where {changed})"
        if not engine.count(f"{tables.queue} as kept where {outdated}"):
            return
        tables.fit(tables.queue_before, like=tables.queue)
        names = ", ".join([column_list(tables.copies.payload_of(tables.queue)), *QUEUE])
        earlier = f"select {names}, {engine.literals([run_id, tables.stamp.now])} from {tables.queue} as kept where {outdated}"
        engine.write(tables.queue_before, f"insert into {tables.queue_before} ({names}, _gate_updated_by, _gate_updated_at) {earlier}")
        values = tables.storing(tables.queue, "new_row") | {name: f"new_row.{name}" for name in DELIVERED}
        engine.update(tables.queue, values, changed, f"{left_out} as new_row")

    def _add(self, left_out: str, run_id: int) -> None:
        tables, literal = self.tables, self.engine.literal
        rules = tables.stamp.tests.values()
        pins = sorted({rule.finding.pin for rule in rules if rule.finding and rule.finding.pin})
        version = hashlib.sha256(json.dumps(sorted(rule.fingerprint for rule in rules)).encode()).hexdigest()[:12]
        ours = {name: name for name in ("_gate_row_hash", "_gate_day", *DELIVERED)} | {
            "_gate_state": "case when _gate_reason = 'rejected' then 'rejected' else 'open' end",
            "_gate_product": self.product,
            "_gate_pin": literal(", ".join(pins) or None),
            "_gate_rule_version": literal(version),
            "_gate_queued_at": literal(tables.stamp.now),
            "_gate_queued_by": str(run_id),
            "_gate_purged_at": f"case when _gate_is_blank then {literal(tables.stamp.now)} end",
        }
        tables.insert(tables.queue, ours, left_out, is_absent("new_row", f"select _gate_row_hash from {tables.queue} where {self.mine}"))


def take_back(tables: ModelTables, run_id: int) -> None:
    """Undo what one publish did to the queue and to repairs. For several, go from the newest. What an owner has closed stays closed."""
    engine = tables.engine
    if tables.queue_before in tables.present:
        _restore_values(tables, run_id)
    if tables.queue in tables.present:
        turned_back = {
            "_gate_state": "case _gate_state when 'open' then 'released' else 'open' end",
            "_gate_changed_by": "cast(nullif(split_part(_gate_changed_before, ',', 1), '') as bigint)",
            "_gate_changed_before": "nullif(substr(_gate_changed_before, position(',' in _gate_changed_before) + 1), '')",
        }
        engine.update(tables.queue, turned_back, f"_gate_changed_by = {run_id} and _gate_state <> 'rejected'")
        engine.delete(tables.queue, f"_gate_queued_by = {run_id} and _gate_state <> 'rejected'")
    if tables.repairs in tables.present:
        take_back_retractions(tables, run_id)
        # An owner who has repaired the row again has replaced the repair that lapsed.
        replaced = f"select _gate_row_hash from {tables.repairs} where {IN_FORCE}"
        lapsed = f"_gate_lapsed_by = {run_id} and _gate_state = 'lapsed' and {is_absent('kept', replaced)}"
        state_before = "case when _gate_published_by is null then 'pending' else 'published' end"
        engine.update(tables.repairs, {"_gate_state": state_before, "_gate_lapsed_by": "null"}, lapsed)
        published = f"_gate_published_by = {run_id} and _gate_state = 'published'"
        engine.update(tables.repairs, {"_gate_state": "'pending'", "_gate_published_by": "null"}, published)


def _restore_values(tables: ModelTables, run_id: int) -> None:
    engine = tables.engine
    same_row = "kept._gate_row_hash = earlier._gate_row_hash and kept._gate_product = earlier._gate_product"
    of_this_run = f"earlier._gate_updated_by = {run_id} and {same_row}"
    types = {column.name: column.type for column in tables.copies.payload_of(tables.queue)}
    values = {column.sql: f"cast(earlier.{column.sql} as {types[column.name]})" for column in tables.copies.payload_of(tables.queue_before)}
    values |= {name: f"earlier.{name}" for name in DELIVERED}
    engine.update(tables.queue, values, f"{of_this_run} and kept._gate_purged_at is null", f"{tables.queue_before} as earlier")
    was_restored = f"exists (select 1 from {tables.queue_before} as earlier where {of_this_run})"
    engine.delete(tables.queue_before, f"_gate_updated_by >= {run_id} and {was_restored}")
