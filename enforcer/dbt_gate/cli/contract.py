from dataclasses import asdict
from pathlib import Path

import click

from dbt_gate.cli import options
from dbt_gate.cli.yaml_output import hand_over, output
from dbt_gate.dbt.location import Location
from dbt_gate.features.init.draft import as_yaml
from dbt_gate.session import open_session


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
