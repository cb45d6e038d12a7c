"""`dbt-gate report`: what it says of a week that saw everything, and how a browser shows it."""

import shutil
from datetime import timedelta

import pytest
from workshop import DAILY, MON, in_window, numbered, rule

WEEK = [MON + timedelta(days=n) for n in range(5)]
SATURDAY = "{gate_now: '2026-03-07T06:00:00Z'}"
ROW_VALUE = "ada@example.com"
MARKUP = "<img src=x onerror=\"document.title='run'\"></style>"
LONG_NAME = "a_product_whose_name_is_far_too_long_to_fit_on_one_line_of_any_phone"


@pytest.fixture(scope="module")
def week(new_workshop):
    """Four weeks of history with Monday. Tuesday is held and mended, Wednesday rolled back, Thursday missed, and Friday held."""
    shop = new_workshop("postgres")
    earlier = [MON - timedelta(days=n) for n in range(28, 0, -1)]

    def load(bad):
        rows = [
            {"id": 100 * n + id, "day": day, "amount": -1 if id < bad.get(day, 0) else 0, "email": ROW_VALUE}
            for n, day in enumerate(earlier + WEEK)
            for id in range(10 if day == WEEK[4] else 100)
        ]
        shop.load("orders", rows)

    load({WEEK[0]: 1, WEEK[1]: 30})
    shop.model(
        "orders",
        rule("row_rules", rules=[{"reason": MARKUP, "expression": "amount >= 0"}]),
        rule("quarantine_cap", day="day"),
        rule("volume"),
        rule("reconciles", expected=1, amount="amount", tolerance=2),
        sql=in_window("orders"),
        publish=DAILY,
        product=LONG_NAME,
        meta={"gate_owner": MARKUP, "gate_runbook": "javascript:document.title='run'"},
    )
    assert (shop.night(earlier[0], days=29).code, shop.night(WEEK[1]).code) == (0, 1)
    load({WEEK[1]: 2, WEEK[4]: 5})
    assert (shop.night(WEEK[1], gate_now="2026-03-04T08:00:00Z").code, shop.night(WEEK[2]).code) == (0, 0)
    assert shop.gate("rollback", LONG_NAME, "--reason", MARKUP).code == 0
    assert shop.night(WEEK[4]).code == 1
    shutil.rmtree(shop.folder / "target")
    return shop


@pytest.fixture(scope="module")
def report(week):
    return week.gate("report", "--vars", SATURDAY, "--days", 5).json


@pytest.fixture(scope="module")
def product(report):
    return report["products"][0]


def points(product, kind, *keys):
    (series,) = (each for each in product["series"] if each["kind"] == kind)
    return [(int(point["day"][-2:]), *(point[key] for key in keys)) for point in series["points"]]


def test_today_and_the_calendar(product):
    today = product["today"]
    assert (today["day"], today["published"], today["newest_day"]) == ("2026-03-06", False, "2026-03-03")
    assert [day["state"] for day in product["calendar"]] == ["published", "mended", "rollback", "missing", "hold"]
    assert [run["decision"] for run in product["runs"]] == ["hold", "rollback", "publish", "publish", "hold", "publish"]
    assert product["recovery"] == {"mended": 1, "open": 1, "median_hours": 3, "longest_hours": 3}


def test_the_charts_keep_a_hold_that_a_rerun_mended(product):
    assert points(product, "quarantine", "value", "high", "outcome") == [
        (2, 0.01, 0.02, "pass"),
        (3, 0.3, 0.02, "fail"),
        (3, 0.02, 0.02, "pass"),
        (4, 0, 0.02, "pass"),
        (6, 0.5, 0.02, "fail"),
    ]
    assert points(product, "reconciliation", "value", "low", "high")[-1] == (6, -1, -2, 2)
    day, rows, low, outcome = points(product, "volume", "value", "low", "outcome")[-1]
    assert (day, outcome) == (6, "warn") and rows < low < 100


def test_reasons_count_a_rerun_day_once_and_the_queue_has_only_what_was_published(product):
    assert product["reasons"] == [{"model": "orders", "reason": MARKUP, "rows": 1 + 2 + 5}]
    assert product["queues"][0]["ages"] == [{"days": 2, "rows": 2}, {"days": 4, "rows": 1}]


