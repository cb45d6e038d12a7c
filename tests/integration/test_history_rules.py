"""volume, distribution and the sign test, which compare with earlier published nights; and the views over the ledger."""

import json
from datetime import timedelta

import pytest
from workshop import DAILY, MON, in_window, must, rule, select_from

WEEK = [MON + timedelta(n) for n in range(7)]
MONTH = [MON - timedelta(n) for n in range(28, 0, -1)]
LAST_MONDAY = MON - timedelta(7)
COUNTED = ("rerun", "held", "undone")
#: A night's difference from the expected total, oldest first. Tonight's is +1.
DIFFERENCES = {"leak": [-1, 1] * 5 + [1, 2] * 12 + [1], "noise": [1, 1, -1, 2, 0, 1, -2] * 5, "turned": [-1] * 35}


def counted(counts, **columns):
    return [{"day": day, "ok": True} | columns for day, count in counts.items() for _ in range(count)]


def orders(day, nulls=1, cents=100, kinds="aaabc", email=None):
    return [
        {
            "day": day,
            "note": None if n < nulls else "fine",
            "price": (20 + n) * cents / 100,
            "balance": n - 50 + day.day % 3 - 1,
            "kind": f"kind-{kinds[n % len(kinds)]}",
            "email": email or f"person{n}@example.com",
        }
        for n in range(100)
    ]


def daily(shop, name, rows, *tests):
    shop.table(name, rows, *tests, publish=DAILY, sql=in_window(name))


def add_volumes(shop):
    steady = dict.fromkeys(MONTH, 20) | dict(zip(WEEK, (9, 10, 30, 31, 0, 2, 20), strict=True))
    # Three of the four earlier Sundays were enrolment days, which leaves too few.
    special = [WEEK[5], *MONTH[6:21:7]]
    shop.load("special", [{"day": day, "team": "ours"} for day in special] + [{"day": MON, "team": "theirs"}])
    daily(shop, "steady", counted(steady), rule("volume", calendar="source('raw', 'special')", calendar_filter="team = 'ours'"))

    noisy = {day: (20, 60, 90, 30, 45)[n % 5] for n, day in enumerate(MONTH)} | dict.fromkeys(WEEK, 100) | {MON: 3}
    daily(shop, "noisy", counted(noisy), rule("volume"))
    shop.model(
        "exact",
        rule("volume", {"meta": {"gate_on_fail": "fail"}}, day="day", max_ratio=1.5),
        sql=in_window("noisy"),
        materialized="ephemeral",
    )
    shop.model("undated", rule("volume"), sql=in_window("noisy"))

    for name in COUNTED:
        daily(shop, name, counted(dict.fromkeys(MONTH[-14:], 10)), rule("volume", weeks=2), must("ok"))
    shop.model("reader", sql=select_from("ref('rerun')"), publish=DAILY)


def add_forecasts(shop):
    """Each feed is its rows by day and country. A view multiplies them out."""
    usual = {day: 396 + day.toordinal() * 7 % 9 for day in MONTH + WEEK}
    feeds = {
        "tight": {"UK": usual | {MON: 300, WEEK[1]: 380, WEEK[2]: 500}},
        "risen": {"UK": usual | dict.fromkeys(MONTH[-8:] + WEEK, 520) | {WEEK[1]: 400}},
        "countries": {
            "UK": usual,
            "France": dict.fromkeys(MONTH + WEEK, 12) | {MONTH[20]: 0, WEEK[1]: 0},
            None: dict.fromkeys(MONTH + WEEK, 6) | {WEEK[2]: 20},
            "weekdays": {day: 10 for day in MONTH + WEEK if day.weekday() < 5},
            "now and then": {day: 15 for day in MONTH if day.toordinal() % 4},
        },
    }
    rows = [
        {"feed": feed, "country": country, "day": day, "n": n}
        for feed, countries in feeds.items()
        for country, counts in countries.items()
        for day, n in counts.items()
    ]
    shop.load("feeds", rows)
    sql = "select day, country, line from ({}) as feeds, generate_series(1, n) as lines (line) where feed = '{}'"
    for name in ("tight", "risen"):
        shop.model(name, rule("volume", day="day"), sql=sql.format(in_window("feeds"), name), materialized="view")
    shop.model("countries", rule("volume", by=["country"]), sql=sql.format(in_window("feeds"), "countries"), publish=DAILY)
    shop.model("crowded", rule("volume", day="day", by=["line"]), sql=sql.format(in_window("feeds"), "risen"), materialized="view")


