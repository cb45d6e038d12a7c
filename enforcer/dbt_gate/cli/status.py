import time
from datetime import date, timedelta

import click

from dbt_gate.cli import options
from dbt_gate.cli.reporting import report
from dbt_gate.commands import status as reading
from dbt_gate.dbt.location import Location
from dbt_gate.errors import GateError
from dbt_gate.facts import Json
from dbt_gate.output.listings import show_status
from dbt_gate.session import open_session

POLL_SECONDS = 30


@click.command()
@click.argument("product", required=False)
@click.option("--history", is_flag=True, help="List the ledger, with what changed between runs.")
@click.option("--limit", type=click.IntRange(1), default=100, show_default=True, help="How many decisions --history lists.")
@click.option("--require", type=options.day, help="Exit 0 if this day is published, and 1 if not.")
@click.option("--wait", type=options.duration, default="0s", help="With --require: keep asking for this long.")
@options.formats()
@options.located
def status(location: Location, product: str | None, history: bool, limit: int, require: date | None, wait: timedelta, form: str) -> int:
    """Show what readers have, held and missing days, open queue rows and recent decisions.

    \b
    Example: dbt-gate status progress --require 2026-03-03 --wait 2h
    """
    deadline = time.monotonic() + wait.total_seconds()
    while True:
        # A connection for each look, since a DuckDB file that we kept open could never be published to.
        with open_session(location) as session:
            products = [session.project.product(name) for name in ([product] if product else session.project.graph.scopes)]
            result: Json = {"products": [reading.status(session, each, limit if history else None) for each in products]}
            if require:
                publishing = [each for each in products if each.published]
                if not publishing:
                    raise GateError("--require needs a product that publishes a table.")
                result["required"] = {
                    "day": require,
                    "published": all(reading.is_published(session, each, require) for each in publishing),
                }
        published = not require or result["required"]["published"]
        if published or time.monotonic() >= deadline:
            report(form, result, show_status)
            return 0 if published else 1
        time.sleep(max(0, min(POLL_SECONDS, deadline - time.monotonic())))
