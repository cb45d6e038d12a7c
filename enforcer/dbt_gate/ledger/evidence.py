"""Gather a product's evidence from the warehouse and the ledger."""

import json
from collections.abc import Iterable, Mapping
from typing import Any

from dbt_gate.facts.evidence import Evidence, EvidenceRow, Result, Stamp
from dbt_gate.facts.product import Model, Product, Test
from dbt_gate.facts.tables import Table
from dbt_gate.ledger import runs
from dbt_gate.ledger.publications import current_publications
from dbt_gate.ledger.results import merged_results
from dbt_gate.ledger.store import Store, refuse_newer
from dbt_gate.warehouse.base import Engine


def gather(store: Store, product: Product, invocation_id: str, given: Mapping[str, Result]) -> Evidence:
    """Call it inside the publishing transaction. Reading a stamp keeps a build from swapping that model until the end."""
    engine, project = store.engine, store.engine.project
    stamps = read_stamps(engine, product.gated)
    candidates = {project.own_table(node): node for node in stamps}
    present = sorted(engine.existing(candidates), key=str)
    engine.hold_still(present)

    results = merged_results(store, given, product.graph.evidence_of([product.scope]))
    builds: list[Stamp | Result] = [*stamps.values(), *results.values()]
    marks = [mark for build in builds for mark in build.marks]
    publishing = {model.id for model in product.gated if model.publish} | {mark["read"] for mark in marks if "read" in mark}
    last_publish = runs.newest(store, product.name, "publish")
    now, window = project.clock
    return Evidence(
        invocation_id=invocation_id,
        window=window,
        now=now,
        results=results,
        given=frozenset(given.keys() & results.keys()),
        stamps=stamps,
        rows=read_evidence_rows(engine, product.tests),
        candidate_rows={candidates[table]: engine.count(table) for table in present},
        publications=current_publications(store, publishing),
        last_published_at=last_publish.decided_at if last_publish else None,
    )


def read_stamps(engine: Engine, models: Iterable[Model]) -> dict[str, Stamp]:
    tables = {engine.project.gate_table("stamp", model): model.id for model in models}
    return {node: Stamp.from_json(json.loads(text)) for node, (text,) in read_single_rows(engine, tables, "stamp").items()}


def read_evidence_rows(engine: Engine, tests: Iterable[Test]) -> dict[str, EvidenceRow]:
    tables = {test.table: test.id for test in tests if test.table}
    rows = {}
    for test, row in read_single_rows(engine, tables, ", ".join(EvidenceRow.__dataclass_fields__)).items():
        values = dict(zip(EvidenceRow.__dataclass_fields__, row, strict=True))
        # Some adapters give every number as a Decimal.
        for name, number in (("failures", int), ("denominator", int), ("observed", float)):
            values[name] = None if values[name] is None else number(values[name])
        rows[test] = EvidenceRow(**values)
    return rows


def read_single_rows(engine: Engine, tables: Mapping[Table, str], columns: str) -> dict[str, list[Any]]:
    """The one row of each table that exists and has exactly one, by the id that `tables` gives it."""
    present = sorted(engine.existing(tables), key=str)
    if not present:
        return {}
    formats = engine.rows(" union all ".join(f"select {n} as place, max(format), count(*) from {t}" for n, t in enumerate(present)))
    for place, stored, _ in formats:
        refuse_newer(stored or 0, present[int(place)])
    selects = [f"select {place} as place, {columns} from {present[int(place)]}" for place, _, count in formats if count == 1]
    return {tables[present[int(place)]]: row for place, *row in (engine.rows(" union all ".join(selects)) if selects else [])}
