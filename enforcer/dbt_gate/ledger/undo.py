"""Which of a product's publishes can be taken back, in which order, and which must be kept for that.

A *step* is a publish that changed a table. One that changed none is taken back together with the step below it.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from dbt_gate.errors import GateError
from dbt_gate.facts.product import Product
from dbt_gate.facts.publication import Publication
from dbt_gate.ledger import runs
from dbt_gate.ledger.publications import current_publications, publication_of, publications_in
from dbt_gate.ledger.store import Store


@dataclass(frozen=True)
class Published:
    """A publish that stands, with what it did to each table."""

    entry: runs.Entry
    publications: Sequence[Publication]

    @property
    def is_step(self) -> bool:
        return any(publication.is_step for publication in self.publications)


@dataclass(frozen=True)
class Retention:
    """What a product keeps for rollbacks, once a publish is made."""

    #: The oldest run that can be taken back. It only ever moves forward.
    first_run: int
    #: The publications from then on whose `undo` is needed.
    publications: Sequence[Publication]


@dataclass(frozen=True)
class RollbackPath:
    """A product's way back, as far as it is kept and unbroken."""

    #: Newest first. The last one is a step.
    publishes: Sequence[Published]
    #: The publish or adoption that readers would have after all of them, if there is one.
    end: runs.Entry | None
    #: Why it goes no further, in a sentence.
    why_no_further: str

    @property
    def restorable(self) -> list[runs.Entry]:
        """The runs that `rollback --to` takes, newest first."""
        if not self.publishes:
            return []
        earlier = [each.entry for each in self.publishes[len(self.one_step()) :]]
        return [*earlier, self.end] if self.end else earlier

    def one_step(self) -> Sequence[Published]:
        for count, published in enumerate(self.publishes, 1):
            if published.is_step:
                return self.publishes[:count]
        raise GateError(f"There is nothing to roll back. {self.why_no_further}")

    def back_to(self, run_id: int) -> Sequence[Published]:
        restorable = [entry.run_id for entry in self.restorable]
        if run_id in restorable:
            return [each for each in self.publishes if each.entry.run_id > run_id]
        if run_id in (each.entry.run_id for each in self.publishes) or (self.end and self.end.run_id == run_id):
            raise GateError(f"Readers already have what run {run_id} published. Nothing was changed.")
        choice = f"These can: {', '.join(map(str, restorable))}." if restorable else "No run can."
        raise GateError(f"Run {run_id} cannot be restored. {choice} {self.why_no_further}")


def retention_after(store: Store, product: str, run_id: int, publications: Sequence[Publication], keep: int) -> Retention:
    """For the publish that is about to record these publications."""
    first_run = _first_kept_run(store, product) or run_id
    earlier = runs.standing_publishes(store, product, f"run_id >= {first_run}")
    standing = [*publications, *publications_in(store, [entry.run_id for entry in earlier])]
    steps = sorted({each.run_id for each in standing if each.is_step})
    if len(steps) >= keep:
        first_run = steps[-keep]
    return Retention(first_run, [each for each in standing if each.is_step and each.run_id >= first_run])


def way_back(store: Store, product: Product) -> RollbackPath:
    first_run = _first_kept_run(store, product.name)
    if first_run is None or not product.publishes:
        return RollbackPath((), None, f"{product.name} has published no table.")
    entries = runs.standing_publishes(store, product.name, f"run_id >= {first_run}")
    publications = publications_in(store, [entry.run_id for entry in entries])
    kept = [Published(entry, [each for each in publications if each.run_id == entry.run_id]) for entry in entries]

    tables = current_publications(store, {each.model_id for each in publications})
    unbroken, obstacle = [], None
    for published in kept:
        if obstacle := next(_obstacles(product, published, tables), None):
            break
        unbroken.append(published)
        tables |= {each.model_id: state_before(store, each, tables[each.model_id].relation) for each in published.publications}
    while unbroken and not unbroken[-1].is_step:
        unbroken.pop()

    end = _standing_before(store, product.name, unbroken[-1].entry.run_id if unbroken else None)
    if unbroken and end and end.decision == "publish" and _makes_a_table_anew(unbroken):
        return RollbackPath(unbroken, None, obstacle or f"A table was replaced outside dbt-gate after run {end.run_id}.")
    if obstacle:
        return RollbackPath(unbroken, end, obstacle)
    if end and end.decision == "publish":
        return RollbackPath(unbroken, end, f"What came before run {end.run_id} is no longer kept: see the var `gate_keep`.")
    return RollbackPath(unbroken, end, f"{product.name} has no earlier publish.")


