"""Play the two nights, the repair between them and the rollback after them. Whatever goes wrong is noted, and the play goes on."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from traceback import extract_tb

from dbt_gate.commands import quarantine
from dbt_gate.commands.build import build
from dbt_gate.commands.check import check
from dbt_gate.commands.judge import Job, judge
from dbt_gate.commands.rollback import RollbackRequest, rollback
from dbt_gate.dbt.artifacts import read_runs
from dbt_gate.dbt.location import Location
from dbt_gate.dbt.project import Project
from dbt_gate.errors import GateError
from dbt_gate.facts.verdict import Policy, Verdict, doubt
from dbt_gate.features.selftest.cases import FIRST, MODES, NIGHTS, PUBLISHING, RULES, Judged, Rows, Served
from dbt_gate.features.selftest.scratch import Scratch
from dbt_gate.ledger.evidence import read_stamps
from dbt_gate.queue.choosing import Choice
from dbt_gate.queue.tables import with_queue
from dbt_gate.session import LOCK_TIMEOUT, Session, connected

PRODUCTS = (*RULES, *PUBLISHING)
STEPS = (*PRODUCTS, "rollback")
COUNTS = ("input", "accepted", "quarantined", "duplicate")


def cause_of(error: Exception) -> str:
    if isinstance(error, GateError):
        return str(error)
    place = extract_tb(error.__traceback__)[-1]
    return f"{type(error).__name__} in {place.name} ({place.filename}:{place.lineno}). {' '.join(str(error).split())}".strip()


class Play:
    def __init__(self, scratch: Scratch, progress: Callable[[str], None]) -> None:
        self.scratch = scratch
        self.progress = progress
        #: For each step that went wrong, why it first did.
        self.failures: dict[str, str] = {}
        #: For each step that the engine is known not to have, its refusal.
        self.lacking: dict[str, str] = {}
        #: What went wrong for each product on the way, which may be why its step fails later.
        self._troubles: dict[str, list[str]] = defaultdict(list)

    def run(self) -> None:
        self._play_night(0)
        with self._trying("repair"), connected(self._project) as session:
            self._repair(session)
        self._play_night(1)
        self.progress("A rollback in each mode")
        for mode in MODES:
            with self._trying("rollback", prefix=f"In {mode} mode: "):
                self._roll_back(mode)

    @contextmanager
    def _trying(self, *steps: str, prefix: str = "") -> Iterator[None]:
        try:
            yield
        except Exception as error:
            for step in steps:
                self.failures.setdefault(step, prefix + cause_of(error))

    def _play_night(self, index: int) -> None:
        night = f"Night {index + 1}"
        self.progress(f"{night} of {len(NIGHTS)}")
        with self._trying(*STEPS, prefix=f"{night}: "):
            verdicts = self._build(self.scratch.on_night(index))
            for name, verdict in verdicts.items():
                self._troubles[name] += _troubles_in(verdict)
            for name, judged in RULES.items():
                with self._trying(name, prefix=f"{night}: "):
                    self._check_rule(verdicts[name], judged[index])
            for name, served in PUBLISHING.items():
                with self._trying(name, prefix=f"{night}: "):
                    self._check_publish(verdicts[name], served[index])

    def _build(self, tonight: Location) -> dict[str, Verdict]:
        """As `dbt-gate build` does. If that stops after dbt has run, each product is tried by itself."""
        (tonight.artifacts / "run_results.json").unlink(missing_ok=True)

        def keep_project(session: Session, _: object) -> None:
            self._project = session.project

        try:
            outcome = build(tonight, [], Job(Policy(), then=keep_project))
        except Exception:
            if not (tonight.artifacts / "run_results.json").exists():
                raise
            return self._judge_one_by_one(tonight)
        return {verdict.product: verdict for verdict in outcome.verdicts}

    def _judge_one_by_one(self, tonight: Location) -> dict[str, Verdict]:
        """Where nothing can be published, the rules are still judged, as `dbt-gate check` judges them."""
        runs = read_runs(tonight.artifacts)
        project = self._project = Project(tonight, runs[-1].started_at)
        with connected(project) as session:
            checked = check(session, runs, None, frozenset())
            stamps = read_stamps(session.engine, [project.find(name) for name in RULES])
        counts = {project.graph.label_of(model): vars(stamp.counts) for model, stamp in stamps.items()}

        verdicts = {}
        for name in PRODUCTS:
            try:
                (verdict,) = judge(project, runs, Job(Policy(), [name]), answers_for_all=False).verdicts
                verdicts[name] = replace(verdict, objections=()) if verdict.repeated else verdict
            except Exception as error:
                findings = tuple(finding for finding in checked.findings if finding.model == name)
                results = [runs[-1].results[node] for node in project.graph.scopes[name].required]
                broken = [text for result in results for text in result.mistakes]
                verdicts[name] = Verdict(name, None, findings, tuple(map(doubt, [*broken, cause_of(error)])), counts)
        return verdicts

    def _check_rule(self, verdict: Verdict, expected: Judged) -> None:
        name = verdict.product
        finding = next((each for each in verdict.findings if each.check == name), None)
        if finding is None or finding.outcome in ("error", "skipped") or name not in verdict.counts:
            raise self._failure(name, "it was not judged.")
        if (finding.outcome, finding.failures) != (expected.outcome, expected.failures):
            found = f"{finding.outcome} with {finding.failures} failures"
            raise self._failure(name, f"it gave {found}, and not {expected.outcome} with {expected.failures}. It said: {finding.summary}")
        counts = tuple(verdict.counts[name][count] for count in COUNTS)
        if counts != expected.counts:
            raise self._failure(name, f"the counts of {', '.join(COUNTS)} were {counts}, and not {expected.counts}.")

    def _check_publish(self, verdict: Verdict, expected: Served) -> None:
        name = verdict.product
        if name in self.lacking:
            return
        if verdict.decision is not expected.decision:
            failed = [finding.summary for finding in verdict.findings if finding.outcome == "fail"]
            raise self._failure(name, f"the decision was {verdict.decision.name}, and not {expected.decision.name}.", *failed)
        self._check_readers(name, expected.rows)

    def _check_readers(self, product: str, expected: Rows) -> None:
        table = self._project.own_table(self._project.find(f"{product}_rows").id)
        with connected(self._project) as session:
            rows = [(int(id), int(amount)) for id, amount in session.engine.rows(f"select id, amount from {table} order by id")]
        if rows != expected:
            raise self._failure(product, f"readers have the ids and amounts {rows}, and not {expected}.")

    def _failure(self, product: str, *sentences: str) -> GateError:
        return GateError(" ".join(dict.fromkeys([*sentences, *self._troubles[product]])))

    def _repair(self, session: Session) -> None:
        if "repair" in self.failures:
            return
        try:
            with_queue(session.engine)
        except GateError:
            self.lacking["repair"] = f"There is no queue on {session.engine.name}."
            return
        bad_row = Choice(where="id = 3")
        quarantine.record(session, "repair_rows", "repaired", lambda repairer: repairer.repair(bad_row, {"amount": "30"}, "selftest"))

    def _roll_back(self, mode: str) -> None:
        if mode in self.failures:
            raise GateError("it was not tried, since that mode does not publish.")
        request = RollbackRequest(mode, "selftest")
        rollback(self._project, request, with_followers=False, lock_timeout=LOCK_TIMEOUT, progress=self.progress)
        self._check_readers(mode, FIRST.rows)


def _troubles_in(verdict: Verdict) -> list[str]:
    return [*verdict.problems, *(finding.summary for finding in verdict.findings if finding.outcome == "error")]
