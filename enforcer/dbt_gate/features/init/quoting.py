"""Names and values from elsewhere, inside YAML that dbt renders as Jinja and then runs as SQL."""

import json
import re

#: What dbt would render: a tag anywhere, or text that is one call.
JINJA = re.compile(r"\{[{%#]|^\s*(env_var|var|ref|source|doc)\s*\(")
#: The Jinja that this module writes: calls that only quote their arguments.
QUOTING = re.compile(r"""\{\{ (dbt_gate\.(quoted|column|literal|as_text|matches\w*)\(|[), ]|'([^'\\]|\\.)*'|"([^"\\]|\\.)*")+ \}\}""")
#: Words that some engine does not read as a column. PostgreSQL takes `user` for the current role, without a complaint.
RESERVED = re.compile(
    "all|analy[sz]e|and|anti|any|array|as|asc|asof|asymmetric|at|authorization|between|binary|both|by|case|cast|check|collate|collation"
    r"|columns?|concurrently|constraint|create|cross|current_\w+|default|deferrable|desc|describe|distinct|do|else|end|except|false|fetch"
    "|for|foreign|freeze|from|full|glob|grant|group|having|ilike|in|initially|inner|intersect|into|is|isnull|join|lambda|lateral|leading"
    "|left|like|limit|localtime|localtimestamp|natural|not|notnull|null|offset|on|only|or|order|outer|overlaps|pivot|placing|positional"
    "|primary|qualify|references|returning|right|select|semi|session_user|show|similar|some|summarize|symmetric|system_user|table"
    "|tablesample|then|to|trailing|true|union|unique|unpivot|user|using|variadic|verbose|when|where|window|with"
)


def is_plain(text: str) -> bool:
    return not JINJA.search(text) and text.isprintable()


def has_jinja(value: object) -> bool:
    """Anywhere in a test's arguments. A call that only names a table does not count."""
    if isinstance(value, dict | list):
        return any(map(has_jinja, [*value, *value.values()] if isinstance(value, dict) else value))
    return bool(JINJA.search(str(value))) and not re.fullmatch(r"""(ref|source)\([\w\s,'"=.]+\)""", str(value))


def unrendered(text: str) -> str:
    """Prose, changed as little as will keep dbt from rendering it."""
    return JINJA.sub(lambda found: f"{found[0][0]} {found[0][1]}" if not found[1] else f"'{found[0]}", re.sub(r"\{(?=\{)", "{ ", text))


def jinja_text(text: str) -> str:
    return json.dumps(text, ensure_ascii=False).replace("{", "\\u007b").replace("}", "\\u007d") if JINJA.search(text) else repr(text)


def column_sql(name: str) -> str:
    bare = re.fullmatch("[a-z_][a-z0-9_]*", name) and not RESERVED.fullmatch(name)
    return name if bare else f"{{{{ dbt_gate.quoted({jinja_text(name)}) }}}}"


def text_sql(text: str) -> str:
    """Engines escape quotes and backslashes in different ways, which the package knows."""
    return f"'{text}'" if is_plain(text) and not re.search(r"['\\]", text) else f"{{{{ dbt_gate.literal({jinja_text(text)}) }}}}"


def or_null(name: str, test: str) -> str:
    """A rule that gives NULL is broken, so one about an optional column has to let NULL through."""
    return f"{column_sql(name)} is null or {column_sql(name)} {test}"
