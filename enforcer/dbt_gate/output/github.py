"""GitHub Actions: the publish bit as a step output, and the verdicts as the step's summary."""

import os
import re
from pathlib import Path

from dbt_gate.errors import GateError
from dbt_gate.facts.verdict import Outcome


def append_to(variable: str, text: str) -> None:
    if path := os.environ.get(variable):
        try:
            with Path(path).open("a", encoding="utf-8") as file:
                file.write(text)
        except OSError as error:
            raise GateError(f"The file in {variable} cannot be written: {error.strerror}.") from None


def write_outputs(outcome: Outcome) -> None:
    """`publish` is true only if every product was published, and `publish_<product>` if that one was."""
    bits = {f"publish_{re.sub(r'[^A-Za-z0-9_-]', '_', verdict.product)}": verdict.publish for verdict in outcome.verdicts}
    lines = (f"{name}={str(bit and not outcome.dry_run).lower()}\n" for name, bit in ({"publish": outcome.publish} | bits).items())
    append_to("GITHUB_OUTPUT", "".join(lines))


def write_summary(markdown: str) -> None:
    append_to("GITHUB_STEP_SUMMARY", f"{markdown}\n")
