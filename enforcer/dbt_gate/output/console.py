"""The terminal. Everything goes through `Text`, so that a user's words are never read as markup or escape codes."""

from collections.abc import Iterable, Sequence
from datetime import datetime

from rich.console import Console
from rich.table import Table
from rich.text import Text

STYLES = {
    **dict.fromkeys(("publish", "pass"), "green"),
    **dict.fromkeys(("warn", "quarantine", "undecided", "skipped", "rollback"), "yellow"),
    **dict.fromkeys(("hold", "fail", "error"), "red"),
}


def shown(value: object) -> str:
    if isinstance(value, datetime) and value.tzinfo:
        return f"{value:%Y-%m-%d %H:%M:%S %Z}"
    text = "NULL" if value is None else str(value)
    return "".join(char if char.isprintable() or char == "\n" else repr(char)[1:-1] for char in text)


def say(*parts: str | tuple[str, str], indent: int = 0, stderr: bool = False) -> None:
    """One line, never folded, so that a command in it can be copied. A pair is text and its style."""
    styled = [shown(part) if isinstance(part, str) else (shown(part[0]), part[1]) for part in parts]
    Console(stderr=stderr, soft_wrap=True, highlight=False).print(Text.assemble(" " * indent, *styled))


def badge(word: str) -> tuple[str, str]:
    return word.upper(), f"bold {STYLES.get(word, '')}"


def show_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    table = Table(box=None, padding=(0, 0, 0, 2), header_style="bold")
    for name in header:
        table.add_column(Text(shown(name)), overflow="fold")
    for row in rows:
        table.add_row(*(Text(shown(value), style=STYLES.get(value, "") if isinstance(value, str) else "") for value in row))
    if Console().is_terminal:
        Console(highlight=False).print(table)
        return
    # A log has no width to keep to, and folded cells cannot be searched.
    for line in Console(width=10_000).render_lines(table, pad=False):
        say("".join(segment.text for segment in line).rstrip())
