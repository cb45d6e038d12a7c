"""Under format 1, ref() gave a published parent's batch. Does a model rely on that?"""

from night import asked, cases, config, known, model, objections, publishes, reads

from dbt_gate.facts.verdict import hold

OLD_LEDGER = known(awaits_upgrade=True)
PRICES = [model("prices", "gated", product="catalog", built=(-99, -98)), publishes("prices"), reads("orders", "prices")]
READS_HISTORY = config("orders", histories_read=("prices", "raw"))


def held(reader, parents):
    return hold(
        f"{reader} reads {parents} through ref(), which gave one batch before the upgrade and now gives all of history. "
        "For the batch, write `dbt_gate.batch(ref(...))` and rebuild. "
        "If that is meant: `dbt-gate enforce --product sales --allow upgrade --reason TEXT --target prod`.",
        rebuild=False,
    )


@cases(
    {
        "no bare ref": ([OLD_LEDGER, *PRICES], []),
        "a bare ref": ([OLD_LEDGER, *PRICES, READS_HISTORY], [held("orders", "prices, raw")]),
        "allowed": ([OLD_LEDGER, *PRICES, READS_HISTORY, asked(allow=frozenset({"upgrade"}))], []),
        "published since the upgrade": ([*PRICES, READS_HISTORY], []),
        "another product's published model": ([OLD_LEDGER, *PRICES, config("prices", histories_read=("raw",))], []),
        "a work table on the way": (
            [OLD_LEDGER, model("raw", "gated", product=None), config("raw", histories_read=("orders",))],
            [held("raw", "orders")],
        ),
        "an incremental follower": (
            [OLD_LEDGER, model("log", "incremental", "orders", product=None, follower=True), config("log", histories_read=("orders",))],
            [held("log", "orders")],
        ),
    }
)
def test_a_bare_ref_holds_its_product_once(steps, expected):
    assert objections(*steps) == expected
