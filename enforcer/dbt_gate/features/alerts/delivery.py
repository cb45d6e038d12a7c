"""Hand an alert to Apprise."""

import logging
from contextlib import AbstractContextManager
from unittest.mock import patch

from dbt_gate.errors import GateError
from dbt_gate.features.alerts import pagers
from dbt_gate.features.alerts.routes import Destination
from dbt_gate.features.alerts.troubles import RECOVERY, WARNING, WARNING_ENDED
from dbt_gate.features.alerts.wording import Alert
from dbt_gate.output.inert import inert

_TYPES = {WARNING: "warning", RECOVERY: "success", WARNING_ENDED: "success"}


def deliver(alert: Alert, destination: Destination) -> bool:
    """Give whether the service had any use for it. Apprise's own words can quote the URL, so an error never passes them on."""
    from apprise import Apprise, NotifyFormat, NotifyType, OverflowMode

    with _unlogged("apprise"), _unlogged("urllib3"):
        service = Apprise.instantiate(destination.url)
        if service is None:
            raise _failure("it is not a URL that Apprise knows")
        keeps_incidents = pagers.follow_incident(service, destination.url, alert.incident)
        if alert.kind == WARNING_ENDED and not keeps_incidents:
            return False

        if service.overflow_mode == OverflowMode.UPSTREAM:
            service.overflow_mode = OverflowMode.TRUNCATE
        title = f"{alert.subject}: {alert.word}" if service.title_maxlen else alert.subject
        body = f"{alert.word}. " + "\n".join(map(inert, alert.lines))
        notify_type = NotifyType(_TYPES.get(alert.kind, "failure"))
        if keeps_incidents and notify_type == NotifyType.SUCCESS and (address := pagers.alerts_address(service)):
            sent = pagers.close_by_alias(service, address, body)
        else:
            sent = bool(Apprise(service).notify(body, inert(title), notify_type, NotifyFormat.TEXT))
    if not sent:
        raise _failure("the service did not answer, or refused it")
    return True


def _failure(cause: str) -> GateError:
    return GateError(f"Cause: {cause}. The next run tries again.")


def _unlogged(name: str) -> AbstractContextManager[object]:
    """An orchestrator's log takes whatever reaches the root logger."""
    return patch.object(logging.getLogger(name), "propagate", False)
