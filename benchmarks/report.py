"""A scenario's results: on the console, and in the manual."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from benchmarks.timing import Timing


@dataclass(frozen=True)
class Target:
    name: str
    measured: float
    limit: float

    def __str__(self) -> str:
        return f"{self.name}: **{self.measured:.2f}** (target: at most {self.limit:g}, {'met' if self.met else '**missed**'})"

    @property
    def met(self) -> bool:
        return self.measured <= self.limit


@dataclass(frozen=True)
class Result:
    header: list[str]
    rows: list[list[str]]
    targets: list[Target]
    chart: dict[str, Timing] = field(default_factory=dict)

    def markdown(self) -> str:
        alignment = ["---"] + ["---:"] * (len(self.header) - 1)
        table = [f"| {' | '.join(cells)} |" for cells in (self.header, alignment, *self.rows)]
        return "\n".join([*table, "", *(f"- {target}" for target in self.targets)]).strip()


def record(page: Path, scenario: str, text: str) -> None:
    """Replace what stands between the scenario's two markers."""
    opening, closing = f"<!-- {scenario} -->", f"<!-- /{scenario} -->"
    updated, found = re.subn(f"{opening}.*?{closing}", lambda _: f"{opening}\n{text}\n{closing}", page.read_text(), flags=re.DOTALL)
    if not found:
        raise SystemExit(f"{page} has no place for these figures. Add the lines {opening} and {closing}.")
    page.write_text(updated)
