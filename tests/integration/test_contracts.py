"""`dbt-gate contract`: what is imported has to build, and what is exported has to import."""

import json
from datetime import datetime
from importlib.resources import files

import jsonschema
import pytest
import yaml
from workshop import MON, raw, select_from

from dbt_gate.cli import main

CONTRACT = """\
apiVersion: v3.1.0
kind: DataContract
id: 42
version: 1.10
dataProduct: Web shop
contractCreatedTs: 2026-01-01T00:00:00Z
team: {name: sales}
schema:
  - name: Orders
    physicalName: orders
    description: "Uses {{ env_var('UNSET') }} and {% broken"
    properties:
      - {name: id, logicalType: integer, primaryKey: true}
      - {name: user, logicalType: string, required: true, requried: true, enum: [{value: u}, {value: "{{ 1/0 }}"}]}
      - name: Country Code
        logicalType: string
        quality:
          - {metric: invalidValues, arguments: {validValues: [NO, 010, "d'Or"]}, mustBe: 0}
      - {name: amount, logicalType: number, logicalTypeOptions: {minimum: 0, exclusiveMaximum: 100, format: f32}}
      - {name: code, logicalType: string, logicalTypeOptions: {pattern: '^[A-Z]{2}\\d$', maxLength: 3}}
      - name: note
        logicalType: string
        quality:
          - {metric: missingValues, arguments: {missingValues: [null, n/a]}, mustBeLessThan: 2}
          - {metric: nullValues, mustBe: 0, severity: warning}
      - {name: customer_id, logicalType: integer, relationships: [{to: schema/c/properties/c1}, {to: elsewhere.id}]}
      - {name: loaded_at, logicalType: timestamp, logicalTypeOptions: {minimum: 2026-03-03T09:00:00+10:00, maximum: 01/02/2027}}
    quality:
      - {type: sql, name: unlucky, query: "SELECT COUNT(*) FROM {object} WHERE amount = 13;", mustBe: 0}
      - type: custom
        name: row_rules
        engine: dbt_gate
        implementation: {test: dbt_gate.row_rules, arguments: {rules: [{reason: "env_var('KEY')", expression: "true"}]}}
      - {type: sql, name: summed, query: "select sum(amount) from {object}", mustBeGreaterThan: 0}
  - name: customers
    id: c
    properties:
      - {name: id, id: c1, logicalType: integer, unique: true}
slaProperties:
  - {property: latency, value: 1, unit: d, element: Orders.loaded_at}
"""
GOOD = {"user": "u", "Country Code": "NO", "amount": 1, "code": "AB1", "note": "x", "customer_id": 1, "loaded_at": datetime(2026, 3, 3)}
FINE = [{"Country Code": "010"}, {"Country Code": "d'Or"}, {"user": "{{ 1/0 }}"}, {"amount": None, "code": None}, {"note": "n/a"}]
FAULTS = {
    "missing user": {"user": None},
    "invalid Country Code": {"Country Code": "false"},
    "amount below its range": {"amount": -1},
    "amount above its range": {"amount": 100},
    "code does not match its pattern": {"code": "ABC"},
    "unlucky": {"amount": 13},
}


@pytest.fixture
def imported(tmp_path, capsys, monkeypatch):
    """Import some bytes, in a folder that is no dbt project."""

    def run(content, name="contract.yaml"):
        monkeypatch.chdir(tmp_path)
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        code = main(["contract", "import", name, "--format", "json"])
        return json.loads(capsys.readouterr().out) | {"code": code}

    return run


