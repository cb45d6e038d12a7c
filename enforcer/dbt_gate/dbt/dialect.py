"""The warehouse's names and SQL, as the dbt package's macros spell them. So each is written once, in Jinja."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from typing import Any

from dbt_gate.dbt import outside, private
from dbt_gate.dbt.hooks import ModelContext
from dbt_gate.dbt.invoke import safe_text
from dbt_gate.errors import GateError
from dbt_gate.facts import Json
from dbt_gate.facts.product import Model
from dbt_gate.facts.stamp import Stamp
from dbt_gate.facts.stored import FORMAT
from dbt_gate.facts.tables import Column, ExistingRelation, Table

INTERFACE = 3


class Dialect:
    def __init__(self, manifest: Any, config: Any, run_started_at: datetime | None, outside_dbt: str | None = None) -> None:
        if "macro.dbt_gate.versions" not in manifest.macros:
            raise GateError("This project does not have the dbt_gate package. Add it to packages.yml and run `dbt deps`.")
        self._manifest = manifest
        self._config = config
        self._run_started_at = run_started_at
        self._outside_dbt = outside_dbt
        self._gate_tables: dict[tuple[str | None, str], Table] = {}
        self._relations: dict[Table, Any] = {}
        self._contexts: dict[str, Json] = {}
        self._context = self._context_in(config.project_name)

        versions = self.call("versions")
        if versions != {"format": FORMAT, "interface": INTERFACE}:
            raise GateError(
                f"The dbt_gate package (format {versions.get('format')}, interface {versions.get('interface')}) and this "
                f"dbt-gate (format {FORMAT}, interface {INTERFACE}) do not work together. Install the same release of both."
            )

    def _context_in(self, package: str) -> Json:
        """What Jinja sees in a node of that package: vars and macros can be scoped to one."""
        if package not in self._contexts:
            caller = replace(self._manifest.macros["macro.dbt_gate.versions"], package_name=package)
            context = self._contexts[package] = private.macro_context(caller, self._config, self._manifest)
            # dbt 1.12 would search every package's macros each time that a name is used.
            context.update(dict(context), dbt_gate={name: private.load_once(macro) for name, macro in context["dbt_gate"].items()})
            context["selected_resources"] = []
            if self._run_started_at:
                context["run_started_at"] = self._run_started_at
            if self._outside_dbt:
                context["env_var"] = self._knowing_outside_dbt(context["env_var"])
        return self._contexts[package]

    def _knowing_outside_dbt(self, env_var: Callable[..., Any]) -> Callable[..., Any]:
        """The package's messages name it in their commands, as they do while it runs them."""
        return lambda var, *rest, **named: self._outside_dbt if var == outside.VARIABLE else env_var(var, *rest, **named)

    def ask_catalog_through(self, rows_of: Callable[[str], Sequence[Any]]) -> None:
        self._context["dbt_gate"]["catalog_rows"] = rows_of

    def ask_about_tables_through(self, rows_about: Callable[[str, str], Sequence[Any]]) -> None:
        self._context["dbt_gate"]["rows_about"] = rows_about

    def call(self, name: str, *arguments: Any, package: str | None = None) -> Any:
        from jinja2 import TemplateError

        try:
            return self._context_in(package or self._config.project_name)["dbt_gate"][name](*map(_for_jinja, arguments))
        except TemplateError as error:
            raise GateError(f"The gate's config cannot be rendered: {error}.") from None
        except private.any_error() as error:
            raise GateError(safe_text(error)) from None

    def model_context(self, node_id: str, stamp: Stamp | None) -> ModelContext:
        return ModelContext(self._manifest, self._config, node_id, stamp)

    def var(self, name: str) -> Any:
        return self._context["var"](name, None)

    def table(self, database: str | None, schema: str, name: str) -> Table:
        return table_of(self._context["api"]["Relation"].create(database=database, schema=schema, identifier=name))

    def schema_of(self, table: Table, with_database: bool = True) -> str:
        database = table.database if with_database else None
        return str(self._context["api"]["Relation"].create(database=database, schema=table.schema))

    def gate_table(self, name: str, model: Model | None = None) -> Table:
        """A table of the ledger or, with `model`, the one kept for it: `quarantine` gives `<model>__quarantine`."""
        key = (model.id if model else None, name)
        if key not in self._gate_tables:
            relation = self.call("table_for", self.call("node_of", model.id), name) if model else self.call("gate_table", name)
            self._gate_tables[key] = table_of(relation)
        return self._gate_tables[key]

    def gate_table_of_former(self, model_id: str, name: str) -> Table:
        """Like `gate_table`, for a model that the project may no longer have."""
        kind, package, model, *version = model_id.split(".", 3)
        node = {"resource_type": kind, "package_name": package, "name": model, "version": version[0][1:] if version else None}
        return table_of(self.call("table_for", node, name))

    def standard_type(self, name: str) -> str:
        """What dbt's `type_<name>` macro gives."""
        return str(self._context["dbt"][f"type_{name}"]()).strip()

    def columns_of(self, table: Table | str) -> list[Column]:
        return [Column(**column) for column in self.call("columns_of", str(table))]

    def collated_columns_of(self, table: Table) -> list[Column]:
        return [Column(**column) for column in self.call("collated_columns_of", self._relation(table))]

    def converted(self, old: Column, new: Column, zone: str) -> str:
        """SQL for the value of `old` in the type of `new`. A date is a day of `zone`."""
        return str(self.call("converted", old, new, zone))

    def set_text_settings(self) -> str:
        """SQL that gives a connection the settings under which `row_text` is exact, and is hashed."""
        return str(self.call("set_for", "session", self.call("text_settings")))

    def row_text(self, columns: Iterable[Column], alias: str) -> str:
        return str(self.call("row_text", list(columns), alias))

    def row_hash(self, columns: Iterable[Column], alias: str) -> str:
        return str(self.call("row_hash", list(columns), alias))

    def payload(self, columns: Iterable[Column]) -> list[str]:
        return list(self.call("payload", list(columns)))

    def digest_of(self, values: Sequence[str]) -> str:
        return str(self.call("digest_of", values))

    def comparable(self, column: Column, alias: str) -> str:
        return str(self.call("comparable", column, alias))

    def canonical_text(self, column: Column, alias: str) -> str:
        return str(self.call("canonical_text", column.of(alias)))

    def same_key(self, key: Sequence[str], old_columns: Iterable[Column], new_columns: Iterable[Column]) -> str:
        """SQL: `old_row` and `new_row` have one key, though its columns may since have been retyped."""
        return str(self.call("same_key", key, list(old_columns), list(new_columns)))

    def sum_of_rows(self, table: Table) -> object:
        """It changes with any of the table's values."""
        return self.call("sum_of_rows", self._relation(table))

    def relation_at(self, table: Table) -> ExistingRelation:
        return ExistingRelation(**self.call("relation_at", self._relation(table)))

    def relations_at(self, tables: Iterable[Table]) -> dict[Table, ExistingRelation]:
        """With one query for each schema."""
        listings: Json = {}
        return {table: ExistingRelation(**self.call("listed_relation_at", self._relation(table), listings)) for table in tables}

    def history_elsewhere(self, model: Model) -> Table | None:
        """The table that holds a model's history under another name than its own."""
        relation = self.call("history_elsewhere", self.call("node_of", model.id))
        return table_of(relation) if relation else None

    def converted_columns(self, wanted: Sequence[Column], present: Sequence[Column], zones: Mapping[str, str]) -> str:
        """A select list of `wanted`, from rows that may lack a column or have it in another type. `zones` say where dates begin."""
        return str(self.call("converted_columns", wanted, present, zones))

    def is_old_candidate(self, model: Model) -> bool:
        """Whether the table at its name is only an unjudged batch, from when the model was built there."""
        return self.call("old_candidate_rows", self.call("node_of", model.id)) is not None

    def create_sealed_sql(self, table: Table, columns: Iterable[Column], seal: str) -> str:
        return str(self.call("create_sealed_sql", self._relation(table), list(columns), seal))

    def _relation(self, table: Table) -> Any:
        if table not in self._relations:
            create = self._context["api"]["Relation"].create
            self._relations[table] = create(database=table.database, schema=table.schema, identifier=table.name)
        return self._relations[table]

    def day_of(self, column: Column, zone: str) -> str:
        return str(self.call("day_of", column, zone))


def _for_jinja(value: Any) -> Any:
    """The package's macros take a column as a mapping."""
    if isinstance(value, list | tuple) and value and isinstance(value[0], Column):
        return list(map(vars, value))
    return vars(value) if isinstance(value, Column) else value


def table_of(relation: Any) -> Table:
    return Table(relation.database, relation.schema, relation.identifier, relation.render())
