"""What each service that keeps incidents is sent. No request leaves this process."""

import json
import sys
from urllib.parse import urlsplit

import pytest
import requests

from dbt_gate.errors import GateError
from dbt_gate.features.alerts.delivery import deliver
from dbt_gate.features.alerts.routes import Destination
from dbt_gate.features.alerts.wording import Alert

KEY = "a" * 32
#: A URL, and the field of a request that names its incident.
PAGERS = {
    "pagerduty": (f"pagerduty://{KEY}@token", "dedup_key"),
    "pagerduty, with its own key": (f"pagerduty://{KEY}@token?action=map&dedup=data", "dedup_key"),
    "splunk": (f"splunk://data@{KEY}", "entity_id"),
    "opsgenie": (f"opsgenie://{KEY}", "alias"),
    "jira": (f"jira://{KEY}", "alias"),
    "ilert": (f"ilert://{KEY}", "alertKey"),
    "pagertree": (f"pagertree://int_{KEY[:10]}", "id"),
    "signl4": (f"signl4://{KEY}", "X-S4-ExternalID"),
    "squadcast": (f"squadcast://{KEY}", "event_id"),
}


class Transport:
    def __init__(self):
        self.requests, self.status = [], 200

    def send(self, request, **_):
        self.requests.append(request)
        response = requests.Response()
        response.status_code, response.request, response.url = self.status, request, request.url
        response._content = b'{"requestId": "1"}'
        return response


@pytest.fixture
def transport(monkeypatch):
    mock = Transport()
    monkeypatch.setattr(requests.Session, "send", lambda _, request, **options: mock.send(request, **options))
    return mock


def send(url, kind, product="orders", topic="gate", target="prod"):
    return deliver(Alert(kind, f"{product} ({target})", ["Words."], ("shop", target, product, topic)), Destination("V", 1, url))


def event(request, field):
    """Whether the request opens or closes an incident, and which."""
    body, address = json.loads(request.body), urlsplit(request.url)
    if address.path.endswith("/close"):
        assert (address.query, request.headers["Authorization"]) == ("identifierType=alias", f"GenieKey {KEY}")
        return "close", address.path.split("/")[-2]
    closes = any(str(value).lower() in ("resolve", "resolved", "recovery") for value in body.values())
    return "close" if closes else "open", body[field]


@pytest.mark.parametrize(("url", "field"), PAGERS.values(), ids=PAGERS)
def test_each_incident_is_opened_and_closed_by_its_own_alerts(transport, url, field):
    send(url, "warning", topic="warnings")
    send(url, "hold")
    send(url, "hold", product="refunds")
    send(url, "hold", target="staging")
    send(url, "rollback")
    send(url, "recovery")
    send(url, "warning_ended", topic="warnings")
    actions, keys = zip(*(event(request, field) for request in transport.requests), strict=True)
    warning, hold = keys[:2]
    assert actions == ("open",) * 5 + ("close",) * 2
    assert len(set(keys[:4])) == 4
    assert keys[4:] == (hold, hold, warning)


@pytest.mark.parametrize("service", ["opsgenie", "jira", "pagerduty"])
def test_a_recovery_that_is_refused_is_not_called_sent(transport, service):
    transport.status = 401
    with pytest.raises(GateError, match="refused"):
        send(PAGERS[service][0], "recovery")


def test_a_url_that_asks_never_to_close_gets_no_key_that_would_swallow_the_next_hold(transport):
    send(f"pagerduty://{KEY}@token?action=trigger", "hold")
    assert "dedup_key" not in json.loads(transport.requests[0].body)


def test_only_a_pager_hears_that_a_warning_has_ended(transport):
    assert send("json://127.0.0.1/chat", "warning_ended") is False
    assert transport.requests == []


@pytest.mark.parametrize("service", ["jira", "pagerduty"])
def test_a_recovery_does_not_need_the_plugin_of_opsgenie(transport, monkeypatch, service):
    send(PAGERS[service][0], "hold")
    monkeypatch.delattr("apprise.plugins.opsgenie", raising=False)
    monkeypatch.setitem(sys.modules, "apprise.plugins.opsgenie", None)
    send(PAGERS[service][0], "recovery")
    assert event(transport.requests[1], PAGERS[service][1])[0] == "close"
