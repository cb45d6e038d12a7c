"""A contract as dbt YAML. Each key is taken out as it is carried over, so what is left is exactly what was not."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from decimal import Decimal

from dbt_gate.errors import GateError
from dbt_gate.facts import Json
from dbt_gate.features.contracts import PUBLISH, RUNBOOK
from dbt_gate.features.contracts.columns import Field, rules_of
from dbt_gate.features.contracts.leftovers import Leftovers
from dbt_gate.features.contracts.quality import NotCarried, converted
from dbt_gate.features.init.draft import Draft, DraftRule, DraftTest
from dbt_gate.features.init.quoting import is_plain, unrendered

SECONDS = {"s|sec|seconds?": 1, "min|minutes?": 60, "h|hrs?|hours?": 3600, "d|days?": 86400, "w|weeks?": 604800}
CAP = DraftTest(
    "dbt_gate.quarantine_cap", "Not in the contract: up to this share of rows may be set aside, and more holds.", {"max_rate": 0.02}
)


@dataclass
class ContractTable:
    written: Json
    draft: Draft
    #: What the contract may call it, in lower case.
    names: set[str]
    #: By each name and id that the contract may call them.
    fields: dict[str, Field] = field(default_factory=dict)
    properties: list[tuple[Field, Json]] = field(default_factory=list)

    def add(self, new: DraftRule | DraftTest) -> None:
        """A contract can say one thing twice, and dbt refuses a test that it has twice."""
        if isinstance(new, DraftRule):
            if all(rule.expression != new.expression for rule in self.draft.rules):
                self.draft.rules.append(new)
        elif all(replace(test, evidence=new.evidence) != new for test in self.draft.tests):
            if new.name == "dbt_gate.grain" and any(test.name == new.name for test in self.draft.tests):
                raise NotCarried("the table has a grain already")
            self.draft.tests.append(new)


class Importer:
    def __init__(self, contract: Json) -> None:
        self.contract, self.left = contract, Leftovers()
        self.tables: list[ContractTable] = []

    def run(self) -> tuple[list[Draft], list[str]]:
        """The models, and a sentence for each thing that was not carried over."""
        meta = self.meta()
        for number, written in enumerate(self.contract.pop("schema", ()), 1):
            with self.carrying(f"ContractTable {written.get('name', number)}"):
                self.tables.append(self.table(written, meta))
        if not self.tables:
            raise GateError(" ".join(["The contract has no table under `schema`, so there is nothing to import.", *self.left.rules]))
        for table in self.tables:
            self.add_rules(table)
        for promise in self.contract.pop("slaProperties", ()):
            with self.carrying(f"The service level {promise.get('property')}"):
                self.add_latency(promise)
        for table in self.tables:
            if not any(test.name == CAP.name and "when" not in test.arguments for test in table.draft.tests):
                table.draft.tests.append(CAP)
        self.left.note("contract", "The contract", self.contract)
        return [table.draft for table in self.tables], self.left.sentences()

    @contextmanager
    def carrying(self, what: str) -> Iterator[None]:
        try:
            yield
        except NotCarried as why:
            self.left.rules.append(f"{what}: {why}.")

    def meta(self) -> Json:
        contract, team = self.contract, self.contract.pop("team", {})
        members = team if isinstance(team, list) else team.get("members", [])
        owners = [each.get("username") for each in members if "owner" in each.get("role", "").lower() and "dateOut" not in each]
        product = next(filter(None, [contract.pop(name, None) for name in ("dataProduct", "name", "id")]), "")
        meta = {
            "gate_product": re.sub(r"[^\w-]+", "_", product).strip("_") or "contract",
            "gate_owner": (isinstance(team, dict) and team.get("name")) or next(iter(owners), None),
            "gate_runbook": next((each.get("url") for each in contract.get("support", ()) if each.get("channel") == RUNBOOK), None),
        }
        return {name: unrendered(value.strip()) for name, value in meta.items() if value}

    def table(self, written: Json, meta: Json) -> ContractTable:
        names = [written.pop(key) for key in ("physicalName", "name", "id") if key in written]
        name = re.sub(r"\W+", "_", names[0].rpartition(".")[2]).strip("_") if names else ""
        if not name or any(table.draft.name.lower() == name.lower() for table in self.tables):
            raise NotCarried("it has no name of its own")
        stored = (each.get("value") for each in written.get("customProperties", ()) if each.get("property") == PUBLISH)
        publish = next((each for each in stored if isinstance(each, dict) and all(is_plain(str(v)) for v in each.values())), None)
        config = {"materialized": "gated", "meta": meta | {"gate_publish": publish or {"mode": "replace"}}}
        table = ContractTable(written, Draft(name, described(written), config), {each.lower() for each in names})
        for column in written.pop("properties", ()):
            aliases = [column.pop(key) for key in ("physicalName", "name", "id") if key in column]
            if not aliases or not is_plain(aliases[0]):
                self.left.rules.append(f"A column of {name}: it has no name, or one that dbt would run as Jinja.")
                continue
            table.properties.append((Field(aliases[0], column.pop("logicalType", "").lower() or None), column))
            table.fields |= dict.fromkeys(aliases, table.properties[-1][0])
            entry = {"name": aliases[0], "description": described(column), "data_type": unrendered(column.pop("physicalType", ""))}
            table.draft.columns.append({key: value for key, value in entry.items() if value})
        return table

    def add_rules(self, table: ContractTable) -> None:
        name = table.draft.name
        places = [(max(0, column.pop("primaryKeyPosition", 0)), each) for each, column in table.properties if column.pop("primaryKey", 0)]
        key = [each for _, each in sorted(places, key=lambda place: place[0])]
        if key:
            table.add(DraftTest("dbt_gate.grain", "From primaryKey.", {"key": [each.name for each in key]}))
        for each, column in table.properties:
            for reason, expression, origin in rules_of(each, column):
                table.add(DraftRule(reason, expression, f"From {origin}."))
            if column.pop("unique", False) and key != [each]:
                table.add(DraftTest("unique", "From unique.", {"column_name": each.sql}))

        for under, written in [*table.properties, (None, table.written)]:
            place = f"{name}.{under.name}" if under else name
            for rule in written.pop("quality", ()):
                label = next((rule[key] for key in ("name", "id", "metric", "rule", "description", "type") if key in rule), "")
                with self.carrying(f"{place}, quality rule `{label}`"):
                    table.add(new := converted(rule, table.names, table.fields, under, f"From the quality rule `{label}`."))
                    if not new.active:
                        raise NotCarried(
                            "it has Jinja, which could read the project's secrets. It is there as a comment, for you to read first"
                        )
            for link in written.pop("relationships", ()):
                with self.carrying(f"{place}, relationship to {link.get('to')}"):
                    self.add_relationship(table, under or self.resolve(link.get("from"))[1], link.get("to"))
            self.left.note("column" if under else "table", place, written)

    def resolve(self, reference: object) -> tuple[ContractTable, Field]:
        """`table.column`, or `schema/<id>/properties/<id>`."""
        if isinstance(reference, list) and len(reference) > 1:
            raise NotCarried("it is over several columns. dbt_gate.pinned_reference takes those, with a version to judge against")
        text = str(reference[0] if isinstance(reference, list) and reference else reference).strip()
        found = re.fullmatch(r"#?/?schema/([^/]+)/properties/([^/]+)", text) or re.fullmatch(r"(.+)\.([^.]+)", text)
        for table in self.tables:
            if found and found[1].lower() in table.names and found[2] in table.fields:
                return table, table.fields[found[2]]
        raise NotCarried(f"`{text}` is not a column of this contract")

    def add_relationship(self, table: ContractTable, column: Field, to: object) -> None:
        parent, known = self.resolve(to)
        arguments = {"column_name": column.sql, "to": f"ref({parent.draft.name!r})", "field": known.sql}
        table.add(DraftTest("relationships", "From relationships. A row that breaks this holds the batch.", arguments))

    def add_latency(self, promise: Json) -> None:
        if promise.get("property", "").lower() not in ("latency", "ly", "freshness"):
            raise NotCarried("only latency can be tested")
        seconds = next((count for unit, count in SECONDS.items() if re.fullmatch(unit, promise.get("unit", "").lower())), None)
        if not seconds or not re.fullmatch(r"\d{1,9}(\.\d+)?", str(promise.get("value"))):
            raise NotCarried("it needs a number, and a unit from seconds to weeks")
        hours = round(Decimal(promise["value"]) * seconds / 3600, 6)
        for element in str(promise.get("element") or self.contract.get("slaDefaultElement", "")).split(","):
            table, column = self.resolve(element)
            arguments = {"column": column.name, "max_age_hours": int(hours) if hours == int(hours) else float(hours)}
            table.add(DraftTest("dbt_gate.fresh_commit", "From the service level latency.", arguments))


def described(written: Json) -> str:
    return unrendered(written.pop("description", "").strip())
