"""Why rows were set aside or a test failed. This is the one place that shows rows, and only to the person who asks."""

import re
from dataclasses import asdict, dataclass
from itertools import groupby

from dbt_gate.errors import DatabaseError, GateError
from dbt_gate.facts import Json
from dbt_gate.facts.product import Model
from dbt_gate.facts.stamp import Judgement, Stamp
from dbt_gate.facts.tables import column_list, only
from dbt_gate.ledger.evidence import read_evidence_rows, read_stamps
from dbt_gate.session import Session


@dataclass(frozen=True)
class Section:
    title: str
    query: str
    #: For conflicting rows: the columns that group them.
    key: tuple[str, ...] = ()
    #: Its rows would repeat a prohibited value.
    withheld: bool = False


def explain(session: Session, name: str, limit: int, run_queries: bool) -> Json:
    model = session.project.find(name)
    stamp = read_stamps(session.engine, [model]).get(model.id) if model.node.gated else None
    findings = findings_of(session, model, stamp)
    if stamp is None and not findings:
        raise GateError(f"There is nothing to explain: {model.label} has no gated build and no dbt_gate test that has run.")

    failed = {test: finding for test, finding in findings.items() if finding.outcome not in ("pass", "skipped")}
    prohibited = any((rule := model.rules[test].rule) and rule.asserts == "privacy" for test in failed)
    sections = quarantine_sections(session, model, stamp) if stamp and not prohibited else []
    quarantine = session.project.dialect.gate_table("quarantine", model)
    for test, finding in failed.items():
        if finding.breakdown:
            sections.append(Section(finding.breakdown.title, finding.breakdown.query, withheld=prohibited))
        # What a build set aside is already shown by reason.
        query = finding.query or ""
        shown = stamp and not prohibited and re.search(rf"(?m)^(select \* )?from {re.escape(quarantine.sql)}", query)
        if query and not shown and query not in (section.query for section in sections):
            sections.append(Section(f"Failing {model.rules[test].node.check}", query, withheld=prohibited))

    return {
        "model": model.label,
        "built_at": stamp and stamp.finished_at,
        "counts": asdict(stamp.counts) if stamp else None,
        "reasons": dict(sorted(stamp.reasons.items(), key=lambda pair: -pair[1])) if stamp else {},
        "findings": [
            {"check": model.rules[test].node.check} | {key: getattr(finding, key) for key in ("outcome", "failures", "message")}
            for test, finding in failed.items()
        ],
        "sections": [
            filled(session, section, limit) if run_queries else {"title": section.title, "query": section.query} for section in sections
        ],
    }


def findings_of(session: Session, model: Model, stamp: Stamp | None) -> dict[str, Judgement]:
    """What the build found, and what tests that judged that build found since."""
    rows = read_evidence_rows(session.engine, model.rules.values())
    found = {test: row.finding for test, row in rows.items() if stamp is None or row.build_id == stamp.build_id}
    built = {test: entry.finding for test, entry in stamp.tests.items() if entry.finding} if stamp else {}
    return {test: finding for test, finding in (found | built).items() if test in model.rules}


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
