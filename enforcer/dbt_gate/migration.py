"""All that the enforcer does about earlier formats. Each later format only adds tables, columns and optional fields.

Format 1 lacks the tables and queue columns that are added here. Its publications have no `identity`, and it kept one step for
rollbacks, in tables without a number. Format 2 has copies of keys, and another journal for attached DuckDB databases.
"""

import re
from collections.abc import Iterator

from dbt_gate.dbt.connection import Row
from dbt_gate.dbt.project import Project
from dbt_gate.decide.guards import unless_allowed
from dbt_gate.decide.settled import without_settled
from dbt_gate.facts.evidence import Evidence
from dbt_gate.facts.product import Model, Product
from dbt_gate.facts.tables import Table, names_of, without
from dbt_gate.facts.verdict import Objection, Policy
from dbt_gate.ledger import runs
from dbt_gate.ledger.store import Store
from dbt_gate.queue.copies import Copies
from dbt_gate.queue.tables import QUEUE, REPAIRS
from dbt_gate.warehouse.base import Engine
from dbt_gate.warehouse.transactional import TransactionalEngine

TABLES_OF_FORMAT_1 = ("runs", "findings", "publications", "results", "ledger_format")


class MigratingStore(Store):
    """A ledger of any format. It is read as it is, and its first write raises the format."""

    def open(self) -> None:
        super().open()
        if self.format == 2 and self.engine.name == "duckdb":
            _finish_old_journal(self.engine, self.table("unfinished"))

    def select(self, name: str, columns: str, rest: str = "") -> list[Row]:
        return [] if self.format == 1 and name not in TABLES_OF_FORMAT_1 else super().select(name, columns, rest)

    def create(self) -> None:
        if self.format in (1, 2) and isinstance(self.engine, TransactionalEngine):
            _migrate_tables(self.engine)
        super().create()


def _migrate_tables(engine: TransactionalEngine) -> None:
    """A ledger of format 2 may still have queues of format 1."""
    tables = engine.tables_beside(engine.dialect.gate_table("runs"))
    queues = [table for table in tables if table.name.endswith("__queue")]
    repairs = [table for table in tables if table.name.endswith("__repairs")]
    # No rollback needs the keys that a publish added, and no purge would reach them.
    for table in (table for table in tables if re.fullmatch(r".+__keys_\d+", table.name)):
        engine.drop_table(table)
    for table, layout in (dict.fromkeys(queues, QUEUE) | dict.fromkeys(repairs, REPAIRS)).items():
        for column in without(engine.typed(layout), names_of(engine.dialect.columns_of(table))):
            engine.add_column(table, column)
    for table in repairs:
        _give_rejections_their_rows(engine, table, queues)


def _give_rejections_their_rows(engine: TransactionalEngine, repairs: Table, queues: list[Table]) -> None:
    """Format 1 knew a rejected row by its hash alone. With its values, the rejection can follow the row like any other."""
    is_bare = "kept._gate_action = 'reject' and kept._gate_about is null and kept._gate_purged_at is null"
    if not engine.has_rows(f"{repairs} as kept where {is_bare}"):
        return
    copies = Copies(engine)
    columns = copies.payload_of(repairs)
    values = {column.sql: f"queued.{column.sql}" for column in columns}
    values["_gate_about"] = "kept._gate_hashed"
    values["_gate_telling"] = "case when queued._gate_reason in ('rejected', 'conflicting key') then kept._gate_hashed end"
    # A long name is cut, so it does not tell which queue is the model's. The hash does.
    for queue in queues:
        rejected = f"{queue} as kept where _gate_state = 'rejected' and _gate_purged_at is null"
        rows = f"(select {copies.typed(queue, columns)}, _gate_row_hash, _gate_reason from {rejected}) as queued"
        engine.update(repairs, values, f"{is_bare} and kept._gate_row_hash = queued._gate_row_hash", rows)


def _finish_old_journal(engine: Engine, journal: Table) -> None:
    """The statements that share a receipt are one transaction, which has committed if that table exists."""
    if not engine.exists(journal):
        return
    steps = engine.rows(f"select receipt, statement from {journal} order by step")
    receipts = list(dict.fromkeys(receipt for receipt, _ in steps if receipt))
    for receipt in receipts:
        if not engine.has_rows(f"duckdb_tables() where table_name = {engine.literal(receipt.rpartition('.')[2])}"):
            engine.run(";\n".join(["begin", *(statement for its, statement in steps if its == receipt), "commit"]))
    for statement in (statement for receipt, statement in steps if not receipt):
        engine.run(statement)
    for table in (journal, *receipts):
        engine.run(f"drop table {table}")


def upgrade_mistakes(project: Project, store: Store, others: list[str]) -> list[str]:
    """What a project of format 1 is told, after the `others` that stop it."""
    if store.format != 1:
        return []
    mistakes = []
    for model in (project.model(node.id) for node in project.graph.nodes.values() if node.published):
        if elsewhere := project.dialect.history_elsewhere(model):
            mistakes.append(f"The history of {model.label} is in {elsewhere.label}.")
    return [*mistakes, project.dialect.call("upgrade_steps")] if mistakes or others else []


def upgrade_objections(store: Store, product: Product, evidence: Evidence, policy: Policy) -> Iterator[Objection]:
    """Under format 1, ref() gave a published parent's batch. Only a person can say whether a model relies on that."""
    if not readers_of_history(product) or not _awaits_upgrade(store, product.name):
        return
    for model in readers_of_history(without_settled(product, evidence)[0]):
        parents = ", ".join(product.graph.nodes[parent].label for parent in model.histories_read)
        harm = (
            f"{model.label} reads {parents} through ref(), which gave one batch before the upgrade and now gives all of history. "
            "For the batch, write `dbt_gate.batch(ref(...))` and rebuild"
        )
        yield from unless_allowed("upgrade", harm, product, evidence, policy)


def _awaits_upgrade(store: Store, product: str) -> bool:
    """Whether it was decided under format 1, and has not been published since."""
    return not runs.newest(store, product, "publish", "format > 1") and bool(runs.entries(store, product, "format = 1", limit=1))


def readers_of_history(product: Product) -> list[Model]:
    """A follower that is built whole only gains by the change, but an incremental one would add all of history each night."""
    required = [model for model in product.models.values() if model.id in product.scope.own or not model.node.published]
    return [model for model in (*required, *product.incremental_followers) if model.histories_read]
