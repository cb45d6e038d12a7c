"""Erase rows from the gate's copies, and name the other tables that have them."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import count

from dbt_gate.errors import DatabaseError, GateError
from dbt_gate.facts import Json
from dbt_gate.facts.graph import reachable
from dbt_gate.facts.tables import Table, names_of
from dbt_gate.facts.window import real_now
from dbt_gate.ledger import runs
from dbt_gate.ledger.evidence import read_stamps
from dbt_gate.ledger.publications import publication_of
from dbt_gate.queue.choosing import BadConditionError
from dbt_gate.queue.purge import Holding, Purge, holdings
from dbt_gate.queue.scrubbing import discount
from dbt_gate.queue.tables import with_queue
from dbt_gate.session import Session

#: A dbt_gate test stores one row with these, and never the rows that fail.
EVIDENCE = {"format", "build_id", "fingerprint"}


def purge_rows(session: Session, name: str | None, where: str, why: str) -> Json:
    """Without a model, it goes through every model that has the condition's columns, renamed and deleted ones too."""
    engine, project = with_queue(session.engine), session.project
    everything = holdings(engine, [project.model(node.id) for node in project.graph.nodes.values() if node.gated])
    chosen = [_holding_of(session, everything, name)] if name else everything

    purges, skipped = [], []
    for holding in chosen:
        purge = Purge(engine, holding, where)
        try:
            purge.check()
            purges.append(purge)
        except BadConditionError:
            if name:
                raise
            skipped.append(holding.label)
    if not purges:
        raise GateError("--where is not a condition on the columns of any gated model that has been built.")

    erased: dict[str, int] = {}
    with session.store.locked():
        session.store.create()
        run_ids = count(runs.next_run_id(session.store))
        for purge in purges:
            erased |= _erase(session, purge, why, run_ids)
    related = _related(session, chosen[0]) if name else set(project.graph.nodes)
    others = [holding for holding in everything if holding not in chosen and (holding.model is None or holding.model.id in related)]
    left, unsearched = _search(session, where, related, others, [purge.holding for purge in purges])

    sentences = [_erasure_text(erased)]
    if skipped:
        sentences.append(f"--where does not fit these, which are unchanged: {', '.join(sorted(skipped))}.")
    if left:
        sentences.append(f"Rows that match are left in: {', '.join(f'{table} ({count:,})' for table, count in left.items())}.")
    if unsearched:
        sentences.append(f"These may have them, and --where does not fit them: {', '.join(unsearched)}.")
    sentences.append("Raw data is not searched or changed.")
    return {"erased": erased, "skipped": sorted(skipped), "left": left, "unsearched": unsearched, "message": "\n".join(sentences)}


def _holding_of(session: Session, everything: list[Holding], name: str) -> Holding:
    for holding in everything:
        if holding.model is None and holding.label.lower() == name.lower():
            return holding
    model = session.project.find(name)
    for holding in everything:
        if holding.model and holding.model.id == model.id:
            return holding
    raise GateError(f"{model.label} has no gated build in this warehouse, so the gate has no copy of its rows.")


def _erase(session: Session, purge: Purge, why: str, run_ids: Iterator[int]) -> dict[str, int]:
    store, model = session.store, purge.holding.model
    stamp = read_stamps(session.engine, [model]).get(model.id) if model else None
    erased = purge.erase(stamp, why)
    # A batch that still waits is no longer the one that was tested. Its count then says so, and it has to be built again.
    last = publication_of(store, model.id) if model else None
    if model and model.candidate and stamp and last and stamp.build_id in (last.build_id, last.taken_back):
        discount(session.engine, model, erased.get(model.candidate.label, 0))
    if any(erased.values()):
        products = session.project.graph.products_requiring(model.id) if model else []
        # The condition is not kept, since it names the person.
        for product in products or [purge.holding.label]:
            runs.record(store, runs.Entry(next(run_ids), None, product, "purge", real_now(), None, None, _erasure_text(erased), reason=why))
    return erased


def _erasure_text(erased: dict[str, int]) -> str:
    return f"Payloads erased: {', '.join(f'{count:,} in {table}' for table, count in erased.items() if count) or 'none'}."


def _related(session: Session, holding: Holding) -> set[str]:
    """The nodes that the model's rows come from or go to."""
    graph, start = session.project.graph, [holding.model.id] if holding.model else []
    return graph.with_ancestors(start) | reachable(start, lambda node: graph.children.get(node, ()))


def _search(
    session: Session, where: str, nodes: set[str], others: list[Holding], purged: list[Holding]
) -> tuple[dict[str, int], list[str]]:
    """The matching rows of each table that was left, and the tables with rows from a purged model that cannot be searched."""
    engine, graph = with_queue(session.engine), session.project.graph
    left: dict[str, int] = {}
    for holding in others:
        with suppress(DatabaseError):
            left |= Purge(engine, holding, where).count()

    below = reachable([holding.model.id for holding in purged if holding.model], lambda node: graph.children.get(node, ()))
    built = {graph.nodes[node].relation: node in below for node in sorted(nodes) if not graph.nodes[node].live}
    published = dict.fromkeys((relation for (relation,) in session.store.select("publications", "distinct relation")), False)
    elsewhere = {node.relation for node in graph.nodes.values()} - built.keys()
    failures = dict.fromkeys((table.sql for table in _stored_failures(session, nodes)), True)
    unsearched = []
    for relation, is_suspect in (published | built | failures).items():
        if relation is None or relation in elsewhere:
            continue
        label = ".".join(relation.replace('"', "").split(".")[-2:])
        try:
            left[label] = engine.count(f"{relation} as kept where ({where}\n)")
        except DatabaseError:
            with suppress(DatabaseError):
                unsearched += [label] if is_suspect and engine.rows(f"select 1 from {relation} limit 1") else []
    return {table: count for table, count in left.items() if count}, unsearched


def _stored_failures(session: Session, nodes: set[str]) -> Iterator[Table]:
    """What dbt has stored for the tests on these nodes, and for tests that the project no longer has."""
    engine, project = with_queue(session.engine), session.project
    tests = {project.own_table(test.id): test for test in project.graph.tests.values() if test.enabled}
    for beside in {(table.database, table.schema): table for table in tests}.values():
        for table in engine.tables_beside(beside):
            test = tests.get(table)
            wanted = not test.ours and bool(nodes & set(test.reads)) if test else table.schema.endswith("dbt_test__audit")
            if wanted and not set(names_of(engine.dialect.columns_of(table))) >= EVIDENCE:
                yield table
