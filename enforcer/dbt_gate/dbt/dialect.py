"""Call the dbt package's macros, so that config, names and row SQL are each written once, in Jinja."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, replace
from datetime import datetime
from typing import Any

from dbt_gate.dbt.invoke import safe_text
from dbt_gate.errors import GateError
from dbt_gate.facts import Json
from dbt_gate.facts.evidence import FORMAT
from dbt_gate.facts.tables import Column, Table
from dbt_gate.facts.window import Window

INTERFACE = 1


class Macros:
    def __init__(self, manifest: Any, config: Any, run_started_at: datetime | None) -> None:
        if "macro.dbt_gate.versions" not in manifest.macros:
            raise GateError("This project does not have the dbt_gate package. Add it to packages.yml and run `dbt deps`.")
        self.manifest, self.config, self.run_started_at = manifest, config, run_started_at
        self.contexts: dict[str, Json] = {}
        self.context = self.context_in(config.project_name)

        versions = self.call("versions")
        if versions != {"format": FORMAT, "interface": INTERFACE}:
            raise GateError(
                f"The dbt_gate package (format {versions.get('format')}, interface {versions.get('interface')}) and this "
                f"dbt-gate (format {FORMAT}, interface {INTERFACE}) do not work together. Install the same release of both."
            )

    def context_in(self, package: str) -> Json:
        """What Jinja sees in a node of that package: vars and macros can be scoped to one."""
        from dbt.context.providers import generate_runtime_macro_context

        if package not in self.contexts:
            caller = replace(self.manifest.macros["macro.dbt_gate.versions"], package_name=package)
            self.contexts[package] = generate_runtime_macro_context(caller, self.config, self.manifest, package)
            if self.run_started_at:
                self.contexts[package]["run_started_at"] = self.run_started_at
        return self.contexts[package]

    def call(self, name: str, *arguments: Any, package: str | None = None) -> Any:
        from dbt_common.exceptions import DbtBaseException
        from jinja2 import TemplateError

        try:
            return self.context_in(package or self.config.project_name)["dbt_gate"][name](*arguments)
        except TemplateError as error:
            raise GateError(f"The gate's config cannot be rendered: {error}.") from None
        except DbtBaseException as error:
            raise GateError(safe_text(error)) from None

    def columns_of(self, table: Table | str) -> list[Column]:
        return [Column(**column) for column in self.call("columns_of", str(table))]

    def set_text_settings(self) -> str:
        """SQL that gives a connection the settings under which `row_text` is exact, and is hashed."""
        return str(self.call("set_for", "session", self.call("text_settings")))

    def row_text(self, columns: Iterable[Column], alias: str) -> str:
        return str(self.call("row_text", list(map(asdict, columns)), alias))

    def row_hash(self, columns: Iterable[Column], alias: str) -> str:
        return str(self.call("row_hash", list(map(asdict, columns)), alias))

    def payload(self, columns: Iterable[Column]) -> list[str]:
        return list(self.call("payload", list(map(asdict, columns))))

    def digest_of(self, values: Sequence[str]) -> str:
        return str(self.call("digest_of", values))

    def comparable(self, column: Column, alias: str) -> str:
        return str(self.call("comparable", asdict(column), alias))

    def canonical_text(self, column: Column, alias: str) -> str:
        return str(self.call("canonical_text", asdict(column.of(alias))))

    def same_key(self, key: Sequence[str], old_columns: Iterable[Column], new_columns: Iterable[Column]) -> str:
        """SQL: `old_row` and `new_row` have one key, though its columns may since have been retyped."""
        old, new = ({column.name: column for column in columns} for columns in (old_columns, new_columns))
        if not key or not old.keys() >= set(key):
            return "1 = 0"
        forms = {name: self.comparable if old[name].kind == new[name].kind else self.canonical_text for name in key}
        return " and ".join(f"{form(old[name], 'old_row')} = {form(new[name], 'new_row')}" for name, form in forms.items())

    def window_filter(self, sql: str, window: Window) -> str:
        return f"({self.call('window_filter', sql, window.to_json())})"

    def day_of(self, column: Column, zone: str) -> str:
        return str(self.call("day_of", asdict(column), zone))


def table_of(relation: Any) -> Table:
    return Table(relation.database, relation.schema, relation.identifier, relation.render())
