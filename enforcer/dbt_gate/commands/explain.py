"""Why rows were set aside or a test failed. This is the one place that shows rows, and only to the person who asks."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass
from datetime import datetime
from itertools import groupby

from dbt_gate.dbt.artifacts import read_runs, results_of
from dbt_gate.dbt.samples import failures_sql
from dbt_gate.decide.builds import why_broken
from dbt_gate.errors import DatabaseError, GateError
from dbt_gate.facts import Json
from dbt_gate.facts.evidence import Result
from dbt_gate.facts.graph import TestNode
from dbt_gate.facts.product import Model
from dbt_gate.facts.stamp import Judgement, Stamp
from dbt_gate.facts.tables import column_list, only
from dbt_gate.ledger.evidence import read_evidence_rows, read_stamps
from dbt_gate.ledger.results import merged_results
from dbt_gate.session import Session


@dataclass(frozen=True)
class Section:
    title: str
    query: str
    #: For conflicting rows: the columns that group them.
    key: tuple[str, ...] = ()
    #: Its rows would repeat a prohibited value.
    withheld: bool = False


@dataclass(frozen=True)
class Found:
    """What one test has to say of the model as it is now."""

    test: TestNode
    judgement: Judgement
    at: datetime | None


def explain(session: Session, name: str, limit: int, run_queries: bool) -> Json:
    model = session.project.find(name)
    tests = [test for test in session.project.graph.tests_on([model.id]) if test.enabled]
    results = _newest_results(session, [model.id, *(test.id for test in tests)])
    stamp = read_stamps(session.engine, [model]).get(model.id) if model.node.gated else None
    report: Json = {
        "model": model.label,
        "built_at": None,
        "unfinished": None,
        "counts": None,
        "reasons": {},
        "findings": [],
        "sections": [],
    }

    built = results.get(model.id)
    if built and built.broke and not (stamp and stamp.finished_at > built.finished_at):
        # Whatever is in the warehouse is about an earlier build.
        why = " ".join(why_broken(model.label, built))
        return report | {"unfinished": f"Its last build, at {built.finished_at:%Y-%m-%d %H:%M} UTC, did not finish. {why}"}
    built_at = stamp.finished_at if stamp else built.finished_at if built and not model.node.live else None
    found = list(_findings(session, model, stamp, tests, results, built_at))
    if stamp is None and not found:
        raise GateError(f"There is nothing to explain: {model.label} has no gated build and no test that has run.")

    failed = [each for each in found if each.judgement.outcome != "pass"]
    sections = _sections(session, model, stamp, [each for each in failed if each.judgement.outcome != "skipped"])
    return report | {
        "built_at": built_at,
        "counts": asdict(stamp.counts) if stamp else None,
        "reasons": dict(sorted(stamp.reasons.items(), key=lambda pair: -pair[1])) if stamp else {},
        "findings": [
            {"check": each.test.check, "at": each.at} | {key: getattr(each.judgement, key) for key in ("outcome", "failures", "message")}
            for each in failed
        ],
        "sections": [
            filled(session, section, limit) if run_queries else {"title": section.title, "query": section.query} for section in sections
        ],
    }


def _newest_results(session: Session, nodes: list[str]) -> dict[str, Result]:
    """From the ledger, and from a run on this machine that may not have been enforced."""
    project = session.project
    given: dict[str, Result] = {}
    with suppress(GateError):
        given, _ = results_of(read_runs(project.location.artifacts), project.graph, project.target)
    return merged_results(session.store, given, nodes)


def _findings(
    session: Session, model: Model, stamp: Stamp | None, tests: list[TestNode], results: Mapping[str, Result], built_at: datetime | None
) -> Iterator[Found]:
    rows = read_evidence_rows(session.engine, model.rules.values())
    for test in tests:
        result, row = results.get(test.id), rows.get(test.id)
        in_build = stamp.tests[test.id].finding if stamp and test.id in stamp.tests else None
        is_current = result is not None and (built_at is None or result.finished_at >= built_at)
        if in_build and in_build.outcome != "skipped":
            yield Found(test, in_build, built_at)
        # dbt also runs a promoted test itself, and it can fail on rows that the build did not judge.
        fails_as_dbts = result is not None and is_current and not test.ours and result.status in ("fail", "warn")
        if in_build and not (fails_as_dbts and in_build.outcome != "warn"):
            continue
        if result and is_current and result.broke:
            outcome = "skipped" if result.status == "skipped" else "error"
            yield Found(test, Judgement(outcome, 0, " ".join(why_broken("this test", result))), result.finished_at)
        elif row and (row.build_id == stamp.build_id if stamp else is_current or result is None):
            yield Found(test, row.finding, result.finished_at if result and result.invocation_id == row.invocation_id else None)
        elif result and is_current and not test.ours:
            query = failures_sql(session.project, test, result) if result.status != "pass" else None
            yield Found(
                test, Judgement(result.status, result.failures, f"Failing rows: {result.failures:,}.", query=query), result.finished_at
            )
        elif result and result.status != "pass":
            yield Found(test, Judgement("skipped", 0, f"It has not run since {model.label} was last built."), None)


def _sections(session: Session, model: Model, stamp: Stamp | None, failed: list[Found]) -> list[Section]:
    rules = [model.rules[each.test.id].rule for each in failed if each.test.id in model.rules]
    prohibited = any(rule and rule.asserts == "privacy" for rule in rules)
    sections = quarantine_sections(session, model, stamp) if stamp and stamp.splits and not prohibited else []
    quarantine = session.project.dialect.gate_table("quarantine", model)
    for each in failed:
        breakdown, query = each.judgement.breakdown, each.judgement.query or ""
        if breakdown:
            sections.append(Section(breakdown.title, breakdown.query, withheld=prohibited))
        # What a build set aside is already shown by reason.
        shown = stamp and not prohibited and re.search(rf"(?m)^(select \* )?from {re.escape(quarantine.sql)}", query)
        if query and not shown and query not in (section.query for section in sections):
            sections.append(Section(f"Failing {each.test.check}", query, withheld=prohibited))
    return sections


def quarantine_sections(session: Session, model: Model, stamp: Stamp) -> list[Section]:
    engine, table = session.engine, session.project.dialect.gate_table("quarantine", model)
    columns = [column for column in engine.dialect.columns_of(table) if not column.name.startswith("_gate_")]
    select = f"select _gate_row_hash, {column_list(columns)}\nfrom {table} as bad"
    sections = [
        Section(f"Rows with the reason: {reason}", f"{select}\nwhere _gate_reason = {engine.literal(reason)}\norder by _gate_row_hash")
        for reason in sorted(stamp.reasons, key=lambda reason: -stamp.reasons[reason])
    ]
    if stamp.traits.key and stamp.reasons:
        key = [engine.dialect.comparable(column, "bad") for column in only(columns, stamp.traits.key)]
        keys, whole = ", ".join(key), " and ".join(f"{value} is not null" for value in key)
        query = f"""select _gate_row_hash, {column_list(columns)}
