"""What readers get in each mode, night after night, and that the last publish can always be taken back."""

from dataclasses import dataclass, field
from decimal import Decimal

import pytest
from workshop import ANY_SHARE, APPEND, DAILY, KEY, MERGE, MON, REPLACE, TUE, WED, in_window, must, numbered, one, rule

NIGHTS = [TUE, MON, MON]
LINES = rule("refund_lines", currencies=["USD"])
SALE = {"line_type": "sale", "quantity": 1, "unit_price_cents": 5, "currency": "USD"}


@dataclass
class Night:
    rows: list
    #: What readers have afterwards: ids, or whole rows.
    served: list
    #: Part of the message, if the night is held.
    held: str | None = None
    #: The guard that is then allowed.
    allow: str | None = None
    #: Rows added, changed and removed.
    impact: tuple | None = None
    types: dict = field(default_factory=dict)


def case(publish, *nights, tests=(), windowed=False):
    return publish, nights, tests, windowed


def values(*changes):
    """A row for each change to the same values, with the ids 1 to n."""
    usual = {"note": "a", "price": "1.5", "share": 0.1, "doc": '{"a": 1}', "at": "2026-03-02 10:00:00+00"}
    return [{"id": id} | usual | change for id, change in enumerate(changes, 1)]


VALUE_TYPES = {"note": "text", "price": "numeric", "share": "double precision", "doc": "json", "at": "timestamptz"}
#: Values on one night and on the next.
SAME = [
    (dict.fromkeys(VALUE_TYPES), dict.fromkeys(VALUE_TYPES)),
    ({"share": float("nan")}, {"share": float("nan")}),
    ({}, {"price": "1.50", "doc": '{"a":   1}', "at": "2026-03-02 11:00:00+01"}),
]
DIFFERENT = [
    ({"note": None}, {"note": ""}),
    ({}, {"note": "A"}),
    ({}, {"note": "a "}),
    ({"price": "0"}, {"price": None}),
    ({}, {"share": 0.1 + 2e-17}),
    ({}, {"doc": '{"a": 2}'}),
    ({}, {"at": "2026-03-02 10:00:00.000001+00"}),
]
BEFORE, AFTER = (values(*side) for side in zip(*SAME, *DIFFERENT, strict=True))

CASES = {
    "only_other_values_are_a_change": case(
        MERGE,
        Night(BEFORE, [*range(1, 11)], types=VALUE_TYPES),
        Night(AFTER, [*range(1, 11)], types=VALUE_TYPES, impact=(0, len(DIFFERENT), 0)),
        tests=[KEY],
    ),
    "window_replaces_its_own_day": case(
        DAILY,
        Night(numbered(2, day=TUE), [1, 2]),
        Night(numbered(3, 4, day=MON), [1, 2, 3, 4]),
        Night(one(3, day=MON) + one(4, day=MON, amount=1) + one(5, day=MON), [1, 2, 3, 4, 5], impact=(1, 1, 0)),
        tests=[KEY],
    ),
    "row_outside_the_window": case(DAILY, Night(one(1, day=TUE) + one(2, day=WED) + one(3, day=None), [], "2 rows whose day")),
    "key_moves_between_days": case(
        DAILY,
        Night(numbered(2, day=TUE), [1, 2]),
        Night(numbered(2, 3, day=MON), [1, 2, 3], "move 1 published keys", "rewrite"),
        tests=[KEY],
    ),
    "day_shrinks": case(
        DAILY,
        Night(numbered(9, day=TUE), [*range(1, 10)]),
        Night(numbered(10, 11, 12, day=MON), [*range(1, 13)]),
        Night(one(10, day=MON), [*range(1, 11)], "shrink 2026-03-02 from 3 rows to 1", "shrink"),
    ),
    "half_may_go": case(REPLACE, Night(numbered(4), [1, 2, 3, 4]), Night(numbered(2), [1, 2], impact=(0, 0, 2))),
    "copies_without_a_grain": case(REPLACE, Night(one(1) * 2, [1, 1]), Night(one(1) * 3 + one(2), [1, 1, 1, 2], impact=(2, 0, 0))),
    "empty": case(REPLACE, Night([], [], "allow_empty", types={"id": "integer"})),
    "empty_allowed": case(DAILY | {"allow_empty": True}, Night([], [], types={"id": "integer", "day": "date"})),
    "emptied_by_quarantine": case(
        REPLACE | {"allow_empty": True}, Night(one(1, amount=0), [], "quarantined on the way"), tests=[must("amount > 0"), ANY_SHARE]
    ),
    "append": case(
        APPEND,
        Night(numbered(2, sent=1), [1, 2]),
        Night(numbered(2, 3, sent=2), [(1, 10, 1), (2, 10, 1), (3, 10, 2)], impact=(1, 0, 0)),
        Night(one(3, amount=7, sent=3), [(1, 10, 1), (2, 10, 1), (3, 7, 3)], "change or remove 1 published rows", "rewrite"),
        tests=[rule("grain", key=["id"], ignore=["sent"])],
    ),
    "append_with_a_new_column": case(
        APPEND, Night(numbered(2), [1, 2]), Night(numbered(2, 3, note="x"), [(1, 10, None), (2, 10, "x"), (3, 10, "x")]), tests=[KEY]
    ),
    "merge": case(
        MERGE, Night(numbered(2), [1, 2]), Night(numbered(2, 3, amount=1), [(1, 10), (2, 1), (3, 1)], impact=(1, 1, 0)), tests=[KEY]
    ),
    "rewind": case(
        MERGE,
        Night(one(1, day=TUE), [(1, 10, TUE)]),
        Night(one(1, day=MON), [(1, 10, MON)], "over a newer window", "rewind"),
        tests=[KEY],
        windowed=True,
    ),
    "history_of_lines": case(
        REPLACE,
        Night(numbered(3, **SALE), [1, 2, 3]),
        Night(numbered(4, **SALE, note="new"), [1, 2, 3, 4]),
        Night(numbered(2, 3, 4, **SALE, note="new"), [2, 3, 4], "change or remove 1 published rows", "rewrite"),
        tests=[LINES],
    ),
    "column_dropped_in_replace": case(
        REPLACE, Night(one(1, note="x"), [(1, 10, "x")]), Night(one(1), [(1, 10)], "drop the column note", "schema-change")
    ),
    "column_dropped_in_a_window": case(
        DAILY,
        Night(one(1, day=TUE, note="x"), [1]),
        Night(one(2, day=MON), [(1, 10, TUE, "x"), (2, 10, MON, None)], "drop the column note", "schema-change"),
        Night(numbered(2, 3, day=MON), [1, 2, 3]),
    ),
    "column_retyped": case(
        MERGE,
        Night(numbered(2), [1, 2]),
        Night(one(2, amount="ten"), [(1, "10"), (2, "ten")], "retype amount", "schema-change"),
        tests=[KEY],
    ),
    "column_widened": case(
        MERGE, Night(numbered(2), [1, 2]), Night(one(2, amount=Decimal("0.5")), [(1, 10), (2, Decimal("0.5"))]), tests=[KEY]
    ),
    "retype_of_values_that_go": case(
        REPLACE, Night(one(1, amount="ten"), [(1, "ten")]), Night(one(1), [(1, 10)], "retype amount", "schema-change")
    ),
    "retype_would_round_history": case(
        MERGE, Night(one(1, amount=Decimal("0.5")), [1]), Night(one(2), [1], "cannot hold the values of 1 published rows"), tests=[KEY]
    ),
}


