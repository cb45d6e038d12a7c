"""Record an owner's repairs and rejections. The next build lays them over its input; raw data is never touched."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date

from dbt_gate.errors import GateError
from dbt_gate.facts import Json
from dbt_gate.facts.tables import Table, column_list
from dbt_gate.facts.window import Window, real_now
from dbt_gate.ledger.runs import actor
from dbt_gate.queue import choosing
from dbt_gate.queue.choosing import Choice, NoSuchRowError, as_repaired, choose
from dbt_gate.queue.recognising import standing, with_cells_of
from dbt_gate.queue.retracting import schedule_retractions
from dbt_gate.queue.tables import IN_FORCE, ModelTables
from dbt_gate.queue.values import typed_values
from dbt_gate.warehouse.base import Engine

IDENTITY = {name: name for name in ("_gate_row_hash", "_gate_last_hash", "_gate_hashed", "_gate_day", "_gate_deliveries")}


@dataclass(frozen=True)
class Repaired:
    rows: int
    days: list[date | None]
    #: What else the owner should know.
    note: str = ""
    #: Each cell of a file that was changed.
    changes: tuple[Json, ...] = ()


class Repairer:
    def __init__(self, tables: ModelTables, window: Window | None) -> None:
        """`window` is that of the model's last build, if its products have one."""
        self.tables, self.engine, self.window = tables, tables.engine, window
        tables.begin_writing()
        tables.fit(tables.repairs)

    def repair(self, choice: Choice, values: Mapping[str, str | None], why: str) -> Repaired:
        """Rows that are already repaired are chosen only if no other row matches, so that a wide condition leaves them alone."""
        tables, note = self.tables, ""
        typed = typed_values(self.engine, tables.columns, values)
        waiting = choosing.waiting(tables, self.window)
        try:
            chosen = choose(tables, choice, waiting, "the open or held rows")
        except NoSuchRowError:
            everything = f"(select * from {waiting} as waiting union all select * from {choosing.repaired(tables)} as repaired)"
            chosen = choose(tables, choice, everything, "the open, held or repaired rows")
            note = "This takes the place of an earlier repair."
        cells = ", ".join(f"{typed.get(column.name, f'cast(null as {column.type})')} as {column.sql}" for column in tables.columns)
        self.record_repairs(chosen, f"select {cells}, _gate_row_hash, {tables.listing(list(typed))} as _gate_set from {chosen}", why)
        return self.summary(chosen, note)

    def record_repairs(self, chosen: str, edits: str, why: str) -> None:
        """`edits` is SQL for a row for each chosen one, with the values of the columns in its `_gate_set`.

        A second repair of a row takes the first one's place, and keeps what that one set.
        """
        tables, engine = self.tables, self.engine
        if mistakes := engine.dialect.call("mistakes_in_repairing", engine.dialect.call("node_of", tables.model.id)):
            raise GateError(f"{mistakes[0]} Nothing was changed.")
        if engine.count(f"{chosen} where _gate_is_blank"):
            raise GateError("A row whose payload was erased cannot be repaired, only rejected or withdrawn. Nothing was changed.")
        edits = engine.scratch("edits", edits)
        edited = with_cells_of(tables, as_repaired(tables, chosen), edits, choosing.DETAILS)
        after = engine.scratch("after", f"select * from {edited} as edited")
        if refusals := engine.dialect.call(
            "screen", tables.model.id, engine.scratch("screened", f"select {column_list(tables.columns)} from {after}")
        ):
            raise GateError(f"The repair would store a prohibited value, so nothing was changed. {' '.join(refusals)}")

        telling = self._telling_columns(chosen)
        shaped = engine.scratch(
            "shaped",
            f"""
            select
                chosen._gate_row_hash, edits._gate_set as now_set, earlier._gate_set as was_set, earlier._gate_about as was_about,
                earlier._gate_telling as was_telling, chosen._gate_unfit as unfit, chosen._gate_source = {choosing.REPAIR} as is_stale
            from {chosen} as chosen
            join {edits} as edits on edits._gate_row_hash = chosen._gate_row_hash
            left join {tables.rows_of(tables.repairs, standing(tables, "after"))} as earlier
                on earlier._gate_row_hash = chosen._gate_row_hash""",
        )
        fix_id = self._supersede(chosen)
        parts = "now_set, was_set, was_about, was_telling, unfit, is_stale"
        shape = " || '|' || ".join(f"coalesce(cast({part} as text), '')" for part in parts.split(", "))
        for name, now_set, was_set, was_about, was_telling, unfit, is_stale in engine.rows(
            f"select distinct {shape}, {parts} from {shaped}"
        ):
            setting = _names(now_set) + _names(was_set)
            self._refuse_unfit(unfit, setting)
            # Where the row's raw values are those of an older build, the next one may not have them.
            about = _names(was_about or was_set) + ([] if is_stale else _names(now_set))
            ours = self._trail(fix_id, "repair", why) | {
                "_gate_set": tables.listing(setting),
                "_gate_about": tables.listing(about),
                "_gate_telling": tables.listing(_names(was_telling) + telling),
            }
            these = f"_gate_row_hash in (select _gate_row_hash from {shaped} where {shape} = {engine.literal(name)})"
            for side, rows in (("before", chosen), ("after", after)):
                tables.insert(tables.repairs, ours | {"_gate_side": f"'{side}'"}, rows, these)

    def reject(self, choice: Choice, why: str) -> Repaired:
        tables = self.tables
        chosen = choose(tables, choice, choosing.waiting(tables, self.window), "the open or held rows")
        ours = self._trail(self._supersede(chosen), "reject", why) | {
            "_gate_side": "'after'",
            "_gate_set": "'[]'",
            "_gate_about": "case when not _gate_is_blank then coalesce(_gate_about, _gate_hashed) end",
            "_gate_telling": f"case when not _gate_is_blank then {tables.listing(self._telling_columns(chosen))} end",
            "_gate_purged_at": f"case when _gate_is_blank then {self.engine.literal(real_now())} end",
        }
        tables.insert(tables.repairs, ours, chosen)
        if tables.queue in tables.present:
            is_chosen = f"_gate_row_hash in (select _gate_row_hash from {chosen})"
            self.engine.update(tables.queue, {"_gate_state": "'rejected'"}, f"_gate_state = 'open' and {is_chosen}")
        return self.summary(chosen)

    def withdraw(self, choice: Choice, why: str) -> Repaired:
        tables = self.tables
        chosen = choose(tables, choice, choosing.repaired(tables), "the repairs in force")
        self._end(chosen, why)
        stays = tables.stamp.traits.carries and not tables.model.publish
        return self.summary(chosen, "Where `append` or `merge` has published it, it stays. To change it there, repair it again." * stays)

    def summary(self, chosen: str, note: str = "") -> Repaired:
        days = self.engine.rows(f"select _gate_day, count(*) from {chosen} group by 1 order by 1")
        return Repaired(sum(count for _, count in days), [day for day, _ in days], note)

    def _refuse_unfit(self, unfit: str, setting: list[str]) -> None:
        """Refuse if a stored value does not fit its column's new type, and the model will not read the row again."""
        for column in self.tables.columns if self.tables.stamp.traits.carries else ():
            if f"[{column.name}]" in unfit and column.name not in setting:
                raise GateError(
                    f"A row's `{column.name}` does not fit the column's new type, {column.type}. Set it too. Nothing was changed."
                )

    def _telling_columns(self, chosen: str) -> list[str]:
        """The columns in which the chosen rows differ from others that have their keys."""
        tables, dialect = self.tables, self.engine.dialect
        if not tables.key:
            return []
        groups = [dialect.comparable(column, "side") for column in tables.key] + ["_gate_day"] * tables.stamp.traits.by_day
        differences = []
        for place, column in enumerate(tables.hashed):
            text = f"coalesce('=' || {dialect.canonical_text(column, 'side')}, '')"
            differences.append(f"min({text}) <> max({text}) as differs_{place}")
        (differing,) = self.engine.rows(f"""
            select {", ".join(f"max(case when differs_{place} then 1 else 0 end)" for place in range(len(differences)))}
            from (
                select {", ".join(differences)}
                from ({choosing.newest(choosing.set_aside(tables, self.window))}) as side
                left join (select _gate_row_hash as _gate_chosen from {chosen}) as chosen on _gate_chosen = _gate_row_hash
                where {" and ".join(f"side.{column.sql} is not null" for column in tables.key)}
                group by {", ".join(groups)}
                having count(_gate_chosen) > 0
            ) as conflicts""")
        return [column.name for column, differs in zip(tables.hashed, differing, strict=True) if differs]

    def _supersede(self, chosen: str) -> int:
        """End the repairs that these rows have, and give the number of the one that takes their place."""
        fix_id = int(self.engine.rows(f"select coalesce(max(_gate_fix_id), 0) + 1 from {self.tables.repairs}")[0][0])
        self._end(chosen, f"replaced by fix {fix_id}")
        return fix_id

    def _end(self, chosen: str, why: str) -> None:
        names = f"select _gate_row_hash from {chosen}"
        schedule_retractions(self.tables, f"_gate_row_hash in ({names})")
        end_repairs(self.engine, self.tables.repairs, names, why)

    def _trail(self, fix_id: int, action: str, why: str) -> dict[str, str]:
        state = "pending" if action == "repair" else "closed"
        trail = {"fix_id": fix_id, "action": action, "state": state, "by": actor(), "at": real_now(), "why": why}
        return IDENTITY | {f"_gate_{name}": self.engine.literal(value) for name, value in trail.items()}


def end_repairs(engine: Engine, repairs: Table, names: str, why: str) -> None:
    note = engine.literal({"by": actor(), "at": real_now(), "why": why})
    ending = f"{IN_FORCE} and _gate_action = 'repair' and _gate_row_hash in ({names})"
    engine.update(repairs, {"_gate_state": "'withdrawn'", "_gate_withdrawn": note}, ending)


def _names(listed: str | None) -> list[str]:
    return list(json.loads(listed or "[]"))
