"""What the report says, as plain data. `--format json` prints this."""

from collections import Counter
from collections.abc import Mapping, Sequence

from dbt_gate.facts import Json
from dbt_gate.facts.product import Product
from dbt_gate.features.audit import matrix
from dbt_gate.features.audit.history import History, PastDecision, read_history
from dbt_gate.features.audit.inventory import declared_tests
from dbt_gate.features.audit.service import TREND_DAYS, batches, service
from dbt_gate.features.reach import readers_below
from dbt_gate.features.report.attention import attention_to, first_sentence, worst_first
from dbt_gate.features.report.calendar import calendar_of
from dbt_gate.features.report.series import series_of
from dbt_gate.features.report.troubles import Troubles
from dbt_gate.followers.ledger import read_follower_states
from dbt_gate.followers.stale import FollowerState
from dbt_gate.ledger.built_on import outdated_by_rollbacks
from dbt_gate.ledger.days import PUBLISHED
from dbt_gate.queue.upkeep import open_rows
from dbt_gate.session import Session

#: The most runs that are listed for one product and, roughly, for all. A stream or a large project would fill many megabytes.
_MOST_RUNS, _MOST_RUNS_IN_ALL = 200, 2000
_NEWEST_RUNS = 5


def contents(session: Session, days: int) -> Json:
    project = session.project
    products = [project.product(name) for name in project.graph.scopes]
    most_runs = min(_MOST_RUNS, max(2 * _NEWEST_RUNS, _MOST_RUNS_IN_ALL // max(1, len(products))))
    states = read_follower_states(session.store)
    described = [_about(session, product, read_history(session, product, days), states, most_runs) for product in products]
    return {
        "project": project.graph.project_name,
        "target": project.target,
        "build_command": project.graph.command("build"),
        "now": project.clock.now,
        "zone": project.clock.window.zone,
        "days": days,
        "need_attention": sum(product["needs_attention"] for product in described),
        "products": sorted(described, key=worst_first),
        "matrix": matrix(project, products, declared_tests(project, products)),
    }


def _about(session: Session, product: Product, history: History, states: Mapping[str, FollowerState], most_runs: int) -> Json:
    days, graph = history.days, product.graph
    troubles = Troubles(session, product, days)
    today = troubles.current() | {
        "day": days.current,
        "published": days.state in PUBLISHED,
        "newest_day": days.readers.newest_day,
        "readers_have": days.readers_have,
    }
    earlier = troubles.earlier()
    mistakes = [mistake for model in product.models.values() for mistake in model.mistakes]
    followers = graph.followers_of(model.id for model, _ in product.published)
    stale = {graph.nodes[node].label: states[node].failed for node in sorted(followers) if node in states and states[node].owed_since}
    outdated_by = outdated_by_rollbacks(session.store, product)
    attention = attention_to(today, earlier, mistakes, stale, sorted({each["product"] for each in outdated_by}))
    decisions = [each for each in reversed(history.decisions) if each.day >= history.span.start and not each.repeat]
    return {
        "name": product.name,
        "owner": product.owner,
        "runbook": product.runbook,
        "tables": [table.label for table in days.readers.tables],
        "mistakes": mistakes,
        "condition": attention.condition,
        "needs_attention": attention.needed,
        "summary": attention.summary,
        "today": today,
        "earlier": earlier,
        "owed": sorted(stale),
        "outdated_by": outdated_by,
        "touches": list(map(vars, readers_below(session.project, product))) if attention.needed else [],
        "calendar": calendar_of(history),
        **service(history),
        "judged_rows": sum(counts["input"] for each in batches(history.recent(TREND_DAYS)) for counts in each.entry.counts.values()),
        "series": series_of(product, history),
        "reasons": reasons(history),
        "queues": queues(session, product),
        "run_count": len(decisions),
        "runs": [_run(each, troubles) for each in _worth_listing(decisions, most_runs)],
    }


def _worth_listing(decisions: Sequence[PastDecision], most: int) -> list[PastDecision]:
    """`decisions` are newest first. After the newest few, plain publishes make way for all others."""
    newest, rest = decisions[:_NEWEST_RUNS], decisions[_NEWEST_RUNS:]
    kept = sorted(rest, key=lambda each: each.stands and not each.entry.notes)[: most - len(newest)]
    return [*newest, *sorted(kept, key=lambda each: -each.entry.run_id)]


def _run(decision: PastDecision, troubles: Troubles) -> Json:
    entry = decision.entry
    told = ("run_id", "decision", "decided_at", "message", "allowed", "reason", "actor", "counts")
    return {name: getattr(entry, name) for name in told} | {
        "window": entry.window and str(entry.window),
        "now": decision.now,
        "rolled_back": decision.rolled_back,
        "notes": entry.notes,
        "cause": first_sentence(entry.details.get("problems", [])) if entry.decision != "rollback" else "",
        "findings": troubles.findings_of(decision),
    }


def reasons(history: History) -> list[Json]:
    rows: Counter[tuple[str, str]] = Counter()
    for verdict in batches(history.recent()):
        for model, counts in verdict.entry.details["reasons"].items():
            rows.update({(model, reason): count for reason, count in counts.items()})
    return [{"model": model, "reason": reason, "rows": count} for (model, reason), count in rows.most_common()]


def queues(session: Session, product: Product) -> list[Json]:
    return [
        {
            "model": label,
            "open": ages.total(),
            "oldest_days": max(ages),
            "limit_days": session.project.queue_limit.days,
            "ages": [{"days": days, "rows": count} for days, count in sorted(ages.items())],
        }
        for label, ages in open_rows(session.engine, product, session.project.clock.now).items()
    ]
