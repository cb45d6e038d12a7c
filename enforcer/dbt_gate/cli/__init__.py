"""The `dbt-gate` command."""

import atexit
import gc
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from itertools import pairwise

import click

from dbt_gate.errors import GateError
from dbt_gate.facts.verdict import Decision, Outcome

#: Each has a module of its name in this package. Only the one that runs is imported, and `list` then hides the builtin here.
COMMANDS = (
    *("build", "enforce", "check", "list", "status", "explain", "audit", "report", "allow", "quarantine"),
    *("init", "contract", "backfill", "rollback", "adopt", "leave", "selftest", "demo", "package"),
)


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [*COMMANDS]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        module = import_module(f"{__name__}.{cmd_name}")
        return next(each for each in vars(module).values() if isinstance(each, click.Command) and each.name == cmd_name)


@click.group("dbt-gate", cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="dbt-gate")
def cli() -> None:
    """A data quality gate for dbt: bad rows are set aside, a bad batch is held, and readers keep the last good version.

    \b
    Exit codes: 0 published, 1 held, 2 undecided or an error, 3 published while something else failed.
    Example:    dbt-gate build --day 2026-03-02
    Completion: eval "$(_DBT_GATE_COMPLETE=bash_source dbt-gate)"   (or zsh_source, fish_source)
    """


def main(arguments: Sequence[str] | None = None) -> int:
    """Whatever goes wrong, exit 2: Python's own 1 would read as a hold."""
    if arguments is None:
        # Importing dbt makes many lasting objects. Searching them for garbage, then and at exit, is a fifth of a decision's time.
        gc.set_threshold(100_000)
        atexit.register(gc.freeze)
        # dbt's threads would take turns in the middle of compiling a macro, and each compile it. They still yield while they wait.
        sys.setswitchinterval(0.05)
    words = sys.argv[1:] if arguments is None else [*arguments]
    try:
        return int(cli.main(words or ["--help"], prog_name="dbt-gate", standalone_mode=False) or 0)
    except click.UsageError as error:
        problem = f"{error.format_message()} See `{error.ctx.command_path if error.ctx else 'dbt-gate'} --help`."
    except click.Abort:
        problem = "Interrupted. Whatever was not committed is undone; run the command again."
    except GateError as error:
        problem = str(error)
    except Exception as error:
        if os.environ.get("DBT_GATE_DEBUG"):
            raise
        problem = f"dbt-gate failed on a fault of its own ({type(error).__name__}). DBT_GATE_DEBUG=1 shows where; please report it."

    from dbt_gate.cli.reporting import report_error

    pairs = pairwise(part for word in words for part in word.split("=", 1))
    report_error(words[0] if words else "", dict(pairs).get("--format", "text"), Outcome(None, error=problem))
    return Decision.undecided
