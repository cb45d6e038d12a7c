"""Alerts, against a webhook on loopback."""

import json
import logging
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from workshop import ANY_SHARE, DAILY, MON, TUE, WED, in_window, must, numbered, rule

from dbt_gate.errors import GateError
from dbt_gate.features.alerts.delivery import deliver
from dbt_gate.features.alerts.routes import Destination, Routes
from dbt_gate.features.alerts.troubles import GATE, WARNINGS, Trouble, news, problem
from dbt_gate.features.alerts.wording import Alert

TOKEN = "s3cret-token"


class Webhook(BaseHTTPRequestHandler):
    def do_POST(self):
        message, channel = json.loads(self.rfile.read(int(self.headers["Content-Length"]))), self.path.split("/")[1]
        if channel not in self.server.down:
            self.server.received.append((channel, message))
        self.send_response(500 if channel in self.server.down else 200)
        self.end_headers()

    def log_message(self, *_):
        pass


class Inbox(HTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Webhook)
        self.received, self.down = [], set()

    def url(self, channel):
        return f"json://127.0.0.1:{self.server_port}/{channel}/{TOKEN}"

    def take(self):
        """What came since the last time: each message, by channel and title."""
        received, self.received = self.received, []
        messages = {(channel, message["title"]): message["message"] for channel, message in received}
        assert len(messages) == len(received)
        return messages


@pytest.fixture
def inbox(monkeypatch):
    with Inbox() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("DBT_GATE_ALERT_URLS", server.url("all"))
        yield server
        server.shutdown()


def test_an_incident_from_hold_to_recovery(pg, inbox, monkeypatch):
    monkeypatch.setenv("DBT_GATE_ALERT_URLS_WEB_SHOP", f"{inbox.url('chat')}, {inbox.url('pager')}")
    rows = [{"id": n, "day": day, "amount": amount} for n, (day, amount) in enumerate({MON: -7654, TUE: -7654, WED: 1}.items())]
    lowered = {"meta": {"gate_on_fail": "warn", "gate_review_by": "2999-01-01", "gate_owner": "finance"}}
    meta = {"gate_owner": "web-shop", "gate_runbook": "https://wiki.example.com/orders"}
    tests = must("amount > 0"), must("id < 2", config=lowered), rule("quarantine_cap")
    pg.table("orders", rows, *tests, sql=in_window("orders"), publish=DAILY, meta=meta)

    inbox.down = {"pager"}
    held = pg.night(MON)
    assert (held.code, held["orders"].decision) == (1, "hold")
    assert "The alert to DBT_GATE_ALERT_URLS_WEB_SHOP[2] failed" in held.err
    ((place, message),) = inbox.take().items()
    assert place == ("chat", "orders (dev): HOLD")
    for words in ("2026-03-02 is not published. Readers have nothing yet.", "Owner: web-shop", "wiki.example.com/orders", "over the cap"):
        assert words in message
    assert "7654" not in message

    inbox.down = set()
    assert pg.gate("enforce", "--dry-run").code == 1
    assert inbox.take() == {}
    assert pg.night(TUE).code == 1
    assert list(inbox.take()) == [("pager", "orders (dev): HOLD")]

    assert pg.night(WED).code == 0
    messages = inbox.take()
    assert set(messages) == {("chat", "orders (dev): RECOVERED"), ("pager", "orders (dev): RECOVERED"), ("all", "orders (dev): WARNING")}
    assert "\nStill not published: 2026-03-02, 2026-03-03." in messages["chat", "orders (dev): RECOVERED"]
    assert "Owner: finance" in messages["all", "orders (dev): WARNING"]

    # Neither a task that is retried after its publish nor a backfill pages anyone.
    assert pg.gate("enforce").code == 2
    assert pg.gate("backfill", "orders", "--from", MON, "--to", MON).code == 1
    assert inbox.take() == {}
    assert [delivery for _, delivery in pg.kept("alerts", "alert_id, delivery")] == ["sent", "failed", *["sent"] * 4]
    assert TOKEN not in held.out + held.err
    assert pg.holders_of(TOKEN) == []


