"""The one command that leads out of a hold. The console, the ledger, `status`, the report and the alerts all take it from here."""

from collections.abc import Iterable, Set
from dataclasses import replace
from datetime import date
from zoneinfo import ZoneInfo

from dbt_gate.facts.graph import reachable
from dbt_gate.facts.product import Product
from dbt_gate.facts.verdict import Verdict
from dbt_gate.facts.window import Window, spans
from dbt_gate.ledger import runs
from dbt_gate.ledger.days import Days
from dbt_gate.ledger.evidence import unpublished_builds
from dbt_gate.session import Session


def with_way_out(session: Session, product: Product, verdict: Verdict, held_days: Iterable[date], in_the_run: Set[str]) -> Verdict:
    """`held_days` are the other days that readers lack. Those next to the verdict's are mended with it."""
    window = verdict.window
    # An option such as --full-refresh is for this product alone, and a backfill takes none.
    if not verdict.next_step or verdict.rebuild_options:
        return verdict
    if window and len(window.days) == 1:
        (span,) = (span for span in spans({*held_days, window.start}) if window.start in span.days)
        verdict = replace(verdict, backfill_command=product.backfill_command(span))
        if len(span.days) > 1 or _is_past(session, window):
            return replace(verdict, rebuild_command=product.backfill_command(span))
    return replace(verdict, rebuild_command=with_others_held(session, product, window, in_the_run).rebuild_command(window))


def with_others_held(session: Session, product: Product, window: Window | None, in_the_run: Set[str] = frozenset()) -> Product:
    """The product, to be rebuilt with those above it that it would wait for, and those below that wait for it."""
    reads = product.graph.products_read

    def neighbours(name: str) -> list[str]:
        above = [other for other in reads[name] if _is_awaited(session, session.project.product(other), window)]
        below = [other for other in reads if name in reads[other]]
        return above + [other for other in below if other in in_the_run or _standing_of(session, other, window) == "held"]

    return replace(product, rebuilt_with=frozenset(reachable([product.name], neighbours)))


def _is_awaited(session: Session, product: Product, window: Window | None) -> bool:
    standing = _standing_of(session, product.name, window if product.declares_window else None)
    return standing != "settled" or bool(unpublished_builds(session.store, [model for model, _ in product.published]))


def _standing_of(session: Session, name: str, window: Window | None) -> str:
    """`held`, `settled` by a publish or a rollback, or `unknown`."""
    literal, where = session.engine.literal, "decision in ('publish', 'hold', 'undecided', 'rollback')"
    if window:
        where += f" and (window_start is null or (window_start < {literal(window.end)} and window_end > {literal(window.start)}))"
    for last in runs.entries(session.store, name, where, limit=1):
        is_settled = last.decision in ("publish", "rollback") or runs.publish_of(session.store, name, str(last.publish_id))
        return "settled" if is_settled else "held"
    return "unknown"


def rebuild_of(session: Session, product: Product, window: Window | None) -> str:
    """For a day or a version that no verdict has a command for."""
    return product.backfill_command(window) if window and _is_past(session, window) else product.rebuild_command(window)


def next_step_of(session: Session, product: Product, entry: runs.Entry) -> str | None:
    """What the console printed for a decision or, once its day is past, the backfill that does the same."""
    if "rebuild" not in entry.details:
        return rebuild_of(session, product, entry.window)
    later = entry.details.get("rebuild_later") if entry.window and _is_past(session, entry.window) else None
    return later or entry.details["rebuild"] or None


def next_steps(session: Session, product: Product, days: Days) -> list[str]:
    """One for each unbroken run of days that are held, or one for a product without a window."""
    rows, literal, steps = days.readers.rows, session.engine.literal, []
    held = [day for day, row in rows.items() if row.last_decision in ("hold", "undecided", "rollback")]
    current = [day for day in held if day is None or days.accumulates or day == days.current]
    for day in [*(span.days[-1] for span in spans(filter(None, current))), *(day for day in current if day is None and not days.windowed)]:
        about = f"window_start <= {literal(day)} and window_end > {literal(day)}" if day else "1 = 1"
        entry = runs.newest(session.store, product.name, rows[day].last_decision, about)
        steps.append(next_step_of(session, product, entry) if entry else None)
    return [step for step in dict.fromkeys(steps) if step]


def _is_past(session: Session, window: Window) -> bool:
    """Whether it lies before yesterday. Only a backfill judges such a day by its own pins, and waives the age of its commits."""
    clock = session.project.clock
    return window.end < clock.now.astimezone(ZoneInfo(clock.window.zone)).date()
