import click

from dbt_gate.dbt.bundled import package_folder


@click.command()
def package() -> None:
    """Print the folder of the dbt package that came with this install, for a `local:` entry in packages.yml.

    \b
    Example: echo "packages: [local: '$(dbt-gate package)']" > packages.yml
    """
    click.echo(package_folder())
