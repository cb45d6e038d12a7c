"""A fingerprint that changed would hold every product until its rebuild, and a slot that changed would lose its history."""

from datetime import date

from workshop import must, one, raw, rule

from dbt_gate.dbt.location import Location
from dbt_gate.dbt.project import Project

#: Each with the end of its slot, as they have been since format 2.
FINGERPRINTS = {
    "464bec0554e83309": "b888a139",
    "943b5575089d4cdb": "38acd310",
    "2fb4a7b220034d50": "dda9b5f6",
    "cb983dcb3a53920b": "0d8cdeb1",
    "6c1124d2c8c9b550": "0c1f26a0",
    "22384fc8d90518ed": "912bef92",
    "370300b813a7b38b": "14700211",
}


def add_rules_of_every_spelling(shop):
    """Text that is not ASCII, small and large floats, dates, nested arguments and vars."""
    shop.load("versions", [{"code": "é", "version": date(2026, 3, 2)}])
    values = {"arguments": {"values": [10, 1e-7, 2.5e20, 1.0], "quote": False}, "config": {"meta": {"gate_on_fail": "fail"}}}
    shop.table(
        "spellings",
        one(1, code="é"),
        must("code <> 'ß 中 😀 \"\\'", "amount > {{ var('least', 0.5) }}", config={"where": "code <> 'ü'"}),
        must("'{{ run_started_at.year }}' <> '{{ var(\"never\", 1) }}'"),
        rule("quarantine_cap", max_rate=0.00001, warn_rate=1e-7, max_rows=1000),
        rule("pinned_reference", to=raw("versions"), columns=["code"], field="code", pin_column="version", pin=date(2026, 3, 2)),
        rule("prohibited_fields", fields=["Straße"]),
        rule("reconciles", amount="amount", expected=10.0, tolerance=1e16),
        columns={"amount": [{"accepted_values": values}]},
    )


def test_fingerprints_and_slots_never_change(duck):
    add_rules_of_every_spelling(duck)
    with duck.inside():
        rules = Project(Location()).find("spellings").rules.values()
    assert {test.rule.fingerprint: test.rule.slot[-8:] for test in rules} == FINGERPRINTS