def test_it_holds_no_row_value(week, report):
    assert week.kept("orders__queue", "distinct email") == [(ROW_VALUE,)]
    assert ROW_VALUE not in str(report) + (week.folder / "dbt-gate-report.html").read_text(encoding="utf-8")


def test_a_ledger_that_stopped_long_ago_shows_its_last_days_and_says_so(week):
    (product,) = week.gate("report", "--output", "new/folder/late.html", "--vars", "{gate_now: '2030-01-02'}").json["products"]
    assert (product["today"]["day"], product["today"]["state"]) == ("2030-01-01", "missing")
    assert product["on_time"] == {"days": 89, "on_time": 0, "share": 0}
    assert (len(product["calendar"]), product["calendar"][-1]["day"]) == (33, "2026-03-06")
    assert "Readers have 2026-03-03." in (week.folder / "new/folder/late.html").read_text(encoding="utf-8")


def test_before_the_first_run_and_without_a_window(duck):
    duck.table("prices", numbered(2))
    duck.model("checked", rule("grain", key=["id"]), sql="select 1 as id")
    assert "dbt-gate-report.html" in duck.text("report").out
    assert "Readers have nothing yet." in (duck.folder / "dbt-gate-report.html").read_text(encoding="utf-8")
    assert duck.tables() == {"raw.prices"}

    duck.night(MON)
    for product in duck.gate("report", "--vars", "{gate_now: '2026-03-03T12:00:00Z'}").json["products"]:
        assert (product["today"]["day"], product["today"]["published"], product["on_time"]["share"]) == ("2026-03-03", True, 1)
    assert "Passed: 2026-03-03" in (duck.folder / "dbt-gate-report.html").read_text(encoding="utf-8")

    refused = duck.text("report", "--output", "profiles.yml/report.html")
    assert refused.code == 2 and "cannot be written to profiles.yml/report.html" in refused.err


def contrast(page, selector):
    """WCAG's ratio between an element's text and its own background."""

    def luminance(part):
        colour = page.locator(selector).first.evaluate("(element, part) => getComputedStyle(element)[part]", part)
        channels = [int(channel) / 255 for channel in colour.removeprefix("rgb(").removesuffix(")").split(",")]
        linear = [each / 12.92 if each <= 0.04045 else ((each + 0.055) / 1.055) ** 2.4 for each in channels]
        return 0.05 + sum(weight * each for weight, each in zip((0.2126, 0.7152, 0.0722), linear, strict=True))

    return luminance("color") / luminance("backgroundColor")


@pytest.mark.parametrize(("scheme", "width"), [("light", 320), ("dark", 390), ("light", 1280)])
def test_in_a_browser(browser, week, report, scheme, width):
    page = browser.new_page(viewport={"width": width, "height": 800}, color_scheme=scheme, offline=True)
    address, requests, complaints = (week.folder / "dbt-gate-report.html").as_uri(), [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: complaints.append(message.text))
    page.goto(address)
    # What the page's own policy blocks is a complaint and not a request.
    assert (requests, complaints) == ([address], [])
    assert "2026-03-06 is held: quarantine_cap. 2 earlier days are not published." in page.locator("#today").inner_text()

    assert page.locator("img, script, a[href^=javascript]").count() == 0
    assert MARKUP in page.locator("#today").inner_text() and MARKUP in page.locator(".bars").first.inner_text()

    for selector in ("body", ".badge.good", ".badge.warn", ".badge.bad", ".badge.none"):
        ratio = contrast(page, selector)
        assert (ratio if scheme == "dark" else 1 / ratio) >= 4.5
    shapes = page.locator(".month use").evaluate_all("uses => uses.map(use => use.getAttribute('href'))")
    assert len(set(shapes)) == 5

    page.get_by_title("Mon 2 Mar 2026: Published").click()
    assert page.locator("#run-1 .findings").is_visible()
    page.locator("details").evaluate_all("all => all.forEach(each => each.open = true)")
    assert page.evaluate("document.documentElement.scrollWidth") <= width
