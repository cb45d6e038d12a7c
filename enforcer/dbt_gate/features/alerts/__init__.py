"""Tell owners of holds, undecided runs, new warnings and recoveries. Nothing here can change a verdict."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import partial

from dbt_gate.commands.status import day_rows
from dbt_gate.dbt.artifacts import Invocation
from dbt_gate.dbt.location import Location
from dbt_gate.errors import GateError
from dbt_gate.facts.verdict import Decision, Outcome, Verdict
from dbt_gate.facts.window import real_now
from dbt_gate.features.alerts.delivery import deliver
from dbt_gate.features.alerts.memory import Memory, Note
from dbt_gate.features.alerts.routes import DEFAULT, Destination, Routes, variable_of
from dbt_gate.features.alerts.troubles import WARNING, Trouble, news, problem, troubles_of
from dbt_gate.features.alerts.wording import Alert, about_error, about_verdict
from dbt_gate.ledger import runs
from dbt_gate.session import Session, open_session

Say = Callable[[str], None]


@contextmanager
def alerting(
    location: Location, wanted: bool, progress: Say, warn: Say, judged_run: Callable[[], Invocation | None]
) -> Iterator[Callable[[Session, Outcome], None]]:
    """Give what to call with a run's outcome. An error that gets out of the block is alerted on, and raised again."""
    routes = Routes()
    if not wanted or not routes.all:
        yield lambda *_: None
        return

    def announce(session: Session | None, outcome: Outcome) -> None:
        with reported(warn, "Alerts failed"):
            Announcer(location, routes, session, progress, warn).announce(outcome)

    try:
        yield announce
    except Exception as error:
        with ExitStack() as stack:
            session = None
            with suppress(Exception):
                session = stack.enter_context(open_session(location, judged_run()))
            announce(session, Outcome(None, error=safe_cause(error)))
        raise


def safe_cause(error: Exception) -> str:
    return str(error) if isinstance(error, GateError) else f"It failed with {type(error).__name__}."


@contextmanager
def reported(warn: Say, what: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        warn(f"{what}, and the verdict stands. {safe_cause(error)}")


class Announcer:
    def __init__(self, location: Location, routes: Routes, session: Session | None, progress: Say, warn: Say) -> None:
        self.routes, self.session, self.progress, self.warn = routes, session, progress, warn
        self.memory = Memory(location, session.store if session else None)
        self.notes: list[Note] = []
        self.told = {}
        # An alert too many is better than none.
        with reported(warn, "Earlier alerts cannot be read"):
            self.told = self.memory.told()

    def announce(self, outcome: Outcome) -> None:
        for destination in self.routes.all:
            troubles = [problem("undecided", outcome.error)] if outcome.error and destination in self.routes.for_errors else []
            if troubles or not outcome.error:
                self.tell(destination, None, troubles, partial(about_error, error=outcome.error))
        for verdict in outcome.verdicts:
            assert self.session
            if not is_repeat(self.session, verdict):
                self.announce_verdict(self.session, verdict)
        with reported(self.warn, "The alerts were not recorded, so they may be sent again"):
            self.memory.keep(self.notes)

    def announce_verdict(self, session: Session, verdict: Verdict) -> None:
        def audience(trouble: Trouble) -> set[Destination]:
            """What keeps a product from its readers is also its owner's business, whoever owns the test."""
            return self.routes.to([trouble.owner or verdict.owner] + ([] if trouble.kind == WARNING else [verdict.owner]))

        def worded(troubles: Sequence[Trouble], kind: str) -> Alert:
            days = day_rows(session, session.project.product(verdict.product)) if kind == "recovery" else {}
            held = sorted(day for day, row in days.items() if day and not row["published_at"])
            return about_verdict(kind, verdict, troubles, held, session.project.target)

        troubles = troubles_of(verdict)
        for owner in {each.owner or verdict.owner for each in troubles if not audience(each)}:
            self.warn(f"{verdict.product}: no alert can be sent. Set {f'{variable_of(owner)} or ' if owner else ''}{DEFAULT}.")
        for destination in self.routes.all:
            theirs = [trouble for trouble in troubles if destination in audience(trouble)]
            # Whoever hears of none of what holds the product must not be told that it has recovered.
            if verdict.publish or any(trouble.kind != WARNING for trouble in theirs):
                self.tell(destination, verdict.product, theirs, partial(worded, theirs))

    def tell(self, destination: Destination, product: str | None, troubles: Sequence[Trouble], worded: Callable[[str], Alert]) -> None:
        told = self.told.get((product, destination.name), frozenset())
        kind, known = news(told, troubles)
        delivery = "none"
        if kind:
            alert, delivery = worded(kind), "failed"
            with reported(self.warn, f"The alert to {destination.name} failed"):
                if why := deliver(alert, destination):
                    raise GateError(f"Cause: {why}. The next run tries again.")
                delivery = "sent"
                self.progress(f"{alert.subject}: {alert.word} alert sent to {destination.name}")
        if kind or known != told:
            self.notes.append(Note(real_now().isoformat(), product, destination.name, kind, delivery, sorted(known)))


def is_repeat(session: Session, verdict: Verdict) -> bool:
    """`enforce` was run again on a build that it has published, as by a retried task, and nothing else is wrong."""
    if verdict.decision is not Decision.undecided or len(verdict.objections) > 1 or verdict.run_id is None:
        return False
    return runs.publish_of(session.store, verdict.product, verdict.publish_id) is not None
