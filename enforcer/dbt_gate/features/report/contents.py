"""What the report says, as plain data. `--format json` prints this."""

from collections import Counter
from datetime import date

from dbt_gate.facts import Json
from dbt_gate.facts.product import Product
from dbt_gate.features.audit import matrix
from dbt_gate.features.audit.history import History, Run, read_history
from dbt_gate.features.audit.inventory import declared_tests
from dbt_gate.features.audit.service import PUBLISHED, batches, runs_by_day, service, state_of
from dbt_gate.features.report.series import series_of
from dbt_gate.output.verdicts import GRAVEST_FIRST
from dbt_gate.queue.upkeep import open_rows
from dbt_gate.session import Session

#: Per product. A stream that is gated every few minutes would otherwise fill megabytes.
RUNS_LISTED = 200


def contents(session: Session, days: int) -> Json:
    project = session.project
    now, window = project.clock.now, project.clock.window
    products = [project.product(name) for name in project.graph.scopes]
    return {
        "project": project.graph.project_name,
        "target": project.target,
        "now": now,
        "zone": window.zone,
        "days": days,
        "products": [about(session, product, read_history(session, product, days)) for product in products],
        "matrix": matrix(project, products, declared_tests(project, products)),
    }


def about(session: Session, product: Product, history: History) -> Json:
    by_day = runs_by_day(history)
    known = {day for day, runs in by_day.items() if runs} | history.served
    states = {day: state_of(by_day[day], day in history.served) for day in {*history.span.days, *known, history.due}}
    began = min(known | set(history.first.days if history.first else ()), default=date.max)
    last = by_day[history.due][-1] if by_day[history.due] else None
    runs = [run for run in reversed(history.runs) if run.day >= history.span.start]
    return {
        "name": product.name,
        "owner": product.owner,
        "runbook": product.runbook,
        "tables": [publish.table.label for _, publish in product.published],
        "mistakes": [mistake for model in product.models.values() for mistake in model.mistakes],
        "today": {
            "day": history.due,
            "state": states[history.due],
            "published": states[history.due] in PUBLISHED,
            "newest_day": max((day for day, state in states.items() if state in PUBLISHED), default=None),
            "findings": run_json(last)["findings"] if last else [],
            "problems": last.entry.details["problems"] if last else [],
        },
        "calendar": [
            {"day": day, "state": states[day], "run_id": by_day[day][-1].entry.run_id if by_day[day] else None}
            for day in history.span.days
            if day >= began
        ],
        **service(history),
        "series": series_of(product, history),
        "reasons": reasons(history),
        "queues": queues(session, product),
        "run_count": len(runs),
        "runs": [run_json(run) for run in runs[:RUNS_LISTED]],
    }


def run_json(run: Run) -> Json:
    def gravity(finding: Json) -> tuple[int, str, str]:
        return (*GRAVEST_FIRST, "skipped", "pass").index(finding["outcome"]), finding["model"], finding["check"]

    entry = run.entry
    told = ("run_id", "decision", "decided_at", "message", "allowed", "reason", "actor", "counts")
    return {name: getattr(entry, name) for name in told} | {
        "window": entry.window and str(entry.window),
        "now": run.now,
        "rolled_back": run.rolled_back,
        "findings": [
            {name: value for name, value in finding.items() if name not in ("slot", "measures")}
            for finding in sorted(run.findings, key=gravity)
        ],
    }


def reasons(history: History) -> list[Json]:
    rows: Counter[tuple[str, str]] = Counter()
    for run in batches(history.recent()):
        for model, counts in run.entry.details["reasons"].items():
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
