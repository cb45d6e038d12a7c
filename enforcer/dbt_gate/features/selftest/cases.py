"""What each product of the selftest's project must give on its two nights."""

from dataclasses import dataclass

from dbt_gate.facts.verdict import Decision

#: The vars of each night. The first publishes three weeks, which `volume` and `distribution` then remember.
NIGHTS = (
    {"selftest_night": 1, "gate_start": "2026-02-08", "gate_end": "2026-03-02", "gate_now": "2026-03-02T05:00:00Z"},
    {"selftest_night": 2, "gate_start": "2026-03-01", "gate_end": "2026-03-03", "gate_now": "2026-03-05T05:00:00Z"},
)

#: Input, accepted, quarantined and duplicate.
Counts = tuple[int, int, int, int]
#: The id and the amount of each row that readers have.
Rows = list[tuple[int, int]]


@dataclass(frozen=True)
class Judged:
    """What the rule of the product's name finds on one night."""

    outcome: str
    failures: int
    counts: Counts


@dataclass(frozen=True)
class Served:
    """What is decided on one night, and what readers have after it."""

    decision: Decision
    rows: Rows


RULES = {
    "grain": (Judged("pass", 0, (3, 2, 0, 1)), Judged("fail", 2, (3, 1, 2, 0))),
    "row_rules": (Judged("pass", 0, (2, 2, 0, 0)), Judged("quarantine", 3, (4, 1, 3, 0))),
    "pinned_reference": (Judged("pass", 0, (2, 2, 0, 0)), Judged("quarantine", 1, (3, 2, 1, 0))),
    "refund_lines": (Judged("pass", 0, (2, 2, 0, 0)), Judged("quarantine", 2, (3, 1, 2, 0))),
    "change_log": (Judged("pass", 0, (3, 3, 0, 0)), Judged("fail", 2, (3, 1, 2, 0))),
    "prohibited_fields": (Judged("pass", 0, (2, 2, 0, 0)), Judged("fail", 3, (4, 0, 4, 0))),
    "quarantine_cap": (Judged("pass", 0, (4, 3, 1, 0)), Judged("fail", 1, (4, 2, 2, 0))),
    "fresh_commit": (Judged("pass", 0, (2, 2, 0, 0)), Judged("fail", 1, (2, 2, 0, 0))),
    "reconciles": (Judged("pass", 0, (3, 3, 0, 0)), Judged("fail", 1, (3, 3, 0, 0))),
    "complete": (Judged("pass", 0, (3, 3, 0, 0)), Judged("fail", 2, (1, 1, 0, 0))),
    "volume": (Judged("pass", 0, (2200, 2200, 0, 0)), Judged("warn", 1, (110, 110, 0, 0))),
    "distribution": (Judged("pass", 0, (2200, 2200, 0, 0)), Judged("warn", 1, (200, 200, 0, 0))),
}

FIRST = Served(Decision.publish, [(1, 10), (2, 20), (3, 30)])
MODES = {
    "replace": (FIRST, Served(Decision.publish, [(1, 10), (2, 21), (4, 40)])),
    "window": (FIRST, Served(Decision.publish, [(1, 10), (2, 21), (4, 40)])),
    "append": (FIRST, Served(Decision.publish, [(1, 10), (2, 20), (3, 30), (4, 40)])),
    "merge": (FIRST, Served(Decision.publish, [(1, 10), (2, 21), (3, 30), (4, 40)])),
}
PUBLISHING = MODES | {
    "hold": (FIRST, Served(Decision.hold, FIRST.rows)),
    "repair": (Served(Decision.publish, [(1, 10), (2, 20)]), FIRST),
}
