"""Run `dbt` or `dbt-gate` in this process, and write where its CPU time went to profile.json."""

import json
import runpy
import sys
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

REPORT = "profile.json"
SENDING, RUNNING, COMPILING = "dbt sends statements", "dbt runs macros", "dbt compiles macros"
OTHER = "Other Python runs: imports, parsing, dbt's own work on each node, the enforcer"


class Profile:
    """A part's seconds leave out those of the parts that it calls."""

    def __init__(self) -> None:
        self.seconds: dict[str, float] = dict.fromkeys((SENDING, RUNNING, COMPILING), 0.0)
        self._thread = threading.local()

    def watch(self, part: str, owner: Any, name: str) -> None:
        function: Callable[..., Any] = getattr(owner, name)

        def watched(*arguments: Any, **named: Any) -> Any:
            spent_below = vars(self._thread).setdefault("spent_below", [0.0])
            spent_below.append(0.0)
            started = time.thread_time()
            try:
                return function(*arguments, **named)
            finally:
                spent = time.thread_time() - started
                own = spent - spent_below.pop()
                spent_below[-1] += spent
                self.seconds[part] += own

        setattr(owner, name, watched)


def main() -> None:
    from dbt.adapters.sql.connections import SQLConnectionManager
    from dbt_common.clients import jinja

    profile = Profile()
    profile.watch(SENDING, SQLConnectionManager, "execute")
    profile.watch(SENDING, SQLConnectionManager, "commit")
    profile.watch(RUNNING, jinja.BaseMacroGenerator, "call_macro")
    profile.watch(COMPILING, jinja.TemplateCache, "get_node_template")
    sys.argv = sys.argv[1:]
    try:
        runpy.run_path(sys.argv[0], run_name="__main__")
    finally:
        Path(REPORT).write_text(json.dumps(profile.seconds | {OTHER: time.process_time() - sum(profile.seconds.values())}))


if __name__ == "__main__":
    main()
