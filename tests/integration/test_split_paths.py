"""The split takes one path when few keys repeat and another when most do. Both must agree with a plain reading of the rules."""

import random
from collections import defaultdict
from decimal import Decimal

import pytest
from workshop import ANY_SHARE, must, rule

BY_ID = {"key": ["id"], "ignore": ["code", "loaded"]}
BY_CODE = {"key": ["code"], "ignore": ["id", "loaded"]}
QUARANTINE = {"meta": {"gate_on_fail": "quarantine"}}
TYPES = {"id": "integer", "code": "text", "note": "text", "price": "numeric"}


def batch(seed, keys):
    """`loaded` names a row, and is the first thing to break a rule that tells deliveries apart."""
    dice = random.Random(seed)
    return [
        {
            "loaded": n,
            "id": None if dice.random() < 0.05 else key,
            "code": f"c{key + (dice.random() < 0.1)}",
            "note": dice.choices(["a", "A", "", None], [30, 1, 1, 1])[0],
            "price": Decimal(dice.choices(["1.5", "1.50", "2"], [15, 15, 1])[0]),
        }
        for n, key in enumerate(dice.choices(range(keys), k=200))
    ]


def by_key(rows, grain):
    groups = defaultdict(list)
    for row in rows:
        groups[row[grain["key"][0]]].append(row)
    return groups


def split_by_hand(rows, grains):
    """The `loaded` of the accepted rows and of the quarantined ones. The first grain's retries collapse."""
    bad = {row["loaded"] for row in rows if row["loaded"] % 7 == 0}
    for grain in grains:
        for key, group in by_key(rows, grain).items():
            if key is None or len({(row["note"], row["price"]) for row in group}) > 1:
                bad |= {row["loaded"] for row in group}
    good = by_key([row for row in rows if row["loaded"] not in bad], grains[0])
    kept = [min(group, key=lambda row: [row[name] or 0 for name in grains[0]["ignore"]]) for group in good.values()]
    return sorted(row["loaded"] for row in kept), sorted(bad)


@pytest.fixture(scope="module")
def built(new_workshop, engine):
    shop, cases = new_workshop(engine), {}
    for seed, (share, keys) in enumerate({"few": 500, "most": 70}.items()):
        for kind, grains in {"one_grain": [BY_ID], "two_grains": [BY_ID, BY_CODE]}.items():
            rows = batch(seed, keys)
            tests = [rule("grain", QUARANTINE, **grain) for grain in grains]
            shop.table(f"{share}_{kind}", rows, *tests, must("loaded % 7 <> 0"), ANY_SHARE, types=dict(TYPES))
            cases[f"{share}_{kind}"] = rows, grains
    reply = shop.dbt("run")
    assert reply.code == 0, reply.out
    return shop, cases


@pytest.mark.parametrize("share", ["few", "most"])
@pytest.mark.parametrize("kind", ["one_grain", "two_grains"])
def test_each_row_goes_where_the_rules_say(built, share, kind):
    shop, cases = built
    name = f"{share}_{kind}"
    rows, grains = cases[name]
    found = tuple(
        [n for (n,) in shop.rows(table, "loaded")] for table in (f"main_dw_gate.{name}__batch", f"main_dw_gate.{name}__quarantine")
    )

    assert found in (split_by_hand(rows, grains), split_by_hand(rows, grains[::-1]))
    assert 0 < len(found[0]) + len(found[1]) < len(rows)
    script = (shop.folder / f"target/run/shop/models/{name}.sql").read_text()
    assert ("left join" in script.split("-- The suspects, judged")[1].split("-- The quarantined rows")[0]) == (share == "few")