def tickets(day):
    """Trade is shut at weekends, and its orders are large. On the last Tuesday it is lost, and on Wednesday the main kind."""
    trade = 0 if day.weekday() > 4 or day == WEEK[1] else 70
    main = 0 if day == WEEK[2] else 60
    return [
        {
            "day": day,
            "channel": "trade" if n < trade else "web",
            "amount": (500 if n < trade else 50) + n % 10,
            "company": f"company {n}" if n < trade else None,
            "kind": "main" if n < main else f"kind {n % 39}",
            "code": 20 if n < main else n % 39,
            "rare": 1 if n < 3 else None,
        }
        for n in range(100)
    ]


def add_weekdays(shop):
    rows = [row for day in MONTH + WEEK for row in tickets(day)]
    watched = rule("distribution", columns=["channel", "amount", "company", "kind", "code"])
    daily(shop, "tickets", rows, watched, rule("distribution", columns=["rare", "day"]))


def add_shapes(shop):
    tonight = [{}, {"nulls": 8}, {"cents": 1}, {"kinds": "aaabc" * 19 + "aaabd"}, {"kinds": "aaabb"}, {"kinds": "abbbc"}, {"email": "x"}]
    rows = [row for day in MONTH for row in orders(day)] + [
        row for day, how in zip(WEEK, tonight, strict=True) for row in orders(day, **how)
    ]
    lenient = rule("distribution", columns=["note", "kind"], max_null_rise=0.07, max_shift=0.4)
    daily(shop, "shapes", rows, rule("distribution", columns=["note", "price", "balance", "kind", "email"]), lenient)


def seed_differences(shop):
    """Write 35 nights of each product into the ledger, in the form of the one real night."""
    for number, (product, differences) in enumerate(DIFFERENCES.items(), start=1):
        nights = ", ".join(f"({n - 100 * number}, '{MON - timedelta(35 - n)}', '{each}')" for n, each in enumerate(differences))
        source = f"(values {nights}) as nights (id, night, difference) where product = '{product}' and run_id > 0"
        shop.sql(f"""
            insert into main_dw_gate.findings (format, run_id, slot, denominator, measures)
            select format, id, slot, denominator, replace(replace(measures, '{MONTH[0]}', night), ': 1}}', ': ' || difference || '}}')
            from main_dw_gate.findings, {source};
            insert into main_dw_gate.runs (format, run_id, decision, publish_id)
            select format, id, decision, cast(id as text) from main_dw_gate.runs, {source}""")


@pytest.fixture(scope="module")
def story(new_workshop, engine):
    """A month in one window, a rerun of its last Monday, then the week that is judged."""
    shop = new_workshop(engine)
    for add in (add_volumes, add_forecasts, add_shapes, add_weekdays):
        add(shop)
    for name in DIFFERENCES:
        shop.model(name, rule("reconciles", amount="amount", expected=99, tolerance=2), sql="select 100 as amount", materialized="view")
    shop.month = shop.night(MONTH[0], days=28)
    seed_differences(shop)

    for name in COUNTED:
        shop.load(name, counted({LAST_MONDAY: 20} | dict.fromkeys(WEEK, 10), ok=name != "held"))
    shop.night(LAST_MONDAY, "--select", "rerun+", "held", "undone")
    assert shop.gate("rollback", "undone", "--reason", "test").code == 0
    shop.sql("update raw.held set ok = true")
    shop.week = shop.night(MON, days=7)
    return shop


