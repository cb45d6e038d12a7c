"""A command in a message gets pasted, so it must name its target. `Graph.command` and the macro `command` see to that."""

import ast
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
GATE = "build|enforce|check|status|explain|allow|quarantine|backfill|rollback|adopt|audit|report|contract|init(?= )"
DBT = "build|run|test|retry|seed|snapshot|compile|clone|debug|ls|show"
#: Up to the end of its quotes, its sentence or its line.
COMMAND = re.compile(rf"(?:\bdbt-gate (?:{GATE})|(?:(?<=`)|(?<=: )|^)dbt (?:{DBT})(?! \())\b(?:(?!\. |[`\n]|</code>).)*")


def untargeted(text):
    return [command for command in COMMAND.findall(text) if "--target" not in command and "--help" not in command]


def texts_in_python(source):
    """Its strings other than docstrings, with `X` for each field of an f-string."""

    def texts(node):
        if isinstance(node, ast.JoinedStr):
            yield "".join(part.value if isinstance(part, ast.Constant) else "X" for part in node.values)
        elif isinstance(node, ast.Constant) and isinstance(node.value, str):
            yield node.value
        elif not (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)):
            for child in ast.iter_child_nodes(node):
                yield from texts(child)

    return list(texts(ast.parse(source)))


def texts_in(path):
    source = path.read_text(encoding="utf-8")
    return texts_in_python(source) if path.suffix == ".py" else [re.sub(r"(?s)\{#.*?#\}", "", source)]


def test_every_printed_command_names_its_target():
    files = [*ROOT.glob("enforcer/**/*.py"), *ROOT.glob("enforcer/**/*.html"), *ROOT.glob("macros/**/*.sql")]
    assert len(files) > 200
    assert [f"{path.relative_to(ROOT)}: {command}" for path in files for text in texts_in(path) for command in untargeted(text)] == []


@pytest.mark.parametrize(
    ("source", "found"),
    [
        ('say(f"See: dbt-gate explain {name}. Or pass --target.")', ["dbt-gate explain X"]),
        ('say("Run `dbt build` again.")', ["dbt build"]),
        ('say(f"Run: dbt run --select {name}")', ["dbt run --select X"]),
        ('say(f"`dbt-gate adopt {name} --target {target}`")', []),
        ('def build():\n    """Example: dbt-gate build"""', []),
    ],
)
def test_the_search_finds_commands(source, found):
    assert [command for text in texts_in_python(source) for command in untargeted(text)] == found
