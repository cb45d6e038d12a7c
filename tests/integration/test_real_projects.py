"""Names, types, settings and roles that real projects have."""

from datetime import date, datetime

import pytest
from workshop import ANY_SHARE, APPEND, DAILY, KEY, MON, REPLACE, TUE, in_window, must, numbered, one, raw, rule, select_from

LONG = "é" * 4 + "x" * 50
ODD = ["user", "order", "Unit Price", 'say "hi"', "größe", "rowid", "row_count", "breach", "value"]


@pytest.fixture(scope="module")
def nights(new_workshop, engine):
    """Two nights, since a swap, a cache or a leftover only shows on the second."""
    shop = new_workshop(engine)
    dirty = numbered(2) + one(2) + one(3, amount=0)
    checks = (KEY, must("amount > 0"), ANY_SHARE)

    shop.table("odd_names", [row | dict.fromkeys(ODD, 1) for row in dirty], rule("grain", key=["ID", "user", "unit price"]), *checks[1:])
    nested = [row | {"doc": '{"a": 1}', "tags": "{1,2}" if engine == "postgres" else "[1,2]"} for row in dirty]
    nested[2]["doc"] = '{"a":   1}'
    shop.table("nested", nested, *checks, publish=APPEND, types={"doc": "json", "tags": "integer[]"})
    shop.load("dirty", dirty)
    source = select_from(raw("dirty"))
    for end in "ab":
        shop.model(f"{'x' * 57}_{end}", *checks, sql=source, publish=REPLACE, product="long_names", alias=f"{LONG}_{end}")
    shop.model("aliased", *checks, sql=source, publish=REPLACE, alias="orders", schema="finance")

    constraints = [{"type": "not_null"}, {"type": "check", "expression": "amount > 0"}]
    columns = {
        "id": {"data_type": "integer", "constraints": [{"type": "primary_key"}]},
        "amount": {"data_type": "integer", "constraints": constraints},
    }
    shop.model("contracted", *checks, sql=source, publish=REPLACE, columns=columns, contract={"enforced": True})

    for log in ("hook_log", "hook_counts", "hook_copies"):
        shop.load(log, [{"seen": 0}])
    hooks = {
        "pre_hook": "update raw.hook_log set seen = -1",
        "post_hook": [
            "update raw.hook_log set seen = (select count(*) from {{ this }})",
            "insert into raw.hook_counts select count(*) from {{ this }}",
            "insert into raw.hook_copies select id from {{ this }}",
        ],
    }
    shop.model("hooked", *checks, sql=f"with input as ({source}) select * from input -- the end", publish=REPLACE, **hooks)

    shop.model("upstream", *checks, sql=source, product="chain", indexes=[{"columns": ["id"]}], persist_docs={"relation": True})
    shop.model("a_view", sql=select_from("ref('upstream')"), materialized="view", product=None)
    shop.model("an_ephemeral", sql=select_from("ref('a_view')"), materialized="ephemeral", product=None)
    shop.model("chain", KEY, sql=select_from("ref('an_ephemeral')"), publish=REPLACE)

    shop.write("seeds/codes.csv", "id,version\n1,v1\n2,v1\n")
    snapshot = {"name": "history", "relation": raw("hook_log"), "config": {"unique_key": "seen", "strategy": "check", "check_cols": "all"}}
    shop.write("snapshots/history.yml", {"snapshots": [snapshot]})
    reference = rule("pinned_reference", to="ref('codes')", columns=["id"], field="id", pin_column="version", pin="v1")
    parents = "-- depends_on: {{ ref('codes') }}, {{ ref('history') }}\n"
    shop.model("seeded", KEY, reference, ANY_SHARE, sql=parents + source, publish=REPLACE)

    config = {"materialized": "gated", "schema": "curated", "meta": {"gate_product": "versioned", "gate_publish": REPLACE}}
    versions = {"name": "versioned", "config": config, "data_tests": list(checks), "versions": [{"v": 1}, {"v": 2}]}
    shop.write("models/versioned.yml", {"models": [versions]})
    for version in (1, 2):
        shop.write(f"models/versioned_v{version}.sql", source)

    shop.table("unit_tested", one(1, day=MON) + one(2, day=TUE), KEY, publish=DAILY, sql=in_window("unit_tested"))
    given = [{"input": raw("unit_tested"), "rows": [{"id": 1, "day": "2026-03-02"}, {"id": 2, "day": "2020-01-01"}]}]
    unit = {"name": "keeps_its_day", "model": "unit_tested", "given": given, "expect": {"rows": [{"id": 1}]}}
    shop.write("models/unit.yml", {"unit_tests": [unit | {"overrides": {"vars": {"gate_start": "2026-03-02", "gate_end": "2026-03-03"}}}]})
    return shop, [shop.night(MON), shop.night(TUE)]


