"""Record an owner's repairs and rejections. The next build lays them over its input; raw data is never touched."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date

from dbt_gate.errors import DatabaseError, GateError
from dbt_gate.facts.tables import column_list
from dbt_gate.facts.window import Window, real_now
from dbt_gate.ledger.runs import actor
from dbt_gate.queue.tables import REPAIRS, ModelTables, cast_list, is_absent
from dbt_gate.queue.values import typed_values

IN_FORCE = "_gate_state <> 'withdrawn'"
TRAIL = "_gate_fix_id, _gate_action, _gate_set, _gate_state, _gate_by, _gate_at, _gate_why"


class BadConditionError(GateError):
    def __init__(self, tables: ModelTables, error: DatabaseError) -> None:
        super().__init__(f"--where is not a condition on the columns of {tables.model.label}. {error}")


@dataclass(frozen=True)
class Choice:
    """Which rows a command is about: by hash, or the start of one, or by SQL over their columns."""

    hashes: tuple[str, ...] = ()
    where: str | None = None


@dataclass(frozen=True)
class Fixed:
    rows: int
    days: list[date | None]


class Fixes:
    def __init__(self, tables: ModelTables, window: Window | None) -> None:
        """`window` is that of the model's last build, if its products have one."""
        self.tables, self.engine, self.window = tables, tables.engine, window

    def set_aside(self) -> str:
        """SQL for the rows that can be mended: the open ones of the queue, and those of the last build, which may be held."""
        tables, ours = self.tables, "_gate_row_hash, _gate_hashed, _gate_day, _gate_reason"
        sources = [
            f"""select {column_list(tables.columns)}, _gate_row_hash, _gate_hashed, {tables.day(self.window)} as _gate_day,
                _gate_reason, _gate_built_hash, 2 as _gate_source from {tables.last_set_aside()} as held"""
        ]
        if tables.queue in tables.present:
            payload = cast_list(tables.columns, tables.payload_of(tables.queue))
            source = "case when _gate_purged_at is null then 1 else 3 end"
            sources.append(f"select {payload}, {ours}, _gate_row_hash, {source} from {tables.queue} where _gate_state = 'open'")
        return " union all ".join(sources)

    def chosen(self, choice: Choice, rows: str, among: str) -> str:
        """A scratch table of the chosen ones of `rows`, one for each hash."""
        engine = self.engine
        conditions = [f"({choice.where}\n)"] if choice.where else []
        for start in choice.hashes:
            usable = re.fullmatch("[0-9a-f]{6,32}", start.lower())
            like = f"(_gate_row_hash like '{start.lower()}%' or _gate_built_hash like '{start.lower()}%')"
            found = engine.count(f"(select distinct _gate_row_hash from ({rows}) as bad where {like}) as hashes") if usable else 0
            if found != 1:
                listing = f"`dbt-gate quarantine list {self.tables.model.label}` and `dbt-gate explain` show the hashes"
                raise GateError(f"{'Several' if found else 'None'} of {among} {'have' if found else 'has'} the hash `{start}`. {listing}.")
            conditions.append(like)
        ranked = "select *, row_number() over (partition by _gate_row_hash order by _gate_source) as _gate_rank"
        try:
            table = engine.scratch(
                "chosen",
                f"select * from ({ranked} from ({rows}) as bad where {' or '.join(conditions)}) as ranked where _gate_rank = 1",
            )
        except DatabaseError as error:
            if not choice.where:
                raise
            raise BadConditionError(self.tables, error) from None
        if not engine.count(table):
            raise GateError(f"--where matches none of {among}. Nothing was changed.")
        return table

    def choose_set_aside(self, choice: Choice) -> str:
        tables = self.tables
        tables.fit(tables.repairs, REPAIRS)
        rejected = f"select _gate_row_hash from {tables.repairs} where _gate_action = 'reject'"
        rows = f"select * from ({self.set_aside()}) as set_aside where {is_absent('set_aside', rejected)}"
        return self.chosen(choice, rows, "the open or held rows")

    def repair(self, choice: Choice, values: Mapping[str, str | None], why: str) -> Fixed:
        """A second repair of a row takes the first one's place, and keeps what that one set."""
        tables, engine = self.tables, self.engine
        typed = typed_values(engine, tables.columns, values)
        chosen = self.choose_set_aside(choice)
        if engine.count(f"{chosen} where _gate_source = 3"):
            raise GateError("A row whose payload was purged cannot be repaired, only rejected. Nothing was changed.")

        stored = tables.fit(tables.repairs, REPAIRS)
        payload, identity = cast_list(tables.columns, stored), "_gate_row_hash, _gate_hashed, _gate_day"
        earlier = f"from {tables.repairs} where {IN_FORCE} and _gate_row_hash in (select _gate_row_hash from {chosen})"
        sides = engine.scratch(
            "sides",
            f"""select {payload}, {identity}, _gate_side, _gate_set {earlier}
            union all
            select {column_list(tables.columns)}, {identity}, _gate_side, '[]'
            from {chosen} as chosen cross join (select 'before' as _gate_side union all select 'after') as both_sides
            where {is_absent("chosen", f"select _gate_row_hash {earlier}")}""",
        )
        mended = ", ".join(
            f"case when _gate_side = 'after' then {typed[column.name]} else {column.sql} end as {column.sql}"
            if column.name in typed
            else column.sql
            for column in tables.columns
        )
        rows = engine.scratch("mended", f"select {mended}, {identity}, _gate_side, _gate_set from {sides}")
        after = engine.scratch("after", f"select {column_list(tables.columns)} from {rows} where _gate_side = 'after'")
        if refusals := engine.dialect.call("screen", tables.model.id, after):
            raise GateError(f"The repair would store a prohibited value, so nothing was changed. {' '.join(refusals)}")

        fix_id = self.supersede(chosen)
        for (already_set,) in engine.rows(f"select distinct _gate_set from {rows}"):
            now_set = json.dumps(sorted({*json.loads(already_set), *typed}))
            engine.run(f"""
                insert into {tables.repairs} ({column_list(stored)}, {identity}, _gate_side, {TRAIL})
                select {cast_list(stored, tables.columns)}, {identity}, _gate_side, {self.trail(fix_id, "repair", now_set, why)}
                from {rows} where _gate_set = {engine.literal(already_set)}""")
        return self.summary(chosen)

    def reject(self, choice: Choice, why: str) -> Fixed:
        tables, chosen = self.tables, self.choose_set_aside(choice)
        fix_id = self.supersede(chosen)
        self.engine.run(f"""
            insert into {tables.repairs} (_gate_row_hash, _gate_hashed, _gate_day, _gate_side, {TRAIL})
            select _gate_row_hash, _gate_hashed, _gate_day, 'after', {self.trail(fix_id, "reject", "[]", why)} from {chosen}""")
        if tables.queue in tables.present:
            self.engine.run(f"""
                update {tables.queue} set _gate_state = 'rejected'
                where _gate_state = 'open' and _gate_row_hash in (select _gate_row_hash from {chosen})""")
        return self.summary(chosen)

    def withdraw(self, choice: Choice, why: str) -> Fixed:
        tables = self.tables
        tables.fit(tables.repairs, REPAIRS)
        repaired = f"{IN_FORCE} and _gate_action = 'repair' and _gate_side = 'before'"
        rows = f"select *, _gate_row_hash as _gate_built_hash, 1 as _gate_source from {tables.repairs} where {repaired}"
        chosen = self.chosen(choice, rows, "the repairs in force")
        self.end_repairs(f"select _gate_row_hash from {chosen}", why)
        return self.summary(chosen)

    def supersede(self, chosen: str) -> int:
        """End the repairs that these rows have, and give the number of the fix that takes their place."""
        fix_id = int(self.engine.rows(f"select coalesce(max(_gate_fix_id), 0) + 1 from {self.tables.repairs}")[0][0])
        self.end_repairs(f"select _gate_row_hash from {chosen}", f"replaced by fix {fix_id}")
        return fix_id

    def end_repairs(self, hashes: str, why: str) -> None:
        note = self.engine.literal({"by": actor(), "at": real_now(), "why": why})
        self.engine.run(f"""
            update {self.tables.repairs} set _gate_state = 'withdrawn', _gate_withdrawn = {note}
            where {IN_FORCE} and _gate_action = 'repair' and _gate_row_hash in ({hashes})""")

    def trail(self, fix_id: int, action: str, columns_set: str, why: str) -> str:
        state = "pending" if action == "repair" else "closed"
        return self.engine.literals([fix_id, action, columns_set, state, actor(), real_now(), why])

    def summary(self, chosen: str) -> Fixed:
        days = self.engine.rows(f"select _gate_day, count(*) from {chosen} group by 1 order by 1")
        return Fixed(sum(count for _, count in days), [day for day, _ in days])
