"""Give a model a table that is not yet its own: one under its old name, or one with another seal."""

from abc import ABC, abstractmethod
from contextlib import nullcontext
from dataclasses import dataclass

from dbt_gate.facts.product import Model
from dbt_gate.facts.publication import Publication
from dbt_gate.facts.tables import Table
from dbt_gate.ledger import status
from dbt_gate.publish.in_place import InPlace
from dbt_gate.publish.strategy import Record


@dataclass(frozen=True)
class StatusMove:
    """A product's rows of `gate_status` follow its tables to another schema."""

    product: str
    source: Table
    destination: Table
    #: Whether another of its tables is still beside the source.
    keep_source: bool


class Handover(ABC):
    """Each method records the change too."""

    @abstractmethod
    def move(self, old: Table, table: Table, rows: StatusMove | None, record: Record, publication: Publication) -> None:
        """Whatever has the new name goes, and a view is left at the old one."""

    @abstractmethod
    def seal(self, model: Model, table: Table, zone: str, record: Record, publication: Publication) -> None: ...


class InPlaceHandover(Handover):
    def __init__(self, strategy: InPlace) -> None:
        self.strategy, self.engine = strategy, strategy.engine

    def move(self, old: Table, table: Table, rows: StatusMove | None, record: Record, publication: Publication) -> None:
        engine = self.engine
        with engine.vacating(table) if engine.exists(table) else nullcontext():
            engine.move(old, table)
        if rows:
            self._move_status(rows)
        self.strategy.write_ledger(record, [publication])

    def seal(self, model: Model, table: Table, zone: str, record: Record, publication: Publication) -> None:
        self.engine.set_seal(table, self.strategy.seal_for(model))
        self.strategy.write_status(record)
        self.strategy.write_ledger(record, [publication])

    def _move_status(self, rows: StatusMove) -> None:
        """The source's rows win. Any at the destination are of holds for this very move, or were copied with another table."""
        engine, mine = self.engine, f"product = {self.engine.literal(rows.product)}"
        if not engine.exists(rows.destination):
            engine.create(rows.destination, status.COLUMNS, ["product, day"])
        moving = engine.rows(f"select {', '.join(status.COLUMNS)} from {rows.source} where {mine}")
        if moving:
            replaced = status.on_days(engine, rows.product, [day for _, day, *_ in moving])
            engine.replace_rows(rows.destination, replaced, [dict(zip(status.COLUMNS, row, strict=True)) for row in moving])
        if not rows.keep_source:
            engine.delete(rows.source, mine)