def measured(shop, product):
    """The last run's figures by day, of the product's test that has the most."""
    rows = shop.kept("findings", "run_id, length(measures), measures", f"product = '{product}' and measures is not null")
    return json.loads(rows[-1][2])["days"]


def test_without_a_ledger_they_pass_and_say_so(story):
    findings = [story.month["steady"].finding("volume"), *story.month["shapes"]["findings"]]
    assert [(each["outcome"], "too little published history" in each["message"]) for each in findings] == [("pass", True)] * 3


def test_volume_warns_of_each_day_outside_the_band(story):
    verdict = story.week["steady"]
    assert (verdict.decision, verdict.outcome("volume")) == ("publish", ("warn", 3))
    assert "2026-03-02 has 9 rows. The median of earlier Mondays is 20, and the band 10 to 30." in verdict.finding("volume")["message"]
    assert measured(story, "steady")["2026-03-06"] == {"rows": 0, "low": 10, "high": 30, "median": 20}


def test_calendar_days_are_neither_judged_nor_a_baseline(story):
    days = measured(story, "steady")
    assert days["2026-03-07"] == {"rows": 2, "low": None, "high": None, "median": None}
    assert days["2026-03-08"]["median"] is None


def test_a_default_band_widens_and_a_written_one_does_not(story):
    assert story.week["noisy"].outcome("volume") == ("warn", 1)
    assert (story.week["exact"].decision, story.week["exact"].outcome("volume")) == ("hold", ("fail", 7))
    exact = measured(story, "exact")["2026-03-03"]
    assert exact["high"] == int(1.5 * exact["median"]) < 100


def strays(story, product):
    days = measured(story, product).values()
    return [day for day, seen in zip(WEEK, days, strict=True) if not seen["low"] <= seen["rows"] <= seen["high"]]


def test_a_steady_feed_gets_a_narrow_band(story):
    assert strays(story, "tight") == [MON, WEEK[2]]
    assert "has 300 rows. The median of earlier Mondays is 400.5, the forecast 40" in story.week["tight"].finding("volume")["message"]


def test_the_band_follows_the_level_of_the_last_days(story):
    assert strays(story, "risen")[0] == WEEK[1]


def test_a_group_that_goes_silent_or_bursts_is_seen_and_an_irregular_one_is_not(story):
    assert strays(story, "countries") == []
    assert [day["stray_groups"] for day in measured(story, "countries").values()] == [0, 1, 1, 0, 0, 0, 0]
    finding = story.week["countries"].finding("volume")
    assert finding["failures"] == 2 and "By country, 1 of 4 groups are outside their bands: one has 0 rows" in finding["message"]


def test_explain_names_the_groups_and_the_ledger_does_not(story):
    sections = story.gate("explain", "countries").json["sections"]
    (rows,) = (section["rows"] for section in sections if section["title"] == "Groups outside their bands")
    assert [(row["country"], row["row_count"]) for row in rows] == [("France", 0), (None, 20)]
    assert not story.kept("findings", "run_id", "concat(message, measures) like '%France%'")


def test_too_many_groups_are_not_passed_in_silence(story):
    finding = story.week["crowded"].finding("volume")
    assert finding["outcome"] == "warn" and "more than 500 groups" in finding["message"]


def test_several_days_without_a_day_column_are_not_passed_in_silence(story):
    finding = story.week["undated"].finding("volume")
    assert finding["outcome"] == "warn" and "Set `day`" in finding["message"]


@pytest.mark.parametrize(("product", "median"), [("rerun", 15), ("held", 10), ("undone", 10)])
def test_only_a_days_last_standing_publish_counts_and_only_once(story, product, median):
    assert measured(story, product)["2026-03-02"]["median"] == median


def test_distribution_finds_each_kind_of_move(story):
    moved = [day["moved"] for day in measured(story, "shapes").values()]
    assert moved == [[], ["note"], ["price"], ["kind"], ["kind"], ["kind"], ["email"]]


