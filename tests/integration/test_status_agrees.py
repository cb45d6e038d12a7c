"""One week with every kind of decision. `gate_status`, `status`, the audit, the history views and the report must tell one story."""

from datetime import date

import pytest
from workshop import DAILY, REPLACE, in_window, must, numbered, rule, select_from

#: Nights build Wednesday, Thursday, and then on Monday all of Friday to Sunday.
WED, THU, FRI, SAT, SUN = DAYS = [date(2026, 3, day) for day in range(4, 9)]
MONDAY = ("--vars", "{gate_now: '2026-03-09T06:00:00Z'}")
POSITIVE = must("amount > 0")
#: The days that readers have of each product whose days add up.
HAVE = {"dropped": [FRI, SAT, SUN], "gap": [WED, FRI, SAT, SUN], "undone": [WED, THU], "spike": [WED, THU], "office": DAYS}


def daily(shop, name, *tests, bad=None, publish=DAILY, **model):
    rows = [{"id": 10 * day.day + n, "day": day, "amount": -1 if day == bad and n < 5 else 1} for day in DAYS for n in range(10)]
    shop.table(name, rows, POSITIVE, rule("quarantine_cap", day="day"), *tests, sql=in_window(name), publish=publish, **model)


@pytest.fixture(scope="module")
def week(new_workshop):
    shop = new_workshop("postgres")
    for name in ("dropped", "undone"):
        daily(shop, name)
    daily(shop, "office", meta={"gate_due": "Mon, Wed, thursday"})
    daily(shop, "gap", bad=THU)
    daily(shop, "latest", bad=THU, publish=REPLACE | {"max_shrink": 1})
    own = {"severity": "warn", "meta": {"gate_runbook": "https://wiki.example.com/amounts"}}
    daily(shop, "spike", {"unique": {"arguments": {"column_name": "amount"}, "config": own}}, bad=SAT)
    shop.model("totals", sql=select_from("ref('spike')"), product=None, materialized="view", meta={"gate_owner": "finance"})
    board = {"name": "board", "type": "dashboard", "owner": {"name": "Sales"}, "depends_on": ["ref('totals')"]}
    shop.write("models/exposures.yml", {"exposures": [board]})
    shop.table("mended", numbered(2), POSITIVE, rule("quarantine_cap"), meta={"gate_due": "weekdays"})
    shop.table("adopted", numbered(2), meta={"gate_due": "never"})
    shop.sql("create schema main_dw_curated; create table main_dw_curated.adopted as select * from raw.adopted")
    assert shop.gate("adopt", "adopted").code == 0

    def night(day, days=1):
        return shop.night(day, "--exclude", "adopted", days=days)

    assert night(WED).code == 0
    shop.sql("update raw.mended set amount = -1")
    assert night(THU).code == 1
    shop.sql("update raw.mended set amount = 1; drop table main_dw_curated.dropped cascade")
    shop.before_rebuild = shop.gate("status", "dropped", *MONDAY).json["products"][0]
    shop.last_night = night(FRI, days=3)
    assert shop.gate("rollback", "undone", "--reason", "wrong").code == 0
    assert shop.gate("quarantine", "purge", "spike", "--where", "id = 70", "--reason", "asked").code == 0
    return shop


def by_name(reply):
    return {product["name"]: product for product in reply.json["products"]}


@pytest.fixture(scope="module")
def report(week):
    return by_name(week.gate("report", *MONDAY))


@pytest.fixture(scope="module")
def status(week):
    return by_name(week.gate("status", *MONDAY))


@pytest.fixture(scope="module")
def views(week):
    week.settings(models={"dbt_gate": {"+enabled": True}})
    # The nights were replayed, and the views go by the real clock.
    assert week.dbt("run", "--select", "package:dbt_gate", gate_on_time_hours=8784).code == 0
    week.settings()
    return lambda name, columns, where: week.rows(f"main_dw.{name}", columns, where)


@pytest.mark.parametrize("name", HAVE)
def test_all_agree_with_the_table(week, report, status, views, name):
    expected = [(day,) for day in HAVE[name]]
    assert week.published(name, "distinct day") == expected
    assert [(day,) for day, published, _ in week.status(name) if published] == expected
    assert views("gate_product_days", "day", f"product = '{name}' and published_at is not null") == expected
    shown = [cell["day"] for cell in report[name]["calendar"] if cell["state"] in ("published", "mended", "outdated")]
    assert shown == [str(day) for day in HAVE[name]]
    assert (status[name]["state"], status[name]["readers_have"]) == (report[name]["today"]["state"], report[name]["today"]["readers_have"])


def test_the_worst_come_first_and_a_publish_makes_up_for_what_it_replaces(report):
    assert [(name, product["condition"]) for name, product in report.items() if product["needs_attention"]] == [
        ("spike", "hold"),
        ("undone", "rollback"),
        ("dropped", "gaps"),
        ("gap", "gaps"),
    ]
    assert [cell["state"] for cell in report["mended"]["calendar"]] == ["published", "hold", "off", "off", "published"]


