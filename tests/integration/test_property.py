"""Random batches and rule sets through real dbt, against a few lines of plain Python.

PROPERTY_CASES and PROPERTY_SEED widen the search.
"""

import os
import random
from collections import Counter, defaultdict

import pytest
from workshop import ANY_SHARE, must, raw, rule

SEEDS = [int(os.environ.get("PROPERTY_SEED", 0)) + n for n in range(int(os.environ.get("PROPERTY_CASES", 8)))]
VALUES = {
    "id": [*range(12), None],
    "part": ["a", "b", "", None],
    "amount": [-1, 0, 1, 5, None],
    "code": ["x", "y", "z", None],
    "sent": [1, 2],
}
TYPES = {"id": "integer", "part": "text", "amount": "integer", "code": "text", "sent": "integer"}
#: SQL, and the same in Python. NULL is a breach.
PREDICATES = {
    "amount > 0": lambda row: row["amount"] is not None and row["amount"] > 0,
    "part <> ''": lambda row: bool(row["part"]),
    "sent = 1 or code = 'x'": lambda row: row["sent"] == 1 or row["code"] == "x",
    "coalesce(amount, 0) < 5": lambda row: (row["amount"] or 0) < 5,
}


def draw(seed):
    dice = random.Random(seed)
    rows = [{name: dice.choice(values) for name, values in VALUES.items()} for _ in range(dice.randint(1, 25))]
    rows += [row | {"sent": dice.choice([row["sent"], 1])} for row in dice.choices(rows, k=dice.randint(0, 20))]
    rules = {
        "key": dice.choice([["id"], ["id", "part"], ["id", "part", "amount", "code"], None]),
        "ignore": dice.choice([[], ["sent"]]),
        "predicates": dice.sample(sorted(PREDICATES), dice.randint(1, 2)),
        "where_first": dice.random() < 0.3,
        "allow_null": dice.random() < 0.5,
    }
    return rows, dice.sample(rows, len(rows)), rules


def expected(rows, rules):
    """Each test's breaches, then the accepted and the quarantined rows."""
    key, numbers = rules["key"], range(len(rows))

    def payload(row):
        return tuple(value for name, value in row.items() if name not in rules["ignore"])

    judged = [n for n in numbers if not rules["where_first"] or rows[n]["sent"] == 1]
    breaches = {
        "row_rules": {n for n in judged if not all(PREDICATES[each](rows[n]) for each in rules["predicates"])},
        "pinned_reference": {n for n in numbers if rows[n]["code"] not in ["x", "y", *[None] * rules["allow_null"]]},
    }
    if key:
        payloads = defaultdict(set)
        for row in rows:
            payloads[tuple(row[name] for name in key)].add(payload(row))
        breaches["grain"] = {n for n in numbers if None in (own := tuple(rows[n][name] for name in key)) or len(payloads[own]) > 1}
    bad = set().union(*breaches.values())
    good = sorted((rows[n] for n in numbers if n not in bad), key=lambda row: -row["sent"])
    accepted = list({payload(row): row for row in good}.values()) if key else good
    return {check: len(found) for check, found in breaches.items()}, accepted, [rows[n] for n in bad]


@pytest.fixture(scope="module")
def night(new_workshop, engine):
    shop = new_workshop(engine)
    shop.load("codes", [{"code": code, "version": version} for code, version in [("x", 1), ("y", 1), ("y", 1), ("z", 2)]])
    for seed in SEEDS:
        rows, shuffled, rules = draw(seed)
        tests = [
            must(*rules["predicates"], config={"where": "sent = 1"} if rules["where_first"] else None),
            rule(
                "pinned_reference",
                to=raw("codes"),
                columns=["code"],
                field="code",
                pin_column="version",
                pin=1,
                allow_null=rules["allow_null"],
            ),
        ]
        grain = [rule("grain", key=rules["key"], ignore=rules["ignore"])] if rules["key"] else []
        shop.table(f"gated_{seed}", rows, *tests, *grain, ANY_SHARE, publish=None, types=dict(TYPES))
        shop.table(f"shuffled_{seed}", shuffled, *tests, *grain, ANY_SHARE, publish=None, types=dict(TYPES))
        shop.table(f"plain_{seed}", rows, *tests, publish=None, types=dict(TYPES), materialized="table")
    return shop, shop.night()


@pytest.mark.parametrize("seed", SEEDS)
def test_the_split_is_what_plain_python_says(night, seed):
    (shop, reply), (rows, _, rules) = night, draw(seed)
    breaches, accepted, quarantined = expected(rows, rules)
    columns = ", ".join(VALUES)

    for name in (f"gated_{seed}", f"shuffled_{seed}"):
        assert {check: reply[name].outcome(check)[1] for check in breaches} == breaches
        assert reply[name].counts() == (len(rows), len(accepted), len(quarantined), len(rows) - len(accepted) - len(quarantined))
        assert Counter(shop.rows(f"main_dw.{name}")) == Counter(tuple(row.values()) for row in accepted)
        assert Counter(shop.kept(f"{name}__quarantine", columns)) == Counter(tuple(row.values()) for row in quarantined)

    assert shop.kept(f"gated_{seed}__quarantine") == shop.kept(f"shuffled_{seed}__quarantine")
    for check in ("row_rules", "pinned_reference"):
        assert reply[f"plain_{seed}"].outcome(check)[1] == breaches[check]
