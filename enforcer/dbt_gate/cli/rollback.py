from dataclasses import asdict
from datetime import timedelta

import click

from dbt_gate.cli import options
from dbt_gate.cli.reporting import progress, report_written
from dbt_gate.commands import rollback as rolling_back
from dbt_gate.dbt.location import Location
from dbt_gate.dbt.project import Project
from dbt_gate.facts.verdict import INCOMPLETE
from dbt_gate.features.alerts import alert_rollback
from dbt_gate.output.rollback import show_rollback
from dbt_gate.output.verdicts import show_followers


@click.command()
@click.argument("product")
@click.option("--to", "to_run", type=int, metavar="RUN", help="Go back to what this run published. `status --history` lists them.")
@click.option("--dry-run", is_flag=True, help="Show what would be taken back, and change nothing.")
@click.option("--reason", type=options.words, metavar="TEXT", help="Why, for the ledger. Needed unless it is a dry run.")
@options.followers
@options.alerts
@options.lock_timeout
@options.formats()
@options.located
def rollback(
    location: Location,
    product: str,
    to_run: int | None,
    dry_run: bool,
    reason: str | None,
    followers: bool,
    alerts: bool,
    lock_timeout: timedelta,
    form: str,
) -> int:
    """Take back a product's last change: all its tables, gate_status and the queue. Then build its followers again.

    \b
    Example: dbt-gate rollback progress --reason "the catalog was wrong"
    """
    if not reason and not dry_run:
        raise click.UsageError("Missing option '--reason'. It says why, for the ledger.")
    project, request = Project(location), rolling_back.RollbackRequest(product, reason, to_run, dry_run)
    result, followed = rolling_back.rollback(project, request, with_followers=followers, lock_timeout=lock_timeout, progress=progress)
    if alerts and not dry_run:
        alert_rollback(location, product, followed, progress, warn=progress)

    def show(_: object) -> None:
        show_rollback(result)
        show_followers(followed)

    report_written(form, project.target, result | {"followers": asdict(followed)}, show)
    return INCOMPLETE if followed.troubles else 0
