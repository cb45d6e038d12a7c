"""A real dbt project on a real warehouse. dbt and dbt-gate run in this process, which saves importing dbt each time."""

import io
import json
import os
import shlex
import subprocess
import uuid
from contextlib import closing, contextmanager, redirect_stderr, redirect_stdout
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from decimal import Decimal
from pathlib import Path

import yaml

from dbt_gate.cli import main
from dbt_gate.dbt.connection import Connection
from dbt_gate.warehouse import engine_class

ROOT = Path(__file__).resolve().parent.parent
MON, TUE, WED = (date(2026, 3, day) for day in (2, 3, 4))
REPLACE, APPEND, MERGE, DAILY = {"mode": "replace"}, {"mode": "append"}, {"mode": "merge"}, {"mode": "window", "column": "day"}
TYPES = {
    str: "text",
    bool: "boolean",
    int: "integer",
    float: "double precision",
    Decimal: "numeric(18,4)",
    date: "date",
    datetime: "timestamp",
}


def rule(name, config=None, **arguments):
    """One dbt_gate test, as its YAML."""
    return {f"dbt_gate.{name}": {"arguments": arguments, "config": config or {}}}


def must(*expressions, config=None):
    """row_rules, each with its expression as its reason."""
    return rule("row_rules", config, rules=[{"reason": each, "expression": each} for each in expressions])


KEY = rule("grain", key=["id"])
ANY_SHARE = rule("quarantine_cap", max_rate=1)


def numbered(*ids, **columns):
    """Rows with these ids; or with one number n, the ids 1 to n."""
    return [{"id": n, "amount": 10} | columns for n in (range(1, ids[0] + 1) if len(ids) == 1 else ids)]


def one(id, **columns):
    return [{"id": id, "amount": 10} | columns]


def raw(name):
    return f"source('raw', '{name}')"


def select_from(call, rest=""):
    return f"select * from {{{{ {call} }}}} {rest}"


def in_window(name, column="day"):
    return select_from(raw(name), f"where {{{{ dbt_gate.in_window('{column}') }}}}")


def night_of(day, days=1):
    """The vars of the run at 05:00 after a window."""
    end = day + timedelta(days=days)
    return {"gate_start": str(day), "gate_end": str(end), "gate_now": f"{end}T05:00:00Z"}


class Postgres:
    engine = "postgres"

    def __init__(self, port):
        self.login = {"host": "127.0.0.1", "port": port, "user": "postgres", "password": "", "dbname": "postgres"}
        name = f"db_{uuid.uuid4().hex[:12]}"
        self.sql(f"create database {name}")
        self.login["dbname"] = name
        self.target = {"type": "postgres", **self.login}

    def connect(self):
        import psycopg2

        connection = psycopg2.connect(**self.login, options="-c timezone=UTC")
        connection.autocommit = True
        return connection

    def sql(self, statement):
        with closing(self.connect()) as connection, connection.cursor() as cursor:
            cursor.execute(statement)
            return cursor.fetchall() if cursor.description else []


class DuckDB:
    engine = "duckdb"

    def __init__(self, folder):
        self.target = {"type": "duckdb", "path": str(folder / "shop.duckdb")}

    def sql(self, statement):
        import duckdb

        if os.environ.get("DBT_GATE_DBT") and not Path(self.target["path"]).exists():
            # dbt 2 has an older DuckDB.
            duckdb.connect(self.target["path"], config={"storage_compatibility_version": "v1.0.0"}).close()
        with duckdb.connect(self.target["path"]) as connection:
            return connection.execute("set timezone = 'UTC'").execute(statement).fetchall()


@dataclass
class Reply:
    """What a dbt-gate command gave. `reply["orders"]` is that product's verdict."""

    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)

    def __repr__(self):
        if not self.out.startswith("{") or "products" not in self.json:
            return f"exit code {self.code}: {self.out}{self.err}"
        return f"exit code {self.code}: {[each['message'] for each in self.json['products']] or self.err}"

    def __getitem__(self, product):
        found = [entry for entry in self.json.get("products", []) if entry["name"] == product]
        assert found, f"no verdict for {product}:\n{self.out}\n{self.err}"
        return Verdict(found[0])


