"""All that the enforcer knows of earlier formats."""

import re

from dbt_gate.warehouse.base import Engine
from dbt_gate.warehouse.transactional import TransactionalEngine


def migrate(engine: Engine, stored_format: int) -> None:
    """Call it under the ledger's lock, in the transaction that raises the format."""
    if stored_format == 2 and isinstance(engine, TransactionalEngine):
        _drop_key_copies(engine)


def _drop_key_copies(engine: TransactionalEngine) -> None:
    """Format 2 kept the keys that each publish added. No rollback needs them, and no purge would reach them."""
    for table in engine.tables_beside(engine.dialect.gate_table("runs")):
        if re.fullmatch(r".+__keys_\d+", table.name):
            engine.drop_table(table)


def finish_old_journal(engine: Engine) -> None:
    """Format 2 left its journal for attached DuckDB databases in `unfinished`. A statement with a receipt is in that database's commit."""
    journal = engine.dialect.gate_table("unfinished")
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
