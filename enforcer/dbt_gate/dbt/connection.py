"""A connection to the warehouse, through dbt's adapter."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from dbt_gate.dbt.invoke import cannot_connect, connection_cause
from dbt_gate.errors import GateError
from dbt_gate.facts.tables import Table

Row = Any  # a tuple, of whatever was selected


class Connection:
    def __init__(self, adapter: Any) -> None:
        self._adapter = adapter

    @property
    def engine_name(self) -> str:
        return str(self._adapter.type())

    @property
    def method(self) -> str | None:
        """The profile's `method`, where its adapter has several ways to connect."""
        return getattr(self._adapter.config.credentials, "method", None)

    @contextmanager
    def opened(self, name: str) -> Iterator[Any]:
        """Give the driver's own connection. Each thread has one of its own."""
        with self._adapter.connection_named(name):
            try:
                handle = self._adapter.connections.get_thread_connection().handle
            except Exception as error:
                raise GateError(cannot_connect(connection_cause(str(error)))) from None
            yield handle

    def close(self) -> None:
        self._adapter.cleanup_connections()

    def close_file(self) -> None:
        """For an adapter that keeps its database open between connections."""
        self._adapter.connections.close_all_connections()

    def share_new_file(self) -> None:
        """An outside dbt may have an older DuckDB, which cannot read a file that this one makes in its own format."""
        if self.engine_name != "duckdb":
            return
        credentials = self._adapter.config.credentials
        paths = [credentials.path, *(attached.path for attached in credentials.attach or ())]
        # A colon past a drive letter's marks what is no file, such as md: or :memory:.
        if any(":" not in path[2:] and not Path(path).exists() for path in paths):
            credentials.config_options = {"storage_compatibility_version": "v1.0.0"} | (credentials.config_options or {})

    def another_handle(self) -> Any:
        """A second connection of the driver's, with the profile's settings, for an adapter that keeps its database open."""
        return self._adapter.connections.env().handle()

    def execute(self, sql: str, fetch: bool = False) -> tuple[list[str], list[Row]]:
        """Give the column names and the rows."""
        _, table = self._adapter.execute(sql, auto_begin=False, fetch=fetch)
        return list(table.column_names), [tuple(row) for row in table.rows]

    def begin(self) -> None:
        # Some adapters have begun a transaction to look a schema up.
        if not self._adapter.connections.get_thread_connection().transaction_open:
            self._adapter.connections.begin()

    def commit(self) -> None:
        self._adapter.commit_if_has_connection()

    def roll_back(self) -> None:
        self._adapter.connections.rollback_if_open()

    def schemas_in(self, database: str | None) -> list[str]:
        return list(self._adapter.list_schemas(database))

    def create_schema(self, name: str) -> None:
        """In the target's database, as dbt does."""
        self._adapter.create_schema(self._schema(name))

    def drop_schema(self, name: str) -> None:
        """With all that is in it."""
        self._adapter.drop_schema(self._schema(name))

    def _schema(self, name: str) -> Any:
        config = self._adapter.config
        return self._adapter.Relation.create(database=config.credentials.database, schema=name, quote_policy=config.quoting)

    def has_schema(self, table: Table) -> bool:
        return bool(self._adapter.check_schema_exists(table.database, table.schema))

    def names_beside(self, table: Table) -> set[str]:
        """The tables and views of the table's schema, in lower case."""
        schema = self._adapter.Relation.create(database=table.database, schema=table.schema)
        return {relation.identifier.lower() for relation in self._adapter.list_relations_without_caching(schema)}
