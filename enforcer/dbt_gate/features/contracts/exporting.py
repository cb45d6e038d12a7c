"""A product as a contract. What the standard has no word for is kept as a custom rule, which `import` reads back."""

import json
import re
from collections.abc import Sequence
from typing import Any

from open_data_contract_standard.model import OpenDataContractStandard

from dbt_gate.dbt.written import written_model, written_test
from dbt_gate.errors import GateError
from dbt_gate.facts import Json
from dbt_gate.facts.graph import TestNode
from dbt_gate.facts.product import Model
from dbt_gate.features.contracts import ENGINE, PUBLISH, RUNBOOK
from dbt_gate.features.contracts.conditions import is_about_one_row
from dbt_gate.features.init.quoting import QUOTING, has_jinja
from dbt_gate.session import Session

LOGICAL_TYPES = {
    **{kind: kind for kind in ("integer", "date", "timestamp", "boolean")},
    **{"text": "string", "decimal": "number", "float": "number", "timestamptz": "timestamp", "json": "object"},
}


def exported(session: Session, name: str, version: str) -> OpenDataContractStandard:
    product = session.project.product(name)
    if mistakes := [mistake for model in product.own for mistake in model.mistakes]:
        raise GateError(f"A contract would misstate this config. {' '.join(mistakes)}")
    tables = [Exporter(session, model) for model in [model for model, _ in product.published] or product.own]
    contract = {
        "apiVersion": "v3.1.0",
        "kind": "DataContract",
        "id": f"{session.project.graph.project_name}.{name}",
        "name": name,
        "version": version,
        "status": "active",
        "schema": [table.run() for table in tables],
        "slaProperties": [promise for table in tables for promise in table.promises] or None,
        "team": product.owner and {"name": product.owner},
        "support": product.runbook and [{"channel": RUNBOOK, "url": product.runbook}],
    }
    return OpenDataContractStandard.model_validate(contract)


