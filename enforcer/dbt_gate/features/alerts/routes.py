"""Who is told. URLs hold secrets, so they come from the environment and are only ever named by their place in it."""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass, field

DEFAULT = "DBT_GATE_ALERT_URLS"


@dataclass(frozen=True)
class Destination:
    variable: str
    position: int
    url: str = field(repr=False)

    @property
    def name(self) -> str:
        return f"{self.variable}[{self.position}]"


def variable_of(owner: str) -> str:
    return f"{DEFAULT}_{re.sub(r'[^A-Z0-9]+', '_', owner.upper()).strip('_')}"


class Routes:
    def __init__(self) -> None:
        self.by_variable: dict[str, list[Destination]] = {}
        known: dict[str, Destination] = {}
        for variable, value in sorted(os.environ.items()):
            if (variable == DEFAULT or variable.startswith(f"{DEFAULT}_")) and value.strip():
                # A URL may have commas of its own. One that is listed twice is one destination.
                urls = re.split(r"[\s,;]+(?=[\w+.-]+://)", value.strip(" \t\r\n,;"))
                self.by_variable[variable.upper()] = [known.setdefault(url, Destination(variable, n, url)) for n, url in enumerate(urls, 1)]
        self.all = list(known.values())

    def to(self, owners: Iterable[str | None]) -> set[Destination]:
        """Each owner's own URLs, or else the default ones."""
        fallback = self.by_variable.get(DEFAULT, [])
        return {each for owner in owners for each in self.by_variable.get(variable_of(owner or ""), fallback)}

    @property
    def for_errors(self) -> set[Destination]:
        """An error that stops all deciding has no owner."""
        return set(self.by_variable.get(DEFAULT, self.all))
