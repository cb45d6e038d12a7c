"""Gather a product's evidence from the warehouse and the ledger."""

import json
from collections.abc import Iterable, Mapping
from typing import Any

from dbt_gate.errors import DatabaseError
from dbt_gate.facts.evidence import Evidence, EvidenceRow, Result
from dbt_gate.facts.product import Model, Product, Test
from dbt_gate.facts.publication import Publication
from dbt_gate.facts.stamp import Judgement, Stamp
from dbt_gate.facts.stored import decoded, refuse_newer
from dbt_gate.facts.tables import Table
from dbt_gate.facts.window import Clock
from dbt_gate.ledger import runs
from dbt_gate.ledger.publications import current_publications
from dbt_gate.ledger.results import merged_results
from dbt_gate.ledger.store import Store
from dbt_gate.warehouse.base import Engine


def gather(store: Store, product: Product, clock: Clock, invocation_id: str, given: Mapping[str, Result], ran: Iterable[str]) -> Evidence:
    """Call it inside the publishing transaction. Reading a stamp keeps a build from swapping that model until the end."""
    engine = store.engine
    stored = read_stamps(engine, product.stamped)
    publications = current_publications(store, [model.id for model in product.stamped if model.publish])
    overwritten = _overwritten_by_dry_runs(stored, publications, invocation_id)
    stamps = stored | overwritten
    candidates = {model.candidate: model.id for model in product.gated if model.candidate and model.id in stamps}
    present = sorted(engine.existing(candidates), key=str)
    engine.hold_still(present)
    engine.insist_on(lambda: _refuse_rebuilt(engine, product, stored))

    results = merged_results(store, given, product.graph.evidence_of([product.scope]))
    builds: list[Stamp | Result] = [*stamps.values(), *results.values()]
    read = {mark.read for build in builds for mark in build.marks if mark.read}
    views = {model.id for model, _ in product.views}
    last_hold = runs.newest(store, product.name, "hold") if product.has_post_hooks else None
    last_publish = runs.newest(store, product.name, "publish")
    return Evidence(
        invocation_id=invocation_id,
        window=clock.window,
        now=clock.now,
        results=results,
        given=frozenset(given.keys() & results.keys()),
        stamps={node: stamp for node, stamp in stamps.items() if node not in views},
        rows=read_evidence_rows(engine, product.tests),
        candidate_rows={candidates[table]: int(count) for table, count in engine.rows_of_each(present, "count(*)")},
        publications=publications | current_publications(store, read - publications.keys()),
        last_published_at=last_publish.decided_at if last_publish else None,
        ran=frozenset(ran),
        names_window=clock.names_window,
        clock_moved=clock.moved,
        views={node: stamp for node, stamp in stamps.items() if node in views},
        overwritten=frozenset(overwritten),
        held_builds=frozenset(last_hold.details["builds"].values() if last_hold else ()),
        vars=engine.dialect.call("digest_of_vars") if product.has_post_hooks else "",
    )


def _overwritten_by_dry_runs(stamps: Mapping[str, Stamp], publications: Mapping[str, Publication], invocation_id: str) -> dict[str, Stamp]:
    """The published builds that other jobs' dry runs have taken the place of."""
    published = {build for publication in publications.values() for build in (publication.build_id, *publication.builds)}
    replaced = {node: stamp.replaces for node, stamp in stamps.items() if stamp.replaces and stamp.invocation_id != invocation_id}
    return {node: stamp for node, stamp in replaced.items() if stamp.build_id in published}


def unpublished_builds(store: Store, models: Iterable[Model]) -> dict[str, Stamp]:
    """The builds of these models that may yet be published."""
    real = {node: stamp.real for node, stamp in read_stamps(store.engine, models).items() if stamp.real and stamp.real.publish}
    publications = current_publications(store, real)
    return {node: stamp for node, stamp in real.items() if stamp.is_pending(publications.get(node))}


def _refuse_rebuilt(engine: Engine, product: Product, stamps: Mapping[str, Stamp]) -> None:
    """A build drops the stamp before it swaps, so the same stamp means the same rows."""
    now = read_stamps(engine, product.stamped)
    for node, stamp in stamps.items():
        if node not in now or now[node].build_id != stamp.build_id:
            raise DatabaseError(f"{product.models[node].label} was built again while it was being decided, so nothing was published.")


def read_stamps(engine: Engine, models: Iterable[Model]) -> dict[str, Stamp]:
    tables = {engine.dialect.gate_table("stamp", model): model.id for model in models}
    stamps = {}
    for table, stored, text in engine.rows_of_each(engine.existing(tables), "format, stamp"):
        refuse_newer(stored, table.label)
        stamps[tables[table]] = decoded(Stamp, text, table.label)
    return stamps


def read_evidence_rows(engine: Engine, tests: Iterable[Test]) -> dict[str, EvidenceRow]:
    tables = {test.table: test.id for test in tests if test.table}
    columns = ["invocation_id", "build_id", "fingerprint", *Judgement.__dataclass_fields__]
    found = {}
    for table, row in _single_rows(engine, tables, columns).items():
        finding = row | {"breakdown": json.loads(row["breakdown"] or "null")}
        found[tables[table]] = decoded(EvidenceRow, row | {"finding": finding}, table.label)
    return found


def _single_rows(engine: Engine, tables: Iterable[Table], columns: list[str]) -> dict[Table, dict[str, Any]]:
    """The one row of each table that exists and has exactly one."""
    single = []
    # A newer format may have other columns, so formats are read first.
    for table, stored, count in engine.rows_of_each(engine.existing(tables), "max(format), count(*)"):
        refuse_newer(stored or 0, table.label)
        single += [table] if count == 1 else []
    return {table: dict(zip(columns, row, strict=True)) for table, *row in engine.rows_of_each(single, ", ".join(columns))}