class Exporter:
    """One model. Arguments are read as they were written, so that no var or environment value is given away."""

    def __init__(self, session: Session, model: Model) -> None:
        self.session, self.project, self.model = session, session.project, model
        self.written = written_model(self.project, model.id)
        self.properties = self.read_properties()
        self.quality: list[Json] = []
        self.promises: list[Json] = []

    def run(self) -> Json:
        for test in self.project.graph.tests_on([self.model.id]):
            if test.enabled:
                self.add(test)
        publish = self.model.publish
        return {
            "name": self.model.label,
            "physicalName": publish.table.name if publish else None,
            "logicalType": "object",
            "physicalType": "table",
            "description": self.written.description,
            "properties": list(self.properties.values()) or None,
            "quality": self.quality or None,
            "customProperties": publish and [{"property": PUBLISH, "value": self.written.gate_publish}],
        }

    def read_properties(self) -> dict[str, Json]:
        """The built table's columns or, before it is built, those that its YAML lists."""
        if self.model.node.materialized != "source" and self.session.engine.exists(table := self.project.own_table(self.model.id)):
            columns = self.project.dialect.columns_of(table)
            found = [{"name": each.name, "physicalType": each.type, "logicalType": LOGICAL_TYPES.get(each.kind)} for each in columns]
        else:
            found = [{"name": each.name, "physicalType": each.data_type} for each in self.written.columns]
        descriptions = {each.name.lower(): each.description for each in self.written.columns}
        return {str(each["name"]).lower(): each | {"description": descriptions.get(str(each["name"]).lower())} for each in found}

    def property(self, name: object) -> Json | None:
        return self.properties.get(str(name).strip('"`').lower())

    def add(self, test: TestNode) -> None:
        written = written_test(self.project, test.id)
        if not written.is_generic:
            description = written.description or f"The dbt test {written.name}."
            self.quality.append({"type": "text", "name": written.name, "description": description})
            return
        name = ".".join(filter(None, (written.package, written.name)))
        arguments = self.as_sql(written.arguments)
        config = {key: value for key, value in written.config.items() if not test.ours or value != self.fixed_config().get(key)}
        # The standard's own words promise something of every published row.
        unconditional = not config and not written.warns and written.meta.get("gate_on_fail") != "warn"
        if unconditional and name == "dbt_gate.row_rules" and isinstance(rules := arguments["rules"], list):
            self.quality += [as_query(rule) for rule in rules if fits_a_query(rule)]
            if not (rest := [rule for rule in rules if not fits_a_query(rule)]):
                return
            arguments = {"rules": rest}
        if not (unconditional and not has_jinja(arguments) and self.add_standard(name, arguments, test)):
            config |= {"meta": written.meta} if written.meta else {}
            entry = {key: value for key, value in (("test", name), ("arguments", arguments), ("config", config)) if value}
            implementation = json.loads(json.dumps(entry, default=str))
            self.quality.append({"type": "custom", "name": written.name, "engine": ENGINE, "implementation": implementation})

    def as_sql(self, value: Any) -> Any:
        """With the Jinja that only quotes worked out, so that other tools can read it."""
        if isinstance(value, dict):
            return {name: self.as_sql(each) for name, each in value.items()}
        if isinstance(value, list):
            return list(map(self.as_sql, value))
        dialect = self.project.dialect
        if not isinstance(value, str):
            return value
        return QUOTING.sub(lambda call: str(dialect.call("with_columns_found", dialect.call("rendered", call[0], True), [])), value)

    def fixed_config(self) -> Json:
        return dict(self.project.dialect.call("fixed_config"))

    def add_standard(self, name: str, arguments: Json, test: TestNode) -> bool:
        """Give whether the standard could say it."""
        column, given = self.property(arguments.get("column_name", arguments.get("column"))), arguments.keys() - {"column_name", "column"}
        if name in ("not_null", "unique") and column:
            column["required" if name == "not_null" else "unique"] = True
        elif name == "accepted_values" and column and given == {"values"}:
            # dbt does not escape the values, so its users have.
            values = [each.replace("''", "'") if isinstance(each, str) else each for each in arguments["values"]]
            column.setdefault("quality", []).append({"metric": "invalidValues", "arguments": {"validValues": values}, "mustBe": 0})
        elif name == "relationships" and column and (to := self.reference(arguments, test)):
            column.setdefault("relationships", []).append({"type": "foreignKey", "to": to})
        elif name == "dbt_gate.grain" and given <= {"key"}:
            key = arguments.get("key") or arguments["column_name"]
            return self.add_key([key] if isinstance(key, str) else key)
        elif name == "dbt_gate.fresh_commit" and column and given == {"max_age_hours"}:
            element = f"{self.model.label}.{column['name']}"
            self.promises.append({"property": "latency", "value": arguments["max_age_hours"], "unit": "h", "element": element})
        else:
            return False
        return True

    def add_key(self, names: Sequence[str]) -> bool:
        key = list(filter(None, map(self.property, names)))
        if len(key) < len(names) or any(each.get("primaryKey") for each in self.properties.values()):
            return False
        for position, column in enumerate(key, 1):
            column |= {"primaryKey": True, "primaryKeyPosition": position, "required": True}
        return True

    def reference(self, arguments: Json, test: TestNode) -> str | None:
        parent = next((each for each in test.reads if each != self.model.id), self.model.id)
        to = f"{self.project.graph.nodes[parent].label}.{arguments.get('field')}"
        return to if re.fullmatch(r"[A-Za-z_]\w*\.[A-Za-z_]\w*", to, re.ASCII) else None


def fits_a_query(rule: Json) -> bool:
    return not has_jinja(rule) and is_about_one_row(str(rule["expression"]))


def as_query(rule: Json) -> Json:
    expression = str(rule["expression"]).strip()
    expression += "\n" if "--" in expression else ""
    query = f"select count(*) from {{object}} where not coalesce(({expression}), false)"
    return {"type": "sql", "name": str(rule["reason"]), "query": query, "mustBe": 0}
