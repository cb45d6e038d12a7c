"""Tell owners of holds, rollbacks, failures, new warnings and recoveries. Nothing here can change a verdict."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress

from dbt_gate.dbt.artifacts import Invocation
from dbt_gate.dbt.location import Location
from dbt_gate.facts.verdict import Followers, Outcome
from dbt_gate.features.alerts import announcing
from dbt_gate.features.alerts.messenger import Messenger, Say, reported, safe_cause
from dbt_gate.features.alerts.routes import Routes
from dbt_gate.session import Session, open_session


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
        with reported(warn, "Alerts failed"), Messenger(location, routes, session, progress, warn) as messenger:
            announcing.announce_error(messenger, location, outcome.error)
            if session and not outcome.error:
                announcing.announce_outcome(messenger, session, outcome)

    try:
        yield announce
    except Exception as error:
        with ExitStack() as stack:
            session = None
            with suppress(Exception):
                session = stack.enter_context(open_session(location, judged_run()))
            announce(session, Outcome(None, error=safe_cause(error)))
        raise


def alert_rollback(location: Location, product: str, followers: Followers, progress: Say, warn: Say) -> None:
    """Call it once the product's rollback is committed. Its next publish is the recovery."""
    routes = Routes()
    if not routes.all:
        return
    with (
        reported(warn, "Alerts failed"),
        open_session(location) as session,
        Messenger(location, routes, session, progress, warn) as messenger,
    ):
        announcing.announce_rollback(messenger, session, product, followers)
