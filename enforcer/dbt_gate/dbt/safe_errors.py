"""The database errors that are about a statement's own text, and so can be shown and recorded. Any other may quote a row."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from textwrap import shorten
from threading import Event

#: A name as a model would write it. Where the database quotes anything else, it may be a value that a macro put in the SQL.
_NAME = r"[^\W\d][\w$]{0,62}(?:\.[^\W\d][\w$]{0,62}){0,3}"
_QUOTED = rf"(?:\"{_NAME}\"|{_NAME})"
_TOKEN = rf"(?:{_NAME}|[-+*/%,;.()\[\]<>=!|:]{{1,3}})"
_TYPES = r"[\w ,\[\]()]*"
#: PostgreSQL adds a position only to what it finds as it reads the statement, and not to a cast of a row's value to `regclass`.
_IN_STATEMENT = r"(?=\n\s*LINE \d+:)"

_SAFE = [
    # PostgreSQL
    rf"(?:column|relation|schema|type) {_QUOTED}(?: of relation {_QUOTED})? does not exist{_IN_STATEMENT}",
    rf"function {_NAME}\({_TYPES}\) (?:does not exist|is not unique){_IN_STATEMENT}",
    rf"operator does not exist: {_TYPES}[-+*/%<>=!|~&^#@?]+{_TYPES}{_IN_STATEMENT}",
    rf"column reference {_QUOTED} is ambiguous",
    rf"column {_QUOTED} (?:specified more than once|must appear in the GROUP BY clause)",
    rf"(?:missing|invalid reference to) FROM-clause entry for table {_QUOTED}",
    r"(?:UNION|CASE|COALESCE) types [\w ]+ cannot be matched",
    r"each UNION query must have the same number of columns",
    rf"syntax error(?: at or near \"{_TOKEN}\"| at end of input)?",
    rf"permission denied (?:for|to) (?:[a-z]+ ){{1,5}}{_QUOTED}$",
    rf"must be owner of (?:[a-z]+ ){{1,2}}{_QUOTED}$",
    r"cannot execute [A-Z ]+ in a read-only transaction",
    r"canceling statement due to [a-z ]+$",
    # DuckDB
    rf"Binder Error: Referenced (?:column|table) {_QUOTED} (?:was )?not found(?: in FROM clause)?",
    rf"Binder Error: (?:Table|Values list) {_QUOTED} does not have a column named {_QUOTED}",
    rf"Binder Error: Ambiguous reference to column name {_QUOTED}",
    rf"Binder Error: column {_QUOTED} must appear in the GROUP BY clause",
    rf"Binder Error: No function matches the given name and argument types '[\w+*/~-]+\({_TYPES}\)'",
    r"Binder Error: Cannot compare values of type [\w ]+ and type \w+",
    rf"Catalog Error: [A-Za-z ]+ with name {_QUOTED} does not exist",
    rf"Parser Error(?:: syntax error(?: at or near \"{_TOKEN}\"| at end of input)?)?",
    # Spark
    rf"\[(?:UNRESOLVED_COLUMN|UNRESOLVED_ROUTINE|TABLE_OR_VIEW_NOT_FOUND|AMBIGUOUS_REFERENCE)[\w.]*\](?:[A-Za-z ,]+(?:`{_NAME}`\.?)+)?",
    rf"\[PARSE_SYNTAX_ERROR\](?: Syntax error at or near '{_TOKEN}')?",
    # Snowflake
    rf"\d{{6}} \(\w{{5}}\): (?:[\da-f-]{{36}}: )?SQL (?:compilation|access control) error:?(?: error line \d+ at position \d+)?"
    rf"(?:\s+(?:invalid identifier '{_QUOTED}'|Unknown function {_NAME}|[A-Z][a-z]+ '{_NAME}' does not exist or not authorized"
    rf"|Insufficient privileges to operate on [a-z]+ '{_NAME}'|Unsupported subquery type|syntax error))?",
    # What is left of the first kind once a name cannot be shown.
    rf"(?:column|relation)(?= .* does not exist{_IN_STATEMENT})",
    r"(?:Binder|Catalog) Error",
]
_DBT_HEADING = re.compile(r"\A\s*(?:(?:Database|Runtime) Error(?: in \w+ (\S+).*)?\n\s*)+")
#: dbt's threads must see it too.
_rows_are_made_up = Event()


@contextmanager
def all_rows_made_up() -> Iterator[None]:
    """Meanwhile no error can quote anyone's row, so each is shown."""
    _rows_are_made_up.set()
    try:
        yield
    finally:
        _rows_are_made_up.clear()


def text_if_made_up(error: str) -> str | None:
    """On one line, and without the excerpt of the statement."""
    words = re.split(r"\n\s*LINE \d+:", error)[0]
    return shorten(words, 500, placeholder=" ...").rstrip(".?") if _rows_are_made_up.is_set() else None


def safe_error_text(error: str) -> str | None:
    """As much of the error's first line as is known to hold no value, or None."""
    if whole := text_if_made_up(error):
        return whole
    for pattern in _SAFE:
        if found := re.match(pattern, error.lstrip(), re.MULTILINE):
            return f"a {found[0]} does not exist" if found[0] in ("column", "relation") else " ".join(found[0].split())
    return None


def safe_parts_of_dbt_error(error: str) -> tuple[str, ...]:
    """Like `safe_error_text`, as a sentence, for the message that dbt gives a node."""
    heading = _DBT_HEADING.match(error)
    text = safe_error_text(error[heading.end() :]) if heading else None
    return (f"The database refused {heading[1] or 'a statement'}: {text}.",) if heading and text else ()
