"""What stops a command. Each message gives the cause and the next step, and is safe to show anywhere."""

from collections.abc import Iterable
from difflib import get_close_matches


class GateError(Exception):
    """Ends a command with exit code 2."""


class DatabaseError(GateError):
    """A refused statement. It carries the kind of error and never the database's text, which can quote a row."""


class HoldError(GateError):
    """Something that shows only while publishing, and that building again or trying again will not mend by itself."""


def unknown(what: str, name: str, known: Iterable[str]) -> GateError:
    choices = sorted(known)
    near = get_close_matches(name, choices, n=1)
    listed = ", ".join(choices[:30]) + (", ..." if len(choices) > 30 else "")
    return GateError(f"Unknown {what} `{name}`.{f' Did you mean `{near[0]}`?' if near else ''} There is: {listed or 'none'}.")
