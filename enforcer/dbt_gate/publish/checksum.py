"""A batch's checksum. It names the batch in the ledger, and no row is ever compared by it."""

import hashlib
import json
from collections.abc import Sequence

from dbt_gate.facts.tables import Column, Table, names_of
from dbt_gate.warehouse.base import Engine

RECIPE = "v2:"


def checksum_of(engine: Engine, table: Table, columns: Sequence[Column]) -> str:
    """A sum does not depend on row order."""
    columns = sorted(columns, key=lambda column: column.name)
    term = engine.dialect.call("checksum_term", [column.of("new_row") for column in columns]) if columns else "0"
    ((count, total),) = engine.rows(f"select count(*), coalesce(sum({term}), 0) from {table} as new_row")
    return RECIPE + hashlib.sha256(json.dumps([names_of(columns), int(count), int(total)]).encode()).hexdigest()[:32]
