"""A contract as dbt YAML. Each key is taken out as it is carried over, so what is left is exactly what was not."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from decimal import Decimal
from textwrap import shorten

from dbt_gate.errors import GateError
from dbt_gate.facts import Json
from dbt_gate.features.contracts import PUBLISH, RUNBOOK, NotImported
from dbt_gate.features.contracts.columns import Field, Names
from dbt_gate.features.contracts.leftovers import Leftovers
from dbt_gate.features.contracts.options import options_taken_from, rule_of
from dbt_gate.features.contracts.quality import add_quality_rule
from dbt_gate.features.contracts.tables import ContractTable
from dbt_gate.features.init.draft import Draft, DraftRule, DraftTest
from dbt_gate.features.init.quoting import column_sql, has_jinja, is_plain, unrendered

_SECONDS = {"s|sec|seconds?": 1, "min|minutes?": 60, "h|hrs?|hours?": 3600, "d|days?": 86400, "w|weeks?": 604800}
_CAP = DraftTest(
    "dbt_gate.quarantine_cap", "Not in the contract: up to this share of rows may be set aside, and more holds.", {"max_rate": 0.02}
)


class Importer:
    def __init__(self, contract: Json) -> None:
        self._contract = contract
        self._left = Leftovers()
        self._tables: list[ContractTable] = []

    def run(self) -> tuple[list[Draft], list[str]]:
        """The models, and a sentence for each thing that was not carried over."""
        meta = self._meta()
        for number, written in enumerate(self._contract.pop("schema", ()), 1):
            with self._importing(f"The table {written.get('name', number)}"):
                self._tables.append(self._table(written, meta))
        if not self._tables:
            raise GateError(" ".join(["The contract has no table under `schema`, so there is nothing to import.", *self._left.rules]))
        for table in self._tables:
            self._add_rules(table)
        for number, promise in enumerate(self._contract.pop("slaProperties", ()), 1):
            self._add_service_level(promise, f"Service level {number}, `{promise.get('property')}`")
        for table in self._tables:
            if not any(test.name == _CAP.name and "when" not in test.arguments for test in table.draft.tests):
                table.draft.tests.append(_CAP)
        self._left.note("contract", "The contract", self._contract)
        return [table.draft for table in self._tables], self._left.sentences()

    @contextmanager
    def _importing(self, what: str) -> Iterator[None]:
        try:
            yield
        except NotImported as why:
            self._left.rules.append(f"{what}: {why}.")

    def _meta(self) -> Json:
        contract = self._contract
        team = contract.pop("team", {})
        members = team if isinstance(team, list) else team.get("members", [])
        owners = [each.get("username") for each in members if "owner" in each.get("role", "").lower() and "dateOut" not in each]
        product = next(filter(None, [contract.pop(name, None) for name in ("dataProduct", "name", "id")]), "")
        meta = {
            "gate_product": re.sub(r"[^\w-]+", "_", product).strip("_") or "contract",
            "gate_owner": (isinstance(team, dict) and team.get("name")) or next(iter(owners), None),
            "gate_runbook": next((each.get("url") for each in contract.get("support", ()) if each.get("channel") == RUNBOOK), None),
        }
        return {name: unrendered(value.strip()) for name, value in meta.items() if value}

    def _table(self, written: Json, meta: Json) -> ContractTable:
        names = _names_taken_from(written)
        name = re.sub(r"\W+", "_", names[0].rpartition(".")[2]).strip("_") if names else ""
        if not name or any(table.draft.name.lower() == name.lower() for table in self._tables):
            raise NotImported("it has no name of its own")
        stored = (each.get("value") for each in written.get("customProperties", ()) if each.get("property") == PUBLISH)
        publish = next((each for each in stored if isinstance(each, dict) and not has_jinja(each)), None)
        config = {"materialized": "gated", "meta": meta | {"gate_publish": publish or True}}
        table = ContractTable(written, Draft(name, _described(written), config), Names({each.lower() for each in [name, *names]}))
        for number, column in enumerate(written.pop("properties", ()), 1):
            with self._importing(f"{name}, column {number}"):
                _add_column(table, column)
        return table

    def _add_rules(self, table: ContractTable) -> None:
        keyed = [(each, column) for each, column in table.properties if column.pop("primaryKey", False)]
        keyed.sort(key=lambda pair: max(0, pair[1].get("primaryKeyPosition", 0)))
        table.key = [each for each, _ in keyed]
        if table.key:
            table.add(DraftTest("dbt_gate.grain", "From primaryKey.", {"key": [each.name for each in table.key]}))
        for each, column in table.properties:
            self._add_column_rules(table, each, column)

        for under, written in [*table.properties, (None, table.written)]:
            place = f"{table.draft.name}.{under.name}" if under else table.draft.name
            for number, rule in enumerate(written.pop("quality", ()), 1):
                label = _label_of(rule)
                with self._importing(f"{place}, quality rule {number}, `{label}`"):
                    add_quality_rule(table, rule, under, f"From the quality rule `{label}`.")
            for link in written.pop("relationships", ()):
                with self._importing(f"{place}, relationship to {link.get('to')}"):
                    self._add_relationship(table, under or self._resolve(link.get("from"), [table])[1], link.get("to"))
            self._left.note("column" if under else "table", place, written)

    def _add_column_rules(self, table: ContractTable, field: Field, column: Json) -> None:
        if column.pop("required", False):
            table.add(DraftRule(f"missing {field.name}", f"{field.sql} is not null", "From required."))
        if values := [each.get("value") for each in column.pop("enum", ())]:
            table.add(DraftRule(f"unknown {field.name}", field.unless_null(field.among(values)), "From enum."))
        for option, value in options_taken_from(column).items():
            with self._importing(f"{table.draft.name}.{field.name}, its {option}"):
                reason, expression = rule_of(field, option, value)
                table.add(DraftRule(reason, field.unless_null(expression), f"From {option}: {value}"))
        if column.pop("unique", False):
            table.add_unique([field], "From unique.")

    def _resolve(self, reference: object, among: list[ContractTable]) -> tuple[ContractTable, Field]:
        """`table.column`, `schema/<id>/properties/<id>`, or a column that one of the tables has."""
        if isinstance(reference, list) and len(reference) > 1:
            raise NotImported("it is over several columns. dbt_gate.pinned_reference takes those, with a version to judge against")
        text = str(reference[0] if isinstance(reference, list) and reference else reference).strip()
        path = re.fullmatch(r"#?/?schema/([^/]+)/properties/([^/]+)", text) or re.fullmatch(r"(.+)\.([^.]+)", text)
        tables = [table for table in among if not path or path[1].lower() in table.names.table]
        found = [(table, column) for table in tables if (column := table.names.column(path[2] if path else text))]
        if not found:
            raise NotImported(f"`{text}` is not a column of this contract")
        if len(found) > 1:
            raise NotImported(f"several tables have `{text}`. Write it as `{found[0][0].draft.name}.{text}`")
        return found[0]

    def _add_relationship(self, table: ContractTable, column: Field, to: object) -> None:
        parent, known = self._resolve(to, self._tables)
        origin = "From relationships. A row that breaks this holds the batch."
        table.add_dbt_test("relationships", column, origin, to=f"ref({parent.draft.name!r})", field=column_sql(known.name))
        for each in dict.fromkeys(each for each in (column, known) if each.may_be_folded):
            table.draft.notes.append(f"dbt's `relationships` takes {each.name} as it is spelt here. On PostgreSQL, quote it in the model.")

    def _add_service_level(self, promise: Json, place: str) -> None:
        with self._importing(place):
            hours = _latency_hours(promise)
            elements = str(promise.get("element") or self._contract.get("slaDefaultElement", ""))
            if not elements:
                raise NotImported("it needs an `element`: the column that says when a row was written")
            for element in elements.split(","):
                with self._importing(place):
                    _add_latency(*self._resolve(element, self._tables), hours)


def _add_column(table: ContractTable, column: Json) -> None:
    names = _names_taken_from(column)
    if not names or not is_plain(names[0]):
        raise NotImported("it has no name, or one that dbt would run as Jinja")
    if any(each.name == names[0] for each, _ in table.properties):
        raise NotImported(f"the table has a `{names[0]}` already")
    field = Field.taken_from(names[0], column)
    table.properties.append((field, column))
    # A column's own name comes before another's id.
    table.names.fields = dict.fromkeys(names, field) | table.names.fields | {field.name: field}
    entry = {"name": field.name, "description": _described(column), "data_type": unrendered(field.physical_type)}
    table.draft.columns.append({key: value for key, value in entry.items() if value})


def _latency_hours(promise: Json) -> float:
    if promise.get("property", "").lower() not in ("latency", "ly", "freshness"):
        raise NotImported("only latency can be tested")
    seconds = next((count for unit, count in _SECONDS.items() if re.fullmatch(unit, promise.get("unit", "").lower())), None)
    if not seconds or not re.fullmatch(r"\d{1,9}(\.\d+)?", str(promise.get("value"))):
        raise NotImported("it needs a number, and a unit from seconds to weeks")
    hours = round(Decimal(promise["value"]) * seconds / 3600, 6)
    return int(hours) if hours == int(hours) else float(hours)


def _add_latency(table: ContractTable, column: Field, hours: float) -> None:
    if column.type not in (None, "date", "timestamp"):
        raise NotImported(f"`{column.name}` is not a date or a timestamp")
    if column.zone_name and not column.zoned:
        raise NotImported(f"`{column.name}` is on the clock of {column.zone_name}, and fresh_commit reads a time without a zone as UTC")
    table.add(DraftTest("dbt_gate.fresh_commit", "From the service level latency.", {"column": column.name, "max_age_hours": hours}))


def _names_taken_from(written: Json) -> list[str]:
    """The one that the warehouse knows comes first."""
    return [name for key in ("physicalName", "name", "id") if (name := written.pop(key, "").strip())]


def _label_of(rule: Json) -> str:
    label = next((rule[key] for key in ("name", "id", "metric", "rule", "description", "query", "type") if key in rule), "")
    return shorten(label, 100, placeholder=" ...")


def _described(written: Json) -> str:
    return unrendered(written.pop("description", "").strip())
