"""PostgreSQL's tables and views."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager

from dbt_gate.facts.tables import Column, Table, column_list
from dbt_gate.warehouse.postgres_fittings import PostgresFittings
from dbt_gate.warehouse.transactional import Conversion

INVALID_TABLE_DEFINITION = "42P16"
FEW_ROWS = 1000
#: A table of this many times the batch is worth searching by its index.
MUCH_LONGER = 5


class Postgres(PostgresFittings):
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

    def narrowed(self, table: str, batch: Table, key: Sequence[Column]) -> str:
        """In the order of its index, keys read each page of it once. An `exists` would hash them out of that order, on one core."""
        ((table_bytes, batch_bytes),) = self.rows(f"select {self._bytes_of(table)}, {self._bytes_of(batch)}")
        if table_bytes < MUCH_LONGER * batch_bytes or any(column.kind in ("json", "nested") for column in key):
            return table
        listed, order = column_list(key), self.in_index_order(key)
        keys = self.scratch("keys", f"select distinct on ({order}) {listed} from {batch} order by {order}")
        return self.scratch("near", f"select old_row.* from {keys} as keys join {table} as old_row using ({listed})")

    def _bytes_of(self, table: Table | str) -> str:
        return f"(select sum(pg_relation_size(part)) from {self.with_partitions(table)} as parts (part))"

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

    def drop_view(self, view: Table) -> None:
        self.run(f"drop view {view} cascade")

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
        if self.attempt(f"create or replace view {view} as {select}", INVALID_TABLE_DEFINITION):
            return []
        dropped = self._views_below(view)
        self.run(f"drop view {view} cascade; create view {view} as {select}")
        return dropped

    @contextmanager
    def vacating(self, table: Table) -> Iterator[None]:
        """A view follows its table through a rename. So each is given its own text again, which then names the new table."""
        self.prepare_to_rewrite(table)
        kind, grants = self.dialect.occupant_of(table).kind, self.grants_on(table)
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
        self.grant(table, grants)
        self.run(f"drop {kind} {self.schema_sql(table)}._gate_vacated")

    def move(self, table: Table, destination: Table) -> None:
        self.ensure_schema(destination)
        self.prepare_to_alter(table)
        grants = self.grants_on(table)
        # Either name may be taken in the other schema.
        self.run(f"alter table {table} rename to _gate_moving")
        self.run(f"alter table {self.schema_sql(table)}._gate_moving set schema {self.schema_sql(destination)}")
        self.run(f"alter table {self.schema_sql(destination)}._gate_moving rename to {self.dialect.call('quoted', destination.name)}")
        self.run(f"create view {table} as select * from {destination}")
        self.grant(table, [grant for grant in grants if grant[0].startswith("SELECT")])

    def retype_column(self, table: Table, column: Column) -> None:
        """`alter type` rewrites the table, and a repeatable-read reader would then find it empty."""
        self.run(f"alter table {table} add column _gate_retyped {column.type}")
        self.run(f"update {table} set _gate_retyped = cast({column.sql} as {column.type}) where {column.sql} is not null")
        self.drop_column(table, column)
        self.run(f"alter table {table} rename column _gate_retyped to {column.sql}")

    def prepare_to_convert(self, table: Table, conversions: Sequence[Conversion]) -> None:
        """Some changes of type, as to a longer varchar, leave the rows where they are. An empty copy shows which."""
        copy = self.scratch("converted", f"select * from {table} where false")
        file = f"select pg_relation_filenode({self.oid(copy)})"
        before = self.rows(file)
        self.convert_columns(copy, conversions)
        if self.rows(file) != before:
            self.prepare_to_rewrite(table)
        self.clear_indexes_for(table, [column for column, _ in conversions])

    def convert_columns(self, table: Table | str, conversions: Sequence[Conversion]) -> None:
        """In one statement, so that the rows are written once. Each column keeps its place, grants and indexes."""
        changes = [f"alter column {column.sql} type {column.collated_type} using {value}" for column, value in conversions]
        self.run(f"alter table {table} {', '.join(changes)}")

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

    def reclaim_space(self, tables: Sequence[Table]) -> None:
        """Autovacuum has done this, unless publishes come faster than it does. Cutting the file short would lock readers out."""
        wanted = f"select to_regclass(name) from unnest(cast(array[{self.literals(map(str, tables))}] as text[])) as name"
        for (name,) in self.rows(f"""
            select cast(cast(part as regclass) as text)
            from ({wanted}) as wanted (whole)
            cross join lateral (select whole union select relid from pg_partition_tree(whole)) as parts (part)
            where pg_stat_get_dead_tuples(part) > greatest({FEW_ROWS}, pg_stat_get_live_tuples(part) / 2)"""):
            self.run(f"vacuum (skip_locked, truncate false) {name}")

    def refresh_statistics(self, table: Table) -> None:
        self.run(f"analyze {table}")


ENGINE = Postgres
