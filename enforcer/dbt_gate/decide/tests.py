"""What did each test find, and does that count for the builds now in the warehouse?"""

from dataclasses import replace
from datetime import datetime, timedelta

from dbt_gate.decide.allowances import unless_rule_allowed
from dbt_gate.decide.builds import why_broken
from dbt_gate.facts.evidence import Evidence, EvidenceRow, Result
from dbt_gate.facts.graph import Graph, reachable
from dbt_gate.facts.product import Product, Test
from dbt_gate.facts.stamp import Judgement, Stamp
from dbt_gate.facts.verdict import Finding, Objection, Policy, doubt, hold

HOLDING = ("fail", "error", "skipped")


def judge_tests(product: Product, evidence: Evidence, oldest: datetime, policy: Policy) -> tuple[tuple[Finding, ...], list[Objection]]:
    findings: list[Finding] = []
    objections: list[Objection] = []
    uncounted: dict[str, list[str]] = {}
    for test in product.tests:
        result = evidence.results.get(test.id)
        # It counted when that build was published, and its evidence is now a dry run's.
        if evidence.overwritten.issuperset(test.node.subjects):
            continue
        if not test.node.enabled:
            finding = finding_for(test, "warn", "This test is disabled, so its rule is not applied.", "Enable it, or remove it")
        elif test.mistakes:
            finding = finding_for(test, "error", " ".join(test.mistakes))
            objections += map(hold, test.mistakes)
        elif standing := standing_failure(test, product, evidence):
            finding = standing
        elif (why := why_uncounted(test, product, evidence, oldest, policy.max_age)) or result is None:
            findings.append(finding_for(test, "skipped", f"This test {why}."))
            uncounted.setdefault(str(why), []).append(f"{test.node.check} on {test.model}")
            continue
        else:
            finding = finding_from(test, result, evidence.rows.get(test.id), evidence.stamps.get(test.node.subjects[0]), product.graph)
        if _was_a_warning(test) and finding.outcome in ("fail", "quarantine"):
            finding = replace(finding, summary=f"{finding.summary} It was a warning until {test.review_by}.")
        finding = unless_rule_allowed(test, finding, policy)
        findings.append(finding)
        if finding.outcome in HOLDING:
            objections.append(hold(None))

    for test in product.watched:
        if found := _watched_failure(test, product, evidence, oldest):
            findings.append(unless_rule_allowed(test, found, policy))
            objections += [] if findings[-1].allowed else [hold(None)]

    for why, names in uncounted.items():
        more = f" (and {len(names) - 1} more)" if len(names) > 1 else ""
        objections.append(doubt(f"The test {names[0]}{more} {why}."))
    return tuple(findings), objections


def _was_a_warning(test: Test) -> bool:
    """Whether it was lowered to a warning until a date that has passed."""
    return test.on_fail == "warn" and test.rule is not None and test.rule.outcome != "warn"


def _watched_failure(test: Test, product: Product, evidence: Evidence, oldest: datetime) -> Finding | None:
    result = evidence.results.get(test.id)
    if result and result.status in ("fail", "error") and not result.doubt and result.finished_at > oldest:
        return finding_from(test, result, None, None, product.graph)
    return standing_failure(test, product, evidence)


def why_uncounted(test: Test, product: Product, evidence: Evidence, oldest: datetime, max_age: timedelta) -> str | None:
    result = evidence.results.get(test.id)
    if result is None:
        return "has no result. If another invocation ran it, pass its run_results.json with --results"
    if result.doubt:
        return result.doubt
    if not test.rule and not result.definition:
        return "may have changed since it ran. Put the run's manifest.json beside its run_results.json, or check out the commit that ran"
    if not test.rule and result.definition != test.node.definition:
        return "has changed since it ran"

    subjects = [node for node in test.node.subjects if node in product.models]
    for node in subjects:
        if any(result.started_at < built for built in build_times(node, product, evidence)):
            return f"ran before {product.models[node].label} was last built"
        if node in product.scope.own and result.finished_at <= oldest and not evidence.is_published(node):
            return "ran longer ago than --max-age"
        if product.models[node].node.live and is_about_an_earlier_load(result, node, product, evidence, max_age):
            return f"has not run since {product.models[node].label} was last read"
    row, stamp = evidence.rows.get(test.id), evidence.stamps.get(test.node.subjects[0])
    return None if result.broke or not test.rule else why_row_uncounted(test, result, row, stamp)


