"""Replay real days through dbt on DuckDB.

Every day is published once, untouched, in one long window. Each later build damages every day and is never published,
so the package's own tests judge each damaged day against the untouched days before it.
"""

import json
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date
from pathlib import Path
from typing import Any

import click
from tests.workshop import DuckDB, Reply, Workshop

Days = dict[str, dict[str, Any]]


@contextmanager
def scratch_project() -> Iterator[Workshop]:
    with tempfile.TemporaryDirectory(prefix="dbt-gate-detection-") as name:
        shop = Workshop(Path(name), DuckDB(Path(name)))
        shop.profile(threads=1)
        yield shop


def publish(shop: Workshop, first: date, days: int) -> None:
    _insist(shop.night(first, days=days))


def judge(shop: Workshop, first: date, days: int) -> dict[str, Days]:
    """Each test's measures, by the test's name."""
    _insist(shop.dbt("build", day=first, days=days))
    measures = {}
    for result in shop.dbt_results():
        kind, _, name, *_ = result["unique_id"].split(".")
        if kind == "test":
            ((text,),) = shop.sql(f"select measures from {result['relation_name']}")
            measures[name] = json.loads(text)["days"]
    return measures


def is_outside(day: dict[str, Any]) -> bool:
    """Of a day that `volume` measured."""
    return day["low"] is not None and not day["low"] <= day["rows"] <= day["high"]


def _insist(reply: Reply) -> None:
    if reply.code:
        raise click.ClickException(f"The replay failed:\n{reply.out}{reply.err}")
