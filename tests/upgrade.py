"""Warehouses that earlier releases wrote, and the upgrade from each. Every engine's tests play this."""

import io
import subprocess
import sys
import tarfile
from contextlib import contextmanager
from importlib import import_module

import pytest
import workshop
from workshop import ANY_SHARE, APPEND, DAILY, KEY, MERGE, MON, REPLACE, ROOT, TUE, WED, in_window, must, numbered, one, raw, select_from

#: The commit that stands for each stored format.
FORMAT_1, FORMAT_2 = "252cc9b", "fa5c5b5"
WHY = ("--reason", "agreed")
RULES = (KEY, must("amount > 0"), ANY_SHARE)
MODELS = {
    "whole": (REPLACE, select_from(raw("facts"))),
    "daily": (DAILY, in_window("facts")),
    "log": (APPEND, select_from(raw("facts"), "where id > {{ dbt_gate.watermark('id', '0') }}")),
    "state": (MERGE, in_window("facts")),
}
#: These keep their tables where they are, with `schema: curated`. The others move with `adopt`.
STAYING = ("whole", "log")
MONDAY = numbered(1, 3, day=MON) + one(2, day=MON, amount=0)
TUESDAY = MONDAY + numbered(4, 5, day=TUE)


@contextmanager
def earlier_release(commit, shop, folder):
    """Its package and its command, in this process: Spark's session is here."""
    archived = subprocess.run(["git", "archive", commit], cwd=ROOT, capture_output=True)
    if archived.returncode:
        pytest.skip(f"this copy's git history does not have {commit}")
    with tarfile.open(fileobj=io.BytesIO(archived.stdout)) as archive:
        archive.extractall(folder, filter="data")

    link, macro_file = shop.folder / "dbt_packages/dbt_gate", shop.folder / "macros/dbt_gate.sql"
    link.unlink()
    link.symlink_to(folder)
    macro_file.unlink()
    if (folder / "starter").exists():
        macro_file.write_text((folder / "starter/dbt_gate.sql").read_text())
    modules = {}

    def main(arguments):
        with modules_from(folder / "enforcer", modules):
            return import_module("dbt_gate.cli").main(arguments)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(workshop, "main", main)
        yield
    link.unlink()
    link.symlink_to(ROOT)


@contextmanager
def modules_from(folder, kept):
    """Import dbt_gate from another folder meanwhile. `kept` holds what was imported from there."""

    def take_out():
        return {name: sys.modules.pop(name) for name in list(sys.modules) if name.split(".")[0] == "dbt_gate"}

    ours = take_out()
    sys.modules.update(kept)
    sys.path.insert(0, str(folder))
    try:
        yield
    finally:
        sys.path.remove(str(folder))
        kept.update(take_out())
        sys.modules.update(ours)


def write_models(shop, staying=()):
    for name, (publish, sql) in MODELS.items():
        shop.model(name, *RULES, sql=sql, publish=publish, product="shop", schema="curated" if name in staying else None)


def served(shop):
    return {name: shop.ids(name) for name in MODELS}


