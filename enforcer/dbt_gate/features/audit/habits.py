"""Tests that nobody would hear from, or that nobody listens to any more."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence, Set
from datetime import date

from dbt_gate.facts import Json
from dbt_gate.features.audit.history import History, PastDecision
from dbt_gate.features.audit.inventory import Declared

#: Fewer nights than this say nothing about a test.
ENOUGH_NIGHTS = 3
NOISY_DAYS = 30


def unowned(tests: Sequence[Declared]) -> list[Json]:
    return [each.named for each in tests if not each.test.owner]


def never_failed(tests: Sequence[Declared], histories: Mapping[str, History], failed: Set[str]) -> list[Json]:
    nights = nights_by_slot(verdict for history in histories.values() for verdict in history.verdicts)
    quiet = [each for each in tests if each.slot not in failed and len(nights[each.slot]) >= ENOUGH_NIGHTS]
    return [each.named | {"nights": len(nights[each.slot])} for each in quiet]


def noisy(tests: Sequence[Declared], histories: Mapping[str, History]) -> list[Json]:
    """Those that warned on more than half of their recent nights."""
    nights = nights_by_slot(verdict for history in histories.values() for verdict in history.recent(NOISY_DAYS))
    found = []
    for each in tests:
        outcomes = list(nights[each.slot].values())
        if each.test.node.enabled and len(outcomes) >= ENOUGH_NIGHTS and 2 * outcomes.count("warn") > len(outcomes):
            found.append(each.named | {"warned": outcomes.count("warn"), "nights": len(outcomes)})
    return found


def nights_by_slot(verdicts: Iterable[PastDecision]) -> defaultdict[str, dict[date, str]]:
    """Each test's last outcome on each day that it judged, so that a rerun counts once."""
    nights: defaultdict[str, dict[date, str]] = defaultdict(dict)
    for verdict in verdicts:
        for finding in verdict.findings:
            if finding["outcome"] not in ("skipped", "error"):
                nights[finding["slot"]][verdict.day] = finding["outcome"]
    return nights
