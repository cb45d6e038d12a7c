"""The queue, repairs and rejections follow a row through changes to its values and to the model's columns."""

from workshop import ANY_SHARE, KEY, MON, REPLACE, must, one, raw, select_from

POSITIVE = must("amount > 0")
RULES = (KEY, POSITIVE, ANY_SHARE)


def allowing(*products):
    return ["--allow", "schema-change", "--reason", "planned", *(f"--product={product}" for product in products)]


def mend(shop, verb, model, where, *arguments):
    reply = shop.gate("quarantine", verb, model, "--where", where, *arguments, "--reason", "checked")
    assert reply.code == 0, reply.out
    return reply.json


def queue(shop, model, columns="id, _gate_state"):
    return shop.kept(f"{model}__queue", columns)


def columns_of(name, columns):
    return select_from(raw(name)).replace("*", columns)


def priced(cost, **amounts):
    """Rows whose ids are the digits in the names: n2=-5 is the row 2, with the amount -5."""
    return [{"id": int(name[1:]) or None, "amount": amount, "cost": cost} for name, amount in amounts.items()]


def test_rows_are_followed_through_new_values_and_new_columns(pg):
    stamped = columns_of("keyed", "*, current_timestamp as built_at, '{{ invocation_id }}' as run")
    pg.table("keyed", priced(1, n1=1, n2=-2, n3=-3, n4=-4, n5=-5, n6=-6, n0=7), *RULES, sql=stamped)
    sides = [*one(1, note="a"), *one(2, note="real"), *one(2, note="test")]
    pg.table("sides", [row | {"cost": 1} for row in sides], KEY, ANY_SHARE)
    texts = [{"id": 1, "amount": "1"}, {"id": 2, "amount": "n/a"}, {"id": 3, "amount": "-3"}, {"id": 4, "amount": "4.0x"}]
    pg.table("retyped", texts, KEY, must("amount in ('1', '3', '4')"), ANY_SHARE)
    pg.night()
    mend(pg, "repair", "keyed", "id in (2, 3)", "--set", "amount=20")
    mend(pg, "reject", "keyed", "id in (4, 5)")
    mend(pg, "reject", "sides", "note = 'test'")
    mend(pg, "repair", "retyped", "id = 3", "--set", "amount=3")

    # Every cost changes. The source corrects 3 and 5, and sends 6 wrong in another way.
    pg.load("keyed", priced(2, n1=1, n2=-2, n3=700, n4=-4, n5=500, n6=-60) + priced(1, n0=7))
    pg.load("sides", [row | {"cost": 2} for row in sides])
    pg.model("sides", KEY, ANY_SHARE, sql=columns_of("sides", "id, amount, cost, note as remark"), publish=REPLACE)
    pg.load("retyped", [{"id": 1, "amount": 1}, {"id": 3, "amount": -3}])
    assert pg.night(MON, *allowing("keyed", "sides", "retyped")).code == 0
    assert pg.published("keyed", "id, amount, cost") == [(1, 1, 2), (2, 20, 2), (3, 700, 2), (5, 500, 2)]
    assert queue(pg, "keyed", "id, amount, _gate_state") == [
        *[(2, -2, "released"), (3, -3, "released"), (4, -4, "rejected"), (5, -5, "rejected"), (6, -60, "open"), (None, 7, "open")]
    ]
    assert pg.kept("keyed__repairs", "distinct id, _gate_state", "_gate_action = 'repair'") == [(2, "published"), (3, "lapsed")]
    assert pg.published("sides", "id, remark") == [(1, "a"), (2, "real")]
    assert pg.published("retyped") == [(1, 1), (3, 3)]
    assert mend(pg, "reject", "retyped", "id = 2 or amount < 0")["rows"] == 1
    second = queue(pg, "keyed", "*")

    # The rule goes with a column, and what was rejected stays out. Without the column that told them apart, the sides are one row.
    pg.load("keyed", priced(3, n1=1, n2=-2, n3=700, n4=-4, n5=500, n6=-600))
    pg.model("keyed", KEY, must("amount > -100"), ANY_SHARE, sql=columns_of("keyed", "id, amount"), publish=REPLACE)
    pg.model("sides", KEY, ANY_SHARE, sql=columns_of("sides", "id, amount, cost"), publish=REPLACE)
    assert pg.night(MON, "--select", "keyed", "sides", *allowing("keyed", "sides")).code == 0
    assert (pg.published("keyed"), pg.ids("sides")) == ([(1, 1), (2, 20), (3, 700), (5, 500)], [1, 2])
    assert (6, -600) in queue(pg, "keyed", "id, amount")
    assert pg.gate("rollback", "keyed", "--reason", "too soon").code == 0
    assert queue(pg, "keyed", "*") == second


