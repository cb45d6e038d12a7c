"""Measure how often prohibited_fields finds a secret, and how often it cries wolf.

A trial is one made-up column. The rule judges each column on its own, so all trials go through its SQL together.
"""

import csv
import random
import string
import tempfile
import uuid
from collections.abc import Callable
from contextlib import nullcontext
from functools import partial
from itertools import pairwise
from pathlib import Path

import click
from rich.console import Console
from rich.table import Table

from benchmarks.project import GatedProject
from benchmarks.warehouse import DuckDB, postgres

ALARMS = """
{{ config(materialized='table') }}
{% do dbt_gate.prepare_search() %}
with cells as (
    select * from trials where {{ dbt_gate.may_hold_secret('content') }}
),
{{ dbt_gate.finds_in_cells(dbt_gate.prohibited_names([]), []) }}
select distinct column_name from finds
"""
ISSUERS = [("4", 16)] * 8 + [("51", 16), ("55", 16), ("2221", 16), ("34", 15), ("37", 15), ("6011", 16), ("3530", 16), ("62", 16)]
ISSUERS += [("62", 18), ("8110", 16), ("56", 16), ("6759", 19), ("2200", 19)]
WORDS = ["about", "again", "booking", "case", "parcel", "invoice", "number", "order", "payment", "please", "refund", "ticket"]
WORDS += ["account", "delivery", "from", "receipt", "reminder", "sent", "summer", "tracking", "using", "voucher", "with"]
FORMS = ["name=jo&number={}&cvv=123", "J Smith-{}", "{}-12-27", "J SMITH/{}/1227", "%B{}^SMITH/J^2712101?", ";{}=2712101?"]

draw = random.Random(1)
Value = Callable[[], str]
Column = Callable[[], list[str]]


def characters(alphabet: str, count: int) -> str:
    return "".join(draw.choices(alphabet, k=count))


def with_luhn_digit(body: str) -> str:
    total = sum(sum(divmod(int(digit) * (2 - place % 2), 10)) for place, digit in enumerate(reversed(body)))
    return body + str(-total % 10)


def number(length: int = 16, start: str = "") -> str:
    start = start or draw.choice("123456789")
    return start + characters(string.digits, length - len(start))


def card() -> str:
    start, length = draw.choice(ISSUERS)
    return with_luhn_digit(number(length - 1, start))


def mistyped(digits: str) -> str:
    return digits[:-1] + str((int(digits[-1]) + 1) % 10)


def spaced_card() -> str:
    digits = card()
    cuts = [0, 4, 10, 15] if len(digits) == 15 else [*range(0, len(digits), 4), len(digits)]
    return draw.choice(" -").join(digits[start:end] for start, end in pairwise(cuts))


def barcode(length: int) -> str:
    body = number(length - 1)
    return body + str(-sum(int(digit) * (3 - 2 * (place % 2)) for place, digit in enumerate(reversed(body))) % 10)


def token(length: int) -> str:
    return draw.choice(["tok_", "pm_", "card_", "src_"]) + characters(string.ascii_letters + string.digits, length)


def camel_case_name() -> str:
    first, *others = draw.sample(WORDS, 3)
    return draw.choice(["pm_", "card_", "src_"]) + first + "".join(map(str.title, others)) + draw.choice(["", "2026", "V2"])


def series(count: int) -> list[str]:
    start = int(number(start="4"))
    return [str(start + step) for step in range(count)]


def comment(value: str) -> str:
    return " ".join([*draw.sample(WORDS, 3), value, draw.choice(WORDS)])


def values(count: int, value: Value) -> Column:
    return lambda: [value() for _ in range(count)]


def comments(*columns: Column) -> Column:
    return lambda: [comment(value) for column in columns for value in column()]


