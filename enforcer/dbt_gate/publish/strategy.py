"""What a way of publishing must do. Each of its changes makes the tables, `gate_status` and the ledger visible together."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass

from dbt_gate.facts.impact import Ownership
from dbt_gate.facts.product import Model
from dbt_gate.facts.publication import Publication
from dbt_gate.facts.tables import ExistingRelation, Table, View
from dbt_gate.facts.verdict import Finding
from dbt_gate.ledger import runs
from dbt_gate.ledger.publications import record_publications
from dbt_gate.ledger.status import StatusUpdate
from dbt_gate.ledger.store import Store
from dbt_gate.publish.changes import ChangeSet


@dataclass(frozen=True)
class RetainedUndo:
    """The publications of one table whose `undo` a rollback may still need. What was kept for any other can go."""

    model: Model
    table: Table
    #: Newest first. The one that is being made is among them if it is a step, and has no `undo` yet.
    steps: Sequence[Publication]


@dataclass(frozen=True)
class Record:
    """What one decision leaves behind."""

    entry: runs.Entry
    findings: Sequence[Finding] = ()
    status: StatusUpdate | None = None
    #: For a publish: one for each of the product's tables, changed or not.
    kept: Sequence[RetainedUndo] = ()
    #: A rollback has an entry for each publish that it takes back. These come before `entry`.
    earlier: Sequence[runs.Entry] = ()


@dataclass(frozen=True)
class Reversal:
    """One table's part in a rollback: the publications to take back."""

    model: Model
    table: Table
    #: Newest first. Empty where none changed the table, so that only the ledger goes back.
    steps: Sequence[Publication]
    #: The table's state before the rollback, and after it.
    current: Publication
    restored: Publication


@dataclass(frozen=True)
class ViewChange:
    """A view that gets its query along with a publish or a rollback."""

    model: Model
    view: View
    #: None for a `latest_version_pointer`, and where only the view is made again.
    publication: Publication | None = None


@dataclass(frozen=True)
class Views:
    changes: Sequence[ViewChange] = ()
    #: The views, as `schema.name`, that can be built again should they have to go.
    rebuildable: Container[str] = ()

    @property
    def in_order(self) -> list[View]:
        """Parents first, with the views without the flag that they read."""
        views: dict[Table, View] = {}
        for change in self.changes:
            read = change.publication.views_read if change.publication else ()
            views |= {view.table: view for view in (*read, change.view)}
        return list(views.values())

    @property
    def tables(self) -> list[Table]:
        return [view.table for view in self.in_order]

    @property
    def publications(self) -> list[Publication]:
        return [change.publication for change in self.changes if change.publication]


def short_hash(name: str) -> str:
    return hashlib.sha256(name.encode()).hexdigest()[:12]


def ledger_seal_of(schema: str) -> str:
    """How the seals begin that the ledger in this schema sets."""
    return f"dbt_gate_{short_hash(schema)}"


class Strategy(ABC):
    def __init__(self, store: Store) -> None:
        self.store = store
        #: The views, as `schema.name`, that changes have dropped or broken so far. dbt must build them again.
        self.cleared_views: set[str] = set()

    @property
    def ledger_seal(self) -> str:
        return ledger_seal_of(self.store.table("runs").schema)

    def seal_for(self, model: Model) -> str:
        """Names the ledger and the model that a published table belongs to."""
        return f"{self.ledger_seal}_{short_hash(model.id)}"

    def ownership(self, model: Model, table: Table) -> Ownership:
        return self.ownerships({table: model})[table]

    def ownerships(self, models: Mapping[Table, Model]) -> dict[Table, Ownership]:
        existing = self.store.engine.dialect.relations_at(models)
        return {table: self.ownership_by_seal(model, table, existing[table]) for table, model in models.items()}

    def ownership_by_seal(self, model: Model, table: Table, existing: ExistingRelation) -> Ownership:
        engine, ours = self.store.engine, self.seal_for(model)
        if existing.kind != "table":
            return "view" if existing.kind else "none"
        if existing.hides_rows:
            return "filtered"
        if existing.seal == engine.dialect.call("placeholder_seal"):
            return "unclaimed" if engine.has_rows(table) else "placeholder"
        if existing.seal is None:
            return "unclaimed"
        if existing.seal == ours:
            return "ours"
        return "other_model" if existing.seal.startswith(f"{self.ledger_seal}_") else "other_ledger"

    def write_ledger(self, record: Record, publications: Sequence[Publication] = ()) -> None:
        record_publications(self.store, publications)
        runs.record(self.store, record.entry, record.findings, record.earlier)

    def put_views(self, views: Views) -> None:
        """Parents first, once their tables have changed."""
        tables = views.tables
        for place, view in enumerate(views.in_order):
            self.cleared_views.update(self.store.engine.put_view(view, views.rebuildable, later=tables[place + 1 :]))
        self.cleared_views -= {table.label for table in tables}

    def tidy_up(self) -> None:  # noqa: B027
        """After the commit: drop what it has left without use. Each drop takes several locks."""

    def recover(self, product: str) -> None:  # noqa: B027
        """Bring the ledger into line with what readers have, where a kill can come between the two."""

    @abstractmethod
    def note(self, record: Record) -> None:
        """Record a decision that changes no published table."""

    @abstractmethod
    def publish(self, changes: Sequence[tuple[ChangeSet, Publication]], views: Views, record: Record) -> None:
        """Apply the changes, and record each step with the `undo` that `take_back` will need. Then keep only `record.kept`."""

    @abstractmethod
    def rehearse(self, reversals: Sequence[Reversal], views: Views) -> None:
        """Refuse what `take_back` would refuse, and change nothing."""

    @abstractmethod
    def take_back(self, reversals: Sequence[Reversal], views: Views, record: Record) -> None:
        """Take back every step of every table, in one commit."""
