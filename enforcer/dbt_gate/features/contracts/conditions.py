"""A contract's SQL rule, as a condition on one row."""

import re
from collections.abc import Sequence

from dbt_gate.features.contracts import NotCarried
from dbt_gate.features.contracts.columns import Field, Names
from dbt_gate.features.init.quoting import JINJA, RESERVED

_TOKEN = re.compile(
    r"""'(?:[^']|'')*' | "(?:[^"]|"")*" | `[^`]*` | --[^\n]* | /\*.*?\*/ | \$?\{\w+\}
    | \d+(?:\.\d*)?(?:[eE][-+]?\d+)? | \w+ | <> | [<>!]= | :: | \|\| | ->>? | \s+ | .""",
    re.DOTALL | re.VERBOSE,
)
_SOURCE = r"\s+from\s+(?P<table>[^\s(),;]+)(?:\s+(?:as\s+)?(?!where\b)(?P<alias>\w+))?"
_COUNT, _LABEL = r"count\s*\(\s*[*1]\s*\)", r"""(?:\s+(?:as\s+)?(?!from\b)(?:\w+|"[^"]+"|`[^`]+`))?"""
#: The ways to count the rows that meet a condition.
_FORMS = [
    rf"select\s+{_COUNT}{_LABEL}{_SOURCE}\s+where\b\s*(?P<condition>.+)",
    rf"select\s+{_COUNT}\s*filter\s*\(\s*where\b\s*(?P<condition>.+)\){_LABEL}{_SOURCE}",
    rf"select\s+count_?if\s*\((?P<condition>.+)\){_LABEL}{_SOURCE}",
]
#: The placeholders of the standard and of datacontract-cli.
_TABLE_PLACEHOLDER = re.compile(r"\$?\{(object|table|model)\}")
_COLUMN_PLACEHOLDER = re.compile(r"""["'`]?\$?\{(property|column|field)\}["'`]?""")
_BEYOND_ONE_ROW = re.compile(r"select|group|order|having|limit|union|intersect|except|qualify|over|;", re.IGNORECASE)

# What PostgreSQL, DuckDB and Spark all read.
_SIGNS = re.compile(r"[-+*/%=<>(),.]|<>|[<>!]=|::|\|\||\d.*|'.*'", re.DOTALL)
_WORDS = re.compile(
    "and|or|not|is|null|true|false|in|between|i?like|escape|case|when|then|else|end|as|distinct|from|for|both|leading|trailing"
    "|current_date|current_timestamp|interval|(year|month|week|day|hour|minute|second)s?|date|time|timestamp"
    "|text|varchar|char|boolean|smallint|int|integer|bigint|decimal|numeric|real|float|double|precision"
)
_FUNCTIONS = re.compile(
    "abs|cast|ceil|ceiling|char_length|coalesce|concat|date_part|date_trunc|exp|extract|floor|greatest|least|left|length|ln|lower|lpad"
    "|ltrim|md5|mod|now|nullif|position|power|replace|reverse|right|round|rpad|rtrim|sign|split_part|sqrt|substr|substring|trim|upper"
)


def condition_of(query: str, names: Names, under: Field | None) -> tuple[str, str | None]:
    """The condition of the rows that the query counts, and why it might not run, if it might not. `under` is the rule's column."""
    uncommented = "".join(" " if token.startswith(("--", "/*")) else token for token in _TOKEN.findall(query))
    matches = (re.fullmatch(form, uncommented.strip().rstrip("; \n"), re.IGNORECASE | re.DOTALL) for form in _FORMS)
    found = next(filter(None, matches), None)
    if not found or not _is_own(found["table"], names) or not is_about_one_row(found["condition"]):
        raise NotCarried("only `select count(*) from {object} where <a condition on one row>` can be a rule. Make it a singular test")
    if JINJA.search(found["condition"]):
        raise NotCarried("it has Jinja, which could read the project's secrets")

    tokens = _unqualified(_TOKEN.findall(found["condition"].strip()), names, found["alias"])
    written, doubts = [], []
    for place, token in enumerate(tokens):
        before, after = _neighbours(tokens, place)
        if column := _column_at(token, before, after, names, under):
            written.append(column.sql)
        else:
            written.append(" " if token.isspace() else token)
            doubts.append(_doubt_about(token, after))
    return "".join(written), next(filter(None, doubts), None)


def _unquoted(token: str) -> str:
    return token[1:-1].replace('""', '"') if token[0] in '"`' else token


def _is_own(table: str, names: Names) -> bool:
    last = table.rpartition(".")[2].strip("\"'`")
    return bool(_TABLE_PLACEHOLDER.fullmatch(last)) or last.lower() in names.table


def is_about_one_row(condition: str) -> bool:
    """And is one whole expression."""
    depth = 0
    for token in _TOKEN.findall(condition):
        depth += {"(": 1, ")": -1}.get(token, 0)
        if depth < 0 or _BEYOND_ONE_ROW.fullmatch(token):
            return False
    return depth == 0


def _unqualified(tokens: Sequence[str], names: Names, alias: str | None) -> list[str]:
    """Without the `orders.` of `orders.amount`, since a rule is not run on a table of that name."""
    kept: list[str] = []
    for token in tokens:
        if token == "." and kept and (_is_own(kept[-1], names) or kept[-1].lower() == (alias or "").lower()):
            kept.pop()
        else:
            kept.append(token)
    return kept


def _neighbours(tokens: Sequence[str], place: int) -> tuple[list[str], str]:
    """The two tokens before this one and the one after it, in lower case and with spaces left out."""
    before = [token.lower() for token in tokens[max(0, place - 4) : place] if not token.isspace()]
    after = [token.lower() for token in tokens[place + 1 : place + 3] if not token.isspace()]
    return ["", "", *before][-2:], [*after, ""][0]


def _column_at(token: str, before: list[str], after: str, names: Names, under: Field | None) -> Field | None:
    if _COLUMN_PLACEHOLDER.fullmatch(token):
        return under
    word = token.lower()
    is_syntax = _WORDS.fullmatch(word) and RESERVED.fullmatch(word)
    is_call = after == "(" or after.startswith("'")
    is_type = before[1] in ("as", "::", ".")
    is_unit = before[0] == "interval" or before == ["extract", "("]
    if is_syntax or is_call or is_type or is_unit or _SIGNS.fullmatch(token):
        return None
    return names.column(_unquoted(token))


def _doubt_about(token: str, after: str) -> str | None:
    word = token.lower()
    if token.isspace() or _SIGNS.fullmatch(token) or _WORDS.fullmatch(word) or (after == "(" and _FUNCTIONS.fullmatch(word)):
        return None
    if after == "(" or not re.search(r"\w", token):
        return f"not every warehouse has `{token}`"
    return f"`{token}` is not a column of this table"
