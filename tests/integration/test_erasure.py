"""What is erased or prohibited stays out of every copy that the gate keeps."""

from workshop import ANY_SHARE, KEY, MON, REPLACE, must, numbered, one, raw, rule, select_from

RULES = (KEY, must("amount > 0"), ANY_SHARE)
PERSON, CARD = "erase.me@x.org", "card 5555555555554444"


def delete(shop, model):
    for file in shop.folder.glob(f"models/{model}.*"):
        file.unlink()


def test_an_erasure_lasts_and_a_prohibited_value_does_not_linger(pg):
    others = numbered(4, email="a@x.org")
    stored = {"accepted_values": {"arguments": {"values": ["a@x.org"]}, "config": {"store_failures": True, "severity": "warn"}}}
    pg.table("people", others + one(8, email=PERSON) + one(9, amount=0, email=PERSON), *RULES, columns={"email": [stored]})
    pg.table("before", others + one(9, amount=0, email=PERSON), *RULES)
    pg.table("cards", one(1, note="hi") + one(2, note=CARD) + one(3, amount=0, note=CARD) + one(4, amount=0, note="fine"), *RULES)
    pg.table("first_name", others + one(8, email=PERSON), KEY, product="renamed", alias="renamed")
    assert pg.night().code == 0
    delete(pg, "before")

    done = pg.gate("quarantine", "purge", "--where", f"email = '{PERSON}'").json
    (failures,) = (table for table in done["unsearched"] if "accepted_values_people" in table)
    assert done["left"] == {"main_dw_curated.people": 1, "main_dw_curated.renamed": 1} and done["skipped"] == ["cards"]
    next_versions = ["main_dw_gate.people", "main_dw_gate.renamed"]
    assert pg.holders_of(PERSON) == sorted([*done["left"], *next_versions, failures])

    delete(pg, "first_name")
    pg.table("renamed", others, KEY)
    assert pg.gate("adopt", "renamed").code == 0

    # The good row is made anonymous, and the bad one comes again with a new amount.
    pg.load("people", others + one(8, email="a@x.org") + one(9, amount=-1, email=PERSON))
    masked = select_from(raw("cards"), "where id < 3").replace("*", "id, amount, cast('masked' as text) as note")
    pg.model("cards", *RULES, rule("prohibited_fields"), sql=masked, publish=REPLACE)
    reply = pg.night(MON)
    assert (reply.code, reply["people"].counts()) == (0, (6, 5, 1, 0))
    assert pg.holders_of(PERSON) == pg.holders_of(CARD) == []
    assert pg.kept("cards__queue", "id, note") == [(3, None), (4, "fine")]

    assert [pg.gate("rollback", product, "--reason", "a mistake").code for product in ("people", "cards")] == [0, 0]
    assert (pg.ids("people"), pg.published("cards", "id, note")) == ([1, 2, 3, 4], [(1, "hi"), (2, None)])
