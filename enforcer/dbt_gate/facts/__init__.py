"""Plain values that the rest of the enforcer passes around. Nothing here reads a file or a database."""

from typing import Any

Json = dict[str, Any]
