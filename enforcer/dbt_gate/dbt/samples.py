"""The SQL that lists what one of dbt's own tests fails on."""

import re
from contextlib import suppress

from dbt_gate.dbt import private
from dbt_gate.dbt.artifacts import read_json
from dbt_gate.dbt.invoke import safe_text
from dbt_gate.dbt.project import Project
from dbt_gate.errors import GateError
from dbt_gate.facts.evidence import Result
from dbt_gate.facts.graph import TestNode


def failures_sql(project: Project, test: TestNode, result: Result) -> str:
    sql = (_as_it_ran(project, result) or _compiled(project, test)).strip().removesuffix(";")
    if test.check == "not_null":
        # dbt selects the column alone, which is NULL in every row.
        sql = re.sub(r"(?m)^select .*\nfrom ", "select *\nfrom ", sql, count=1)
    return f"select *\nfrom (\n{sql}\n) as failing"


def _as_it_ran(project: Project, result: Result) -> str | None:
    """With that night's vars, if the run's artifacts are on this machine."""
    with suppress(GateError, KeyError):
        run = read_json(project.location.artifacts / "run_results.json")
        if run["metadata"]["invocation_id"] == result.invocation_id:
            return next((entry["compiled_code"] for entry in run["results"] if entry["unique_id"] == result.id), None)
    return None


def _compiled(project: Project, test: TestNode) -> str:
    try:
        return private.compiled_sql(project.manifest.nodes[test.id], project.adapter.config, project.manifest)
    except private.any_error() as error:
        raise GateError(safe_text(error)) from None
