"""A warehouse that the first release wrote, and the upgrade from it. Every engine's tests play this."""

import io
import subprocess
import sys
import tarfile
from contextlib import contextmanager
from importlib import import_module

import pytest
import workshop
from workshop import ANY_SHARE, APPEND, DAILY, KEY, MERGE, MON, REPLACE, ROOT, TUE, WED, in_window, must, numbered, one, raw, select_from

#: The commit that stands for format 1.
FORMAT_1 = "252cc9b"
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
def first_release(shop, folder):
    """Its package and its command, in this process: Spark's session is here."""
    archived = subprocess.run(["git", "archive", FORMAT_1], cwd=ROOT, capture_output=True)
    if archived.returncode:
        pytest.skip(f"this copy's git history does not have {FORMAT_1}")
    with tarfile.open(fileobj=io.BytesIO(archived.stdout)) as archive:
        archive.extractall(folder, filter="data")

    link, macro_file = shop.folder / "dbt_packages/dbt_gate", shop.folder / "macros/dbt_gate.sql"
    link.unlink()
    link.symlink_to(folder)
    macro_file.unlink()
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
    with first_release(shop, folder):
        write_models(shop)
        counted = "select cast(count(*) as integer) as id from {{ ref('daily') }}"
        shop.model("tonight", sql=counted, publish=REPLACE, product="shop", schema=None)
        for day, rows in ((MON, MONDAY), (TUE, TUESDAY)):
            shop.load("facts", rows)
            assert shop.night(day).code == 0
        if has_queue:
            assert shop.gate("quarantine", "repair", "log", "--where", "id = 2", "--set", "amount=7", *WHY).code == 0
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
        assert (shop.kept("log__queue", "id, _gate_state"), shop.kept("daily__queue", "id, _gate_state")) == (
            [(2, "released")],
            [(2, "open")],
        )
