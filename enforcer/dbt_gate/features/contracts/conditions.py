"""A contract's SQL rule, as a condition on one row."""

import re
from collections.abc import Iterator
from typing import ClassVar

import sqlglot
from sqlglot import exp
from sqlglot.dialects.postgres import Postgres
from sqlglot.errors import SqlglotError

from dbt_gate.features.contracts import NotImported
from dbt_gate.features.contracts.columns import Field, Names
from dbt_gate.features.init.quoting import JINJA

_SOURCE = r"\s+from\s+(?P<table>[^\s(),;]+)(?:\s+(?:as\s+)?(?!where\b)(?P<alias>\w+))?"
_COUNT, _LABEL = r"count\s*\(\s*[*1]\s*\)", r"""(?:\s+(?:as\s+)?(?!from\b)(?:\w+|"[^"]+"|`[^`]+`))?"""
#: The ways to count the rows that meet a condition.
_FORMS = [
    rf"select\s+{_COUNT}{_LABEL}{_SOURCE}\s+where\b\s*(?P<condition>.+)",
    rf"select\s+{_COUNT}\s*filter\s*\(\s*where\b\s*(?P<condition>.+)\){_LABEL}{_SOURCE}",
    rf"select\s+count_?if\s*\((?P<condition>.+)\){_LABEL}{_SOURCE}",
]
#: The placeholders of the standard and of datacontract-cli.
_PLACEHOLDER = re.compile(r"\$?\{(\w+)\}")
#: Each is spelt as a name while the SQL is parsed.
_AS_NAME = re.compile(r"_dbt_gate_(\w+?)_placeholder")
_OF_TABLE, _OF_COLUMN = ("{object}", "{table}", "{model}"), ("{property}", "{column}", "{field}")

# What PostgreSQL, DuckDB and Spark all read.
_SIGNS = re.compile(r"[-+*/%=<>(),.]|<>|[<>!]=|::|\|\||[\d.].*|'.*'", re.DOTALL)
_WORDS = re.compile(
    "and|or|not|is|null|true|false|in|between|i?like|escape|case|when|then|else|end|as|distinct|from|for|both|leading|trailing"
    "|current_date|current_timestamp|interval|(year|month|week|day|hour|minute|second)s?|date|time|timestamp"
    "|text|varchar|char|boolean|smallint|int|integer|bigint|decimal|numeric|real|float|double|precision"
)
_FUNCTIONS = re.compile(
    "abs|cast|ceil|ceiling|char_length|coalesce|concat|date_part|date_trunc|exp|extract|floor|greatest|least|left|length|ln|lower|lpad"
    "|ltrim|md5|mod|now|nullif|position|power|replace|reverse|right|round|rpad|rtrim|sign|split_part|sqrt|substr|substring|trim|upper"
)


class _AnyQuotes(Postgres):
    class Tokenizer(Postgres.Tokenizer):
        IDENTIFIERS: ClassVar = ['"', "`"]


def condition_of(query: str, names: Names, under: Field | None) -> tuple[str, str | None]:
    """The condition of the rows that the query counts, and why it might not run, if it might not. `under` is the rule's column."""
    if JINJA.search(query):
        raise NotImported("it has Jinja, which could read the project's secrets")
    plain = _on_one_line(_PLACEHOLDER.sub(r"_dbt_gate_\1_placeholder", query)).rstrip("; ")
    found = next(filter(None, (re.fullmatch(form, plain, re.IGNORECASE | re.DOTALL) for form in _FORMS)), None)
    if not found or not _is_own(found["table"], names) or not is_about_one_row(found["condition"]):
        raise NotImported("only `select count(*) from {object} where <a condition on one row>` can be a rule. Make it a singular test")

    # The text stays as it was written, since sqlglot would spell functions for one engine.
    condition = found["condition"].strip()
    written, others, place = "", "", 0
    for start, end, column in sorted(_columns_in(condition, names, found["alias"], under), key=lambda span: span[0]):
        written += condition[place:start] + column.sql
        others += f"{condition[place:start]} 1 "
        place = end
    doubt = next(_doubts_about(others + condition[place:]), None)
    return _as_written(written + condition[place:]), doubt and _as_written(doubt)


def is_about_one_row(condition: str) -> bool:
    """And is one whole expression."""
    try:
        (parsed,) = sqlglot.parse(condition, _AnyQuotes)
    except (SqlglotError, ValueError):
        return False
    return isinstance(parsed, exp.Condition | exp.Paren) and not parsed.find(exp.Query, exp.Window)


def _on_one_line(sql: str) -> str:
    """And without comments. Empty if it is not SQL."""
    text, place = "", 0
    try:
        for token in sqlglot.tokenize(sql, _AnyQuotes):
            text += " " * (token.start > place) + sql[token.start : token.end + 1]
            place = token.end + 1
    except SqlglotError:
        return ""
    return text.strip()


def _as_written(text: str) -> str:
    return _AS_NAME.sub(r"{\1}", text)


def _is_own(table: str, names: Names) -> bool:
    last = _as_written(table).rpartition(".")[2].strip("\"'`")
    return last in _OF_TABLE or last.lower() in names.table


def _columns_in(condition: str, names: Names, alias: str | None, under: Field | None) -> Iterator[tuple[int, int, Field]]:
    """Where each is written. That includes the `orders.` of `orders.amount`, since a rule is not run on a table of that name."""
    for node in sqlglot.parse_one(condition, _AnyQuotes).find_all(exp.Column, exp.Literal):
        name = _as_written(node.name)
        if name in _OF_COLUMN:
            column = under
        elif isinstance(node, exp.Column) and (node.table.lower() in ("", (alias or "").lower()) or _is_own(node.table, names)):
            column = names.column(name)
        else:
            continue
        parts = node.parts if isinstance(node, exp.Column) else [node]
        if column:
            yield parts[0].meta["start"], parts[-1].meta["end"] + 1, column


def _doubts_about(sql: str) -> Iterator[str]:
    """`sql` is a condition without its columns."""
    words = [sql[token.start : token.end + 1] for token in sqlglot.tokenize(sql, _AnyQuotes)]
    for word, after in zip(words, [*words[1:], ""], strict=True):
        is_known = _SIGNS.fullmatch(word) or all(map(_WORDS.fullmatch, word.lower().split()))
        if is_known or (after == "(" and _FUNCTIONS.fullmatch(word.lower())):
            continue
        yield (
            f"not every warehouse has `{word}`" if after == "(" or not re.search(r"\w", word) else f"`{word}` is not a column of this table"
        )
