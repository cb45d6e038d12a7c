"""Faults on real PostgreSQL. After each, readers have one whole version, the ledger agrees, and running again finishes the job."""

import os
import select
import signal
import socket
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from datetime import timedelta
from itertools import count
from pathlib import Path

import pytest
from workshop import ANY_SHARE, DAILY, KEY, MERGE, MON, REPLACE, must, numbered, one

from dbt_gate.commands.rollback import RollbackRequest, rollback
from dbt_gate.dbt.artifacts import read_runs
from dbt_gate.dbt.location import Location
from dbt_gate.dbt.project import Project
from dbt_gate.enforce import enforce
from dbt_gate.errors import GateError
from dbt_gate.facts.verdict import Policy
from dbt_gate.session import connected

pytestmark = pytest.mark.long

COMMAND = Path(sys.executable).with_name("dbt-gate")
PATIENCE = timedelta(seconds=30)


class Wire:
    """Stands between the enforcer and the server, and strikes as the n-th statement arrives there, before its answer."""

    def __init__(self, server_port):
        self.listener, self.server_port = socket.create_server(("127.0.0.1", 0)), server_port
        self.listener.settimeout(120)
        self.port = self.listener.getsockname()[1]

    def carry(self, strike_at, strike):
        """Serve one connection. Give whether it came to the n-th statement."""
        client, _ = self.listener.accept()
        statements = 0
        with client, socket.create_connection(("127.0.0.1", self.server_port)) as server:
            while ready := select.select([client, server], [], [], 60)[0]:
                data = ready[0].recv(1 << 20)
                if not data:
                    break
                (server if ready[0] is client else client).sendall(data)
                statements += ready[0] is client and data.startswith(b"Q")
                if statements == strike_at:
                    strike()
                    server.recv(1)
                    return True
        return False


def two_tables(shop, rows):
    shop.table("days", rows, KEY, must("amount > 0"), ANY_SHARE, publish=DAILY, product="p")
    shop.table("keys", rows, KEY, publish=MERGE, product="p")


def state(shop):
    """All that a publish or a rollback changes."""
    status = shop.rows("main_dw_curated.gate_status", "published_at")
    changes = [decision for decision in shop.decisions("p") if decision != "undecided"]
    queue = shop.kept("days__queue", "id, _gate_state")
    return shop.published("days"), shop.published("keys"), queue, status, changes


def in_a_child(work):
    """A fork of this process, so that dbt is imported and the project parsed once for all kill points."""
    if child := os.fork():
        return child
    code = 2
    try:
        with suppress(GateError):
            code = work()
        os._exit(code)
    finally:
        os._exit(99)


def enforce_in_a_child(project, runs):
    def work():
        with connected(project, PATIENCE) as session:
            return enforce(session, runs, Policy()).exit_code

    return in_a_child(work)


def roll_back_in_a_child(project, to_run):
    def work():
        rollback(project, RollbackRequest("p", "a mistake", to_run), with_followers=False, lock_timeout=PATIENCE, progress=print)
        return 0

    return in_a_child(work)


def strike_until_it_commits(shop, wire, start_a_child):
    """Kill it and cut it off in turn, one statement later each time. Give the statement after which anything has changed."""
    before = state(shop)
    for statement in count(1):
        child, kills = start_a_child(), statement % 2
        assert wire.carry(statement, lambda child=child, kills=kills: kills and os.kill(child, signal.SIGKILL))
        assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == (-signal.SIGKILL if kills else 2)
        if state(shop) != before:
            return statement


def test_a_fault_at_every_statement_of_a_publish_and_of_a_rollback(pg, record_property):
    wire = Wire(pg.warehouse.login["port"])
    two_tables(pg, numbered(3, day=MON) + one(4, day=MON, amount=0))
    assert pg.night().code == 0
    first = state(pg)
    two_tables(pg, numbered(3, day=MON, amount=20))
    assert pg.night().code == 0
    two_tables(pg, numbered(2, 4, 5, day=MON, note="a new column") + one(6, day=MON, amount=0, note=None))
    pg.dbt("build")

    pg.profile(port=wire.port, sslmode="disable", retries=0)
    with pg.inside():
        runs = read_runs(pg.folder / "target")
        project = Project(Location().like(runs[-1].args))
        project.product("p")
        publishing = strike_until_it_commits(pg, wire, lambda: enforce_in_a_child(project, runs))
        published = state(pg)
        rolling_back = strike_until_it_commits(pg, wire, lambda: roll_back_in_a_child(project, to_run=1))

    # Only the very last statement, the commit, changes anything, and then it changes everything.
    record_property("fault_points", publishing + rolling_back)
    assert min(publishing, rolling_back) > 60
    assert [[row[0] for row in table] for table in published[:2]] == [[2, 4, 5], [1, 2, 3, 4, 5, 6]]
    assert published[2] == [(4, "released"), (6, "open")] and published[3] > first[3] and published[4] == ["publish"] * 3
    assert state(pg) == (*first[:4], ["publish"] * 3 + ["rollback"] * 2)
    pg.profile()
    assert "already published" in pg.gate("enforce")["p"]["message"]
    assert "already have" in pg.gate("rollback", "p", "--to", 1, "--reason", "again").json["error"]


