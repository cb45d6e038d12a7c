"""Call the dbt package's macros, so that config, names and row SQL are each written once, in Jinja."""

from collections.abc import Iterable
from dataclasses import asdict
from datetime import datetime
from typing import Any

from dbt_gate.errors import GateError
from dbt_gate.facts.evidence import FORMAT
from dbt_gate.facts.tables import Column, Table
from dbt_gate.facts.window import Window
from dbt_gate.project.invoke import safe_text

INTERFACE = 1


class Macros:
    def __init__(self, manifest: Any, config: Any, run_started_at: datetime | None) -> None:
        from dbt.context.providers import generate_runtime_macro_context

        entry = manifest.macros.get("macro.dbt_gate.versions")
        if entry is None:
            raise GateError("This project does not have the dbt_gate package. Add it to packages.yml and run `dbt deps`.")
        self.context = generate_runtime_macro_context(entry, config, manifest, config.project_name)
        if run_started_at:
            self.context["run_started_at"] = run_started_at

        versions = self.call("versions")
        if versions != {"format": FORMAT, "interface": INTERFACE}:
            raise GateError(
                f"The dbt_gate package (format {versions.get('format')}, interface {versions.get('interface')}) and this "
                f"dbt-gate (format {FORMAT}, interface {INTERFACE}) do not work together. Install the same release of both."
            )

    def call(self, name: str, *arguments: Any) -> Any:
        from dbt_common.exceptions import DbtBaseException
        from jinja2 import TemplateError

        try:
            return self.context["dbt_gate"][name](*arguments)
        except TemplateError as error:
            raise GateError(f"The gate's config cannot be rendered: {error}.") from None
        except DbtBaseException as error:
            raise GateError(safe_text(error)) from None

    def columns_of(self, table: Table | str) -> list[Column]:
        return [Column(**column) for column in self.call("columns_of", str(table))]

    def row_text(self, columns: Iterable[Column], alias: str) -> str:
        return str(self.call("row_text", list(map(asdict, columns)), alias))

    def row_hash(self, columns: Iterable[Column], alias: str) -> str:
        return str(self.call("row_hash", list(map(asdict, columns)), alias))

    def comparable(self, column: Column, alias: str) -> str:
        return str(self.call("comparable", asdict(column), alias))

    def canonical_text(self, column: Column, alias: str) -> str:
        return str(self.call("canonical_text", asdict(column) | {"sql": f"{alias}.{column.sql}"}))

    def window_filter(self, sql: str, window: Window) -> str:
        return f"({self.call('window_filter', sql, window.to_json())})"

    def day_of(self, column: Column, zone: str) -> str:
        return str(self.call("day_of", asdict(column), zone))


def table_of(relation: Any) -> Table:
    return Table(relation.database, relation.schema, relation.identifier, relation.render())
