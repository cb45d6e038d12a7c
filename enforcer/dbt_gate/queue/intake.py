"""What a publish, a rollback and the passing of time do to a model's queue."""

import hashlib
import json
from datetime import datetime, timedelta

from dbt_gate.facts.product import Product
from dbt_gate.facts.tables import column_list
from dbt_gate.facts.window import Window
from dbt_gate.queue.tables import QUEUE, ModelTables, belongs_to, cast_list, is_absent


class Intake:
    """One model's queue, for one product. Products can share an ancestor, and each leaves rows out on its own schedule."""

    def __init__(self, tables: ModelTables, product: Product, window: Window | None) -> None:
        self.tables, self.engine, self.window = tables, tables.engine, window
        self.product = self.engine.literal(product.name)
        self.mine = belongs_to(self.engine, product, tables.model)

    def accepted(self) -> str:
        """SQL for the hashes of open rows that this build accepted, as they were or repaired."""
        tables, literal, dialect = self.tables, self.engine.literal, self.engine.dialect
        waiting = f"{self.mine} and _gate_state = 'open'"
        # Hashing a whole candidate is slow. Only rows of this window can be in one that is published by window,
        # and only rows with a waiting key need be hashed.
        if self.window and tables.stamp.traits.window_column:
            waiting += f" and coalesce(_gate_day >= {literal(self.window.start)} and _gate_day < {literal(self.window.end)}, true)"
        rows = f"{tables.candidate} as new_row"
        if tables.stamp.traits.key:
            same_key = dialect.same_key(tables.stamp.traits.key, tables.payload_of(tables.queue), tables.columns)
            rows += f" where exists (select 1 from {tables.queue} as old_row where {waiting} and {same_key})"
        lists = tables.hash_lists(tables.queue, waiting).values()
        sources = [f"select {dialect.row_hash(columns, 'new_row')} as row_hash from {rows}" for columns in lists]
        if tables.stamp.repairs.applied:
            sources.append(f"select _gate_row_hash from {tables.applied}")
        return f"""
            select _gate_row_hash from {tables.queue} as stored
            where {self.mine} and _gate_state = 'open'
                and _gate_row_hash in ({" union all ".join(sources) or "select ''"})
                and {is_absent("stored", self.left_out())}"""

    def left_out(self) -> str:
        """SQL that pairs each hash in this build's quarantine with the hashes that the same row may be queued under."""
        tables = self.tables
        older = tables.hash_lists(tables.queue, f"{self.mine} and _gate_hashed <> {tables.hashed}")
        hashes = ["_gate_row_hash", *(self.engine.dialect.row_hash(columns, "bad") for columns in older.values())]
        return " union all ".join(
            f"select _gate_row_hash as tonight, {each} as _gate_row_hash from {tables.quarantine} as bad" for each in hashes
        )

    def overdue(self, now: datetime, limit: timedelta, publishing: bool) -> int:
        """Rows open for longer than the limit. Those that this publish would release must not be what holds it."""
        if self.tables.queue not in self.tables.present:
            return 0
        old = f"_gate_queued_at < {self.engine.literal(now - limit)}"
        rows = f"(select distinct _gate_row_hash from {self.tables.queue} where {self.mine} and _gate_state = 'open' and {old}) as waiting"
        count = self.engine.count(rows)
        return self.engine.count(f"{rows} where {is_absent('waiting', self.accepted())}") if count and publishing else count

    def publish(self, run_id: int) -> None:
        tables, engine = self.tables, self.engine
        if tables.stamp.repairs.applied:
            engine.run(f"""
                update {tables.repairs} set _gate_state = 'published', _gate_published_by = {run_id}
                where _gate_state = 'pending' and _gate_fix_id in (select _gate_fix_id from {tables.applied})
                    and _gate_row_hash in (
                        select _gate_row_hash from {tables.applied} except select _gate_row_hash from {tables.quarantine}
                    )""")
        had_queue = tables.queue in tables.present
        stored = tables.fit(tables.queue, QUEUE) if tables.stamp.counts.quarantined else []
        if had_queue:
            engine.run(f"""
                update {tables.queue} set _gate_state = 'released', _gate_changed_by = {run_id}
                where {self.mine} and _gate_state = 'open' and _gate_row_hash in ({self.accepted()})""")
        if not stored:
            return

        left_out = engine.scratch("left_out", self.left_out())
        engine.run(f"""
            update {tables.queue} set _gate_state = 'open', _gate_changed_by = {run_id}
            where {self.mine} and _gate_state = 'released' and _gate_row_hash in (select _gate_row_hash from {left_out})""")
        rules = tables.stamp.tests
        pins = sorted({rule.finding.pin for rule in rules.values() if rule.finding and rule.finding.pin})
        version = hashlib.sha256(json.dumps(sorted(rule.fingerprint for rule in rules.values())).encode()).hexdigest()[:12]
        engine.run(f"""
            insert into {tables.queue} (
                {column_list(stored)}, _gate_row_hash, _gate_hashed, _gate_day, _gate_reason, _gate_state, _gate_product,
                _gate_deliveries, _gate_pin, _gate_rule_version, _gate_queued_at, _gate_queued_by
            )
            select
                {cast_list(stored, tables.columns)}, _gate_row_hash, {tables.hashed}, {tables.day(self.window)}, _gate_reason,
                case when _gate_reason = 'rejected' then 'rejected' else 'open' end, {self.product},
                _gate_deliveries, {engine.literals([", ".join(pins) or None, version, tables.stamp.now, run_id])}
            from (
                select
                    *,
                    count(*) over (partition by _gate_row_hash) as _gate_deliveries,
                    row_number() over (partition by _gate_row_hash order by _gate_reason) as _gate_delivery
                from {tables.quarantine}
            ) as bad
            where _gate_delivery = 1 and not exists (
                select 1 from {left_out} as left_out
                join {tables.queue} as stored on stored._gate_row_hash = left_out._gate_row_hash
                where left_out.tonight = bad._gate_row_hash and {self.mine}
            )""")

    def expire(self, now: datetime, limit: timedelta, run_id: int) -> None:
        """Closed rows lose their payloads with age, but not to the run that closed them, which may yet be rolled back."""
        tables = self.tables
        if tables.queue not in tables.present:
            return
        at = self.engine.literal(now)
        old = f"{self.mine} and _gate_state <> 'open' and _gate_queued_at < {self.engine.literal(now - limit)}"
        due = f"{old} and _gate_purged_at is null and coalesce(_gate_changed_by, 0) <> {run_id}"
        if not self.engine.count(f"{tables.queue} where {due}"):
            return
        if tables.repairs in tables.present:
            # A repair must outlive this, to be laid over every rerun. For that it needs only the columns that it sets.
            hashes = f"select _gate_row_hash from {tables.queue} where {due}"
            closed = f"_gate_state <> 'pending' and _gate_purged_at is null and _gate_row_hash in ({hashes})"
            for (names,) in self.engine.rows(f"select distinct _gate_set from {tables.repairs} where {closed}"):
                tables.blank(tables.repairs, f"{closed} and _gate_set = {self.engine.literal(names)}", at, keep=json.loads(names))
        tables.blank(tables.queue, due, at)


def take_back(tables: ModelTables, run_id: int) -> None:
    """Undo what one publish did to the queue and to repairs. What an owner has closed since stays closed."""
    if tables.queue in tables.present:
        tables.engine.run(f"delete from {tables.queue} where _gate_queued_by = {run_id} and _gate_state <> 'rejected'")
        tables.engine.run(f"""
            update {tables.queue}
            set _gate_state = case _gate_state when 'open' then 'released' else 'open' end, _gate_changed_by = null
            where _gate_changed_by = {run_id} and _gate_state <> 'rejected'""")
    if tables.repairs in tables.present:
        tables.engine.run(f"""
            update {tables.repairs} set _gate_state = 'pending', _gate_published_by = null
            where _gate_published_by = {run_id} and _gate_state = 'published'""")
