"""Fill the templates. Every value is escaped."""

import re
from datetime import date

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from dbt_gate.facts import Json
from dbt_gate.features.report.drawing import age_bands, months, plot
from dbt_gate.ledger.days import PUBLISHED
from dbt_gate.output.figures import compact, counted, hours, number, percent

#: A longer word would not fit a phone's screen.
LONGEST_UNBROKEN = 24


def page(report: Json) -> str:
    environment = Environment(
        loader=PackageLoader("dbt_gate.features.report"), autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters |= {
        helper.__name__: helper for helper in (compact, counted, hours, number, percent, short_day, long_day, with_code, as_code)
    }
    environment.globals |= {helper.__name__: helper for helper in (age_bands, months, plot)}
    return environment.get_template("report.html").render(report, PUBLISHED=(*PUBLISHED, "mended"))


def with_code(text: str) -> Markup:
    """A message, with what it has in backticks set as code."""
    parts = re.split("`([^`]+)`", text)
    return Markup().join(as_code(part) if place % 2 else part for place, part in enumerate(parts))


def as_code(text: str) -> Markup:
    """A browser would break a line after any hyphen, and so inside a flag or a date."""
    words = [Markup("<span>{}</span>").format(word) if "-" in word and len(word) <= LONGEST_UNBROKEN else word for word in text.split(" ")]
    return Markup("<code>{}</code>").format(Markup(" ").join(words))


def short_day(day: date) -> str:
    return f"{day.day} {day:%b}"


def long_day(day: date) -> str:
    return f"{day:%a} {short_day(day)} {day.year}"
