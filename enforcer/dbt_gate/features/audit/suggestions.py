"""The test to add for each gap. What only the model's author knows is in <angle brackets>."""

import yaml

from dbt_gate.facts import Json
from dbt_gate.facts.product import Model


def yaml_for(model: Model, assertion: str) -> str:
    """One entry of the model's `data_tests`."""
    name, arguments = _test_for(model, assertion)
    entry = {name: {"arguments": arguments}} if arguments else name
    return yaml.safe_dump([entry], sort_keys=False, allow_unicode=True, default_flow_style=False).rstrip()


def sql_for(model: Model, assertion: str) -> str:
    """A singular test, for a model whose YAML is a package's."""
    name, arguments = _test_for(model, assertion)
    if name == "relationships":
        name = "pinned_reference"
        arguments |= {"pin_column": "<its version column>", "pin": "<the version>"}
    written = "".join(f", {argument}={value!r}" for argument, value in arguments.items())
    return f"{{{{ dbt_gate.rule(ref({model.id.split('.')[2]!r}), {name.removeprefix('dbt_gate.')!r}{written}) }}}}"


def _test_for(model: Model, assertion: str) -> tuple[str, Json]:
    day = model.publish.column if model.publish else None
    ledger = {"ledger": "source('<source>', '<ledger>')", "ledger_amount": "<its amount>"} | ({"ledger_day": "<its day>"} if day else {})
    reference = {"to": "ref('<reference>')", "field": "<its key>"}
    tests: dict[str, tuple[str, Json]] = {
        "freshness": ("dbt_gate.fresh_commit", {"column": "<load time>", "max_age_hours": 26}),
        "volume": ("dbt_gate.volume", {}),
        "uniqueness": ("dbt_gate.grain", {"key": ["<key>"]}),
        "validity": ("dbt_gate.row_rules", {"rules": [{"reason": "<what is wrong>", "expression": "<true of a good row>"}]}),
        "references": ("relationships", {"column_name": "<foreign key>"} | reference),
        "reconciliation": ("dbt_gate.reconciles", {"amount": "<amount>"} | ledger),
    }
    return tests[assertion]
