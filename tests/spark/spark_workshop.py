"""The workshop, on Spark."""

from datetime import date, datetime
from decimal import Decimal
from pathlib import Path
from urllib.parse import urlparse

from workshop import Workshop

TYPES = {str: "string", bool: "boolean", int: "int", float: "double", Decimal: "decimal(18,4)", date: "date", datetime: "timestamp_ntz"}


class Spark:
    engine = "spark"

    def __init__(self, session):
        self.session = session
        self.target = {"type": "spark", "method": "session", "host": "unused"}
        for (schema,) in self.sql("show databases"):
            if schema != "default":
                self.sql(f"drop database {schema} cascade")
        # A real kill ends the session and its scratch views. One that is played in this process leaves them.
        for _, view, _ in self.sql("show views in default"):
            self.sql(f"drop view {view}")

    def sql(self, statement):
        return [tuple(row) for row in self.session.sql(statement).collect()]


class SparkWorkshop(Workshop):
    types = TYPES

    def __init__(self, folder, session):
        super().__init__(folder, Spark(session))

    def load(self, name, rows, tests=None, **types):
        types = self.column_types(rows, types)
        values = ", ".join(f"({', '.join(f'cast({quoted(row[column])} as {types[column]})' for column in types)})" for row in rows)
        self.load_query(name, f"select * from values {values} as given ({', '.join(f'`{column}`' for column in types)})", tests)

    def load_query(self, name, select, tests=None):
        self.sql("create schema if not exists raw")
        self.sql(f"drop table if exists raw.{name}")
        self.sql(f"create table raw.{name} using parquet as {select}")
        self.declare_source(name, tests or [])

    def tables(self):
        return {f"{schema}.{name}" for (each,) in self.sql("show databases") for schema, name, _ in self.sql(f"show tables in {each}")}

    def shape(self, schema, name):
        """Readers get a view here, whatever the model is."""
        return None, self.warehouse.session.table(f"{schema}.{name}").dtypes

    def files(self, schema="main_dw_gate", table="*"):
        """The data files of a schema's tables."""
        return set(Path(urlparse(self.warehouse.session.catalog.getDatabase(schema).locationUri).path).glob(f"{table}/**/*.parquet"))

    def holders_of(self, value):
        search = "select '{0}' from {0} where contains(to_json(struct(*)), '{1}')"
        tables = [table for table in sorted(self.tables()) if not table.startswith("raw.")]
        found = [table for table in tables if self.sql(search.format(table, value))]
        files = [file for folder in ("target", "logs") for file in (self.folder / folder).rglob("*") if file.is_file()]
        return found + sorted(file.name for file in files if value.encode() in file.read_bytes())


def quoted(value):
    return "null" if value is None else "'{}'".format(str(value).replace("\\", "\\\\").replace("'", "\\'").replace("${", "$\\{"))
