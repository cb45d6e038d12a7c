"""PostgreSQL."""

import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager

from dbt_gate.dbt.harmless import harmless_text
from dbt_gate.errors import DatabaseError
from dbt_gate.facts.tables import Column, Index, Table
from dbt_gate.warehouse.transactional import TransactionalEngine

LOCK_TIMEOUT = "Another session held a lock on one of the tables for too long. End it or wait, or raise --lock-timeout."
WAIT_FOR_OTHER_ENFORCERS = "30min"
INVALID_TABLE_DEFINITION = "42P16"
ADVICE = {
    "42501": " docs/permissions.md lists the grants that the role needs.",
    "54000": " A grain's key or an indexed value may be over 2,700 bytes: set such rows aside with a row rule, and rebuild.",
}


class Postgres(TransactionalEngine):
    # Whatever the server's default: each statement must see what was committed before the ledger's lock was won.
    begin = "begin isolation level read committed"

    def prepare(self) -> None:
        # Keeps the profile's `set role`. From here on, transactions are the ones that we begin.
        self.handle.commit()
        self.handle.autocommit = True
        self.run(self.dialect.set_text_settings())
        self.run(f"set standard_conforming_strings = on; set jit = off; set lock_timeout = {self.lock_milliseconds}")
        # Statistics know nothing of a new day or a new queue. The planner then expects one row, and would join by loops that take hours.
        # It also overprices passing rows from workers, and would hash them on one core.
        self.run("set enable_nestloop = off; set parallel_tuple_cost = 0.001")

    @property
    def lock_milliseconds(self) -> int:
        """To PostgreSQL, 0 would mean no limit."""
        return max(1, int(self.lock_timeout.total_seconds() * 1000))

    def kind_of(self, error: Exception) -> str:
        code = getattr(error, "pgcode", None)
        if code is None or code.startswith(("08", "57P")):
            return "The connection to the database was lost."
        if code in ("55P03", "40P01"):
            return LOCK_TIMEOUT
        if text := harmless_text(str(error)):
            return f"The database refused a statement: {text}.{ADVICE.get(code, '')}"
        return f"The database refused a statement: {type(error).__name__}, SQLSTATE {code}. Its own log has the text.{ADVICE.get(code, '')}"

    def lock_ledger(self, ledger: Table) -> None:
        self.run(
            f"set local lock_timeout = '{WAIT_FOR_OTHER_ENFORCERS}';"
            f"select pg_advisory_xact_lock(hashtextextended({self.literal(f'dbt_gate {ledger.label}')}, 0));"
            f"set local lock_timeout = {self.lock_milliseconds}"
        )

    def hold_still(self, tables: Sequence[Table]) -> None:
        if tables:
            self.run(f"lock table {', '.join(map(str, tables))} in share mode")

    def prepare_to_alter(self, table: Table) -> None:
        """Ask again and again without waiting: every new reader would queue behind a request that waits."""
        deadline = time.monotonic() + self.lock_timeout.total_seconds()
        while True:
            try:
                self.run(f"savepoint asking; lock table {table} in access exclusive mode nowait; release savepoint asking")
                return
            except DatabaseError as error:
                if str(error) != LOCK_TIMEOUT or time.monotonic() > deadline:
                    raise
                self.run("rollback to savepoint asking")
                time.sleep(0.05)

    def existing(self, tables: Iterable[Table]) -> set[Table]:
        by_name = {table.sql: table for table in tables}
        names = f"unnest(cast(array[{self.literals(by_name)}] as text[])) as name"
        return {by_name[name] for (name,) in self.rows(f"select name from {names} where to_regclass(name) is not null")}

    def has_schema(self, table: Table) -> bool:
        return bool(self.rows(f"select to_regnamespace({self.literal(self.schema_sql(table))})")[0][0])

    def schema_sql(self, table: Table) -> str:
        return self.dialect.schema_of(table, with_database=False)

    def create(self, table: Table, columns: Mapping[str, str], indexes: Sequence[str] = (), payload: Sequence[Column] = ()) -> None:
        super().create(table, columns, indexes, payload)
        for index in indexes:
            self.run(f"create index on {table} ({index})")

    def scratch(self, name: str, select: str) -> str:
        table = self.dialect.gate_table(f"tmp_{name}_{len(self.scratch_tables)}")
        self.run(f"create unlogged table {table} as {select}; analyze {table}")
        self.scratch_tables.append(table.sql)
        return table.sql

    @contextmanager
    def seeking(self) -> Iterator[None]:
        """An error ends the transaction, and the setting with it."""
        self.run("set local enable_nestloop = on")
        yield
        self.run("set local enable_nestloop = off")

    def hex_to_integer(self, sql: str) -> str:
        return f"cast(cast('x' || {sql} as bit(60)) as bigint)"

    def computed_once(self, sql: str) -> str:
        """`offset 0` would do it too, and leave the query to one core."""
        return f"unnest(array[{sql}])"

    def loses_value(self, sql: str, old: Column, new: Column) -> str:
        """There is no try_cast: a value that cannot be cast at all makes the statement fail, and nothing is published."""
        if old.kind == "json":
            return f"cast(cast(cast({sql} as {new.type}) as text) as jsonb) is distinct from cast({sql} as jsonb)"
        return f"cast(cast({sql} as {new.type}) as {old.type}) is distinct from {sql}"

    def unfit_texts(self, select: str, column: Column) -> list[str]:
        """There is no try_cast, and a block can only answer through a setting."""
        block = f"""
            declare _gate_text text; _gate_unfit text[] := '{{}}';
            begin
                for _gate_text in select distinct value from ({select}) as texts loop
                    begin
                        perform cast(_gate_text as {column.type});
                    exception when data_exception then
                        _gate_unfit := _gate_unfit || _gate_text;
                    end;
                end loop;
                perform set_config('dbt_gate.unfit', cast(_gate_unfit as text), true);
            end"""
        return [
            text for (text,) in self.rows(f"do {self.literal(block)}; select unnest(cast(current_setting('dbt_gate.unfit') as text[]))")
        ]

    def oid(self, table: Table) -> str:
        return f"cast({self.literal(table.sql)} as regclass)"

    def views_on(self, table: Table, dropped: Sequence[str], retyped: Sequence[str], ours: Table | None) -> list[str]:
        columns = f"select attnum from pg_attribute where attrelid = refobjid and attname in ({self.literals([*dropped, *retyped])})"
        return self._views_below(table, f"refobjsubid in ({columns})", ours)

    def views_pinning(self, view: Table) -> list[str]:
        return self._views_below(view, "ev_class in (select oid from pg_class where relkind = 'm')")

    def _views_below(self, table: Table, first: str = "true", ours: Table | None = None) -> list[str]:
        """The views on a table that meet a condition, and all views on those. `ours` is left out, with the views on it."""
        found = self.rows(f"""
            with recursive edges as (
                select ev_class, refobjid, refobjsubid
                from pg_depend
                join pg_rewrite on classid = cast('pg_rewrite' as regclass) and pg_rewrite.oid = objid
                where ev_class <> refobjid and ev_class is distinct from to_regclass({self.literal(ours.sql if ours else None)})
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

    def drop_views(self, labels: Sequence[str]) -> None:
        for kind, name in self.rows(f"""
            select case relkind when 'm' then 'materialized view' else 'view' end, format('%I.%I', nspname, relname)
            from pg_class join pg_namespace on pg_namespace.oid = relnamespace
            where relkind in ('v', 'm') and nspname || '.' || relname in ({self.literals(labels)})"""):
            self.run(f"drop {kind} if exists {name} cascade")

    @contextmanager
    def without_view(self, view: Table) -> Iterator[None]:
        """Dropping it would take the views on it along. So it reads an empty table of the same columns meanwhile."""
        empty = self.scratch("columns", f"select * from {view} where false")
        self.run(f"create or replace view {view} as select * from {empty}")
        yield

    def replace_view(self, view: Table, select: str) -> list[str]:
        """A view's query can be replaced only by one that keeps its columns."""
        try:
            self.run(f"savepoint replacing; create or replace view {view} as {select}; release savepoint replacing")
            return []
        except DatabaseError as error:
            if f"SQLSTATE {INVALID_TABLE_DEFINITION}" not in str(error):
                raise
        self.run("rollback to savepoint replacing")
        dropped = self._views_below(view)
        self.run(f"drop view {view} cascade; create view {view} as {select}")
        return dropped

    @contextmanager
    def vacating(self, table: Table) -> Iterator[None]:
        """A view follows its table through a rename. So each is given its own text again, which then names the new table."""
        kind, grants = self.dialect.occupant_of(table).kind, self._grants_on(table)
        readers = self.rows(f"""
            select distinct cast(cast(ev_class as regclass) as text), array_to_string(reloptions, ', '), pg_get_viewdef(ev_class)
            from pg_depend
            join pg_rewrite on classid = cast('pg_rewrite' as regclass) and pg_rewrite.oid = objid
            join pg_class on pg_class.oid = ev_class and relkind = 'v'
            where refobjid = {self.oid(table)} and ev_class <> refobjid""")
        self.run(f"alter {kind} {table} rename to _gate_vacated")
        yield
        for view, options, select in readers:
            self.run(f"create or replace view {view}{f' with ({options})' if options else ''} as {select}")
        self._grant(table, grants)
        self.run(f"drop {kind} {self.schema_sql(table)}._gate_vacated")

    def move(self, table: Table, destination: Table) -> None:
        self.ensure_schema(destination)
        self.prepare_to_alter(table)
        grants = self._grants_on(table)
        # Either name may be taken in the other schema.
        self.run(f"alter table {table} rename to _gate_moving")
        self.run(f"alter table {self.schema_sql(table)}._gate_moving set schema {self.schema_sql(destination)}")
        self.run(f"alter table {self.schema_sql(destination)}._gate_moving rename to {self.dialect.call('quoted', destination.name)}")
        self.run(f"create view {table} as select * from {destination}")
        self._grant(table, [grant for grant in grants if grant[0].startswith("SELECT")])

    def _grants_on(self, table: Table) -> list[tuple[str, str]]:
        """Each privilege, on the whole or on a column, with who has it."""
        return self.rows(f"""
            select
                privilege_type || coalesce(' (' || quote_ident(column_name) || ')', ''),
                case grantee when 0 then 'public' else cast(cast(grantee as regrole) as text) end
                    || case when is_grantable then ' with grant option' else '' end
            from (
                select null as column_name, relacl as acl from pg_class where oid = {self.oid(table)}
                union all
                select attname, attacl from pg_attribute where attrelid = {self.oid(table)} and not attisdropped
            ) as lists, aclexplode(acl)""")

    def _grant(self, table: Table, grants: Sequence[tuple[str, str]]) -> None:
        for privilege, grantee in grants:
            self.run(f"grant {privilege} on {table} to {grantee}")

    def retype_column(self, table: Table, column: Column) -> None:
        """`alter type` rewrites the table, and a repeatable-read reader would then find it empty."""
        self.run(f"alter table {table} add column _gate_retyped {column.type}")
        self.run(f"update {table} set _gate_retyped = cast({column.sql} as {column.type}) where {column.sql} is not null")
        self.drop_column(table, column)
        self.run(f"alter table {table} rename column _gate_retyped to {column.sql}")

    def set_seal(self, table: Table, seal: str) -> None:
        self.prepare_to_alter(table)
        if old := self.seal_on(table):
            self.run(f"alter table {table} drop constraint {old}")
        self.run(f"alter table {table} add constraint {seal} check (true) not valid")

    @contextmanager
    def sealing(self, table: Table, seal: str) -> Iterator[None]:
        """Last, since it locks readers out until the commit."""
        yield
        self.set_seal(table, seal)

    def sync_indexes(self, table: Table, indexes: Sequence[Index], create: bool) -> None:
        wanted = {index.name_on(table): index for index in indexes}
        present = dict(
            self.rows(f"""
                select relname, cast(cast(indexrelid as regclass) as text)
                from pg_index join pg_class on pg_class.oid = indexrelid
                where indrelid = {self.oid(table)} and relname ~ '^dbt_gate_[0-9a-f]{{24}}$'""")
        )
        for name in present.keys() - wanted.keys():
            self.prepare_to_alter(table)
            self.run(f"drop index {present[name]}")
        for name in wanted.keys() - present.keys() if create else ():
            index = wanted[name]
            columns = ", ".join(index.columns)
            unique = index.unique and not (
                index.over_history and self.rows(f"select 1 from {table} group by {columns} having count(*) > 1 limit 1")
            )
            self.run(f"create {'unique ' if unique else ''}index {name} on {table} using {index.method or 'btree'} ({columns})")

    def sync_grants(self, table: Table, grants: Mapping[str, Sequence[str]], before: Mapping[str, Sequence[str]]) -> None:
        # Roles are SQL here, as they are in dbt's own grants.
        for privilege, roles in before.items():
            for role in set(roles) - set(grants.get(privilege, ())):
                if role.lower() == "public" or self.rows(f"select to_regrole({self.literal(role)})")[0][0]:
                    self.run(f"revoke {privilege} on {table} from {role}")
        for privilege, roles in grants.items():
            if roles:
                self.run(f"grant {privilege} on {table} to {', '.join(roles)}")
            if new := set(roles) - set(before.get(privilege, ())):
                self.run(f"grant usage on schema {self.schema_sql(table)} to {', '.join(sorted(new))}")

    def refresh_statistics(self, table: Table) -> None:
        self.run(f"analyze {table}")


ENGINE = Postgres