def test_status_lists_what_is_lacking(week, status):
    lacking = {name: ([each["day"] for each in it["held_days"]], it["missing_days"], it["lost_days"]) for name, it in status.items()}
    assert {name: days for name, days in lacking.items() if any(days)} == {
        "dropped": ([], [], ["2026-03-04 to 2026-03-05"]),
        "gap": (["2026-03-05"], [], []),
        "spike": (["2026-03-06", "2026-03-07", "2026-03-08"], [], []),
        "undone": (["2026-03-06", "2026-03-07", "2026-03-08"], [], []),
    }
    assert (week.before_rebuild["published_days"], week.before_rebuild["readers_have"]) == ([], "main_dw_curated.dropped has been dropped.")


def test_an_adopted_table_is_something(week, status, report):
    assert week.status("adopted") == [(None, True, "adopt")]
    assert status["adopted"]["readers_have"].startswith("Readers have the version of")
    assert not report["adopted"]["needs_attention"]


def test_lost_days_are_not_on_time_and_days_off_do_not_count(week, report, views):
    audit = by_name(week.gate("audit", *MONDAY))
    assert all(audit[name]["on_time"] == report[name]["on_time"] for name in report)
    on_time = {
        name: (audit[name]["on_time"]["on_time"], audit[name]["on_time"]["days"]) for name in ("latest", "dropped", "office", "mended")
    }
    # Friday and Saturday waited for Monday. So may the Thursday of a product that is next due then.
    assert on_time == {"latest": (2, 5), "dropped": (1, 5), "office": (2, 2), "mended": (2, 3)}
    assert views("gate_product_days", "day", "product = 'office' and is_due") == [(WED,), (THU,)]
    assert views("gate_product_days", "day", "product = 'dropped' and published_at is null and not is_on_time") == [(WED,), (THU,)]
    assert views("gate_holds", "distinct product", "published_at is null") == [("gap",), ("spike",)]
    assert [name for name in audit if audit[name]["recovery"]["open"]] == ["gap", "spike"]


def test_a_trouble_says_what_the_console_did(week, report):
    today = report["spike"]["today"]
    assert (report["spike"]["summary"], report["spike"]["earlier"]) == ("2026-03-06 to 2026-03-08 is held: quarantine_cap.", [])
    look, *_, rebuild = (step["command"] for step in today["steps"])
    assert look.startswith("dbt-gate explain spike") and look in week.last_night["spike"].finding("quarantine_cap")["message"]
    assert rebuild == week.last_night["spike"]["next_step"]
    assert today["notes"] == ["It was judged at 2026-03-09 05:00 UTC by gate_now, and not by the real clock."]
    assert report["spike"]["touches"] == [
        {"kind": "exposure", "name": "board", "owner": "Sales"},
        {"kind": "follower", "name": "totals", "owner": "finance"},
    ]
    (warning,) = (each for each in report["spike"]["runs"][-1]["findings"] if each["check"] == "unique")
    assert (warning["column"], warning["runbook"]) == ("amount", "https://wiki.example.com/amounts")
    assert warning["cause"] == "Failing rows: 1."


def test_an_older_days_commands_lead_to_its_own_rows(report):
    (thursday,) = report["gap"]["earlier"]
    rebuild, look = (step["command"] for step in thursday["steps"])
    assert rebuild == "dbt-gate backfill gap --from 2026-03-05 --to 2026-03-05 --target dev" and look.startswith("dbt-gate explain gap")
    (lost,) = report["dropped"]["earlier"]
    assert lost["steps"][0]["command"] == "dbt-gate backfill dropped --from 2026-03-04 --to 2026-03-05 --target dev"


def test_a_failure_is_drawn_on_its_own_day(report):
    (series,) = report["spike"]["series"]
    assert [(point["day"], point["value"]) for point in series["points"] if point["outcome"] != "pass"] == [("2026-03-07", 0.5)]
    assert len(series["points"]) == 5


def test_in_a_browser(browser, week, report):
    page = browser.new_page(viewport={"width": 390, "height": 700}, offline=True)
    page.goto((week.folder / "dbt-gate-report.html").as_uri())
    assert page.locator("h2").first.inner_text() == "4 of 8 need attention"
    last_trouble = page.locator(".product > summary").nth(3)
    assert "1 earlier day is not published" in last_trouble.inner_text() and "good" not in last_trouble.get_attribute("class")
    assert last_trouble.bounding_box()["y"] < 600

    def opened(name):
        product = page.locator(".product", has=page.locator(f".name:text-is('{name}')"))
        product.locator("> summary").click()
        return product

    undone = opened("undone")
    undone.get_by_title("Sat 7 Mar 2026: Rolled back").click()
    assert undone.locator(".run[open] > summary .badge").inner_text() == "Rolled back"
    assert undone.locator(".run > summary .badge").all_inner_texts() == ["Rolled back", "Rolled back", "Published", "Published"]
    assert "0%" in opened("office").locator(".figures").inner_text().split()
