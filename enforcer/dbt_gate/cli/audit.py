import click

from dbt_gate.cli import options, reporting
from dbt_gate.dbt.location import Location
from dbt_gate.features import audit as auditing
from dbt_gate.output.audit import show_audit
from dbt_gate.session import open_session


@click.command()
@click.option("--strict", is_flag=True, help="Exit 1 if there is anything to mend, for CI.")
@options.formats()
@options.located
def audit(location: Location, strict: bool, form: str) -> int:
    """Show where the gate is weak: gaps, mutes, loosened limits and allowances.

    \b
    Example: dbt-gate audit --strict
    """
    with open_session(location) as session:
        result = auditing.audit(session)
    reporting.report(form, result, show_audit)
    return 1 if strict and result["problems"] else 0
