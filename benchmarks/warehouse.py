"""The two databases that the benchmark runs on."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import duckdb
import psycopg2
from tests.postgres_server import postgres_server

Rows = list[tuple[Any, ...]]


@dataclass(frozen=True)
class Postgres:
    port: int

    @property
    def profile(self) -> dict[str, Any]:
        return {
            "type": "postgres",
            "host": "127.0.0.1",
            "port": self.port,
            "user": "postgres",
            "password": "",
            "dbname": "postgres",
        }

    def run(self, *statements: str) -> Rows:
        """Run each statement in a transaction of its own, and give the rows of the last."""
        with closing(psycopg2.connect(host="127.0.0.1", port=self.port, user="postgres")) as connection:
            connection.autocommit = True
            cursor = connection.cursor()
            for statement in statements:
                cursor.execute(statement)
            return cursor.fetchall() if cursor.description else []

    def busy_seconds(self) -> float:
        """The time that the server has spent on statements so far."""
        return self.run("select active_time / 1000 from pg_stat_database where datname = current_database()")[0][0]


@dataclass(frozen=True)
class DuckDB:
    file: Path

    @property
    def profile(self) -> dict[str, Any]:
        return {"type": "duckdb", "path": str(self.file)}

    def run(self, *statements: str) -> Rows:
        with duckdb.connect(self.file) as connection:
            for statement in statements:
                connection.execute(statement)
            return connection.fetchall()


Warehouse = Postgres | DuckDB


@contextmanager
def postgres(**settings: str) -> Iterator[Postgres]:
    """A new server with PostgreSQL's own defaults, but for work_mem and `settings`."""
    with postgres_server(fsync="on", work_mem="64MB", **settings) as port:
        yield Postgres(port)


def clear(warehouse: Warehouse, *schemas: str) -> None:
    """Drop what a run wrote and flush it, so that the next run does not pay for it."""
    warehouse.run(*(f"drop schema if exists {schema} cascade" for schema in schemas), "checkpoint")