def state_before(store: Store, published: Publication, relation: str) -> Publication:
    """What the ledger says of a table once a publication of it is taken back. It has the name that `adopt` last gave it."""
    before = None
    if published.previous_version and not published.starts_anew:
        before = publication_of(store, published.model_id, before=published.run_id)
    nothing = Publication(0, published.model_id, relation, "rollback", 0, 0, columns=published.columns)
    return replace(before or nothing, relation=relation)


def restored_after(store: Store, taken_back: Sequence[Publication], relation: str, run_id: int) -> Publication:
    """What a rollback records of one model. `taken_back` are its publications that go, newest first."""
    before, newest = state_before(store, taken_back[-1], relation), taken_back[0]
    build_id = None if before.build_id == newest.build_id else newest.build_id
    return replace(before, run_id=run_id, action="rollback", taken_back=build_id, grants=newest.grants, hooked=newest.hooked, undo=None)


def _first_kept_run(store: Store, product: str) -> int | None:
    """A publish that does not say keeps itself alone."""
    newest = runs.newest(store, product, "publish")
    return int(newest.details.get("kept_from") or newest.run_id) if newest else None


def _obstacles(product: Product, published: Published, tables: dict[str, Publication]) -> Iterator[str]:
    """`tables` has the state of each, once all later publishes are taken back."""
    own = {model.id: publish.table for model, publish in (*product.published, *product.views)}
    views = {model.id for model, _ in product.views}
    run = f"run {published.entry.run_id}"
    for publication in published.publications:
        state, table = tables[publication.model_id], own.get(publication.model_id)
        if table is None or table.sql != state.relation:
            if publication.is_step and not is_of_deleted_model(product, publication):
                yield f"{state.relation} was written by {run}, and {product.name} no longer publishes it. Restore its config first."
        elif publication.replaced_table or (publication.is_step and (publication.model_id in views) != bool(publication.view)):
            yield f"{table.label} has changed between a table and a view since before {run}, which therefore cannot be taken back."
        elif (state.version, state.build_id) != (publication.version, publication.build_id):
            yield f"{table.label} has been replaced since {run}, which therefore cannot be taken back."


def is_of_deleted_model(product: Product, publication: Publication) -> bool:
    """False for a model that was renamed, since another model now has its table."""
    nodes = product.graph.nodes
    return publication.model_id not in nodes and all(node.relation != publication.relation for node in nodes.values())


def _standing_before(store: Store, product: str, run_id: int | None) -> runs.Entry | None:
    """The newest publish that stands, or adoption that gave a table its rows."""
    earlier = f"run_id < {run_id}" if run_id else "1 = 1"
    adopted = f"{earlier} and run_id in (select run_id from {store.table('publications')} where action = 'adopt')"
    found = [runs.newest_standing(store, product, earlier), runs.newest(store, product, "adopt", adopted)]
    return max(filter(None, found), key=lambda entry: entry.run_id, default=None)


def _makes_a_table_anew(publishes: Sequence[Published]) -> bool:
    """Whether one of these publishes created a table that had been published before, and was then dropped."""
    return any(each.starts_anew and each.previous_version for published in publishes for each in published.publications)
