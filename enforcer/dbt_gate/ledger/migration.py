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
            engine.run(f"drop table {table}")