def play_upgrade(shop, folder, has_queue=True):
    with earlier_release(FORMAT_1, shop, folder):
        write_models(shop)
        counted = "select cast(count(*) as integer) as id from {{ ref('daily') }}"
        shop.model("tonight", sql=counted, publish=REPLACE, product="shop", schema=None)
        for day, rows in ((MON, MONDAY), (TUE, TUESDAY)):
            shop.load("facts", rows)
            assert shop.night(day).code == 0
        if has_queue:
            assert shop.gate("quarantine", "repair", "log", "--where", "id = 2", "--set", "amount=7", *WHY).code == 0
            assert shop.gate("quarantine", "reject", "state", "--where", "id = 2", *WHY).code == 0
    assert served(shop) == {name: [1, 3, 4, 5] for name in MODELS}

    # Until it has taken the steps, the project stops and changes nothing.
    before = shop.tables(), shop.decisions("shop")
    assert "dbt_gate.route" in shop.night(WED).json["error"]
    shop.write("macros/dbt_gate.sql", (ROOT / "starter/dbt_gate.sql").read_text())
    assert "`schema: curated`" in shop.night(WED).json["error"]
    assert "`schema: curated`" in shop.dbt("run", day=WED).out
    assert (shop.tables(), shop.decisions("shop")) == before

    write_models(shop, STAYING)
    shop.model("tonight", sql=counted, publish=REPLACE, product="shop")
    for name in MODELS.keys() - {*STAYING}:
        assert shop.gate("adopt", name).code == 0
        assert shop.rows(f"main_dw.{name}", "id") == [(1,), (3,), (4,), (5,)]

    # The old release's last publish can still be taken back, at either name.
    assert shop.gate("rollback", "shop", *WHY).code == 0
    assert served(shop) == {name: [1, 3] for name in MODELS}

    held = shop.night(TUE)["shop"]
    assert "tonight reads daily through ref()" in held["message"] and "--allow upgrade" in held["message"]
    batch = "select cast(count(*) as integer) as id from {{ dbt_gate.batch(ref('daily')) }} as batch"
    shop.model("tonight", sql=batch, publish=REPLACE, product="shop")
    assert shop.night(TUE).code == 0
    assert served(shop) == {name: [1, 3, 4, 5] for name in MODELS} | ({"log": [1, 2, 3, 4, 5]} if has_queue else {})
    assert shop.ids("tonight") == [2]
    assert [day for day, published, _ in shop.rows("main_dw.gate_status", "day, published_at is not null, 1") if published] == [MON, TUE]
    if has_queue:
        assert shop.kept("state__repairs", "id, amount, _gate_about is not null") == [(2, 0, True)]
        assert (shop.kept("log__queue", "id, _gate_state"), shop.kept("daily__queue", "id, _gate_state")) == (
            [(2, "released")],
            [(2, "open")],
        )


def play_upgrade_of_format_2(shop, folder):
    """Its incremental models said `gated`. One has a queue and a repair, one a held batch, and one an empty table at its name."""

    def write(materialized):
        past_mark = select_from(raw("facts"), "{% if is_incremental() %} where id > (select max(id) from {{ this }}) {% endif %}")
        common = {"publish": True, "materialized": materialized}
        shop.model("log", *RULES, sql=past_mark, **common)
        shop.model("state", sql=past_mark, unique_key="id", columns={"amount": ["not_null"]}, **common)
        shop.model("never", sql=past_mark.replace("*", "{{ var('id', 'null') }} + 0 as id"), columns={"id": ["not_null"]}, **common)

    with earlier_release(FORMAT_2, shop, folder):
        write("gated")
        for day, rows in ((MON, MONDAY), (TUE, TUESDAY), (WED, TUESDAY + one(6, day=WED, amount=None))):
            shop.load("facts", rows)
            assert shop.night(day).code == 1
        assert shop.gate("quarantine", "repair", "log", "--where", "id = 2", "--set", "amount=7", *WHY).code == 0

    before = shop.tables(), shop.decisions("log")
    assert "dbt-gate init" in shop.night(WED).json["error"]
    assert shop.gate("init").code == 0
    assert "`materialized: incremental`" in shop.night(WED).json["error"]
    assert (shop.tables(), shop.decisions("log")) == before

    write("incremental")
    assert [table for table in shop.tables() if "__keys_" in table]
    assert shop.gate("rollback", "state", *WHY).code == 0
    assert (shop.ids("state"), [table for table in shop.tables() if "__keys_" in table]) == ([1, 2, 3], [])
    shop.load("facts", TUESDAY + one(6, day=WED))
    reply = shop.night(WED, "--exclude", "never", id="id")
    assert reply.code == 0, reply
    assert (shop.ids("log"), shop.ids("state")) == ([1, 2, 3, 4, 5, 6], [1, 2, 3, 4, 5, 6])
    assert shop.kept("log__queue", "_gate_state", "id = 2") == [("released",)]

    assert "held-rows" in shop.night(WED, "--select", "never", id="id")["never"]["message"]
    assert shop.gate("enforce", "--product", "never", "--allow", "held-rows", *WHY).code == 0
    assert shop.ids("never") == [1, 2, 3, 4, 5, 6]
