"""`init` and `contract`."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

import click

from dbt_gate.cli import options
from dbt_gate.cli.reporting import report
from dbt_gate.dbt.location import Location
from dbt_gate.errors import GateError
from dbt_gate.facts import Json
from dbt_gate.features.init import scaffold
from dbt_gate.features.init.draft import as_yaml
from dbt_gate.output.console import say
from dbt_gate.session import open_session

output = click.option(
    "-o", "--output", type=click.Path(dir_okay=False, path_type=Path), help="Write the YAML to this file, which must not exist yet."
)


@click.command()
@click.argument("model")
@click.option("--rows", type=click.IntRange(1, 10**12), default=1_000_000, show_default=True, help="The most rows to read of any table.")
@output
@options.formats()
@options.located
def init(location: Location, model: str, rows: int, output: Path | None, form: str) -> None:
    """Profile a built model, and print YAML that gates it, with the evidence for each test.

    \b
    Example: dbt-gate init orders --output models/orders.yml
    """
    with open_session(location) as session:
        found = scaffold(session, model, rows)
    if output and output.suffix in (".yml", ".yaml") and any(output.resolve().is_relative_to(folder) for folder in found.keep_out_of):
        raise GateError(f"{model} already has an entry, and dbt would refuse a second. Leave out --output, and paste into that entry.")
    hand_over(form, as_yaml(found.header, [found.draft]), output, {"rows": found.rows, "models": [asdict(found.draft)]})


@click.group()
def contract() -> None:
    """Turn an Open Data Contract Standard v3 file into dbt YAML, or a product into such a file.

    \b
    Example: dbt-gate contract import orders.odcs.yaml
    """


@contract.command("import")
@click.argument("file", type=click.Path(path_type=Path))
@output
@options.formats()
def import_contract(file: Path, output: Path | None, form: str) -> None:
    """Print dbt YAML for a contract, and list what it could not carry over. It needs no dbt project.

    \b
    Example: dbt-gate contract import orders.odcs.yaml --output models/orders.yml
    """
    from dbt_gate.features.contracts.importing import Importer
    from dbt_gate.features.contracts.reading import read_contract

    drafts, left = Importer(read_contract(file)).run()
    header = ["Imported from a data contract. Its SQL will run in your warehouse, so read it first.", "Not carried over:"]
    text = as_yaml([*header, *(f"- {sentence}" for sentence in left)], drafts)
    hand_over(
        form, text, output, {"models": list(map(asdict, drafts)), "not_carried": left}, [f"Not carried over: {each}" for each in left]
    )


@contract.command("export")
@click.argument("product")
@click.option("--contract-version", type=options.words, default="1.0.0", show_default=True, metavar="TEXT", help="Its `version`.")
@output
@options.formats()
@options.located
def export_contract(location: Location, product: str, contract_version: str, output: Path | None, form: str) -> None:
    """Print a product's published tables and their tests as a contract.

    \b
    Example: dbt-gate contract export progress --output progress.odcs.yaml
    """
    from dbt_gate.features.contracts.exporting import exported

    with open_session(location) as session:
        found = exported(session, product, contract_version)
    hand_over(form, found.to_yaml(), output, {"contract": found.model_dump(by_alias=True, exclude_none=True)})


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
