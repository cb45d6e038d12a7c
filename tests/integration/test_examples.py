"""The examples and the demo, as their READMEs run them."""

import gzip
import os
import re
import shutil
import subprocess
import sys
from datetime import date
from pathlib import Path

import pytest
from workshop import ROOT, DuckDB, Postgres, Workshop

from dbt_gate.commands.demo import LEFT_BY_RUNS


class Example(Workshop):
    """A copy of an example, with its own profile and settings."""

    def __init__(self, name, folder, warehouse):
        self.folder, self.warehouse, self.sql, self.packages = folder, warehouse, warehouse.sql, []
        shutil.copytree(ROOT / "examples" / name, folder, ignore=LEFT_BY_RUNS, dirs_exist_ok=True)
        self.install("dbt_gate", ROOT)

    def operation(self, name, day):
        reply = self.dbt("run-operation", name, day=day)
        assert reply.code == 0, reply


@pytest.fixture
def example(request, tmp_path, monkeypatch):
    def copy(name, engine):
        monkeypatch.setenv("DBT_TARGET", engine)
        if engine == "duckdb":
            warehouse = DuckDB(tmp_path)
            warehouse.target["path"] = str(tmp_path / f"{name}.duckdb")
        else:
            warehouse = Postgres(request.getfixturevalue("postgres_port"))
            for variable, key in {"PGHOST": "host", "PGPORT": "port", "PGUSER": "user", "PGDATABASE": "dbname"}.items():
                monkeypatch.setenv(variable, str(warehouse.login[key]))
        return Example(name, tmp_path, warehouse)

    return copy


def test_the_demo_plays_three_nights_in_a_new_folder_whatever_dbt_is_set_to(duck, monkeypatch):
    duck.write("dbt-gate-demo/notes.txt", "mine")
    monkeypatch.setenv("DBT_TARGET", "production")
    duck.write(".env", "DBT_EMPTY=true\n")
    reply = duck.text("demo")

    assert reply.code == 0, reply
    assert re.findall(r"^progress: ([A-Z]+)[.]", reply.out, re.MULTILINE) == ["PUBLISH", "HOLD", "PUBLISH"]
    assert "Readers still have 2026-03-02" in reply.out
    assert "dim-2026-03-02 to dim-2026-03-03" in reply.out
    assert os.environ["DBT_TARGET"] == "production"
    assert [file.name for file in (duck.folder / "dbt-gate-demo").iterdir()] == ["notes.txt"]
    assert "purchases" in (duck.folder / "dbt-gate-demo-2/dbt-gate-report.html").read_text(encoding="utf-8")


def test_the_demo_refuses_a_folder_in_use_and_a_missing_adapter(duck, monkeypatch):
    before = {file: file.read_bytes() for file in duck.folder.glob("*.yml")}
    reply = duck.text("demo", ".")
    assert (reply.code, "is not empty" in reply.err) == (2, True)
    assert {file: file.read_bytes() for file in duck.folder.glob("*.yml")} == before

    monkeypatch.setitem(sys.modules, "dbt.adapters.duckdb", None)
    reply = duck.text("demo")
    assert (reply.code, "pip install dbt-duckdb" in reply.err) == (2, True)
    assert not (duck.folder / "dbt-gate-demo").exists()


def test_package_prints_the_dbt_packages_folder(duck):
    assert "name: dbt_gate" in Path(duck.text("package").out.strip(), "dbt_project.yml").read_text()


def test_learning_on_postgres_holds_progress_and_publishes_purchases(example):
    play_learning(example("learning", "postgres"))


def play_learning(learning):
    monday, tuesday = date(2026, 3, 2), date(2026, 3, 3)

    def completions():
        return learning.sql("select day, sum(completions) from analytics.completion group by day order by day")

    learning.operation("load_raw", monday)
    first = learning.gate("build", "--day", monday)
    assert (first.code, first["progress"].counts("progress_events")) == (0, (1000, 996, 1, 3))

    second = learning.gate("build", "--day", tuesday)
    assert (second.code, second["progress"].decision, second["purchases"].decision) == (1, "hold", "publish")
    assert second["progress"].outcome("pinned_reference") == ("quarantine", 40)
    assert second["purchases"].outcome("reconciles") == ("pass", 0)
    assert completions() == [(monday, 598)]
    assert learning.sql("select count(*) from analytics.purchase_lines") == [(276,)]

    learning.operation("move_pointer", tuesday)
    third = learning.gate("build", "--day", tuesday)
    assert (third.code, third["progress"].finding("pinned_reference")["pin"]) == (0, "dim-2026-03-03")
    assert completions() == [(monday, 598), (tuesday, 600)]


def test_existing_tests_quarantine_with_the_real_dbt_utils(example, dbt_utils):
    weather = example("existing_tests", "duckdb")
    weather.install("dbt_utils", dbt_utils)
    verdict = weather.gate("build")["weather"]
    assert (verdict.decision, verdict.counts("readings")) == ("publish", (12, 10, 2, 0))
    assert verdict.outcome("accepted_range") == verdict.outcome("not_null") == ("quarantine", 1)
    assert weather.sql("select count(humidity), max(humidity) from analytics.readings") == [(10, 92)]


def test_change_feed_keeps_current_rows_beside_their_history(example):
    feed = example("change_feed", "duckdb")
    assert [feed.gate("build", "--day", f"2026-03-0{day}").code for day in (2, 3, 4)] == [0, 0, 1]
    accounts = [(1, "team", "Terms of 2024"), (2, "business", "Terms of 2026"), (4, "free", "Terms of 2026")]
    assert feed.rows("analytics.accounts", "account_id, tier, terms") == accounts
    assert feed.rows("analytics.account_changes", "stream_offset") == [(offset,) for offset in (1, 2, 3, 4, 6, 7, 8, 9)]