def test_an_imported_contract_is_enforced_and_survives_an_export(shop, imported):
    changes = [*FINE, *FAULTS.values(), *[{}] * 300]
    shop.load("orders", [{"id": n} | GOOD | change for n, change in enumerate(changes)])
    shop.load("customers", [{"id": 1}])
    for name in ("orders", "customers"):
        shop.write(f"models/{name}.sql", select_from(raw(name)))
    shop.write("models/contract.yml", imported(CONTRACT)["yaml"])
    first = shop.night(MON)["Web_shop"]
    assert (first.decision, first["owner"], first.counts("orders")) == ("publish", "sales", (311, 305, 6, 0)), first
    assert shop.kept("orders__quarantine", "id, _gate_reason") == list(enumerate(FAULTS, len(FINE)))
    assert {"fresh_commit", "relationships", "unique", "grain"} < {finding["check"] for finding in first["findings"]}

    exported = shop.text("contract", "export", "Web_shop").out
    contract = yaml.safe_load(exported)
    jsonschema.validate(contract, json.loads((files("open_data_contract_standard") / "schema.json").read_bytes()))
    columns = {column["name"]: column for column in contract["schema"][1]["properties"]}
    assert (columns["id"]["primaryKey"], columns["loaded_at"]["logicalType"]) == (True, "timestamp")
    assert columns["customer_id"]["relationships"][0]["to"] == "customers.id"
    assert contract["slaProperties"] == [{"property": "latency", "value": 24, "unit": "h", "element": "orders.loaded_at"}]

    shop.write("models/contract.yml", imported(exported)["yaml"])
    shop.sql("update raw.orders set note = null where id = 0")
    second = shop.night(MON)["Web_shop"]
    assert second.counts("orders") == first.counts("orders"), second
    assert [each["check"] for each in second["findings"] if each["outcome"] == "fail"] == ["quarantine_cap"]


MIXED_CASE = r"""
apiVersion: v3.1.0
kind: DataContract
name: sounds
schema:
  - name: sounds
    properties:
      - {name: ID, logicalType: integer, primaryKey: true}
      - {name: Serial, logicalType: integer, unique: true}
      - {name: order, logicalType: integer, unique: true}
      - name: NoiseLevel
        logicalType: integer
        required: true
        quality:
          - {type: sql, name: negative, query: "SELECT count(*) AS n FROM ${model} s WHERE s.noiselevel < 0", mustBe: 0}
          - {type: sql, query: "select count(*) from {object} where {field} > 90", mustBeLessThan: 2}
          - {metric: missingValues, arguments: {missingValues: [n/a, 0]}, mustBe: 0}
      - {name: Sku, logicalType: string, logicalTypeOptions: {pattern: '\bAB\d{1,300}\b.?$'}}
      - {name: local, logicalType: timestamp, logicalTypeOptions: {defaultTimezone: Australia/Sydney, minimum: 2026-03-01T00:00:00Z}}
      - name: zoned
        logicalType: timestamp
        logicalTypeOptions: {timezone: true, defaultTimezone: Australia/Sydney, minimum: 2026-03-01T11:00:00}
slaProperties:
  - {property: latency, value: 3, unit: d, element: zoned}
"""
SOUND_FAULTS = [
    ("missing NoiseLevel", {"NoiseLevel": None}),
    ("missing NoiseLevel", {"NoiseLevel": 0}),
    ("negative", {"NoiseLevel": -1}),
    *[("repeated Serial", {"Serial": -1})] * 2,
    *[("Sku does not match its pattern", {"Sku": sku}) for sku in ("xAB1", "AB1x", "AB\u0661", "AB1\n")],
    ("local below its range", {"local": datetime(2026, 3, 1, 10, 59)}),
    ("zoned below its range", {"zoned": "2026-02-28 23:59:00+00"}),
]