SECRETS: dict[str, Column] = {
    "1 card in a comment": comments(values(1, card)),
    "1 card in a comment, and the same mistyped in another": lambda: [comment(digits := card()), comment(mistyped(digits))],
    "1 card in a form body, or beside a name or an expiry": lambda: [draw.choice(FORMS).format(card())],
    "1 card in a comment, 3 other 16-digit numbers in others": comments(values(1, card), values(3, number)),
    "1 card in a comment, 100 other 16-digit numbers in others": comments(values(1, card), values(100, number)),
    "the same, the card with spaces or dashes": comments(values(1, spaced_card), values(100, number)),
    "the same, the card after the word `card`": comments(values(1, lambda: f"card {card()}"), values(100, number)),
    "1 card in a comment, 100 of `order <id> shipped`": lambda: [comment(card()), *(f"order {id} shipped" for id in series(100))],
    "3 bare cards": values(3, card),
    "20 bare cards, 2 mistyped ones": lambda: [*values(20, card)(), *values(2, partial(number, start="4"))()],
    "30 bare cards, 70 bare ids": lambda: [*values(30, card)(), *values(70, number)()],
    "1 bare card, 100 bare ids": lambda: [card(), *values(100, number)()],
    "1 token of 24 characters": comments(values(1, partial(token, 24))),
    "1 token of 14 characters": comments(values(1, partial(token, 14))),
}
HARMLESS: dict[str, Column] = {
    "100 uuids": values(100, lambda: str(uuid.UUID(int=draw.getrandbits(128), version=4))),
    "100 hashes": values(100, lambda: draw.choice(["", "src_", "card_"]) + characters("0123456789abcdef", 32)),
    "100 decimals": values(100, lambda: f"{draw.uniform(0, 90):.16f}"),
    "100 timestamps, in microseconds or as 14 digits": values(100, lambda: draw.choice([number(16, "17"), number(14, "2026")])),
    "100 phone numbers": values(100, lambda: "+" + number(draw.randint(11, 15))),
    "100 names like `pm_orderReminderSent`": values(100, camel_case_name),
    "3 links with a 16-digit id": values(3, lambda: f"https://example.com/{draw.choice(['post/', '?id='])}{number()}"),
    "3 barcodes, EAN-13 or GTIN-14": values(3, lambda: barcode(draw.choice([13, 14]))),
    "3 IMEIs": values(3, lambda: with_luhn_digit(number(14, draw.choice(["35", "86", "01"])))),
    **{f"{count} serial ids that start with 4": partial(series, count) for count in (1, 2, 100)},
    **{f"{count} random 16-digit ids": values(count, number) for count in (1, 3, 10, 100)},
    "3 ids like `ORD-<random id>`": values(3, lambda: f"ORD-{number()}"),
    **{f"{count} random 18- or 19-digit ids": values(count, lambda: number(draw.choice([18, 19]))) for count in (1, 100)},
    "2 of `order <random id> shipped`": values(2, lambda: f"order {number()} shipped"),
    "10 of `order <random id> shipped`": values(10, lambda: f"order {number()} shipped"),
    **{f"{count} random 16-digit ids in comments": comments(values(count, number)) for count in (3, 10, 100)},
}


def write_trials(file: Path, trials: int) -> None:
    with file.open("w", newline="") as out:
        writer = csv.writer(out)
        for kind, column in enumerate((SECRETS | HARMLESS).values()):
            for trial in range(trials):
                writer.writerows((row, f"{kind}.{trial}", value) for row, value in enumerate(column()))


def alarms_by_kind(engine: str, trials: int) -> dict[int, int]:
    with (
        tempfile.TemporaryDirectory() as name,
        postgres() if engine == "postgres" else nullcontext(DuckDB(Path(name, "trials.duckdb"))) as warehouse,
    ):
        folder = Path(name)
        folder.chmod(0o755)  # The PostgreSQL server may run as another user.
        write_trials(folder / "trials.csv", trials)
        warehouse.run(
            "create table trials (row_id integer, column_name text, content text)",
            f"copy trials from '{folder / 'trials.csv'}' (format csv, header false)",
        )
        project = GatedProject(folder, warehouse)
        project.write("models/alarms.sql", ALARMS)
        project.dbt("run")
        return dict(warehouse.run("select cast(split_part(column_name, '.', 1) as integer), count(*) from gated.alarms group by 1"))


@click.command("secrets", help=__doc__)
@click.option("--engine", type=click.Choice(["duckdb", "postgres"]), default="duckdb")
@click.option("--trials", default=5000, help="Columns of each kind.")
def command(engine: str, trials: int) -> None:
    alarms = alarms_by_kind(engine, trials)
    table = Table("A column of", "Should alarm", f"Alarms in {trials:,}", "Rate")
    for kind, title in enumerate(SECRETS | HARMLESS):
        count = alarms.get(kind, 0)
        table.add_row(title, "yes" if title in SECRETS else "no", f"{count:,}", f"{count / trials:.1%}")
    Console(width=140).print(table)