def test_related_tables_lose_and_regain_an_order_together(example):
    shop = example("related_tables", "duckdb")
    sizes = "select count(*), sum(total_cents), (select count(*) from analytics.items) from analytics.orders"
    assert (shop.gate("build").code, shop.sql(sizes)) == (0, [(3, 1800, 4)])
    assert shop.gate("quarantine", "repair", "stg_orders", "--where", "order_id = 3", "--set", "currency=EUR", "--reason", "ok").code == 0
    assert (shop.gate("build").code, shop.sql(sizes)) == (0, [(4, 2800, 6)])


HEADER = "InvoiceNo,StockCode,Description,Quantity,InvoiceDate,UnitPrice,CustomerID,Country"
BAD_LINES = {
    "invoice is not like 536365 or C536379": {"invoice": "1.0"},
    "stock code is not like 85123A or POST": {"stock": "7.0"},
    "quantity is not a whole number": {"quantity": "a dozen"},
    "price is not a number like 1.95": {"price": '"1,95"'},
    "date is not like 2010-12-01 08:26:00": {"time": "25:00:00"},
    "date is not the day of the file": {"day": "2010-13-45"},
    "customer is not a whole number": {"customer": "guest"},
    "no price": {"price": "0.0"},
    "negative price": {"price": "-1"},
    "price is not whole pence": {"price": "0.001"},
    "line type does not fit the line": {"quantity": "-2"},
}


def line(day, invoice="1", stock="7", quantity="2", time="09:30:00", price="1.15", customer="12.0"):
    return f'{invoice},{stock},"MUG 4"" ÉTÉ",{quantity},{day} {time},{price},{customer},France'


def load(retail, *days):
    return subprocess.run([sys.executable, "load.py", "files", *days], cwd=retail.folder, capture_output=True, text=True)


def test_retail_checks_files_as_they_land(example, engine):
    retail = example("online_retail", engine)
    retail.write("files/2010-12-21.csv", f"{HEADER.replace('UnitPrice', 'Price')}\n{line('2010-12-21')}\n")
    bad = [line(**{"day": "2010-12-22", "invoice": n} | changes) for n, changes in enumerate(BAD_LINES.values(), 2)]
    retail.write("files/2010-12-22.csv", "\n".join([HEADER, line("2010-12-22"), *bad]))
    day = "2010-12-23"
    lines = [*(line(day, invoice=n) for n in range(60)), line(day, invoice=0), line(day, price="0")]
    refund = line(day, invoice="C60", quantity="-1.0", time="17:05", customer="")
    as_saved = "\r\n".join(["Sales of the day", "", HEADER.upper(), *lines, ",,,,,,,", refund]).replace(",", ";")
    (retail.folder / f"files/{day}.csv.gz").write_bytes(gzip.compress(as_saved.encode("utf-8-sig")))

    loaded = load(retail, "2010-12-21", "2010-12-24")
    assert loaded.returncode == 1
    assert loaded.stderr == "2010-12-21 is refused: 2010-12-21.csv has no column UnitPrice. Was it renamed to 'Price'?\n"
    assert load(retail, day).stdout == f"{day}: 63 lines\n", "loading a day again replaces it"

    days = retail.gate("backfill", "retail", "--from", "2010-12-21", "--to", "2010-12-24").json["days"]
    assert [each["decision"] for each in days] == ["hold", "hold", "publish", "publish"]
    assert {each["check"] for each in days[0]["findings"] if each["outcome"] == "fail"} == {"fresh_commit", "reconciles"}
    (rules,) = (each for each in days[1]["findings"] if each["check"] == "row_rules")
    assert (rules["outcome"], rules["failures"]) == ("quarantine", len(BAD_LINES))
    assert [reason for reason in BAD_LINES if reason not in rules["message"]] == []
    assert days[2]["models"]["landed_lines"] == {"input": 63, "accepted": 62, "quarantined": 1, "duplicate": 0}
    assert retail.sql("select day, description, count(*), sum(quantity * unit_price_pence) from analytics.invoice_lines group by 1, 2") == [
        (date(2010, 12, 23), 'MUG 4" ÉTÉ', 62, 121 * 115)
    ]


def test_retail_refuses_a_file_of_the_wrong_shape_with_the_cause(example):
    retail, good = example("online_retail", "duckdb"), f"{HEADER}\n{line('2011-02-01')}\n"
    files = {
        "2011-02-06.csv": (b"", "has no header"),
        "2011-02-07.csv": (HEADER.encode(), "has a header and no rows"),
        "2011-02-08.csv": (good.encode("cp1252"), "is not UTF-8"),
        "2011-02-09.csv": (f"{good}1,2\n".encode(), "at line 3: 2 values under a header of 8"),
        "2011-02-10.csv.gz": (gzip.compress(good.encode())[:-20], "cannot be read"),
    }
    (retail.folder / "files").mkdir()
    for name, (content, _) in files.items():
        (retail.folder / "files" / name).write_bytes(content)

    loaded = load(retail, "2011-02-06", "2011-02-12")
    causes = [cause for _, cause in files.values()] + ["there is no 2011-02-11.csv"]
    for cause, message in zip(causes, loaded.stderr.splitlines(), strict=True):
        assert cause in message
    assert (loaded.returncode, loaded.stdout) == (1, "2011-02-12: closed\n")
    assert retail.sql("select day from retail_raw.deliveries") == [(date(2011, 2, 12),)]
