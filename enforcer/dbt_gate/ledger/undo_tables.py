"""What is kept of a step, as `<model>__<kind>_<run>`.

`replaced` has the rows that it removed, and `added` the hashes of those that it added.
"""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from dbt_gate.facts.product import Model
from dbt_gate.facts.publication import Publication, RowsUndo
from dbt_gate.facts.tables import Column, Table, only
from dbt_gate.warehouse.base import Engine
from dbt_gate.warehouse.transactional import TransactionalEngine

REPLACED, ADDED = "replaced", "added"
_ENDING = re.compile(rf"__({REPLACED}|{ADDED})(?:_(\d+))?$")


@dataclass(frozen=True)
class UndoTable:
    table: Table
    kind: str
    step: int | None

    @property
    def purpose(self) -> str:
        return _purpose(self.kind, self.step)


def undo_table(engine: Engine, model: Model, kind: str, step: int | None) -> Table:
    return engine.dialect.gate_table(_purpose(kind, step), model)


def undo_tables_among(tables: Iterable[Table]) -> list[UndoTable]:
    """The undo tables of any model, deleted ones too."""
    endings = [(table, _ENDING.search(table.name)) for table in tables]
    return [UndoTable(table, ending[1], int(ending[2]) if ending[2] else None) for table, ending in endings if ending]


def undo_tables_of(engine: TransactionalEngine, models: Iterable[Model]) -> dict[str, list[UndoTable]]:
    """The undo tables that exist, by the model's id."""
    # A long name is cut to make room for its ending, so a model has one stem for each length of ending.
    by_stem: dict[tuple[str, int], list[UndoTable]] = defaultdict(list)
    endings = {}
    for each in undo_tables_among(engine.tables_beside(engine.dialect.gate_table("runs"))):
        by_stem[each.table.name.removesuffix(each.purpose), len(each.purpose)].append(each)
        endings[len(each.purpose)] = each.purpose

    def tables_of(model: Model) -> list[UndoTable]:
        stems = [(engine.dialect.gate_table(ending, model).name.removesuffix(ending), length) for length, ending in endings.items()]
        return [each for stem in stems for each in by_stem[stem]]

    return {model.id: tables_of(model) for model in models}


def identity_of(published: Publication, columns: Iterable[Column]) -> list[Column]:
    """The columns that a step's hashes are over. Where it has only their names, `columns` gives their types."""
    assert isinstance(published.undo, RowsUndo)
    return list(published.undo.identity) or only(columns, published.columns)


def _purpose(kind: str, step: int | None) -> str:
    return kind if step is None else f"{kind}_{step}"
