"""Gated models in attached DuckDB databases, where one transaction can write only one of them."""

from contextlib import contextmanager

import duckdb
import pytest
from workshop import ANY_SHARE, KEY, MERGE, REPLACE, TUE, WED, must, numbered, one

from dbt_gate.warehouse.attached import AttachedDatabases

pytestmark = pytest.mark.long


class Killed(BaseException):
    pass


@pytest.fixture(scope="module")
def shop(new_workshop):
    """One product: `orders` merges in the database `marts`, `totals` is replaced in `bi`, and `staged` is a work table in `marts`.

    `shown` is a view of `totals` in the ledger's database, with a post-hook.
    """
    shop = new_workshop("duckdb")
    shop.profile(attach=[{"path": str(shop.folder / f"{name}.duckdb")} for name in ("marts", "bi")])
    shop.load("staged", numbered(2) + one(3, amount=0))
    hooks = {"pre_hook": "create table if not exists marts.main.before (n int)", "post_hook": "insert into marts.main.before values (1)"}
    shop.model("staged", ANY_SHARE, must("amount > 0"), product="sales", database="marts", **hooks)
    shop.model("orders", KEY, sql="select * from {{ ref('staged') }}", product="sales", publish=MERGE, database="marts")
    shop.model("totals", sql="select sum(amount) as total from {{ ref('orders') }}", product="sales", publish=REPLACE, database="bi")
    hook = "create or replace table main.hooked as select * from {{ this }}"
    shop.model("shown", sql="select * from {{ ref('totals') }}", product="sales", publish=True, materialized="view", post_hook=hook)
    shop.first = shop.night()
    return shop


def rows(shop, database, table):
    with duckdb.connect(shop.folder / f"{database}.duckdb") as connection:
        return connection.execute(f"select * from {table} order by all").fetchall()


def served(shop):
    return rows(shop, "marts", "main_dw_curated.orders"), rows(shop, "bi", "main_dw_curated.totals")


def leftovers(shop):
    names = [name for database in ("shop", "marts", "bi") for (name,) in rows(shop, database, "(select table_name from duckdb_tables())")]
    return [name for name in names if name.startswith(("gate_journal", "dbt_gate_receipt")) or "__tmp" in name]


@contextmanager
def killed_after(commits, monkeypatch):
    """The ledger's database commits first, and then each attached one."""

    run_once, done = AttachedDatabases._run_once, []

    def run(self, step):
        if commits > 1:
            run_once(self, step)
        done.append(step)
        if len(done) >= commits - 1:
            raise Killed

    with monkeypatch.context() as patch, pytest.raises(Killed):
        patch.setattr(AttachedDatabases, "_run_once", run)
        yield


MONDAY = ([(1, 10), (2, 10)], [(20,)])
TUESDAY = ([(1, 10, None), (2, 7, "new"), (4, 7, "new")], [(24,)])


def test_a_product_is_published_over_three_databases(shop):
    assert (shop.first.code, served(shop), leftovers(shop)) == (0, MONDAY, [])
    assert rows(shop, "marts", "main_dw.staged") == MONDAY[0]
    assert (shop.kept("staged__queue", "id"), shop.rows("main.hooked")) == ([(3,)], MONDAY[1])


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


def run(shop, database, statement):
    with duckdb.connect(shop.folder / f"{database}.duckdb") as connection:
        connection.execute(statement)


@pytest.fixture(scope="module")
def other(new_workshop):
    """`prices` is a table that dbt built in `marts`, with an index and a comment. It is taken over, and `cheap` is a view of it in `bi`."""
    shop = new_workshop("duckdb")
    shop.profile(attach=[{"path": str(shop.folder / f"{name}.duckdb")} for name in ("marts", "bi")])
    made = "create schema main_dw_curated; create table main_dw_curated.prices as select 1 as id, 5 as amount, 'old' as going"
    run(shop, "marts", f"{made}; comment on table main_dw_curated.prices is 'ours'")
    shop.load("prices", numbered(2, going="old"))
    declare_prices(shop, "marts")
    cheap = "select id from {{ ref('prices') }}"
    shop.model("cheap", sql=cheap, product="prices", publish=True, materialized="view", database="bi")
    assert shop.night().code == 0
    return shop


def declare_prices(shop, database):
    shop.model("prices", publish=True, materialized="table", database=database, indexes=[{"columns": ["id"], "unique": True}])


def test_columns_change_in_a_table_that_was_taken_over(other):
    other.load("prices", [{"coming": "new", "amount": "ten", "id": id} for id in (2, 3)])
    assert other.night(TUE, "--product", "prices", "--allow", "schema-change", "--reason", "meant").code == 0

    assert rows(other, "marts", "main_dw_curated.prices") == [("new", "ten", 2), ("new", "ten", 3)]
    described = "(select comment, index_count, sql like '%dbt_gate_%' from duckdb_tables() where table_name = 'prices')"
    assert (rows(other, "marts", described), leftovers(other)) == ([("ours", 1, True)], [])


def test_a_statement_that_an_attached_database_refuses_publishes_nothing(other):
    other.load("prices", [{"coming": "new", "amount": amount, "id": 4} for amount in ("one", "two")])
    assert other.night(WED).code == 2

    assert [id for *_, id in rows(other, "marts", "main_dw_curated.prices")] == [2, 3]
    assert (other.decisions("prices")[-1], leftovers(other)) == ("undecided", [])


def test_a_table_that_moves_to_another_database_survives_a_kill(other, monkeypatch):
    declare_prices(other, "bi")
    with killed_after(1, monkeypatch):
        other.gate("adopt", "prices")

    assert other.gate("status").code == 0
    assert ([id for *_, id in rows(other, "bi", "main_dw_curated.prices")], leftovers(other)) == ([2, 3], [])
    assert rows(other, "marts", "(select table_type from information_schema.tables where table_name = 'prices')") == [("VIEW",)]


def test_a_journal_of_format_2_is_finished(other):
    """`marts` has committed, and `bi` has not."""
    steps = [(name, f"create table {name}.main.{table} (n int)") for name in ("marts", "bi") for table in ("late", f"receipt_{name}")]
    values = ", ".join(f"""({step}, '"{name}".main.receipt_{name}', '{sql}')""" for step, (name, sql) in enumerate(steps))
    run(other, "marts", "create table late as select 1 as n; create table receipt_marts (n int)")
    other.sql(f"create table main_dw_gate.unfinished as from (values {values}) as steps (step, receipt, statement)")
    other.sql("update main_dw_gate.ledger_format set format = 2")

    assert other.gate("status").code == 0
    assert (rows(other, "marts", "late"), rows(other, "bi", "late")) == ([(1,)], [])
    assert "main_dw_gate.unfinished" not in other.tables()


def test_a_view_becomes_its_batch_though_its_table_changes_first(new_workshop):
    shop = new_workshop("duckdb")
    shop.profile(attach=[{"path": str(shop.folder / "marts.duckdb")}])
    first_two = {"product": "orders", "publish": True, "database": "marts"}
    shop.table("orders", numbered(2))
    shop.model("first_two", sql="select id from {{ ref('orders') }}", materialized="view", **first_two)
    assert shop.night().code == 0
    shop.load("orders", numbered(3))
    shop.model("first_two", sql="select id from {{ ref('orders') }} where id < 3", materialized="table", **first_two)

    assert (shop.night(TUE).code, rows(shop, "marts", "main_dw_curated.first_two")) == (0, [(1,), (2,)])