@pytest.fixture(scope="module")
def season(new_workshop, engine):
    """For each case and night: the verdict, the verdict once allowed, and the table before, between and after."""
    shop, seen = new_workshop(engine), {name: [] for name in CASES}
    for number, day in enumerate(NIGHTS):
        tonight = {name: each for name, each in CASES.items() if number < len(each[1])}
        for name, (publish, nights, tests, windowed) in tonight.items():
            shop.table(
                name, nights[number].rows, *tests, publish=publish, types=nights[number].types, sql=in_window(name) if windowed else None
            )
        before = {name: (shop.published(name), shop.status(name)) for name in tonight}
        reply = shop.night(day, "--select", *tonight)
        for name, (_, nights, _, _) in tonight.items():
            between, allow = shop.published(name), nights[number].allow
            final = shop.gate("enforce", "--product", name, "--allow", allow, "--reason", "agreed")[name] if allow else reply[name]
            seen[name].append((reply[name], final, before[name], between, shop.published(name)))
    return shop, seen


@pytest.mark.parametrize("name", CASES)
def test_nights(season, name):
    for night, (verdict, final, (before, _), between, after) in zip(CASES[name][1], season[1][name], strict=True):
        assert verdict.decision == ("hold" if night.held else "publish"), verdict
        if night.held:
            assert night.held in verdict["message"]
            assert between == before
        if night.allow:
            assert f"--allow {night.allow}" in verdict["message"]
            assert final.decision == "publish", final
        assert (after if night.served and isinstance(night.served[0], tuple) else [row[0] for row in after]) == night.served
        if night.impact:
            (table,) = final["tables"].values()
            assert (table["added"], table["changed"], table["removed"]) == night.impact


@pytest.mark.parametrize("name", [name for name, (_, nights, _, _) in CASES.items() if nights[-1].allow or not nights[-1].held])
def test_rollback_restores_what_readers_had(season, name):
    shop, seen = season
    rows, status = seen[name][-1][2]
    assert shop.gate("rollback", name, "--reason", "a mistake").code == 0
    assert repr(shop.published(name)) == repr(rows), "as text, in which NaN equals itself"
    assert [day for day, published, _ in shop.status(name) if published] == [day for day, published, _ in status if published]
    assert shop.decisions(name)[-1] == "rollback"


def test_the_ledger_keeps_who_allowed_what_and_why(season):
    kept = season[0].kept("runs", "allowed, reason, actor is not null", "product = 'day_shrinks' and allowed is not null")
    assert kept == [("shrink", "agreed", True)]


def test_a_build_that_was_rolled_back_stays_unpublished(duck):
    duck.table("a", numbered(2))
    duck.night()
    duck.load("a", numbered(3))
    first = duck.night()["a"]
    assert duck.gate("rollback", "a", "--reason", "why").code == 0
    assert (duck.gate("enforce").code, duck.ids("a")) == (2, [1, 2])

    duck.load("a", numbered(3, 2, 1))
    again, replay = duck.night()["a"], duck.night()["a"]
    assert first["tables"]["main_dw_curated.a"]["checksum"] == again["tables"]["main_dw_curated.a"]["checksum"]
    assert "unchanged" not in again["message"] and "unchanged" in replay["message"]


def test_a_dry_run_previews_and_changes_nothing(shop):
    shop.table("a", numbered(3), KEY)
    shop.night()
    shop.load("a", numbered(2, 4) + one(1, amount=25))
    tables = shop.tables()
    preview = shop.night(MON, "--dry-run")["a"]["tables"]["main_dw_curated.a"]
    assert (preview["added"], preview["changed"], preview["removed"]) == (1, 1, 1)
    assert preview["totals"]["amount"] == {"before": "30", "after": "45"}
    assert (shop.ids("a"), shop.decisions("a"), shop.tables()) == ([1, 2, 3], ["publish"], tables)