@pytest.mark.parametrize(
    "product", ["odd_names", "nested", "long_names", "aliased", "contracted", "hooked", "chain", "seeded", "versioned"]
)
def test_it_splits_and_publishes_on_both_nights(nights, product):
    for reply in nights[1]:
        assert reply[product].decision == "publish", reply[product]
        assert {"input": 4, "accepted": 2, "quarantined": 1, "duplicate": 1} in reply[product]["models"].values()


def test_a_post_hook_reads_the_published_table(nights):
    shop, _ = nights
    assert sorted(shop.rows("raw.hook_counts")) == [(0,), (2,), (2,)]
    assert sorted(shop.rows("raw.hook_copies")) == [(0,), (1,), (1,), (2,), (2,)]


def test_where_things_land(nights):
    shop, replies = nights
    assert [reply.code for reply in replies] == [0, 0]
    assert {"main_dw_finance.orders", f"main_dw_curated.{LONG}_a", "main_dw_curated.versioned_v2"} <= shop.tables()
    assert {"main_dw_gate.aliased__quarantine", "main_dw_gate.versioned_v1__queue"} <= shop.tables()
    assert not [table for table in shop.tables() if "tmp" in table or "__gate_" in table]
    assert (shop.rows("raw.hook_log"), shop.ids("unit_tested")) == ([(2,)], [1, 2])
    assert shop.published("odd_names") == [(id, 10, *[1] * len(ODD)) for id in (1, 2)]


def test_days_follow_gate_timezone_across_a_clock_change_whatever_the_connections_zone(shop, monkeypatch):
    # In Berlin, 29 March 2026 has 23 hours: from 23:00 UTC the day before, to 22:00 UTC.
    times = [datetime(2026, 3, 28, 22, 59), datetime(2026, 3, 28, 23), datetime(2026, 3, 29, 21, 59), datetime(2026, 3, 29, 22)]
    days = [date(2026, 3, day) for day in (28, 29, 29, 30)]
    rows = [
        {"id": n, "bare": at, "zoned": f"{at}+00", "day": day, "amount": n - 1} for n, (at, day) in enumerate(zip(times, days, strict=True))
    ]
    shop.load("times", rows, zoned="timestamptz")
    for column in ("bare", "zoned", "day"):
        cap = rule("quarantine_cap", max_rate=0.5, day=column)
        shop.model(column, must("amount <> 0"), cap, sql=in_window("times", column), publish={"mode": "window", "column": column})

    inside = "tstzrange(zoned, null)" if shop.engine == "postgres" else "{'at': zoned}"
    nested = f"select id, amount, array[zoned] as listed, {inside} as inside from {{{{ {raw('times')} }}}}"
    seen = "create table raw.zone_seen as select current_setting('TimeZone') as name"
    shop.model(
        "nested", must("amount <> 0"), ANY_SHARE, sql=nested, publish=REPLACE, post_hook=["drop table if exists raw.zone_seen", seen]
    )

    hashes = []
    for zone in ("Asia/Tokyo", "America/Los_Angeles"):
        monkeypatch.setenv("PGTZ", zone)
        shop.profile(**({"settings": {"timezone": zone}} if shop.engine == "duckdb" else {}))
        assert shop.night(date(2026, 3, 29), gate_timezone="Europe/Berlin").code == 0
        hashes.append([shop.kept(f"{name}__quarantine", "_gate_row_hash") for name in ("zoned", "nested")])
        assert shop.rows("raw.zone_seen") == [(zone,)]
    assert hashes[0] == hashes[1]
    for column in ("bare", "zoned", "day"):
        assert (shop.ids(column), shop.kept(f"{column}__queue", "id, _gate_day")) == ([2], [(1, date(2026, 3, 29))])

    assert shop.gate("quarantine", "repair", "nested", "--where", "id = 1", "--set", "amount=5", "--reason", "checked").code == 0
    assert (shop.night(MON, "--select", "nested").code, shop.ids("nested")) == (0, [0, 1, 2, 3])


def test_how_the_server_prints_values_changes_no_verdict_and_no_hash(pg, monkeypatch):
    close = 0.1 + 2e-17
    spelled = f"""
        select *, array[share] as shares, array[date '2026-03-02'] as days, interval '1 day 2 hours' as took, cast('a' as bytea) as bytes
        from {{{{ {raw("readings")} }}}}"""
    pg.load("readings", one(1, share=0.1) + one(2, share=close, amount=0))
    pg.model("readings", KEY, must("amount > 0"), ANY_SHARE, sql=spelled, publish=REPLACE)
    assert pg.night(MON).code == 0
    assert pg.gate("quarantine", "repair", "readings", "--where", "id = 2", "--set", "amount=5", "--reason", "checked").code == 0

    monkeypatch.setenv("PGOPTIONS", "-c extra_float_digits=0 -c datestyle=German -c intervalstyle=iso_8601 -c bytea_output=escape")
    pg.load("readings", one(1, share=close) + one(2, share=close, amount=0))
    assert pg.night(MON).code == 0
    assert pg.published("readings", "id, amount, share > 0.1") == [(1, 10, True), (2, 5, True)]
    assert pg.kept("readings__queue", "id, _gate_state") == [(2, "released")]

    pg.load("readings", one(1, share=0.1) + one(1, share=close) + one(2, share=close, amount=0))
    assert pg.night(MON)["readings"].outcome("grain") == ("fail", 2)


