"""Whatever stops a publish or a rollback, readers have one whole version, and the next run goes on from it."""

import json
import re
import subprocess
import sys
from contextlib import contextmanager, suppress
from decimal import Decimal
from pathlib import Path

import pytest
from snowflake.connector.cursor import SnowflakeCursor
from workshop import ANY_SHARE, DAILY, KEY, MON, REPLACE, TUE, WED, in_window, must, numbered, one

from dbt_gate.commands.rollback import RollbackRequest, rollback
from dbt_gate.dbt.artifacts import read_runs
from dbt_gate.dbt.location import Location
from dbt_gate.dbt.project import Project
from dbt_gate.enforce import enforce
from dbt_gate.errors import GateError
from dbt_gate.facts.verdict import Policy
from dbt_gate.session import LOCK_TIMEOUT, connected
from dbt_gate.warehouse import lease

SEEN = """
    select
        (select sum(id) from main_dw_curated.daily),
        (select sum(cast(amount as decimal(9, 1))) from main_dw_curated.whole),
        (select count(published_at) from main_dw_curated.gate_status),
        (select count(*) from main_dw_gate.daily__queue),
        (select sum(case decision when 'publish' then 1 when 'rollback' then -1 end) from main_dw_gate.runs)"""
MONDAYS, TUESDAYS = (1 + 2, Decimal("10.5") * 2, 1, 1, 1), (1 + 2 + 3 + 4, 8 * 3, 2, 2, 2)
MONDAYS_COLUMNS = [("ID", "NUMBER(38,0)"), ("AMOUNT", "NUMBER(18,4)"), ("GOING", "VARCHAR(16777216)")]
TUESDAYS_COLUMNS = [("ID", "NUMBER(38,0)"), ("AMOUNT", "NUMBER(38,0)"), ("COMING", "VARCHAR(16777216)")]
#: Not the statements that make or change a temporary table.
LASTING = re.compile(r"\s*(begin|comment|commit|create (?!temporary)|drop|(alter table|delete from|insert into|update) (?!\S+[.]tmp_))")
CHANGES_ROWS = re.compile(r"(delete from|insert into|update) (?!\S+gate_journal)")
ALLOWING = Policy(allow=frozenset({"schema-change"}), reason="meant")


class Killed(BaseException):
    pass


@pytest.fixture(scope="module")
def shop(new_snowflake_shop):
    """Monday is published. Tuesday is built: a column comes, one goes, and one gets a type that Monday's values do not fit."""
    shop = new_snowflake_shop()
    days = (
        numbered(1, 2, day=MON) + numbered(3, 4, day=TUE) + numbered(5, 6, day=WED) + one(8, day=MON, amount=0) + one(9, day=TUE, amount=0)
    )
    shop.table("daily", days, KEY, must("amount > 0"), ANY_SHARE, sql=in_window("daily"), publish=DAILY, product="shop")
    shop.table("whole", numbered(2, amount=Decimal("10.5"), going="old"), publish=REPLACE, product="shop")
    assert shop.night(MON).code == 0
    shop.load("whole", numbered(2, 3, 4, amount=8, coming="new"))
    assert shop.dbt("build", day=TUE).code == 0
    return shop


@pytest.fixture
def lapsing_leases(monkeypatch):
    """As if a minute went by after each statement."""
    monkeypatch.setattr(lease, "held_for", lambda _: "select 0 as held_until")


@contextmanager
def after_each_change(action):
    """Call `action` with each statement that changes anything lasting. Once it has raised, none reaches the emulator, as after a kill."""
    execute, dead = SnowflakeCursor.execute, []

    def watched(cursor, sql, *arguments, **options):
        if sql.startswith("/* unchecked */"):
            return execute(cursor, sql)
        if dead:
            raise Killed
        result = execute(cursor, sql, *arguments, **options)
        if LASTING.match(sql):
            try:
                action(" ".join(sql.split()))
            except Killed:
                dead.append(cursor.connection)
                raise
        return result

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(SnowflakeCursor, "execute", watched)
        try:
            yield
        finally:
            for connection in dead:
                connection.close()


def kill_everywhere(shop, command, is_done):
    """Run it again and again, and kill it after the first statement of a kind that it has not been killed after. Give what readers saw.

    Readers look after every statement. A kill leaves the same anywhere in a transaction, so there it comes after the last write.
    """
    kinds, seen, in_transaction = [], [], False

    def kill_once(sql):
        nonlocal in_transaction
        seen.append(shop.sql(SEEN)[0])
        in_transaction = sql == "begin transaction" or (in_transaction and sql != "commit")
        assert in_transaction or not CHANGES_ROWS.match(sql)
        if in_transaction and not re.match(r"insert into \S+gate_journal", sql):
            return
        kind = in_transaction, re.sub(r"tmp_\w+|\d+|daily|'.*", "", sql)[:150], seen[-1] if sql == "commit" else None
        if kind not in kinds:
            kinds.append(kind)
            in_transaction = False
            raise Killed

    while True:
        try:
            with after_each_change(kill_once):
                command(only_connect=is_done())
            return kinds, list(dict.fromkeys(seen))
        except Killed:
            seen.append(shop.sql(SEEN)[0])


