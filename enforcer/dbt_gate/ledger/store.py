"""The ledger's tables: their layout, their format and their lock."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from typing import Any

from dbt_gate.dbt.connection import Row
from dbt_gate.facts.stored import FORMAT, refuse_newer
from dbt_gate.facts.tables import Table
from dbt_gate.warehouse.base import Engine


def layout(text: str, **others: str) -> dict[str, str]:
    """Columns in order, as text unless `others` names them."""
    kinds = {name: kind for kind, names in others.items() for name in names.split()}
    return {name: kinds.get(name, "text") for name in ["format", *text.split()]} | {"format": "integer"}


#: A new one must start with `gate_`: see the package's `is_ledger_name`.
LAYOUTS = {
    "runs": layout(
        "run_id invocation_id product decision decided_at window_start window_end message publish_id allowed reason actor "
        "counts rules details",
        integer="run_id",
        time="decided_at",
        date="window_start window_end",
    ),
    "findings": layout(
        "run_id invocation_id product test slot check_name model outcome failures denominator observed pin owner message measures",
        integer="run_id failures denominator",
        float="observed",
    ),
    "publications": layout("run_id model_id relation action version checksum details", integer="run_id version"),
    "results": layout("node_id result"),
    "gate_followers": layout("node_id debt"),
    "gate_allowances": layout("product name reason actor allowed_at after_run", time="allowed_at", integer="after_run"),
    # Last, so that it only exists once all the others do.
    "ledger_format": layout(""),
}
INDEXES = {
    "runs": ["run_id", "product, decision, run_id", "publish_id"],
    "findings": ["run_id", "slot, run_id"],
    "publications": ["model_id, run_id", "run_id"],
    "results": ["node_id"],
    "gate_followers": ["node_id"],
}


class Store:
    def __init__(self, engine: Engine) -> None:
        self.engine = engine
        self.exists = False
        #: The format that the ledger was last written in. 0 if it never was.
        self.format = 0

    def table(self, name: str) -> Table:
        return self.engine.dialect.gate_table(name)

    @contextmanager
    def locked(self, keep: bool = True) -> Iterator[None]:
        """A transaction that no other enforcer of this ledger runs beside."""
        with self.engine.transaction(keep):
            self.engine.lock_ledger(self.table("runs"))
            self.open()
            yield

    def open(self) -> None:
        self.exists = self.engine.exists(self.table("ledger_format"))
        self.format = max((int(stored) for (stored,) in self.select("ledger_format", "format")), default=0)
        refuse_newer(self.format, self.table("ledger_format").label)

    def select(self, name: str, columns: str, rest: str = "") -> list[Row]:
        """A ledger that nothing was written to yet reads as empty."""
        if not self.exists:
            return []
        return self.engine.rows(f"select {columns} from {self.table(name)} as {name} {rest}")

    def append(self, name: str, rows: Sequence[Mapping[str, object]]) -> None:
        self.create()
        self.engine.insert(self.table(name), [{"format": FORMAT, **row} for row in rows])

    def replace_by_node(self, name: str, column: str, values: Mapping[str, Any]) -> None:
        """In a table that keeps one dataclass for each node."""
        if values:
            self.create()
            rows = [{"format": FORMAT, "node_id": node, column: asdict(value)} for node, value in values.items()]
            self.engine.replace_rows(self.table(name), f"node_id in ({self.engine.literals(values)})", rows)

    def create(self) -> None:
        """Make the ledger, or bring it up to this format. Call it before any table of the gate schema is written."""
        if self.format == FORMAT:
            return
        present = self.engine.existing(map(self.table, LAYOUTS))
        for name, columns in LAYOUTS.items():
            if self.table(name) not in present:
                self.engine.create(self.table(name), columns, INDEXES.get(name, ()))
                self.engine.comment_as_personal(self.table(name))
        self.engine.close_gate_schema()
        self.engine.insert(self.table("ledger_format"), [{"format": FORMAT}])
        self.exists = True
        self.format = FORMAT
