"""Under format 1, ref() gave a published parent's batch. Which models may rely on that?"""

from night import cases, config, model, night, publishes, reads

from dbt_gate.migration import readers_of_history

PRICES = [model("prices", "gated", product="catalog", built=(-99, -98)), publishes("prices"), reads("orders", "prices")]


@cases(
    {
        "no bare ref": (PRICES, []),
        "a bare ref": ([*PRICES, config("orders", histories_read=("prices", "raw"))], ["orders"]),
        "another product's published model": ([*PRICES, config("prices", histories_read=("raw",))], []),
        "a work table on the way": ([model("raw", "gated", product=None), config("raw", histories_read=("orders",))], ["raw"]),
        "an incremental follower": (
            [model("log", "incremental", "orders", product=None, follower=True), config("log", histories_read=("orders",))],
            ["log"],
        ),
    }
)
def test_who_reads_history_through_a_bare_ref(steps, expected):
    assert [each.label for each in readers_of_history(night(*steps).product())] == expected
