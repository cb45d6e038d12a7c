import click

from dbt_gate.cli import options
from dbt_gate.cli.reporting import report
from dbt_gate.commands.list import listing_of
from dbt_gate.dbt.location import Location
from dbt_gate.dbt.project import Project
from dbt_gate.facts import Json


@click.command("list")
@click.argument("product", required=False)
@click.option("--followers", is_flag=True, help="List what is built after the publish, in place of what comes before it.")
@options.formats()
@options.located
def list_nodes(location: Location, product: str | None, followers: bool, form: str) -> None:
    """Print a dbt selector for each node that a product's publish needs. It needs no warehouse.

    \b
    Example: dbt build --select $(dbt-gate list sales)
    """
    project = Project(location)
    products = [listing_of(project.product(name)) for name in ([product] if product else project.graph.scopes)]

    def show(_: Json) -> None:
        for selector in sorted({selector for each in products for selector in each["followers" if followers else "build"]}):
            click.echo(selector)

    report(form, {"products": products}, show)
