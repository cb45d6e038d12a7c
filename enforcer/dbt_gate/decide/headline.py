"""Say what readers have after a verdict."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import date, datetime

from dbt_gate.facts.evidence import Evidence
from dbt_gate.facts.graph import reachable
from dbt_gate.facts.product import Product
from dbt_gate.facts.verdict import Decision, Policy, Verdict
from dbt_gate.facts.window import spans

MOST_NAMED = 8


@dataclass(frozen=True)
class Served:
    """What `gate_status` says of a product before a verdict."""

    #: When each of the verdict's days was published, for those that are.
    days: Mapping[date | None, datetime]
    newest_day: date | None
    #: Whether its tables hold rows, as they do before the first publish of a project that was gated in place.
    has_history: bool = False


def headline(verdict: Verdict, product: Product, served: Served | None, dry_run: bool, notes: list[str]) -> str:
    """`served` is None for a product with no table to publish."""
    if not product.publishes:
        return "Its tests pass. It has no table to publish." if verdict.publish else "It does not pass the gate."
    subject = str(verdict.window) if verdict.window else "This build"
    if verdict.publish:
        return " ".join([f"{subject} {'would be' if dry_run else 'is'} published.", *notes])

    if verdict.repeated and verdict.decision is Decision.undecided:
        return "There is nothing new to publish."

    showing = _views_of_tonight(product)
    holders = "Its tables" if showing else "Readers"
    if served is None:
        state = f"{subject} is not published. Its views keep their definitions."
    elif not served.days and not served.newest_day and served.has_history:
        state = f"{subject} is not published. {holders} still have what they had."
    elif not served.days:
        state = f"{subject} is not published. {holders} {f'still have {served.newest_day}' if served.newest_day else 'have nothing yet'}."
    else:
        version = f"A new version of {verdict.window}" if verdict.window else "A new version"
        state = f"{version} is not published. {holders} still have the one of {max(served.days.values()):%Y-%m-%d %H:%M} UTC."
    shown = [f"These views read unpublished tables, and show tonight's rows: {_listed(showing)}."] if showing else []
    return " ".join([state, *shown, *notes])


def _views_of_tonight(product: Product) -> list[str]:
    """The product's views and those of its followers that show rows which no publish guards."""
    graph, nodes = product.graph, product.graph.nodes
    followers = graph.followers_of(node for node in product.scope.own if nodes[node].published)

    def shows_tonight(view: str) -> bool:
        read = reachable([view], lambda node: nodes[node].parents if nodes[node].live else ())
        holders = [nodes[node] for node in read if nodes[node].materialized == "source" or not nodes[node].live]
        return any(not holder.published and not holder.follower for holder in holders)

    return [nodes[node].label for node in product.scope.own | followers if nodes[node].materialized == "view" and shows_tonight(node)]


def notes_on_hold(product: Product, evidence: Evidence) -> list[str]:
    ran = [product.graph.nodes[node] for node in product.scope.lineage & evidence.given if not evidence.results[node].broke]
    keepers = [node.label for node in ran if node.materialized in ("incremental", "snapshot") and not node.gated and not node.follower]
    return [f"These are not published, and have kept tonight's rows: {_listed(keepers)}."] if keepers else []


def notes_on_lacking(product: Product, days: Iterable[date]) -> list[str]:
    """`days` were held, and are in no table yet."""
    return [f"Readers still lack {span}, which was held: `{product.backfill_command(span)}`." for span in spans(days)[-MOST_NAMED:]]


def _listed(labels: list[str]) -> str:
    more = f" and {len(labels) - MOST_NAMED} more" if len(labels) > MOST_NAMED else ""
    return ", ".join(sorted(labels)[:MOST_NAMED]) + more


def notes_on(evidence: Evidence, policy: Policy, unchanged: bool) -> list[str]:
    """What the ledger should say of a publish, beyond that it happened."""
    notes = {
        "It is unchanged.": unchanged,
        "Backfill: the age of commits is waived.": any(stamp.backfill for stamp in evidence.stamps.values()),
        f"Allowed: {', '.join(sorted(policy.allow))}{f' ({policy.reason})' if policy.reason else ''}.": policy.allow,
    }
    return [note for note, applies in notes.items() if applies]
