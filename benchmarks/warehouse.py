"""The two databases that the benchmark runs on."""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Any

import duckdb
import psycopg2
from tests.postgres_server import postgres_server

from benchmarks.timing import progress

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
    with postgres_server(fsync="on", work_mem="64MB", log_min_duration_statement="250ms", **settings) as port:
        yield Postgres(port)
        _show_slow_statements(Postgres(port))


def _show_slow_statements(warehouse: Postgres) -> None:
    [(log,)] = warehouse.run("select pg_read_file(current_setting('data_directory') || '/../server.log')")
    seconds = defaultdict(list)
    for milliseconds, sql in re.findall(r"(?s)duration: ([\d.]+) ms  statement: (.*?)(?=\n\S|\Z)", log):
        # Without dbt's comment, a leading drop, and whatever differs from run to run.
        words = re.sub(r'(?s)/[*].*?[*]/|drop table [^;]*;|"postgres"[.]|"|_\d+(?=" )', "", sql).split()
        seconds[" ".join(words)[:90]].append(float(milliseconds) / 1000)
    progress("  the server's slow statements: median seconds, and how often")
    for start, taken in seconds.items():
        progress(f"  {median(taken):6.1f} {len(taken):3} {start}")


def clear(warehouse: Warehouse, *schemas: str) -> None:
    """Drop what a run wrote and flush it, so that the next run does not pay for it."""
    warehouse.run(*(f"drop schema if exists {schema} cascade" for schema in schemas), "checkpoint")
