"""Run things in turn, and take medians."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import astuple, dataclass
from pathlib import Path
from statistics import median

NO_TELEMETRY = {
    "DO_NOT_TRACK": "1",
    "DBT_SEND_ANONYMOUS_USAGE_STATS": "false",
    "SODA_CORE_TELEMETRY_ENABLED": "false",
    "GX_ANALYTICS_ENABLED": "false",
}


@dataclass(frozen=True)
class Timing:
    """Seconds from start to exit, and the parts of them that went into the work itself and into publishing it."""

    total: float
    work: float
    publish: float = 0

    @property
    def start_up(self) -> float:
        return self.total - self.work - self.publish


def progress(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def run_command(command: Sequence[str | Path], folder: Path, exit_code: int = 0) -> tuple[float, str]:
    """Give the seconds that a command took, and what it printed."""
    started = time.perf_counter()
    done = subprocess.run(command, cwd=folder, env=os.environ | NO_TELEMETRY, capture_output=True, text=True)
    seconds = time.perf_counter() - started
    if done.returncode != exit_code:
        output = (done.stdout + done.stderr)[-4000:]
        raise SystemExit(f"{' '.join(map(str, command))} exited with {done.returncode}, not {exit_code}:\n{output}")
    return seconds, done.stdout


def in_turn(contenders: Mapping[str, Callable[[], Timing]], runs: int) -> dict[str, Timing]:
    """The medians of each contender. They take turns, so that a slow minute falls on all of them."""
    timings: dict[str, list[Timing]] = {name: [] for name in contenders}
    for run in range(1, runs + 1):
        for name, contender in contenders.items():
            timing = contender()
            timings[name].append(timing)
            progress(f"  run {run} of {runs}, {name}: {timing.work:.2f} s and {timing.publish:.2f} s of {timing.total:.2f} s")
    return {name: Timing(*map(median, zip(*map(astuple, taken), strict=True))) for name, taken in timings.items()}