class Verdict(dict):
    @property
    def decision(self):
        return self["decision"]

    def finding(self, check):
        (found,) = (finding for finding in self["findings"] if finding["check"] == check)
        return found

    def outcome(self, check):
        return self.finding(check)["outcome"], self.finding(check)["failures"]

    def counts(self, model=None):
        """Input, accepted, quarantined and duplicate."""
        return tuple(self["models"][model or self["name"]][name] for name in ("input", "accepted", "quarantined", "duplicate"))

    def __repr__(self):
        return json.dumps(self, indent=1)


class Workshop:
    """Each model is by default a product of its own name, so that many cases can share one dbt run."""

    types = TYPES

    def __init__(self, folder, warehouse):
        self.folder, self.warehouse, self.sql, self.engine = folder, warehouse, warehouse.sql, warehouse.engine
        self.sources, self.packages = {}, []
        self.profile()
        self.settings()
        self.install("dbt_gate", ROOT)
        self.write("macros/dbt_gate.sql", (ROOT / "starter/dbt_gate.sql").read_text())

    def write(self, path, content):
        file = self.folder / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(content if isinstance(content, str) else yaml.safe_dump(content, sort_keys=False), encoding="utf-8")

    def profile(self, **changes):
        target = self.warehouse.target | {"schema": "main_dw", "threads": 2} | changes
        self.write("profiles.yml", {"shop": {"target": "dev", "outputs": {"dev": target}}})

    def settings(self, **settings):
        self.write("dbt_project.yml", {"name": "shop", "profile": "shop"} | settings)

    def install(self, name, path):
        self.packages.append({"local": str(path)})
        self.write("packages.yml", {"packages": self.packages})
        (self.folder / "dbt_packages").mkdir(exist_ok=True)
        (self.folder / "dbt_packages" / name).symlink_to(path)

    def load(self, name, rows, tests=None, **types):
        """Replace the table of source('raw', name). A column's type is given, or that of its first value."""
        types = self.column_types(rows, types)
        columns = ", ".join('"{}" {}'.format(column.replace('"', '""'), kind) for column, kind in types.items())
        values = ", ".join(f"({', '.join(quoted(row[column]) for column in types)})" for row in rows)
        self.sql(
            f"create schema if not exists raw; drop table if exists raw.{name} cascade; create table raw.{name} ({columns});"
            + (f"insert into raw.{name} values {values}" if rows else "")
        )
        self.declare_source(name, tests)

    def column_types(self, rows, given):
        def guessed(column):
            first = next((row[column] for row in rows if row[column] is not None), None)
            return self.types.get(type(first), self.types[str])

        return {column: given.get(column) or guessed(column) for column in (rows[0] if rows else given)}

    def declare_source(self, name, tests):
        if name not in self.sources or tests is not None:
            self.sources[name] = {"name": name, "data_tests": tests or []}
            self.write("models/sources.yml", {"sources": [{"name": "raw", "tables": list(self.sources.values())}]})

    def model(self, name, *tests, sql=None, publish=None, product="", columns=None, meta=None, materialized="gated", **config):
        """By default it selects the raw table of its name. `product=None` leaves it out of every product.

        A published one is in main_dw_curated, unless `schema` is given.
        """
        gate = {"gate_product": name if product == "" else product, "gate_owner": "data-team", "gate_publish": publish} | (meta or {})
        if gate["gate_publish"]:
            config.setdefault("schema", "curated")
        self.write(f"models/{name}.sql", sql or select_from(raw(name)))
        entry = {
            "name": name,
            "config": {"materialized": materialized, "meta": {key: value for key, value in gate.items() if value is not None}} | config,
            "data_tests": list(tests),
            "columns": [
                {"name": column} | (each if isinstance(each, dict) else {"data_tests": each}) for column, each in (columns or {}).items()
            ],
        }
        self.write(f"models/{name}.yml", {"models": [entry]})

    def table(self, name, rows, *tests, publish=REPLACE, types=None, **model):
        """The common case: a raw table, and a gated, published model of it."""
        self.load(name, rows, **(types or {}))
        self.model(name, *tests, publish=publish, **model)

    @contextmanager
    def inside(self):
        from dbt.adapters.factory import FACTORY
        from dbt.deprecations import reset_deprecations

        # dbt counts them for the whole process, and another project's would fail a run under --warn-error.
        reset_deprecations()
        out, err, before = io.StringIO(), io.StringIO(), Path.cwd()
        os.chdir(self.folder)
        try:
            with redirect_stdout(out), redirect_stderr(err):
                yield out, err
        finally:
            for adapter in FACTORY.adapters.values():
                engine_class(adapter.type()).release(Connection(adapter))
            os.chdir(before)

    def dbt(self, *arguments, day=MON, days=1, **variables):
        """Give whether it succeeded, and what it printed. Like dbt-gate, it runs the dbt that DBT_GATE_DBT names."""
        from dbt.cli.main import dbtRunner

        given = [] if arguments[0] == "retry" else ["--vars", json.dumps(night_of(day, days) | variables)]
        if outside := os.environ.get("DBT_GATE_DBT"):
            ran = subprocess.run([outside, *arguments, *given], cwd=self.folder, capture_output=True, text=True)
            return Reply(min(ran.returncode, 1), ran.stdout + ran.stderr, ran.stderr)
        with self.inside() as (out, _):
            done = dbtRunner().invoke([*arguments, *given])
        return Reply(0 if done.success else 1, out.getvalue(), str(done.exception or ""))

    def text(self, *arguments):
        with self.inside() as (out, err):
            code = main([str(argument) for argument in arguments])
        return Reply(code, out.getvalue(), err.getvalue())

    def gate(self, *arguments):
        return self.text(*arguments, "--format", "json")

    def paste(self, command):
        """Run a command that dbt-gate printed."""
        program, *arguments = shlex.split(command)
        assert program == "dbt-gate", command
        return self.gate(*arguments)

    def night(self, day=MON, *arguments, days=1, **variables):
        """`dbt-gate build`, for a window."""
        return self.gate("build", "--vars", json.dumps(night_of(day, days) | variables), *arguments)

    def dbt_results(self):
        return json.loads((self.folder / "target/run_results.json").read_text())["results"]

    def tables(self):
        listed = self.sql("select table_schema, table_name from information_schema.tables")
        return {f"{schema}.{name}" for schema, name in listed if schema not in ("pg_catalog", "information_schema")}

    def shape(self, schema, name):
        """A relation's kind, and its columns with their types."""
        where = f"where table_schema = '{schema}' and table_name = '{name}'"
        columns = "column_name, data_type, character_maximum_length, numeric_precision, numeric_scale"
        kind = self.sql(f"select table_type from information_schema.tables {where}")
        return kind, self.sql(f"select {columns} from information_schema.columns {where} order by ordinal_position")

    def rows(self, table, columns="*", where="true"):
        """Sorted, and empty for a table that does not exist."""
        rows = self.sql(f"select {columns} from {table} where {where}") if table in self.tables() else []
        return sorted(rows, key=lambda row: [(value is None, value) for value in row])

    def published(self, name, columns="*"):
        return self.rows(f"main_dw_curated.{name}", columns)

    def ids(self, name):
        return [id for (id,) in self.published(name, "id")]

    def kept(self, table, columns="*", where="true"):
        """A table of the gate schema, such as `runs` or `orders__queue`."""
        return self.rows(f"main_dw_gate.{table}", columns, where)

    def decisions(self, product):
        return [decision for _, decision in self.kept("runs", "run_id, decision", f"product = '{product}'")]

    def status(self, product):
        return self.rows("main_dw_curated.gate_status", "day, published_at is not null, last_decision", f"product = '{product}'")

    def holders_of(self, value):
        """Every table but the raw ones, and every log and artifact, that holds the value."""
        tables = [table for table in sorted(self.tables()) if not table.startswith("raw.")]
        search = "select '{0}' from \"{1}\".\"{2}\" as whole where cast(whole as text) like '%{3}%'"
        found = self.sql(" union ".join(search.format(table, *table.split("."), value) for table in tables))
        files = [file for folder in ("target", "logs") for file in (self.folder / folder).rglob("*") if file.is_file()]
        return sorted([table for (table,) in found] + [file.name for file in files if value.encode() in file.read_bytes()])


def quoted(value):
    return "null" if value is None else "'{}'".format(str(value).replace("'", "''"))