def test_followers_allowances_and_rollbacks(duck, inbox):
    def follower(sql):
        duck.model(
            "totals", sql=f"select {sql} from {{{{ ref('orders') }}}}", product=None, materialized="table", meta={"gate_owner": "bi"}
        )

    duck.load("orders", numbered(4, day=MON) + numbered(4, day=TUE, amount=None))
    duck.model("orders", sql=in_window("orders"), publish=DAILY, columns={"amount": ["not_null"]})
    follower("no_such_column")
    assert duck.night(MON).code == 3
    assert "Owner: bi\ntotals failed after the publish" in inbox.take().pop(("all", "dbt build (dev): FAILED"))

    # A job that does not build the follower says nothing of it, and mending Monday does not end Tuesday's hold.
    assert duck.night(TUE).code == 1
    ((place, message),) = inbox.take().items()
    assert place == ("all", "orders (dev): HOLD")
    assert "judged at 2026-03-04 05:00 UTC by gate_now" in message
    assert "orders.amount, not_null" in message and "It is read by the follower totals (bi)." in message
    follower("amount")
    duck.sql("delete from raw.orders where id > 1")
    assert duck.night(MON, "--product", "orders", "--allow", "shrink", "--reason", "test orders").code == 0
    messages = inbox.take()
    assert set(messages) == {("all", "orders (dev): WARNING"), ("all", "dbt build (dev): RECOVERED")}
    assert "shrink. Reason: test orders" in messages["all", "orders (dev): WARNING"]

    assert duck.gate("rollback", "orders", "--reason", "they were real").code == 0
    ((place, message),) = inbox.take().items()
    assert place == ("all", "orders (dev): ROLLED BACK") and "Reason: they were real" in message
    audit = duck.text("audit").out
    assert "shrink. Reason: test orders" in audit and audit.count("gate_now") == 2


def test_errors_alert_once_even_when_the_warehouse_is_out_of_reach(duck, inbox):
    duck.table("orders", numbered(3), ANY_SHARE)
    duck.profile(path=str(duck.folder / "no" / "such" / "shop.duckdb"))
    assert [duck.night().code, duck.night().code] == [2, 2]
    ((place, message),) = inbox.take().items()
    assert place == ("all", "dbt-gate: UNDECIDED")
    assert "Cannot connect to the warehouse" in message

    duck.profile()
    assert duck.night().code == 0
    assert list(inbox.take()) == [("all", "dbt-gate: RECOVERED")]

    duck.dbt("build")
    assert duck.gate("enforce", "--max-age", "0s", "--no-alerts").code == 2
    assert inbox.take() == {}
    assert duck.gate("enforce", "--max-age", "0s").code == 2
    assert list(inbox.take()) == [("all", "orders (dev): UNDECIDED")]
    assert [kind for _, kind in duck.kept("alerts", "alert_id, kind")] == ["undecided", "recovery", "undecided"]


def test_what_is_news():
    cap, grain, warning = Trouble("hold", "cap", ""), Trouble("hold", "grain", ""), Trouble("warning", "late", "")
    nights = [
        ([warning], "warning"),
        ([cap], "hold"),
        ([cap, grain], "hold"),
        ([grain], None),
        ([problem("undecided", "orders_v2 was built 13 hours ago, on 2026-03-02.")], "undecided"),
        ([problem("undecided", "orders_v2 was built 1,037 hours ago, on 2026-03-03.")], None),
        ([problem("undecided", "orders_v3 was built 13 hours ago, on 2026-03-03.")], "undecided"),
        ([warning], "recovery"),
        ([warning], None),
        ([], "warning_ended"),
        ([cap, warning], "hold"),
        ([warning], "recovery warning"),
    ]
    told, kinds = frozenset(), []
    for troubles, _ in nights:
        held = any(trouble.kind != "warning" for trouble in troubles)
        due = []
        for topic in [GATE] if held else [GATE, WARNINGS]:
            kind, told = news(topic, told, troubles)
            due += [kind] if kind else []
        kinds.append(" ".join(due) or None)
    assert kinds == [kind for _, kind in nights]


def test_routes(monkeypatch):
    monkeypatch.setenv("DBT_GATE_ALERT_URLS_ANN_EXAMPLE_COM", " mailto://host?to=a,b\njson://shared, ")
    monkeypatch.setenv("DBT_GATE_ALERT_URLS_OPS", "json://shared")
    monkeypatch.setenv("DBT_GATE_ALERT_URLS", " ")
    routes = Routes()
    assert sorted(each.url for each in routes.to(["Ann@example.com", "ops"])) == ["json://shared", "mailto://host?to=a,b"]
    assert routes.to(["another", None]) == set()
    assert routes.for_errors == set(routes.all)


@pytest.mark.parametrize("markup", ["text", "markdown", "html"])
def test_users_text_stays_text(inbox, markup):
    text = "<!channel> @everyone <@U1> <at>Ann</at> <img src=x> [here](http://example.com) ann@example.com a < b"
    assert deliver(Alert("hold", "@here", [text], ()), Destination("V", 1, f"{inbox.url('all')}?format={markup}"))
    (((_, title), message),) = inbox.take().items()
    for live in ("<!channel", "@everyone", "@here", "<@U1", "<at>", "<img", *(["[here]("] if markup == "markdown" else [])):
        assert live not in title + message
    assert "ann@example" in message


def test_a_url_is_never_logged(inbox, caplog):
    inbox.down = {"all"}
    for url, cause in ((inbox.url("all"), "did not answer, or refused it"), (f"slak://{TOKEN}", "not a URL that Apprise knows")):
        with caplog.at_level(logging.DEBUG), pytest.raises(GateError, match=cause) as refusal:
            deliver(Alert("hold", "orders", ["."], ()), Destination("V", 1, url))
        assert TOKEN not in str(refusal.value)
    assert TOKEN not in caplog.text
