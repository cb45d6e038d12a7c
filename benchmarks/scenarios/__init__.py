"""One module for each question that the benchmark answers."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Setup:
    rows: int
    runs: int
    peers: bool
    folder: Path
