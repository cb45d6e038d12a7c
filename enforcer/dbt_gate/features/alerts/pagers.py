"""Services that keep incidents. Each is told which incident an alert is about, so that only its own recovery closes it."""

import hashlib
import re
import sys
from collections.abc import Sequence
from typing import Any
from urllib.parse import parse_qs, urlsplit

#: What Apprise's plugins call an incident's key: PagerDuty's and most others, PagerTree's, SIGNL4's, Splunk On-Call's, and Opsgenie's.
_KEY_ATTRIBUTES = ("dedup", "thirdparty", "external_id", "entity_id", "alias")
#: Apprise's action that opens an incident on a failure and closes it on a success.
_MAP = "map"


def follow_incident(service: Any, url: str, incident: Sequence[str]) -> bool:
    """Give whether the service will close the incident on a recovery. A URL that asks for another action is left as it is."""
    attribute = next((name for name in _KEY_ATTRIBUTES if hasattr(service, name)), None)
    if attribute is None or _MAP not in service.template_args.get("action", {}).get("values", ()):
        return False
    if "action" in parse_qs(urlsplit(url).query.lower()) and service.action != _MAP:
        return False
    service.action = _MAP
    # A key in the URL would be one for all products.
    setattr(service, attribute, _key_of(incident, getattr(service, attribute)))
    return True


def _key_of(incident: Sequence[str], given: str | None) -> str:
    readable = re.sub(r"[^A-Za-z0-9_]+", "-", " ".join(incident))[:100]
    return f"dbt-gate-{readable}-{hashlib.sha256(repr([*incident, given]).encode()).hexdigest()[:8]}"


def alerts_address(service: Any) -> str | None:
    """The API of Opsgenie, or of Jira's operations, which took it over. None for any other service."""
    plugin = vars(sys.modules[type(service).__module__])
    addresses = plugin.get("JIRA_API_LOOKUP") or plugin.get("OPSGENIE_API_LOOKUP")
    return str(addresses[str(service.region_name)]) if addresses else None


def close_by_alias(service: Any, address: str, note: str) -> bool:
    """Apprise closes only alerts that it remembers opening, and otherwise reports success without a request."""
    import requests

    try:
        reply = requests.post(
            f"{address}/{service.alias}/close",
            params={"identifierType": "alias"},
            json={"source": "dbt-gate", "note": note},
            headers={"Authorization": f"GenieKey {service.apikey}"},
            timeout=service.request_timeout,
            verify=service.verify_certificate,
        )
    except requests.RequestException:
        return False
    return bool(reply.ok)