def test_enforcers_that_race_publish_once(pg):
    two_tables(pg, numbered(3, day=MON))
    pg.dbt("build")
    with pg.inside():
        runs = read_runs(pg.folder / "target")
        project = Project(Location().like(runs[-1].args))
        children = [enforce_in_a_child(project, runs) for _ in range(4)]
    assert sorted(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) for child in children) == [0, 2, 2, 2]
    assert (pg.ids("days"), pg.decisions("p")) == ([1, 2, 3], ["publish", "undecided", "undecided", "undecided"])


def wait_for_a_blocked(shop, statement):
    for _ in range(1200):
        if shop.sql(
            f"select 1 from pg_stat_activity where datname = current_database() and wait_event_type = 'Lock' and query ~ '{statement}'"
        ):
            return
        time.sleep(0.05)
    pytest.fail(f"no session came to wait at: {statement}")


def test_a_build_that_starts_during_a_publish_waits_its_turn(pg):
    pg.table("a", numbered(2), KEY)
    pg.night()
    pg.load("a", numbered(3))
    pg.dbt("build")
    pg.load("a", numbered(3) + one(1, amount=5))

    with closing(pg.warehouse.connect()) as brake, ThreadPoolExecutor() as pool:
        brake.cursor().execute("begin; lock table main_dw_curated.a in share mode")
        enforcer = subprocess.Popen([COMMAND, "enforce", "--lock-timeout", "5m"], cwd=pg.folder, stdout=subprocess.DEVNULL)
        wait_for_a_blocked(pg, "insert into")

        def release():
            try:
                wait_for_a_blocked(pg, "a__stamp")
            finally:
                brake.cursor().execute("commit")

        released = pool.submit(release)
        pg.dbt("run", "--target-path", "second")
        released.result()
    assert (enforcer.wait(), pg.ids("a")) == (0, [1, 2, 3])
    assert pg.kept("a__batch", "id") == [(2,), (3,)]


def test_a_reader_with_a_lock_delays_us_and_nobody_else(pg):
    pg.table("a", numbered(2))
    pg.night()
    pg.load("a", numbered(3, note="a new column"))
    pg.dbt("build")
    done = threading.Event()

    def read_without_waiting():
        """A lock that could not be had at once is an error."""
        while not done.wait(0.01):
            assert pg.sql("set lock_timeout = '700ms'; select count(*) from main_dw_curated.a") == [(2,)]

    with closing(pg.warehouse.connect()) as slow_reader, ThreadPoolExecutor() as pool:
        slow_reader.cursor().execute("begin; select * from main_dw_curated.a")
        others = pool.submit(read_without_waiting)
        reply = pg.gate("enforce", "--lock-timeout", "2s")
        done.set()
        others.result()
    assert reply.code == 2 and "--lock-timeout" in reply["a"]["message"]
    assert (pg.gate("enforce").code, pg.ids("a"), pg.decisions("a")) == (0, [1, 2, 3], ["publish", "undecided", "publish"])


def test_a_repeatable_read_reader_keeps_its_rows_through_a_replace(pg):
    pg.table("a", numbered(2), publish=REPLACE)
    pg.night()
    pg.load("a", numbered(3, 4, 5))
    with closing(pg.warehouse.connect()) as reader, reader.cursor() as cursor:
        cursor.execute("begin isolation level repeatable read; select 1")
        assert pg.night().code == 0
        cursor.execute("select id from main_dw_curated.a order by id")
        assert cursor.fetchall() == [(1,), (2,)]


def test_a_statement_that_the_database_refuses_undoes_all_and_quotes_no_row(pg):
    two_tables(pg, numbered(2, day=MON, note="fine"))
    pg.night()
    before = state(pg)
    pg.sql("alter table main_dw_curated.keys add check (note = 'fine')")
    two_tables(pg, numbered(3, day=MON, note="private-remark"))
    reply = pg.night()
    assert reply.code == 2 and "CheckViolation" in reply["p"]["message"]
    assert "private-remark" not in reply.out + reply.err
    assert (state(pg), pg.holders_of("private-remark")) == (
        before,
        [f"main_dw_gate.{name}{part}" for name in ("days", "keys") for part in ("", "__batch")],
    )


def test_a_build_that_fails_at_its_last_step_leaves_the_one_before(pg):
    pg.table("a", numbered(2), KEY)
    pg.dbt("build")
    stamp = pg.kept("a__stamp")
    pg.load("a", numbered(3))
    pg.sql("""
        create function refuse() returns event_trigger language plpgsql as $$ begin
            if exists (select from pg_event_trigger_ddl_commands() where object_identity like '%a__stamp') then raise 'no'; end if;
        end $$;
        create event trigger refusing on ddl_command_end execute function refuse()""")
    assert pg.dbt("build").code == 1
    assert (pg.kept("a__batch", "id"), pg.kept("a__stamp")) == ([(1,), (2,)], stamp)
