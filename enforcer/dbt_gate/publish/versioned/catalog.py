"""Which rows make up each version of each table, and which version readers have.

`versions` has one row a version, written before any of its rows and never changed. `current_version` is the pointer: a
view of constants that names the version of every published table, and of the journal. Altering it is the commit.
"""

import hashlib
import json
import uuid
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field
from functools import cached_property

from dbt_gate.errors import GateError
from dbt_gate.facts import Json
from dbt_gate.facts.stored import FORMAT, decoded, refuse_newer
from dbt_gate.facts.tables import Column, Table, View
from dbt_gate.warehouse.versioning import PART, VersioningEngine

#: The journal's name in the pointer. A table's name has a dot.
JOURNAL = "journal"
NAME = Column("name", "name", "string", "text")
KINDS = {"format": "integer", "name": "text", "layout": "text", "parts": "text", "content": "text"}


def new_id(run_id: int) -> str:
    """Never used twice, since a killed run may have left files behind and a reader may have seen them."""
    return f"{run_id}x{uuid.uuid4().hex[:8]}"


def digest(value: object) -> str:
    """Digests are stored, so a field that a column has gained since, and leaves empty, must not change them."""
    text = json.dumps(value, default=lambda column: {name: field for name, field in vars(column).items() if field is not None})
    return hashlib.sha256(text.encode()).hexdigest()[:12]


@dataclass(frozen=True)
class Version:
    """One state of one published table."""

    id: str
    view: Table
    #: The view's seal.
    mark: str
    columns: tuple[Column, ...]
    #: The tables of the gate schema that hold its rows, by name, each with its parts. There is at least one table.
    parts: Mapping[str, list[str]]

    @property
    def name(self) -> str:
        return self.view.label

    @property
    def layout(self) -> str:
        """Versions with one layout are read by the same SQL."""
        return digest([self.columns, sorted(self.parts)])


@dataclass(frozen=True)
class NextVersion:
    """A model's next version, which must show its table alone once a switch has been made."""

    view: Table
    table: Table
    #: The model's stamp, and the build that was published. After another build, the view is that one's. None for a rollback.
    stamp: Table
    build_id: str | None


@dataclass(frozen=True)
class Journal:
    """What goes with the last switch."""

    id: str = ""
    run_id: int = 0
    #: The rows for the ledger, by table, in the order to write them.
    ledger: Mapping[str, list[Json]] = field(default_factory=dict)
    #: The tables that it gave another version.
    switched: tuple[str, ...] = ()
    #: By table: earlier versions that are still kept, oldest first, each with the epoch second at which it was replaced.
    retired: Mapping[str, Mapping[str, float]] = field(default_factory=dict)
    #: By table: the versions that a rollback may still restore, however old they are.
    restorable: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    #: By table: a digest of the screening rules that all its kept versions have passed.
    screened: Mapping[str, str] = field(default_factory=dict)
    next_versions: tuple[NextVersion, ...] = ()
    #: The published views that get their queries after it.
    views: tuple[View, ...] = ()
    #: The tables whose rows it copied, so that a view of that version can take their names.
    claimed: tuple[str, ...] = ()
    #: By its old name, the new name of each table that was ever moved. The two share their parts.
    moved: Mapping[str, str] = field(default_factory=dict)


class Catalog:
    """It remembers what it has read, so it must not outlive the ledger's lock."""

    def __init__(self, engine: VersioningEngine) -> None:
        self.engine = engine
        self.versions, self.pointer = engine.dialect.gate_table("versions"), engine.dialect.gate_table("current_version")
        self.known: dict[tuple[str, str], Version] = {}

    @cached_property
    def present(self) -> set[Table]:
        return self.engine.existing([self.versions, self.pointer])

    @cached_property
    def pointed(self) -> dict[str, str]:
        """The id of each table's current version, and the journal's."""
        rows = self.engine.rows(f"select name, version from {self.pointer}") if self.pointer in self.present else []
        return {name: version for name, version in rows if version}

    @cached_property
    def journal(self) -> Journal:
        return decoded(Journal, self.content(JOURNAL, self.pointed[JOURNAL]), self.versions.label) if JOURNAL in self.pointed else Journal()

    def current(self, name: str) -> Version | None:
        return self.version(name, self.pointed[name]) if name in self.pointed else None

    def version(self, name: str, id: str) -> Version:
        if (name, id) not in self.known:
            self.known[name, id] = decoded(Version, self.content(name, id), self.versions.label)
        return self.known[name, id]

    def content(self, name: str, id: str) -> Json:
        where = f"name = {self.engine.literal(name)} and {PART} = {self.engine.literal(id)}"
        rows = self.engine.rows(f"select format, content from {self.versions} where {where}")
        if not rows:
            raise GateError(f"{self.versions.label} has lost a version of {name}. Restore it from a backup. Nothing was changed.")
        refuse_newer(rows[0][0], self.versions.label)
        return dict(json.loads(rows[0][1]))

    def kept(self, name: str) -> set[str]:
        current = [self.pointed[name]] if name in self.pointed else []
        return {*current, *self.journal.retired.get(name, ()), *self.journal.restorable.get(name, ())}

    def unwanted(self) -> dict[str, set[str]]:
        """By table: versions that have had their time, and those of a run that died before its switch."""
        found = defaultdict(set)
        for row in self.engine.parts_of(self.versions) if self.versions in self.present else ():
            if row[PART] not in self.kept(row["name"]):
                found[row["name"]].add(row[PART])
        return found

    def announce(self, versions: Iterable[Version], journal: Journal) -> None:
        engine = self.engine
        if self.versions not in self.present:
            engine.create_in_parts(self.versions, engine.typed(KINDS), [NAME])
        if self.pointer not in self.present:
            engine.create_view(self.pointer, engine.select_of([{"name": JOURNAL, "version": ""}]), "dbt_gate_pointer")
        self.present |= {self.versions, self.pointer}

        rows = [(JOURNAL, "", "", asdict(journal), journal.id)]
        for version in versions:
            self.known[version.name, version.id] = version
            parts = ",".join(part for parts in version.parts.values() for part in parts)
            rows.append((version.name, version.layout, parts, asdict(version), version.id))
        engine.insert(self.versions, [dict(zip([*KINDS, PART], (FORMAT, *row), strict=True)) for row in rows])

    def switch(self, versions: Iterable[Version], journal: Journal) -> None:
        pointed = {name: id for name, id in self.pointed.items() if name not in journal.moved}
        pointed |= {version.name: version.id for version in versions} | {JOURNAL: journal.id}
        select = self.engine.select_of([{"name": name, "version": id} for name, id in sorted(pointed.items())])
        self.engine.lease.confirm()
        self.engine.run(self.engine.alter_view_sql(self.pointer, select))
        self.pointed, self.journal = pointed, journal

    def forget(self, name: str, ids: set[str]) -> None:
        self.engine.drop_parts(self.versions, ids, name=name)

    def is_current(self, name: str, layouts: Iterable[str]) -> str:
        """SQL for a view: a row is in the table's current version. A reader whose plan is too old gets an error, and never half."""
        name = self.engine.literal(name)
        parts = f"""(
    select parts from {self.versions}
    where name = {name}
        and {PART} = (select version from {self.pointer} where name = {name})
        and layout in ({self.engine.literals(sorted(set(layouts)))})
)"""
        return self.engine.is_listed(
            PART, parts, "dbt_gate: this table is not published yet, or was published again since this query was planned."
        )