def leftovers(shop):
    return [table for table in shop.tables() if ".tmp_" in table] + shop.kept("gate_journal", "step", "step <> 0")


def test_a_publish_and_its_rollback_are_killed_after_each_kind_of_statement(shop, lapsing_leases):
    with shop.inside():
        runs = read_runs(Location().artifacts, ())
        project = Project(Location().like(runs[-1].args), runs[-1].started_at)

        def publish(only_connect):
            with connected(project) as session:
                assert only_connect or enforce(session, runs, ALLOWING).publish

        def take_back(only_connect):
            if only_connect:
                return publish(only_connect)
            rollback(project, RollbackRequest("shop", "wrong"), with_followers=False, lock_timeout=LOCK_TIMEOUT, progress=print)

        kinds, seen = kill_everywhere(shop, publish, is_done=lambda: shop.sql(SEEN) == [TUESDAYS])
        assert seen == [MONDAYS, TUESDAYS] and len(kinds) > 15
        assert (shop.columns("main_dw_curated.whole"), leftovers(shop)) == (TUESDAYS_COLUMNS, [])
        assert shop.kept("whole") == shop.published("whole") == [(id, 8, "new") for id in (2, 3, 4)]

        kinds, seen = kill_everywhere(shop, take_back, is_done=lambda: shop.sql(SEEN) == [MONDAYS])
        assert seen == [TUESDAYS, MONDAYS] and len(kinds) > 15
        assert (shop.columns("main_dw_curated.whole"), leftovers(shop)) == (MONDAYS_COLUMNS, [])
        assert shop.kept("whole") == shop.published("whole") == [(id, Decimal("10.5"), "old") for id in (1, 2)]


@pytest.mark.parametrize(
    "command",
    [
        ("repair", "daily", "--where", "id = 8", "--set", "amount=1"),
        ("withdraw", "daily", "--where", "id = 8"),
        ("reject", "daily", "--where", "id = 8"),
        ("purge", "daily", "--where", "id in (1, 8)"),
    ],
    ids=lambda command: command[0],
)
def test_a_quarantine_command_changes_rows_in_one_transaction(shop, command):
    statements = []
    with after_each_change(statements.append):
        assert shop.gate("quarantine", *command, "--reason", "asked").code == 0

    changes = [place for place, sql in enumerate(statements) if CHANGES_ROWS.match(sql)]
    assert statements.count("commit") == 1
    assert statements.index("begin transaction") < min(changes) and max(changes) < statements.index("commit")


@pytest.fixture(scope="module")
def small(new_snowflake_shop):
    shop = new_snowflake_shop()
    shop.table("log", numbered(2), publish=True, materialized="incremental")
    return shop


def another_enforcer(shop):
    command = [Path(sys.executable).with_name("dbt-gate"), "enforce", "--format", "json"]
    return subprocess.Popen(command, cwd=shop.folder, stdout=subprocess.PIPE)


def test_an_enforcer_waits_for_the_one_that_has_the_lease(small, emulator):
    assert small.dbt("build").code == 0
    others = []

    def start_another(sql):
        if sql == "begin transaction" and "main_dw_gate.ledger_format" in small.tables() and not others:
            others.append(another_enforcer(small))
            emulator.wait_for("select held_until", times=2)

    with after_each_change(start_another):
        first = small.gate("enforce")
    second = json.loads(others[0].communicate()[0])

    assert sorted([first["log"].decision, second["products"][0]["decision"]]) == ["publish", "undecided"]
    assert (small.ids("log"), small.decisions("log").count("publish")) == ([1, 2], 1)


def before_the_publish_commits(action):
    """The rollback's copy is the last thing that is made before the transaction begins."""
    done = []
    return after_each_change(
        lambda sql: sql.startswith("create transient table") and "__added_" in sql and not done and done.append(action())
    )


def test_one_that_stood_still_and_lost_its_lease_publishes_nothing(small, lapsing_leases):
    assert small.dbt("build").code == 0
    with before_the_publish_commits(lambda: another_enforcer(small).communicate()):
        reply = small.gate("enforce")

    assert "took this one for dead" in reply.out
    assert (small.ids("log"), small.decisions("log").count("publish")) == ([1, 1, 2, 2], 2)


def test_a_build_in_the_middle_of_a_publish_stops_it(small):
    assert small.dbt("build").code == 0
    before = small.ids("log")
    with before_the_publish_commits(lambda: small.sql("drop table main_dw_gate.log__stamp")):
        reply = small.gate("enforce")

    assert "was built again" in reply.out
    assert (reply.code, small.ids("log"), leftovers(small)) == (2, before, [])


def test_a_plain_build_waits_for_a_publish_that_was_cut_short_and_ours_finishes_it(small, lapsing_leases):
    assert small.dbt("build").code == 0
    before = small.ids("log")

    def kill_after_the_publish(sql):
        if sql == "commit" and small.ids("log") != before:
            raise Killed

    with suppress(Killed, GateError), after_each_change(kill_after_the_publish):
        small.gate("enforce")

    assert "was cut short" in small.dbt("build").out
    assert small.night().code == 0
    assert small.ids("log") == sorted([*before, 1, 2, 1, 2]) == [id for (id,) in small.kept("log", "id")]