def test_a_window_of_several_days_is_capped_day_by_day(duck):
    rows = numbered(99, day=TUE) + one(100, day=MON, amount=0)
    duck.table("by_day", rows, must("amount > 0"), rule("quarantine_cap", day="day"), publish=DAILY)
    duck.table("no_day", rows, must("amount > 0"), rule("quarantine_cap"), publish=DAILY)
    reply = duck.night(MON, days=2)
    assert "1 of 2 days are over the cap" in reply["by_day"].finding("quarantine_cap")["message"]
    assert "Set the cap's `day`" in reply["no_day"].finding("quarantine_cap")["message"]
    assert duck.status("by_day") == duck.status("no_day") == [(MON, False, "hold"), (TUE, False, "hold")]


def test_project_wide_settings_and_flags_weaken_nothing(duck):
    duck.settings(data_tests={"+severity": "warn", "+where": "1 = 0", "+error_if": ">100", "+warn_if": ">100"})
    duck.table("bad", one(1, amount=0), must("amount > 0"))
    duck.table("quarantines", numbered(2) + one(3, amount=0), must("amount > 0"), ANY_SHARE)
    reply = duck.night(MON, "--warn-error")
    assert (reply["bad"].outcome("row_rules"), reply["quarantines"].decision) == (("fail", 1), "publish")
    assert duck.night(MON, "--fail-fast", "--threads", "1")["bad"].decision == "hold"


def test_the_package_adds_nothing_to_a_project(duck):
    duck.write("models/mine.sql", "select 1 as id")
    reply = duck.dbt("build", "--warn-error")
    assert reply.code == 0 and [result["unique_id"] for result in duck.dbt_results()] == ["model.shop.mine"]


def test_dbt_utils_tests_count(duck, dbt_utils):
    duck.install("dbt_utils", dbt_utils)
    duck.table("a", numbered(2), KEY, {"dbt_utils.expression_is_true": {"arguments": {"expression": "id = 1"}}})
    verdict = duck.night()["a"]
    assert (verdict.decision, verdict.outcome("expression_is_true")) == ("hold", ("fail", 1))


def test_a_role_that_owns_its_schemas_and_can_create_no_more(pg):
    """The grants of docs/tables.md."""
    database = pg.warehouse.login["dbname"]
    pg.table("a", numbered(2, day=MON) + one(3, day=MON, amount=0), KEY, must("amount > 0"), ANY_SHARE, publish=DAILY)
    pg.sql(
        f"create role {database} login; revoke all on database {database} from public; grant connect on database {database} to {database}"
    )
    pg.sql(f"grant usage on schema raw to {database}; grant select on all tables in schema raw to {database}")
    for suffix in ("", "_gate", "_curated", "_dbt_test__audit"):
        pg.sql(f"create schema main_dw{suffix} authorization {database}")
    pg.profile(user=database)
    assert pg.night().code == 0
    assert pg.gate("quarantine", "repair", "a", "--where", "id = 3", "--set", "amount=1", "--reason", "why").code == 0
    assert (pg.night().code, pg.ids("a")) == (0, [1, 2, 3])
    assert pg.gate("rollback", "a", "--reason", "why").code == 0


def test_postgres_joins_without_loops_where_statistics_may_be_stale(pg):
    """It takes a day that was just loaded for one row. Looping over that, a million rows take hours."""
    no_loops = "current_setting('enable_nestloop') = 'off'"
    pg.table("plain", one(1) * 2, rule("grain", {"where": no_loops}, key=["id"]), materialized="table", publish=None)
    pg.table("queued", one(1) + one(2, amount=0), KEY, must("amount > 0"), ANY_SHARE, publish=APPEND)
    assert pg.night()["plain"].outcome("grain") == ("fail", 2)

    pg.sql(f"alter table main_dw_gate.queued__queue add check ({no_loops}) not valid")
    pg.load("queued", one(1) + one(3, amount=0))
    assert (pg.night()["queued"].decision, pg.kept("queued__queue", "id")) == ("publish", [(2,), (3,)])


def test_a_long_step_is_reported_and_a_models_own_log_is_not(pg):
    pg.model("slow", sql="{{ log('private remark', info=true) if execute }} select 1 as id from pg_sleep(5)", publish=REPLACE)
    progress = pg.night().err
    assert "slow is building. The input: " in progress and "slow: publishing" in progress
    assert "private remark" not in progress
