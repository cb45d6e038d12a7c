"""The workshop, on the Snowflake emulator."""

import json
import re
import subprocess
import time
import uuid
from contextlib import contextmanager
from pathlib import Path

from workshop import ROOT, Workshop


class Emulator:
    def __init__(self, port, log):
        self.port, self._path, self._log = port, log, log.open()

    def new_statements(self):
        """Those since the last call."""
        return [json.loads(line) for line in self._log]

    def wait_for(self, text, times):
        """Until so many more statements have had the text."""
        wanted, deadline = self._path.read_text().count(text) + times, time.monotonic() + 120
        while self._path.read_text().count(text) < wanted:
            assert time.monotonic() < deadline, f"no statement had `{text}`"
            time.sleep(0.5)


@contextmanager
def started_emulator(log):
    command = [ROOT / ".venv-fakesnow/bin/python", Path(__file__).parent / "emulator", log]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        yield Emulator(int(process.stdout.readline()), log)


class Snowflake:
    engine = "snowflake"

    def __init__(self, emulator):
        import snowflake.connector

        login = {"account": "fakesnow", "host": "127.0.0.1", "port": emulator.port, "protocol": "http", "user": "fake", "password": "snow"}
        login |= {"database": f"db_{uuid.uuid4().hex[:8]}", "platform_detection_timeout_seconds": 0}
        self.database = login["database"]
        self.target = {"type": "snowflake", "warehouse": "wh", "connect_retries": 0, **login}
        self.connection = snowflake.connector.connect(**login, schema="raw", session_parameters={"CLIENT_TELEMETRY_ENABLED": False})
        self.connection.telemetry_enabled = False

    def sql(self, statement):
        """Tables are named by their schemas alone, as on the other engines."""
        statement = re.sub(r"(?<![.\w])((?:raw|plain|main_dw\w*)[.]\w)", rf"{self.database}.\1", statement)
        return self.connection.cursor().execute(f"/* unchecked */ {statement}").fetchall()


class SnowflakeWorkshop(Workshop):
    def __init__(self, folder, emulator):
        super().__init__(folder, Snowflake(emulator))

    def load(self, name, rows, tests=None, **types):
        """A column's name is SQL, so it is unquoted unless it has its quotes."""
        types = self.column_types(rows, types)
        self.sql(f"create or replace table raw.{name} ({', '.join(f'{column} {types[column]}' for column in types)})")
        if rows:
            values = ", ".join(f"({', '.join(quoted(row[column]) for column in types)})" for row in rows)
            self.sql(f"insert into raw.{name} values {values}")
        self.declare_source(name, tests)

    def tables(self):
        listed = self.sql(f"select table_schema, table_name from {self.warehouse.database}.information_schema.tables")
        return {f"{schema}.{name}".lower() for schema, name in listed if not schema.startswith("_")}

    def columns(self, table):
        return [(name, kind) for name, kind, *_ in self.sql(f"describe table {table}")]

    def shape(self, schema, name):
        """Published text has no length."""
        return None, [(column, re.sub(r"^VARCHAR.*", "VARCHAR", kind)) for column, kind in self.columns(f"{schema}.{name}")]

    def readers(self, table):
        return sorted(role for _, privilege, _, _, _, role in self.sql(f"show grants on table {table}") if privilege == "SELECT")

    def holders_of(self, value):
        tables = [table for table in sorted(self.tables()) if not table.startswith("raw.")]
        files = [file for folder in ("target", "logs") for file in (self.folder / folder).rglob("*") if file.is_file()]
        found = [table for table in tables if value in str(self.sql(f"select * from {table}"))]
        return found + sorted(file.name for file in files if value.encode() in file.read_bytes())


def quoted(value):
    return "null" if value is None else "'{}'".format(str(value).replace("\\", "\\\\").replace("'", "''"))
