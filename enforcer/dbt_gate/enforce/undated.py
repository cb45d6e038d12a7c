"""Count the rows that a plain model leaves out of every window. A gated model's build counts its own."""

from collections.abc import Mapping
from contextlib import suppress

from dbt_gate.errors import GateError
from dbt_gate.facts.evidence import Result
from dbt_gate.facts.product import Product
from dbt_gate.facts.stamp import Undated
from dbt_gate.ledger import runs
from dbt_gate.session import Session
from dbt_gate.warehouse.base import Engine


def undated_in_plain_models(
    session: Session, product: Product, results: Mapping[str, Result], compiled: Mapping[str, str]
) -> dict[str, Undated]:
    """By model. Call it outside the product's transaction: a query that fails here costs the count, and not the verdict."""
    found = {}
    for node in sorted(product.scope.lineage & results.keys() & compiled.keys()):
        marks = [(mark.column, mark.window) for mark in results[node].marks if mark.column and mark.window]
        if product.graph.nodes[node].gated or results[node].broke or not marks:
            continue
        with suppress(GateError):
            counts = {}
            for column, window in marks:
                filter = session.engine.dialect.call("marked_window_filter", column, window.to_json(), True)
                counts[column] = _count(session.engine, compiled[node], filter, column)
            if rows := sum(counts.values()):
                columns = tuple(column for column, count in counts.items() if count)
                found[node] = Undated(columns, rows, new=max(0, rows - _reported(session, product, node)))
    return found


def _count(engine: Engine, sql: str, filter: str, column: str) -> int:
    undated, anyway = (f"{rows} as counted" for rows in engine.dialect.call("undated_queries", sql, filter, column))
    rows = engine.count(undated)
    return max(0, rows - engine.count(anyway)) if rows else 0


def _reported(session: Session, product: Product, node: str) -> int:
    """How many there were at the last publish."""
    last = runs.newest(session.store, product.name, "publish")
    where = f"where run_id = {last.run_id if last else 0} and slot = {session.engine.literal(f'{node}/in_window')}"
    return sum(int(rows) for (rows,) in session.store.select("findings", "denominator", where))
