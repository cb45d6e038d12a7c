"""A scenario's results: on the console, and in the manual."""

import os
import platform
import re
from dataclasses import dataclass, field
from importlib.metadata import version

from rich.console import Console
from rich.markdown import Markdown

from benchmarks.project import ROOT
from benchmarks.timing import Timing

PAGE = ROOT / "docs/performance.md"


@dataclass(frozen=True)
class Target:
    name: str
    measured: float
    limit: float

    def markdown(self, with_limit: bool) -> str:
        limit = f" (target: at most {self.limit:g}, {'met' if self.met else '**missed**'})" if with_limit else ""
        return f"- {self.name}: **{self.measured:.2f}**{limit}"

    @property
    def met(self) -> bool:
        return self.measured <= self.limit


@dataclass(frozen=True)
class Result:
    header: list[str]
    rows: list[list[str]]
    targets: list[Target]
    chart: dict[str, Timing] = field(default_factory=dict)

    def markdown(self, with_limits: bool) -> str:
        alignment = ["---"] + ["---:"] * (len(self.header) - 1)
        table = [f"| {' | '.join(cells)} |" for cells in (self.header, alignment, *self.rows)]
        return "\n".join([*table, "", *(target.markdown(with_limits) for target in self.targets)]).strip()


def show(scenario: str, result: Result, recording: bool) -> None:
    machine = f"{os.cpu_count()} cores ({platform.system()}, {platform.machine()}), dbt-core {version('dbt-core')}"
    Console().print(Markdown(f"## {scenario}\n{result.markdown(with_limits=True)}\n\nOn {machine}."))
    if recording:
        _record(scenario, result)


def _record(scenario: str, result: Result) -> None:
    """Replace what stands between the scenario's two markers, if the page has them."""
    opening, closing = f"<!-- {scenario} -->", f"<!-- /{scenario} -->"
    figures = f"{opening}\n{result.markdown(with_limits=False)}\n{closing}"
    PAGE.write_text(re.sub(f"{opening}.*?{closing}", lambda _: figures, PAGE.read_text(), flags=re.DOTALL))
    if result.chart:
        # Imported late, so that it does not count towards a scenario's memory.
        from benchmarks.chart import draw

        draw(PAGE.with_suffix(".svg"), "The whole night, on PostgreSQL", result.chart)
