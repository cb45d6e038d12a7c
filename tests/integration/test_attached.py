"""Gated models in attached DuckDB databases, where one transaction can write only one of them."""

from contextlib import contextmanager

import duckdb
import pytest
from workshop import ANY_SHARE, KEY, MERGE, REPLACE, TUE, WED, must, numbered, one

from dbt_gate.warehouse.attached import SpanningHandle


class Killed(BaseException):
    pass


@pytest.fixture(scope="module")
def shop(new_workshop):
    """One product: `orders` merges in the database `marts`, `totals` is replaced in `bi`, and `staged` is a work table in `marts`."""
    shop = new_workshop("duckdb")
    shop.profile(attach=[{"path": str(shop.folder / f"{name}.duckdb")} for name in ("marts", "bi")])
    shop.load("staged", numbered(2) + one(3, amount=0))
    hooks = {"pre_hook": "create table if not exists marts.main.before (n int)", "post_hook": "insert into marts.main.before values (1)"}
    shop.model("staged", ANY_SHARE, must("amount > 0"), product="sales", database="marts", **hooks)
    shop.model("orders", KEY, sql="select * from {{ ref('staged') }}", product="sales", publish=MERGE, database="marts")
    shop.model("totals", sql="select sum(amount) as total from {{ ref('orders') }}", product="sales", publish=REPLACE, database="bi")
    shop.first = shop.night()
    return shop


def rows(shop, database, table):
    with duckdb.connect(shop.folder / f"{database}.duckdb") as connection:
        return connection.execute(f"select * from {table} order by all").fetchall()


def served(shop):
    return rows(shop, "marts", "main_dw_curated.orders"), rows(shop, "bi", "main_dw_curated.totals")


def leftovers(shop):
    names = [name for database in ("shop", "marts", "bi") for (name,) in rows(shop, database, "(select table_name from duckdb_tables())")]
    return [name for name in names if name.startswith(("unfinished", "dbt_gate_receipt")) or "__tmp" in name]


@contextmanager
def killed_after(commits, monkeypatch):
    """The ledger's database commits first, and then each attached one."""

    def commit(self, sides):
        for side in sides[: commits - 1]:
            side.handle.cursor().execute("commit")
        if sides:
            raise Killed

    with monkeypatch.context() as patch, pytest.raises(Killed):
        patch.setattr(SpanningHandle, "_commit_sides", commit)
        yield


MONDAY = ([(1, 10), (2, 10)], [(20,)])
TUESDAY = ([(1, 10, None), (2, 7, "new"), (4, 7, "new")], [(24,)])


def test_a_product_is_published_over_three_databases(shop):
    assert (shop.first.code, served(shop), leftovers(shop)) == (0, MONDAY, [])
    assert rows(shop, "marts", "main_dw.staged") == MONDAY[0]
    assert shop.kept("staged__queue", "id") == [(3,)]


def test_the_next_command_finishes_a_publish_that_was_killed(shop, monkeypatch):
    shop.load("staged", numbered(2, 4, amount=7, note="new"))
    with killed_after(2, monkeypatch):
        shop.night(TUE)
    assert served(shop) == (TUESDAY[0], MONDAY[1])
    assert "was cut short" in shop.dbt("run", "--select", "orders", day=WED).out

    assert shop.gate("status").code == 0
    assert (served(shop), leftovers(shop), shop.decisions("sales")) == (TUESDAY, [], ["publish", "publish"])


def test_and_a_rollback_that_was(shop, monkeypatch):
    with killed_after(1, monkeypatch):
        shop.gate("rollback", "sales", "--reason", "wrong prices")
    assert served(shop) == TUESDAY

    assert shop.gate("status").code == 0
    assert (served(shop), leftovers(shop), shop.decisions("sales")[-1]) == (MONDAY, [], "rollback")
