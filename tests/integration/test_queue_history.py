"""Repairs of rows that a model will not read again."""

from workshop import ANY_SHARE, KEY, MERGE, must, raw, select_from

RULES = (must("amount > 0"), ANY_SHARE)
EMPTY = {"allow_empty": True}


def past_watermark(name):
    return select_from(raw(name), "where seq > {{ dbt_gate.watermark('seq', '0') }}")


def rows(*triples):
    return [dict(zip(("id", "seq", "amount"), triple, strict=True)) for triple in triples]


def mend(shop, verb, model, where, *values):
    reply = shop.gate("quarantine", verb, model, "--where", where, *(f"--set={value}" for value in values), "--reason", "checked")
    assert reply.code == 0, reply.out


def test_repairs_past_a_watermark_are_carried_replaced_and_withdrawn(pg):
    def queue(model):
        return pg.kept(f"{model}__queue", "id, _gate_state")

    pg.table("latest", rows((1, 1, 10), (2, 2, -2), (3, 3, 10)), KEY, *RULES, publish=MERGE | EMPTY, sql=past_watermark("latest"))
    # Without a grain: order 1 has three lines, and the log has one bad row twice.
    pg.table(
        "lines",
        rows((1, 1, 10), (1, 2, -1), (1, 3, -2), (2, 4, 10)),
        *RULES,
        publish=EMPTY,
        materialized="incremental",
        sql=past_watermark("lines"),
        unique_key="id",
    )
    pg.table("log", rows((1, 1, -1), (1, 1, -1), (2, 2, 10)), *RULES, publish=EMPTY, materialized="incremental", sql=past_watermark("log"))
    assert pg.night().code == 0
    mend(pg, "repair", "latest", "id = 2", "amount=5")
    mend(pg, "repair", "lines", "amount = -1", "amount=5000")
    mend(pg, "repair", "log", "id = 1", "amount=5000")

    # A newer version of 2 overtakes its repair, and a bad one of 1 comes.
    pg.load("latest", rows((1, 4, -1), (2, 5, 700)))
    assert pg.night().code == 0
    assert (pg.published("latest"), queue("latest")) == ([(1, 1, 10), (2, 5, 700), (3, 3, 10)], [(1, "open"), (2, "released")])
    assert (pg.published("lines"), queue("lines")) == ([(1, 1, 10), (1, 2, 5000), (2, 4, 10)], [(1, "open"), (1, "released")])
    assert pg.published("log") == [(1, 1, 5000), (1, 1, 5000), (2, 2, 10)]

    mend(pg, "repair", "latest", "id = 1", "amount=5000")
    mend(pg, "repair", "lines", "amount = 5000", "amount=5")
    mend(pg, "withdraw", "log", "id = 1")
    assert pg.night().code == 0
    assert pg.published("latest") == [(1, 4, 5000), (2, 5, 700), (3, 3, 10)]
    assert pg.published("lines") == [(1, 1, 10), (1, 2, 5), (2, 4, 10)]
    assert (pg.published("log"), queue("log")) == ([(2, 2, 10)], [(1, "open")])

    # The version that the repair displaced comes back. An order that comes whole again takes the place of its waiting line.
    mend(pg, "withdraw", "latest", "id = 1")
    pg.load("lines", rows((1, 5, 99)))
    assert pg.night().code == 0
    assert (pg.published("latest")[0], queue("latest")) == ((1, 1, 10), [(1, "open"), (2, "released")])
    assert (pg.published("lines"), queue("lines")) == ([(1, 5, 99), (2, 4, 10)], [(1, "released")] * 2)

    # Taken back in turn, each publish leaves the queue as the one before had it.
    for waiting in ([(1, "released"), (2, "released")], [(1, "open"), (2, "released")], [(2, "open")]):
        assert (pg.gate("rollback", "latest", "--reason", "a mistake").code, queue("latest")) == (0, waiting)
    assert pg.kept("latest__repairs", "distinct id, _gate_state") == [(1, "withdrawn"), (2, "pending")]