def why_row_uncounted(test: Test, result: Result, row: EvidenceRow | None, stamp: Stamp | None) -> str | None:
    assert test.rule
    if test.rule.promoted:
        applied = stamp and stamp.fingerprints.get(test.id) == test.rule.fingerprint
        return None if applied else "was not a row rule when its model was built"
    if row is None:
        return "has no evidence table, or an empty one"
    if row.invocation_id != result.invocation_id:
        return "has been run again since, by another invocation"
    if stamp and row.build_id != stamp.build_id:
        return "judged another build than the one in the warehouse"
    return "has changed since it ran" if row.fingerprint != test.rule.fingerprint else None


def build_times(node: str, product: Product, evidence: Evidence) -> list[datetime]:
    """When the rows that `node` shows were made. A view shows its parents'."""
    nodes = product.graph.nodes
    times = []
    for name in reachable([node], lambda child: nodes[child].parents if nodes[child].live else ()):
        result = evidence.results.get(name)
        if name in evidence.stamps:
            times.append(evidence.stamps[name].finished_at)
        elif result and not result.broke:
            times.append(result.finished_at)
    return times


def is_about_an_earlier_load(result: Result, node: str, product: Product, evidence: Evidence, max_age: timedelta) -> bool:
    """Whether a source's test is too old. It counts until the next publish, and for at most --max-age."""
    if any(product.graph.nodes[parent].gated for parent in product.graph.with_ancestors([node])):
        return False
    tested_at, last_publish = result.finished_at, evidence.last_published_at
    for stamp in stamps_built_from(node, product, evidence):
        too_old = tested_at < stamp.started_at - max_age
        published_since = last_publish is not None and tested_at < last_publish < stamp.started_at
        if too_old or published_since:
            return True
    return False


def stamps_built_from(node: str, product: Product, evidence: Evidence) -> list[Stamp]:
    return [evidence.stamps[reader] for reader in product.readers_of(node, through_tables=True) if reader in evidence.stamps]


def standing_failure(test: Test, product: Product, evidence: Evidence) -> Finding | None:
    """A failure that still counts after a later pass, because the batch was built from the rows that failed."""
    result = evidence.results.get(test.id)
    if not result or not result.last_failure or (result.status == "fail" and test in product.tests):
        return None
    failed_at, invocation_id = result.last_failure
    subjects = [node for node in test.node.subjects if node in product.scope.lineage]
    stamps = [stamp for node in subjects if not product.graph.nodes[node].gated for stamp in stamps_built_from(node, product, evidence)]
    if test.node.unit:
        # It judges the SQL, and a pass after that was mended says nothing of a batch that the old SQL made.
        stamps += [evidence.stamps[node] for node in subjects if node in evidence.stamps]
    if not any(stamp.started_at < failed_at or stamp.invocation_id == invocation_id for stamp in stamps):
        return None
    judged = "SQL" if test.node.unit else "rows"
    summary = f"It failed at {failed_at:%Y-%m-%d %H:%M} UTC, on {judged} that the candidate was built from."
    return replace(finding_for(test, "fail", summary, "That stands until the candidate is rebuilt"), failures=1)


def _judgement_of(test: Test, result: Result, row: EvidenceRow | None, stamp: Stamp | None) -> Judgement | None:
    """What the package itself found, if it judged the test."""
    if row:
        return row.finding
    # A promoted test passes on the accepted rows. What it set aside is in the stamp.
    return stamp.tests[test.id].finding if test.rule and stamp and result.status == "pass" else None


def finding_from(test: Test, result: Result, row: EvidenceRow | None, stamp: Stamp | None, graph: Graph) -> Finding:
    """For a result that counts. A judgement is trusted over dbt's status, which other config can bend."""
    if result.broke:
        return finding_for(test, "skipped" if result.status == "skipped" else "error", " ".join(why_broken("this test", result)))
    if judgement := _judgement_of(test, result, row, stamp):
        return _judged(test, judgement, graph)
    outcome = "fail" if result.status == "warn" and test.on_fail else result.status
    summary = "It passed." if outcome == "pass" else f"Failing rows: {result.failures:,}."
    advice = None if outcome == "pass" else f"See the test's SQL: {test.node.compiled_path}"
    return replace(finding_for(test, outcome, summary, advice), failures=result.failures)


def _judged(test: Test, found: Judgement, graph: Graph) -> Finding:
    has_rows = found.outcome not in ("pass", "skipped") and found.query
    explain = graph.command(f"explain {test.model}")
    advice = f"See the rows: {explain}" if has_rows else None
    return replace(
        finding_for(test, found.outcome, found.message, advice),
        failures=found.failures,
        denominator=found.denominator,
        observed=found.observed,
        pin=found.pin,
        measures=found.measures,
    )


def finding_for(test: Test, outcome: str, summary: str, next_step: str | None = None) -> Finding:
    slot = test.rule.slot if test.rule else test.id
    return Finding(test.id, test.node.check, test.model, outcome, 0, summary, test.owner, test.runbook, next_step, slot=slot)
