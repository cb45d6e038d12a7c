"""Send each destination what is news to it, and remember that."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from dbt_gate.dbt.location import Location
from dbt_gate.errors import GateError
from dbt_gate.facts.window import real_now
from dbt_gate.features.alerts.delivery import deliver
from dbt_gate.features.alerts.memory import Memory, Note
from dbt_gate.features.alerts.routes import Destination, Routes
from dbt_gate.features.alerts.troubles import Topic, Trouble, news
from dbt_gate.features.alerts.wording import Alert
from dbt_gate.session import Session

Say = Callable[[str], None]


def safe_cause(error: Exception) -> str:
    return str(error) if isinstance(error, GateError) else f"It failed with {type(error).__name__}."


@contextmanager
def reported(warn: Say, what: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        warn(f"{what}, and the verdict stands. {safe_cause(error)}")


class Messenger:
    """What was told is stored as its `with` block ends."""

    def __init__(self, location: Location, routes: Routes, session: Session | None, progress: Say, warn: Say) -> None:
        self.routes, self.warn = routes, warn
        self._progress = progress
        self._memory = Memory(location, session.store if session else None)
        self._notes: list[Note] = []
        self._told = {}
        # An alert too many is better than none.
        with reported(warn, "Earlier alerts cannot be read"):
            self._told = self._memory.told()

    def __enter__(self) -> "Messenger":
        return self

    def __exit__(self, *_: object) -> None:
        with reported(self.warn, "The alerts were not recorded, so they may be sent again"):
            self._memory.keep(self._notes)

    def told(self, destination: Destination, product: str | None) -> frozenset[str]:
        return self._told.get((product, destination.name), frozenset())

    def tell(
        self, destination: Destination, product: str | None, topic: Topic, troubles: Sequence[Trouble], worded: Callable[[str], Alert]
    ) -> str | None:
        """Give the kind of alert that was due, if one was. `worded` makes an alert of that kind."""
        told = self.told(destination, product)
        kind, known = news(topic, told, troubles)
        delivery = "failed" if kind else "none"
        if kind:
            with reported(self.warn, f"The alert to {destination.name} failed"):
                alert = worded(kind)
                delivery = "sent" if deliver(alert, destination) else "none"
            if delivery == "sent":
                self._progress(f"{alert.subject}: {alert.word} alert sent to {destination.name}")
        if delivery != "failed":
            self._told[product, destination.name] = known
        if kind or known != told:
            noted_kind = None if delivery == "none" else kind
            self._notes.append(Note(real_now().isoformat(), product, destination.name, noted_kind, delivery, sorted(known)))
        return kind