def test_distribution_names_the_first_day_and_keeps_to_written_bands(story):
    lenient, default = sorted(story.week["shapes"]["findings"], key=lambda finding: finding["failures"])
    assert (default["outcome"], default["failures"]) == ("warn", 6)
    assert "On 2026-03-03, note is NULL or blank in 8.0% of rows, against a usual 1.0%" in default["message"]
    assert lenient["failures"] == 2 and "On 2026-03-05, kind has 1 new category, with 1 of 100 rows." in lenient["message"]


def test_a_day_is_judged_by_the_weekdays_that_are_like_it_and_by_its_commonest_values(story):
    moved = [day["moved"] for day in measured(story, "tickets").values()]
    assert moved == [[], ["channel", "amount", "company"], ["kind", "code"], [], [], [], []]


def test_what_is_not_judged_is_not_called_normal(story):
    (message,) = (each["message"] for each in story.week["tickets"]["findings"] if each["outcome"] == "pass")
    assert "The values of rare, day are not judged" in message and "is like" not in message
    assert story.month["steady"].finding("volume")["message"].startswith("28 of 28 days are not judged.")


def test_the_ledger_gets_no_category_value(story):
    columns = measured(story, "shapes")["2026-03-02"]["columns"]
    assert sorted(columns["kind"]["categories"].values()) == [20, 20, 60]
    assert columns["email"] == {"nulls": 0, "distinct": 100, "common": {}}
    assert not story.kept("findings", "run_id", "concat(message, measures) like '%kind-%'")


def test_explain_shows_the_values_that_moved(story):
    assert "kind-d" in story.text("explain", "shapes").out


@pytest.mark.parametrize(("product", "outcome"), [("leak", "warn"), ("noise", "pass"), ("turned", "pass")])
def test_differences_that_keep_one_sign_warn(story, product, outcome):
    finding = story.week[product].finding("reconciles")
    assert (story.week[product].decision, finding["outcome"], finding["observed"]) == ("publish", outcome, 1)
    assert ("above it on" in finding["message"]) == (outcome == "warn")


def test_the_views_and_the_seed_are_off_until_enabled(story):
    manifest = json.loads((story.folder / "target/manifest.json").read_text())
    assert not [node for node in manifest["nodes"].values() if node["package_name"] == "dbt_gate"]

    story.sql("update main_dw_gate.runs set decided_at = '2026-03-04 06:00:00+00' where product = 'held'")
    story.sql(f"update main_dw_gate.runs set decided_at = '2026-03-04 03:00:00+00' where product = 'held' and window_start < '{MON}'")
    story.sql(
        "update main_dw_gate.runs set window_start = '2026-03-02', window_end = '2026-03-03' where product = 'held' and decision = 'hold'"
    )
    on = {"dbt_gate": {"+enabled": True}}
    story.settings(models=on, seeds=on)
    built = story.dbt("build", "--select", "package:dbt_gate", "--warn-error")
    assert built.code == 0, built.out

    def view(name, columns, where):
        return story.rows(f"main_dw.gate_{name}", columns, where)

    assert view("holidays", "country, name", "day = '2026-11-26'") == [("US", "Thanksgiving Day")]
    assert view("runs", "product, window_start", "is_rolled_back") == [("undone", LAST_MONDAY)]
    assert view("findings", "decision, failures", "product = 'held' and outcome = 'fail'") == [("hold", 20)]
    assert view("holds", "day, holds, hours_to_publish", "product = 'held'") == [(MON, 1, 3)]
    days = view("product_days", "day, holds, hours_after_day, is_on_time", f"product = 'held' and day between '{MON}' and '{WEEK[1]}'")
    assert days == [(MON, 1, 30, False), (WEEK[1], 0, 6, True)]
    assert view("quarantine_trend", "input_rows, quarantine_rate", "product = 'held' and decision = 'hold'") == [(20, 1)]
