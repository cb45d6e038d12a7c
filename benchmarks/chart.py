"""The contenders as bars."""

from pathlib import Path

from matplotlib import rc_context
from matplotlib.figure import Figure

from benchmarks.timing import Timing


def draw(file: Path, title: str, timings: dict[str, Timing]) -> None:
    names = sorted(timings, key=lambda name: timings[name].work, reverse=True)
    work = [timings[name].work for name in names]
    figure = Figure(figsize=(8, 1.3 + 0.4 * len(names)), layout="constrained")
    axes = figure.subplots()
    axes.barh(names, work, color=["#0b6e4f" if name.startswith("dbt_gate") else "#5c677d" for name in names])
    start_up = axes.barh(names, [timings[name].start_up for name in names], left=work, color="#d9dde3", label="start-up")
    axes.bar_label(start_up, [f"{seconds:.1f} s" for seconds in work], padding=4)
    axes.set(title=title, xlabel="Seconds. The figure beside each bar leaves out start-up.")
    axes.margins(x=0.1)
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(loc="upper right", frameon=False)
    # Text stays text, and the same figures give the same file.
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "dbt_gate"}):
        figure.savefig(file, metadata={"Date": None})
