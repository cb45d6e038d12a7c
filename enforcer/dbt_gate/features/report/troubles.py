"""What keeps a product's days from its readers, and the commands that lead on."""

from collections.abc import Sequence
from datetime import date

from dbt_gate.dbt.written import tested_column
from dbt_gate.enforce.way_out import next_step_of, rebuild_of
from dbt_gate.facts import Json
from dbt_gate.facts.product import Product
from dbt_gate.facts.window import Window, spans
from dbt_gate.features.audit.history import PastDecision, read_decisions
from dbt_gate.ledger.days import Days
from dbt_gate.ledger.evidence import read_stamps
from dbt_gate.output.verdicts import GRAVEST_FIRST
from dbt_gate.session import Session

#: How many of a product's earlier holds are explained. The others are counted, and a backfill is named for them.
_MOST_EXPLAINED = 3
_GRAVITY = (*GRAVEST_FIRST, "skipped", "pass")


class Troubles:
    def __init__(self, session: Session, product: Product, days: Days) -> None:
        self._session, self._product, self._days = session, product, days
        self._tests = {test.rule.slot if test.rule else test.id: test for test in (*product.tests, *product.watched)}

    def findings_of(self, decision: PastDecision) -> list[Json]:
        """The gravest first, each with its message in parts."""
        advice = decision.entry.details.get("next_steps", {})
        findings = []
        for finding in decision.findings:
            test, next_step = self._tests.get(finding["slot"]), advice.get(finding["test"])
            cause = finding["message"].removesuffix(f" Owner: {finding['owner']}.").removesuffix(f" {next_step}.")
            told = {name: value for name, value in finding.items() if name not in ("slot", "measures")}
            column = tested_column(self._session.project, test.id) if test else None
            findings.append(told | {"column": column, "cause": cause, "runbook": test and test.runbook, "next_step": next_step})
        return sorted(findings, key=lambda finding: (_GRAVITY.index(finding["outcome"]), finding["model"], finding["check"]))

    def current(self) -> Json:
        """Of the current day, whether or not it is published."""
        days = self._days
        decision = self._last_about(days.current) if days.state not in ("missing", "off", "lost") else None
        if decision:
            return self._explained(decision, days.state)
        window = spans([days.current])[0] if days.windowed else None
        steps = [_step("Build it", rebuild_of(self._session, self._product, window))] if days.state in ("missing", "lost") else []
        return _without_a_decision(window, days.state, steps)

    def earlier(self) -> list[Json]:
        """For the days that the current one's decision does not explain: the newest holds, then the rest by their state."""
        rest = self._other_days()
        troubles: list[Json] = []
        while len(troubles) < _MOST_EXPLAINED:
            newest = max((day for day, state in rest.items() if state not in ("lost", "missing")), default=None)
            decision = self._last_about(newest) if newest else None
            if newest is None or decision is None:
                break
            explained = [day for day in rest if self._share_a_decision(day, newest, decision)]
            troubles.append(self._explained(decision, rest[newest]) | {"days": len(explained)})
            rest = {day: state for day, state in rest.items() if day not in explained}
        for state in dict.fromkeys(rest.values()):
            gaps = spans(day for day in rest if rest[day] == state)[::-1]
            steps = [
                _step("Build" if len(gaps) == 1 else f"Build {gap}", self._product.backfill_command(gap)) for gap in gaps[:_MOST_EXPLAINED]
            ]
            count = sum(len(gap.days) for gap in gaps)
            troubles.append(_without_a_decision(gaps[0] if len(gaps) == 1 else None, state, steps) | {"days": count})
        return troubles

    def _other_days(self) -> dict[date, str]:
        """Those that readers lack, and those whose newest version is held."""
        days = self._days
        if not days.accumulates:
            return {}
        held_again = {day: "outdated" for day, row in days.readers.rows.items() if day and row.published_at and row.last_decision == "hold"}
        states = days.lacking | held_again
        current = self._last_about(days.current)
        explained = {day for day in states if current and self._share_a_decision(day, days.current, current)}
        return {day: states[day] for day in sorted(states.keys() - explained - {days.current})}

    def _share_a_decision(self, day: date, other: date, decision: PastDecision) -> bool:
        rows = self._days.readers.rows
        return day in decision.days and day in rows and rows[day].message == rows[other].message

    def _last_about(self, day: date) -> PastDecision | None:
        """The decision that `gate_status` has its message from."""
        row, literal = self._days.readers.rows.get(day if self._days.windowed else None), self._session.engine.literal
        if row is None:
            return None
        where = f"decision = {literal(row.last_decision)}"
        if self._days.windowed:
            where += f" and window_start <= {literal(day)} and window_end > {literal(day)}"
        return next(iter(read_decisions(self._session, self._product, where, limit=1)), None)

    def _explained(self, decision: PastDecision, state: str) -> Json:
        entry = decision.entry
        problems = entry.details.get("problems", [])
        findings = self.findings_of(decision)
        shown = [each for each in findings if each["outcome"] in ("error", "fail", "warn") and each["cause"] not in problems]
        # A cap that fails says how many rows were set aside, and these say why.
        shown += [each for each in findings if each["outcome"] == "quarantine" and entry.decision != "publish"]
        return {
            "window": entry.window and str(entry.window),
            "days": len(decision.days),
            "state": state,
            "run_id": entry.run_id,
            "findings": shown,
            "problems": problems or ([entry.message] if entry.decision == "rollback" else []),
            "notes": entry.notes,
            "steps": self._steps(decision, shown),
        }

    def _steps(self, decision: PastDecision, findings: Sequence[Json]) -> list[Json]:
        """The console's. `explain` shows the last build, so the rows of an earlier one have to be built again first."""
        entry = decision.entry
        looks = [_step(*each.split(": ", 1)) for each in dict.fromkeys(finding["next_step"] for finding in findings) if each]
        rebuild = next_step_of(self._session, self._product, entry)
        if entry.decision in ("publish", "adopt"):
            return [] if self._is_built_over(decision) else looks
        if not rebuild:
            return looks
        if looks and self._is_built_over(decision):
            return [_step("Its batch has been built over, so build it again", rebuild), *looks]
        return [*looks, _step("Then rebuild" if looks else "Rebuild", rebuild)]

    def _is_built_over(self, decision: PastDecision) -> bool:
        stamps = read_stamps(self._session.engine, self._product.gated)
        return not {stamp.build_id for stamp in stamps.values()} >= set(decision.entry.details.get("builds", {}).values())


def _without_a_decision(window: Window | None, state: str, steps: list[Json]) -> Json:
    empty: Json = {"findings": [], "problems": [], "notes": []}
    return {"window": window and str(window), "days": 1, "state": state, "run_id": None, "steps": steps} | empty


def _step(words: str, command: str | None = None) -> Json:
    return {"words": words, "command": command}
