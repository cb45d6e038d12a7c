from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

import click

from dbt_gate.cli import options
from dbt_gate.cli.reporting import report
from dbt_gate.cli.yaml_output import hand_over, output
from dbt_gate.dbt.location import Location
from dbt_gate.dbt.project import Project
from dbt_gate.errors import GateError
from dbt_gate.facts.graph import Graph
from dbt_gate.features.init import named_models, scaffold, selected_models
from dbt_gate.features.init.draft import as_yaml
from dbt_gate.features.init.setup import Setup, set_up
from dbt_gate.output.console import say
from dbt_gate.session import connected


@click.command()
@click.argument("models", nargs=-1)
@click.option("-s", "--select", multiple=True, metavar="SELECTOR", help="Draft for the models that dbt selects with this.")
@click.option("--exclude", multiple=True, metavar="SELECTOR", help="Leave these out of --select.")
@click.option("--rows", type=click.IntRange(1, 10**12), default=1_000_000, show_default=True, help="The most rows to read of any table.")
@output
@options.formats()
@options.located
def init(
    location: Location, models: Sequence[str], select: Sequence[str], exclude: Sequence[str], rows: int, output: Path | None, form: str
) -> None:
    """Set a project up: write macros/dbt_gate.sql, and print the config that gates a folder.

    With models, profile their tables and print YAML that gates them, with the evidence for each test.

    \b
    Examples: dbt-gate init
              dbt-gate init orders --output models/orders.yml
              dbt-gate init --select marts
    """
    if exclude and (models or not select):
        raise click.UsageError("--exclude goes with --select. Beside it, put several selectors in quotes: --exclude 'a b'.")
    if not models and not select:
        if output:
            raise click.UsageError("--output is for a draft, so name a model or pass --select.")
        project = Project(location)
        setup = set_up(project)
        report(form, asdict(setup), lambda _: show_setup(setup, project.graph))
        return

    project = Project(location)
    # As in dbt, the words after --select are more selectors.
    ids = selected_models(project, [*select, *models], exclude) if select else named_models(project, models)
    with connected(project) as session:
        found = scaffold(session, ids, rows)
    if (
        output
        and found.described
        and output.suffix in (".yml", ".yaml")
        and any(map(output.resolve().is_relative_to, found.parsed_folders))
    ):
        raise GateError(
            f"{found.described[0]} already has an entry, and dbt would refuse a second. Leave out --output, and paste into that entry."
        )
    details = {"rows": found.rows, "models": list(map(asdict, found.drafts)), "left_out": found.left_out}
    hand_over(form, as_yaml(found.header, found.drafts), output, details, [f"Left out: {why}" for why in found.left_out])


def show_setup(setup: Setup, graph: Graph) -> None:
    say(f"Wrote {setup.macro_file}." if setup.written else "No file was written or changed.")
    for line in (*setup.edits, *setup.steps):
        say(line)
    if setup.config:
        say("\nOne flag gates a model, a folder or the project. In dbt_project.yml:\n")
        say(setup.config)
    for name, config in setup.package_configs.items():
        say(f"The same gates the installed package {name}:\n")
        say(config)
    say(f"Next, `{graph.command('build --dry-run')}` shows what a publish would change.")
    say(f"`{graph.command('init --select FOLDER')}` drafts rules.")