def test_a_contract_means_the_same_however_the_model_spells_its_columns(shop, imported):
    good = {"NoiseLevel": 5, "Sku": "\xe9AB12!", "local": datetime(2026, 3, 1, 11), "zoned": "2026-03-01 00:00:00+00"}
    changes = [*(change for _, change in SOUND_FAULTS), {"NoiseLevel": 91}, *[{}] * 600]
    rows = [{"ID": n, "Serial": n, "order": n} | good | change for n, change in enumerate(changes)]
    rows.append(rows[-1])
    for name, spelt in (("quoted", str), ("folded", str.lower)):
        shop.load(name, [{spelt(column): value for column, value in row.items()} for row in rows], zoned="timestamptz")
        shop.write(f"models/{name}.sql", select_from(raw(name)))
        shop.write(f"models/{name}.yml", imported(MIXED_CASE.replace("sounds", name))["yaml"])
    night = shop.night(MON)
    for name, key in (("quoted", '"ID"'), ("folded", "id")):
        assert (night[name].decision, night[name].counts()) == ("publish", (613, 601, 11, 1)), night[name]
        assert shop.kept(f"{name}__quarantine", f"{key}, _gate_reason") == [(n, reason) for n, (reason, _) in enumerate(SOUND_FAULTS)]
        assert {"fresh_commit", "unique"} < {finding["check"] for finding in night[name]["findings"]}


def test_what_is_not_carried_over_is_listed(imported):
    reply = imported(CONTRACT)
    left = "\n".join(reply["not_carried"])
    for words in (
        "`requried` is not a key",
        "its format",
        "its maximum",
        "only warns",
        "`summed`",
        "`elsewhere.id` is not a column",
        "contractCreatedTs",
    ):
        assert words in left
    assert "unlucky" not in left and "`row_rules`: it has Jinja" in left
    assert "env_var('KEY')" not in str(yaml.safe_load(reply["yaml"]))
    assert "# - orders.user: `requried`" in reply["yaml"]


@pytest.mark.parametrize(
    "saved",
    [CONTRACT.replace("\n", "\r\n"), CONTRACT.encode("utf-8-sig"), CONTRACT.encode("utf-16"), f"# Ours\n---\n{CONTRACT}\n\n...\n"],
    ids=["crlf", "bom", "utf-16", "markers"],
)
def test_the_way_it_was_saved_changes_nothing(imported, saved):
    assert imported(saved)["yaml"] == imported(CONTRACT)["yaml"]


def test_json_with_tabs_and_the_spellings_of_version_3_0(imported):
    column = {"name": "n", "logicalType": "integer", "logicalTypeOptions": {"minimum": 0, "exclusiveMinimum": True}}
    column["quality"] = [{"rule": "validValues", "validValues": [1, 2]}, {"rule": "nullCheck", "mustBeLessOrEqualTo": 5, "unit": "percent"}]
    contract = {"apiVersion": "v3.0.2", "kind": "DataContract", "schema": [{"name": "t", "properties": [column]}]}
    (model,) = imported(json.dumps(contract, indent="\t"), "contract.json")["models"]
    assert [rule["expression"] for rule in model["rules"]] == ["n is null or n > 0", "n is null or n in (1, 2)"]
    assert model["tests"][0]["arguments"] == {"when": "not (n is not null)", "max_rate": 0.05}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "not an Open Data Contract"),
        (CONTRACT.replace("v3.1.0", "v2.2.2"), "Only version 3"),
        (CONTRACT.replace("team: {", "team: {{"), "not valid YAML"),
        (CONTRACT + "schema: []", "line 41: this is not valid YAML: `schema` is given twice"),
        (CONTRACT.replace("primaryKey: true", "primaryKey: maybe"), "schema.0.properties.0.primaryKey"),
        (CONTRACT.replace("sales", "café").encode("latin-1"), "Save it as UTF-8"),
        (CONTRACT.replace(": ", ":\xa0", 1), "no-break space"),
        ("apiVersion: v3.0.0", "no table"),
        ("a: &a [*a, *a]", "aliases"),
        (b" " * 5_000_001, "over 5 MB"),
    ],
    ids=lambda value: value if len(value) < 60 else "",
)
def test_a_bad_file_is_refused_with_its_cause(imported, content, cause):
    reply = imported(content)
    assert reply["code"] == 2 and cause in reply["error"]
