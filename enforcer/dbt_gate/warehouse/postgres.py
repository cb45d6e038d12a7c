"""PostgreSQL's tables."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager

from dbt_gate.facts.tables import Column, Table, column_list
from dbt_gate.warehouse.postgres_attachments import PostgresAttachments
from dbt_gate.warehouse.postgres_session import ASKED
from dbt_gate.warehouse.transactional import FEW_ROWS, Conversion

#: A table of this many times the batch is worth searching by its index.
MUCH_LONGER = 5


class Postgres(PostgresAttachments):
    def existing(self, tables: Iterable[Table]) -> set[Table]:
        by_name = {table.sql: table for table in tables}
        if not by_name:
            return set()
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
        self.update(table, {"_gate_retyped": f"cast({column.sql} as {column.type})"}, f"{column.sql} is not null")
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

    def generated_columns(self, table: Table) -> list[str]:
        found = self.rows_about(table, f"select attname from pg_attribute where attrelid = {ASKED} and attgenerated <> ''")
        return [name for (name,) in found]

    def set_seal(self, table: Table, seal: str) -> None:
        self.prepare_to_alter(table)
        if old := self.seal_on(table):
            self.run(f"alter table {table} drop constraint {old}")
        if seal:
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

    def close_gate_schema(self) -> None:
        self.run(self.dialect.call("postgres_close_schema_sql"))

    def heirs_of_gate_schema(self) -> list[str]:
        return [role for (role,) in self.rows(self.dialect.call("postgres_heirs_sql"))]

    def refresh_statistics(self, table: Table) -> None:
        self.run(f"analyze {table}")


ENGINE = Postgres
