"""Whatever stops a publish, readers have one whole version, and the next run brings the ledger into line."""

import re
import threading
import time
from contextlib import contextmanager
from datetime import timedelta

import pytest
from workshop import DAILY, MON, REPLACE, TUE, in_window, numbered

from dbt_gate.dbt.location import Location
from dbt_gate.errors import DatabaseError
from dbt_gate.publish import versioned
from dbt_gate.session import open_session
from dbt_gate.warehouse import lease
from dbt_gate.warehouse.spark import Spark

SEEN = """
    select (select sum(id) from main_dw_curated.daily), (select sum(id) from main_dw_curated.whole),
        (select count(published_at) from main_dw_curated.gate_status)"""
MONDAYS, TUESDAYS = (1 + 2, 1 + 2, 1), (1 + 2 + 3 + 4, 2 + 3 + 4, 2)
SWITCH = "alter view main_dw_gate.current_version"


class Killed(BaseException):
    pass


@pytest.fixture(scope="module")
def shop(new_spark_shop):
    """Monday is published, and Tuesday is built, with a new column."""
    shop = new_spark_shop()
    shop.load("daily", numbered(1, 2, day=MON) + numbered(3, 4, day=TUE))
    shop.model("daily", sql=in_window("daily"), publish=DAILY, product="shop")
    shop.table("whole", numbered(2), publish=REPLACE, product="shop")
    assert shop.night(MON).code == 0
    shop.load("whole", numbered(2, 3, 4, extra="new"))
    assert shop.dbt("build", day=TUE).code == 0
    return shop


@pytest.fixture(autouse=True)
def short_waits(monkeypatch):
    monkeypatch.setattr(lease, "LEASE_SECONDS", 4)
    monkeypatch.setattr(versioned, "GRACE_SECONDS", 0)


@contextmanager
def a_reader(spark):
    """Keeps reading, in a session with its own caches. Gives what it saw, or the errors that it met."""
    session, seen, done = spark.newSession(), [], threading.Event()

    def read():
        while not done.wait(0.5):
            try:
                seen.append(tuple(session.sql(SEEN).first()))
            except Exception as error:
                seen.append(str(error))

    thread = threading.Thread(target=read)
    thread.start()
    try:
        yield seen
    finally:
        done.set()
        thread.join()


@contextmanager
def after_each_write(action):
    """Call `action` with each write's verb and table. Once it has raised, no statement reaches Spark, as after a kill."""
    fetch, dead = Spark.fetch, []

    def watched(engine, sql):
        if dead:
            raise Killed
        rows = fetch(engine, sql)
        if found := re.match(r"(create|insert|alter|drop) \w+ (if exists )?main_dw\S+", sql):
            try:
                action(re.sub(r"_\d+$", "", found[0]) + ", widened" * (found[1] == "alter" and "union all" in sql))
            except Killed:
                dead.append(True)
                raise
        return rows

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Spark, "fetch", watched)
        yield


def test_one_enforcer_holds_the_ledger_for_as_long_as_it_lives(shop):
    with shop.inside(), open_session(Location()) as session:
        other = Spark(session.project.connection, session.project.dialect, timedelta(0))
        other.handle = session.engine.handle
        other.prepare()
        with session.store.locked():
            time.sleep(lease.LEASE_SECONDS + 1)
            assert not lease.Lease(other).take()

            session.engine.lease.released.set()
            with lease.Lease(other), pytest.raises(DatabaseError, match="taken over the ledger"):
                session.engine.lease.confirm()


def take_the_lock(shop):
    (turn,) = (int(table.rpartition("_")[2]) for table in shop.tables() if ".lock_" in table)
    shop.sql(f"create view main_dw_gate.lock_{turn + 1} as select 0 as held_until")


def build_again(shop):
    """A build writes its stamp last."""
    shop.sql("alter table main_dw_gate.daily__stamp rename to main_dw_gate.old_stamp")
    another = """replace(stamp, '"build_id": "', '"build_id": "x')"""
    shop.sql(f"create table main_dw_gate.daily__stamp as select format, {another} as stamp from main_dw_gate.old_stamp")


@pytest.mark.parametrize(("meddle", "cause"), [(take_the_lock, "taken over the ledger"), (build_again, "was built again")])
def test_nothing_is_published_if_another_run_comes_between(shop, meddle, cause):
    pending = [meddle]
    with after_each_write(lambda step: pending and step.startswith("insert into main_dw_gate.whole__rows") and pending.pop()(shop)):
        reply = shop.gate("enforce")
    if "main_dw_gate.old_stamp" in shop.tables():
        shop.sql("drop table main_dw_gate.daily__stamp")
        shop.sql("alter table main_dw_gate.old_stamp rename to main_dw_gate.daily__stamp")

    assert reply.code == 2
    assert cause in reply.out
    assert shop.sql(SEEN) == [MONDAYS]
    assert shop.published("whole") == [(1, 10), (2, 10)]


def test_a_kill_after_any_write(shop, spark):
    """Each run is killed after the first write that no run has been killed after, until one gets to the end."""
    steps = []

    def kill_if_new(step):
        if step not in steps:
            steps.append(step)
            raise Killed

    with a_reader(spark) as seen:
        while True:
            try:
                with after_each_write(kill_if_new):
                    reply = shop.gate("enforce")
                break
            except Killed:
                assert shop.sql(SEEN) == [TUESDAYS if SWITCH in steps else MONDAYS], steps[-1]

    assert set(seen) == {MONDAYS, TUESDAYS}
    assert seen == sorted(seen)
    assert steps.index("insert into main_dw_gate.runs") > steps.index(SWITCH) > steps.index("alter view main_dw_curated.whole, widened")
    assert "already published" in reply.out
    assert shop.decisions("shop").count("publish") == 2
    assert len(shop.kept("publications")) == 4
    assert len(shop.kept("results")) == 2
    assert shop.published("whole") == [(n, 10, "new") for n in (2, 3, 4)]
    # Nothing is left of the runs that died.
    assert len(shop.sql("show partitions main_dw_gate.versions")) == 1 + 3 * 2
    assert len({file.parent for file in shop.files(table="daily__rows_*")}) == 2


def test_a_publish_that_was_killed_can_be_rolled_back(shop):
    assert shop.gate("rollback", "shop", "--reason", "wrong").code == 0
    assert shop.sql(SEEN) == [MONDAYS]