from (
    select
        bad.*,
        min(_gate_row_hash) over (partition by {keys}) <> max(_gate_row_hash) over (partition by {keys}) as _gate_conflicts,
        row_number() over (partition by _gate_row_hash order by _gate_reason) as _gate_delivery
    from {table} as bad
    where {whole} and _gate_reason <> 'rejected'
) as bad
where _gate_conflicts and _gate_delivery = 1
order by {keys}, _gate_row_hash"""
        sections.append(Section("Conflicting payloads", query, tuple(stamp.traits.key)))
    return sections


def filled(session: Session, section: Section, limit: int) -> Json:
    shown: Json = {"title": section.title, "query": section.query, "rows": []}
    if section.withheld:
        return shown | {"note": "Not shown: the table holds a prohibited field. --sql prints the query."}
    try:
        rows = session.engine.records(section.query, limit * 4 if section.key else limit)
    except DatabaseError as error:
        return shown | {"note": f"{error} --sql prints the query."}
    if not section.key:
        return shown | {"rows": rows}
    groups = [list(group) for _, group in groupby(rows, key=lambda row: [row[name] for name in section.key])]
    conflicts = [
        {
            "rows": group,
            "differing": [name for name in group[0] if name != "_gate_row_hash" and len({repr(row[name]) for row in group}) > 1],
        }
        for group in groups[:limit]
        if len(group) > 1
    ]
    return shown | {"conflicts": conflicts}
