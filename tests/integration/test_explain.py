"""`explain` shows why tonight's build failed, and never why last night's did."""

import shutil

from workshop import ANY_SHARE, MON, REPLACE, must, numbered, one, raw, select_from


def rows_in(explained):
    return {section["title"]: [row.get("id", row.get("unique_field")) for row in section["rows"]] for section in explained["sections"]}


def test_explain_shows_dbts_own_failures_and_only_tonights(duck):
    promoted = {"accepted_values": {"arguments": {"values": [10], "quote": False}, "config": {"meta": {"gate_on_fail": "quarantine"}}}}
    rows = numbered(2, note="ok") + one(2, note="ok") + one(3, note=None) + one(4, amount=0, note="private")
    duck.table("a", rows, ANY_SHARE, columns={"id": ["unique"], "note": ["not_null"], "amount": [promoted]})
    duck.night()
    expected = {"Rows with the reason: amount is not an accepted value": [4], "Failing not_null": [3], "Failing unique": [2]}
    assert rows_in(duck.gate("explain", "a").json) == expected
    # In the morning, on another machine.
    shutil.rmtree(duck.folder / "target/compiled")
    (duck.folder / "target/run_results.json").unlink()
    assert rows_in(duck.gate("explain", "a").json) == expected

    duck.model("a", must("amount > 0"), sql=select_from(raw("a"), "where amont > 0"), publish=REPLACE)
    duck.model("b", sql=select_from(raw("b"), "where cast(note as integer) > 0"), publish=REPLACE)
    duck.load("b", rows[-1:])
    reply = duck.night(MON)
    assert "amont" in reply["a"]["message"] and "amont" in reply.err
    assert "logs/dbt.log" in reply["b"]["message"] and "private" not in reply.out + reply.err
    said = duck.text("explain", "a").out
    assert "did not finish" in said and "amont" in said and "accepted" not in said
