"""Ask the warehouse whether dbt's own failing tests have their cause in another model. Only counts leave it."""

from collections.abc import Iterable, Mapping
from contextlib import suppress

from dbt_gate.dbt.samples import failures_sql
from dbt_gate.errors import GateError
from dbt_gate.facts.evidence import Result
from dbt_gate.facts.graph import TestNode
from dbt_gate.facts.product import Product, Rule
from dbt_gate.facts.related import Orphans, Retries
from dbt_gate.session import Session


def causes_of(session: Session, product: Product, results: Mapping[str, Result]) -> dict[str, Orphans | Retries]:
    """By test. Call it outside the product's transaction: a query that fails here costs the advice, and not the verdict."""
    causes: dict[str, Orphans | Retries] = {}
    for test in (each.node for each in (*product.tests, *product.watched)):
        result = results.get(test.id)
        if not result or result.status != "fail" or test.ours or test.check not in ("relationships", "unique"):
            continue
        look = _orphans if test.check == "relationships" else _retries
        with suppress(GateError), session.engine.transaction(keep=False):
            if cause := look(session, product, test, result):
                causes[test.id] = cause
    return causes


def _orphans(session: Session, product: Product, test: TestNode, result: Result) -> Orphans | None:
    graph, dialect, subject = product.graph, session.engine.dialect, test.subjects[0]
    target = next((id for id in test.reads if id != subject), subject)
    lineage = graph.in_build_order(frozenset(graph.with_ancestors([target])))
    # Every table may have an `id`, so that name says nothing of an ancestor that is only joined in.
    joins = any(len(graph.nodes[id].parents) > 1 for id in lineage)
    holders = [target] if test.field == "id" and joins else reversed(lineage)

    for holder in (id for id in holders if graph.nodes[id].gated):
        keys = _set_aside(session, holder, test.field)
        rows = keys and session.engine.count(f"({failures_sql(session.project, test, result)}) as orphans where from_field in ({keys})")
        if rows:
            is_upstream = subject not in graph.with_ancestors([holder])
            homes = (holder,) if is_upstream else tuple(dialect.call("upstream_homes", subject, holder))
            return Orphans(rows, target, holder, homes, {id: dialect.call("depends_on_line", id) for id in (target, *homes)})
    return None


def _set_aside(session: Session, holder: str, field: str | None) -> str:
    """SQL for a column's values in the rows that a model left out, tonight or before. Empty if it has no such column."""
    engine, model = session.engine, session.project.model(holder)
    quarantine, queue = (engine.dialect.gate_table(name, model) for name in ("quarantine", "queue"))
    filters = {quarantine: "", queue: " where _gate_state <> 'released'"}
    return " union all ".join(
        f"select {column.sql} from {table}{filters[table]}"
        for table in sorted(engine.existing(filters), key=str)
        for column in engine.dialect.columns_of(table)
        if column.name.lower() == field
    )


def _retries(session: Session, product: Product, test: TestNode, result: Result) -> Retries | None:
    engine, node = session.engine, product.graph.nodes[test.subjects[0]]
    found = _later_grain(product, test)
    if not found or node.gated or not node.relation:
        return None
    collapser, grain = found
    columns = engine.dialect.columns_of(node.relation)
    key = next((column for column in columns if column.name.lower() == test.column), None)
    if key is None:
        return None
    ignored = _plain(grain.args["ignore"])
    payload = engine.dialect.payload(column for column in columns if column.name.lower() not in ignored)
    versions = f"""
        select distinct {key.sql} as _gate_key, {", ".join(f"{value} as _gate_{n}" for n, value in enumerate(payload))}
        from {node.relation}
        where {key.sql} in (select unique_field from ({failures_sql(session.project, test, result)}) as repeated)"""
    keys, different = engine.rows(f"select count(distinct _gate_key), count(*) from ({versions}) as versions")[0]
    return Retries(collapser) if 0 < keys == different else None


def _later_grain(product: Product, test: TestNode) -> tuple[str, Rule] | None:
    """The first gated model below the tested one whose grain is the tested column."""
    below = product.graph.with_descendants(test.subjects, product.scope.lineage)
    for model in (each for each in product.gated if each.id in below):
        for rule in (each.rule for each in model.rules.values() if each.node.check == "grain" and each.rule):
            if not rule.where and rule.outcome != "warn" and _plain(rule.args["key"] or ()) == [test.column]:
                return model.id, rule
    return None


def _plain(names: Iterable[str]) -> list[str]:
    return [name.strip('"`').lower() for name in names]
