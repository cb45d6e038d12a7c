"""`init` and `contract` print their YAML, or write it to a new file."""

from collections.abc import Sequence
from pathlib import Path

import click

from dbt_gate.cli.reporting import report
from dbt_gate.errors import GateError
from dbt_gate.facts import Json
from dbt_gate.output.console import say

output = click.option(
    "-o", "--output", type=click.Path(dir_okay=False, path_type=Path), help="Write the YAML to this file, which must not exist yet."
)


def hand_over(form: str, text: str, output: Path | None, details: Json, remarks: Sequence[str] = ()) -> None:
    """`remarks` are in the YAML too, so they are only said where that goes to a file."""
    if output:
        try:
            with output.open("x", encoding="utf-8") as file:
                file.write(text)
        except FileExistsError:
            raise GateError(f"{output} exists, and is never overwritten. Name another file, or leave out --output.") from None
        except OSError as error:
            raise GateError(f"{output} cannot be written: {error.strerror}.") from None

    def show(_: Json) -> None:
        if not output:
            click.echo(text, nl=False)
            return
        for line in (f"Wrote {output}.", *remarks):
            say(line)

    report(form, {"yaml": text, "output": output} | details, show)
