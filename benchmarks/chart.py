"""The contenders as bars."""

from pathlib import Path

from matplotlib import rc_context
from matplotlib.figure import Figure

from benchmarks.timing import Timing

PARTS = {"start_up": ("start-up", "#d9dde3"), "work": ("build and test", "#5c677d"), "publish": ("publish", "#0b6e4f")}


def draw(file: Path, title: str, timings: dict[str, Timing]) -> None:
    names = sorted(timings, key=lambda name: timings[name].total, reverse=True)
    figure = Figure(figsize=(8, 1.5 + 0.45 * len(names)), layout="constrained")
    axes = figure.subplots()
    ends = [0.0] * len(names)
    for part, (label, colour) in PARTS.items():
        seconds = [getattr(timings[name], part) for name in names]
        bars = axes.barh(names, seconds, left=ends, color=colour, label=label)
        ends = [end + more for end, more in zip(ends, seconds, strict=True)]
    axes.bar_label(bars, [f"{timings[name].total:.1f} s" for name in names], padding=4)
    axes.set(title=title, xlabel="Seconds from start to exit")
    axes.set_xlim(0, 1.12 * max(ends))
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(loc="upper right", frameon=False)
    # Text stays text, and the same figures give the same file.
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "dbt_gate"}):
        figure.savefig(file, metadata={"Date": None})
