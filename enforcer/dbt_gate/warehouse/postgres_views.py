"""Views on PostgreSQL, where each is bound to the very relations and columns that it was made on."""

from abc import ABC
from collections.abc import Container, Iterable, Iterator, Sequence
from contextlib import contextmanager

from dbt_gate.errors import HoldError
from dbt_gate.facts.tables import Table, View
from dbt_gate.warehouse.postgres_table_config import PostgresTableConfig

INVALID_TABLE_DEFINITION = "42P16"
#: For a `from`: each view, as `ev_class`, with what it reads.
READS = "pg_depend join pg_rewrite on classid = cast('pg_rewrite' as regclass) and pg_rewrite.oid = objid and ev_class <> refobjid"
#: SQL on a row of pg_class: the statement that gives that view its own query again.
REPLACING = """format(
    'create or replace view %s %s as %s',
    cast(pg_class.oid as regclass), 'with (' || array_to_string(reloptions, ', ') || ')', rtrim(pg_get_viewdef(pg_class.oid), ';')
)"""


class PostgresViews(PostgresTableConfig, ABC):
    def views_on(self, table: Table, dropped: Sequence[str], retyped: Sequence[str], ours: Sequence[Table]) -> list[str]:
        columns = f"select attnum from pg_attribute where attrelid = refobjid and attname in ({self.literals([*dropped, *retyped])})"
        return self._views_below(table, f"refobjsubid in ({columns})", ours)

    def views_pinning(self, table: Table) -> list[str]:
        """Only its owner can replace a view's query, and nobody that of a materialized one."""
        return self._views_below(table, "ev_class in (select oid from pg_class where relkind = 'm' or not pg_has_role(relowner, 'usage'))")

    def _views_below(self, table: Table | str, first: str = "true", ours: Sequence[Table] = ()) -> list[str]:
        """The views on a table that meet a condition, and all views on those. `ours` are left out, with the views on them."""
        names = f"unnest(cast(array[{self.literals(map(str, ours))}] as text[])) as name"
        found = self.rows(f"""
            with recursive edges as (
                select ev_class, refobjid, refobjsubid
                from {READS}
                where ev_class not in (select to_regclass(name) from {names} where to_regclass(name) is not null)
            ),
            below as (
                select ev_class as view from edges where refobjid = {self.oid(table)} and {first}
                union
                select ev_class from edges join below on refobjid = view
            )
            select nspname || '.' || relname
            from below
            join pg_class on pg_class.oid = view
            join pg_namespace on pg_namespace.oid = relnamespace
            order by 1""")
        return [label for (label,) in found]

    def readers_of(self, table: Table) -> dict[str, str]:
        """The plain views right on a relation, each with the statement that binds it anew, by name."""
        reading = f"select ev_class from {READS} where refobjid = {self.oid(table)}"
        return dict(
            self.rows(f"select cast(cast(oid as regclass) as text), {REPLACING} from pg_class where relkind = 'v' and oid in ({reading})")
        )

    def view_at(self, table: Table) -> View | None:
        found = self.rows(f"select {REPLACING} from pg_class where relkind = 'v' and oid = {self.oid(table)}")
        return View(table, found[0][0]) if found else None

    def drop_view(self, view: Table) -> None:
        self.run(f"drop view {view} cascade")

    def drop_views(self, labels: Sequence[str]) -> None:
        for kind, name in self.rows(f"""
            select case relkind when 'm' then 'materialized view' else 'view' end, format('%I.%I', nspname, relname)
            from pg_class join pg_namespace on pg_namespace.oid = relnamespace
            where relkind in ('v', 'm') and nspname || '.' || relname in ({self.literals(labels)})"""):
            self.run(f"drop {kind} if exists {name} cascade")

    def detach_view(self, view: Table) -> None:
        if self.dialect.relation_at(view).kind == "view":
            self.empty_out(view.sql)

    def empty_out(self, view: str) -> None:
        """Dropping it would take the views on it along. So it reads an empty table of the same columns meanwhile."""
        empty = self.scratch("columns", f"select * from {view} where false")
        self.run(f"create or replace view {view} as select * from {empty}")

    def replace_view(self, view: Table, select: str) -> list[str]:
        """A view's query can be replaced only by one that keeps its columns."""
        if self.attempt(f"create or replace view {view} as {select}", INVALID_TABLE_DEFINITION):
            return []
        dropped = self._views_below(view)
        self.run(f"drop view {view} cascade; create view {view} as {select}")
        return dropped

    def put_view(self, view: View, rebuildable: Container[str], later: Sequence[Table] = ()) -> list[str]:
        table, kind = view.table, self.dialect.relation_at(view.table).kind
        if kind is None:
            return super().put_view(view, rebuildable)
        if kind == "view" and self.attempt(view.statement, INVALID_TABLE_DEFINITION):
            return []

        below = self._views_below(table)
        for each in later:
            if each.label in below:
                self.detach_view(each)
        readers, grants = self.readers_of(table), self.grants_on(table)
        aside = self._set_aside(kind, table)
        self.run(view.statement)
        for statement in readers.values():
            self.attempt(statement)
        stranded = self._views_below(aside)
        if theirs := [label for label in stranded if label.lower() not in rebuildable]:
            raise HoldError(
                f"{table.label} changes in a way that these views cannot follow: {', '.join(theirs)}. Change or drop them first."
            )
        for grant in grants:
            self.attempt(f"grant {grant[0]} on {table} to {grant[1]}")
        self.run(f"drop {kind} {aside} cascade")
        return stranded

    @contextmanager
    def vacating(self, table: Table) -> Iterator[None]:
        """A view follows its table through a rename. So each is given its own text again, which then names the new table."""
        self.prepare_to_rewrite(table)
        kind, grants, readers = self.dialect.relation_at(table).kind, self.grants_on(table), self.readers_of(table)
        aside = self._set_aside(kind, table)
        yield
        for statement in readers.values():
            self.run(statement)
        self.grant(table, grants)
        self.run(f"drop {kind} {aside}")

    def _set_aside(self, kind: str | None, table: Table) -> str:
        self.forget_survey_of(table)
        self.run(f"alter {kind} {table} rename to _gate_vacated")
        return f"{self.schema_sql(table)}._gate_vacated"

    # What dbt's cascade drops. The package's publish/cascade.sql notes it.

    def note_views(self, nodes: Iterable[str]) -> None:
        self.ensure_schema(self.dialect.gate_table("gate_views"))
        self.run(self.dialect.call("note_views_sql", list(nodes)))

    def has_noted_views(self) -> bool:
        return self.exists(self.dialect.gate_table("gate_views"))

    def restore_views(self) -> None:
        self.run(self.dialect.call("postgres_restore_views_sql"))

    def forget_noted_views(self) -> list[str]:
        noted = self.dialect.gate_table("gate_views")
        missing = self.rows(f"select label from {noted} where {self.dialect.call('postgres_is_missing', 'label')}")
        self.delete(noted, "true")
        return [label for (label,) in missing]