def test_what_format_1_stored_keeps_working(duck):
    """These tables are as release 0.1.0 left them: 2 repaired and published, 3 rejected, 4 repaired since, and 5 open."""
    duck.table("old", priced(1, n1=1), *RULES)
    duck.night()
    hashes = {
        2: "1fda0425f91bc7d25db41c7a769659b3",
        3: "33f1578a7f308974c1d075a6ebeeec30",
        4: "9292a4ace2584771459b1967813cc6ad",
        5: "25d0488198ac51f746bc635aeae05ddb",
    }
    identity = {id: f"""'{name}', '["amount", "cost", "id"]', null""" for id, name in hashes.items()}
    shared = "id integer, amount integer, cost integer, _gate_row_hash text, _gate_hashed text, _gate_day date"
    queued = [
        f"({id}, -{id}, 1, {identity[id]}, 'amount > 0', '{state}', 'old', 1, null, 'e3209e2512b8', '2026-03-03', 0, null, null)"
        for id, state in {2: "released", 3: "rejected", 4: "open", 5: "open"}.items()
    ]
    fixes = [
        f"""({values}, {identity[id]}, {fix}, '{action}', '{side}', '{names}', '{state}', 'me', now(), 'x', null, null, null)"""
        for values, id, fix, action, side, names, state in [
            ("2, -2, 1", 2, 1, "repair", "before", '["amount"]', "published"),
            ("2, 2, 1", 2, 1, "repair", "after", '["amount"]', "published"),
            ("null, null, null", 3, 2, "reject", "after", "[]", "closed"),
            ("4, -4, 1", 4, 3, "repair", "before", '["amount"]', "pending"),
            ("4, 4, 1", 4, 3, "repair", "after", '["amount"]', "pending"),
        ]
    ]
    duck.sql(f"""
        create table main_dw_gate.old__queue (
            {shared}, _gate_reason text, _gate_state text, _gate_product text, _gate_deliveries bigint, _gate_pin text,
            _gate_rule_version text, _gate_queued_at timestamptz, _gate_queued_by bigint, _gate_changed_by bigint,
            _gate_purged_at timestamptz
        );
        create table main_dw_gate.old__repairs (
            {shared}, _gate_fix_id bigint, _gate_action text, _gate_side text, _gate_set text, _gate_state text, _gate_by text,
            _gate_at timestamptz, _gate_why text, _gate_published_by bigint, _gate_withdrawn text, _gate_purged_at timestamptz
        );
        update main_dw_gate.ledger_format set format = 1;
        insert into main_dw_gate.old__queue values {", ".join(queued)};
        insert into main_dw_gate.old__repairs values {", ".join(fixes)}""")
    assert duck.gate("quarantine", "export", "old", "--output", "old.csv").json["rows"] == 2

    duck.load("old", priced(1, n1=1, n3=-3) + priced(2, n2=-2, n4=-4, n5=-5))
    assert (duck.night().code, duck.published("old")) == (0, [(1, 1, 1), (2, 2, 2), (4, 4, 2)])
    duck.model("old", KEY, ANY_SHARE, sql=columns_of("old", "id, amount"), publish=REPLACE)
    assert (duck.night(MON, *allowing("old")).code, duck.ids("old")) == (0, [1, 2, 4, 5])
    assert queue(duck, "old", "_gate_row_hash, _gate_state") == sorted((hashes[id], "rejected" if id == 3 else "released") for id in hashes)
