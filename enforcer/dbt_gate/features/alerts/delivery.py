"""Hand an alert to Apprise."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from dbt_gate.features.alerts.routes import Destination
from dbt_gate.features.alerts.wording import Alert
from dbt_gate.output.inert import inert

TYPES = {"hold": "failure", "undecided": "failure", "warning": "warning", "recovery": "success"}


def deliver(alert: Alert, destination: Destination) -> str | None:
    """Give why it failed, if it did. Apprise's own words can quote the URL, so they are never passed on."""
    from apprise import Apprise, NotifyFormat, NotifyType, OverflowMode

    with unlogged("apprise", "urllib3"):
        service = Apprise.instantiate(destination.url)
        if service is None:
            return "it is not a URL that Apprise knows"
        if service.overflow_mode == OverflowMode.UPSTREAM:
            service.overflow_mode = OverflowMode.TRUNCATE
        # Without titles, the first line is what PagerDuty matches a recovery to its incident by, so it must not change.
        title = f"{alert.subject}: {alert.word}" if service.title_maxlen else alert.subject
        body = f"{alert.word}. " + "\n".join(map(inert, alert.lines))
        sent = Apprise(service).notify(body, inert(title), NotifyType(TYPES[alert.kind]), NotifyFormat.TEXT)
    return None if sent else "the service did not answer, or refused it"


@contextmanager
def unlogged(*names: str) -> Iterator[None]:
    """An orchestrator's log takes whatever reaches the root logger."""
    before = {logger: logger.propagate for logger in map(logging.getLogger, names)}
    for logger in before:
        logger.propagate = False
    try:
        yield
    finally:
        for logger, propagate in before.items():
            logger.propagate = propagate
