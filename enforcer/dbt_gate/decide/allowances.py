"""What a person may let through for one build, and what the record says of a run with --allow, or with a moved clock."""

from collections.abc import Iterable
from dataclasses import replace
from datetime import datetime

from dbt_gate.facts.evidence import Evidence
from dbt_gate.facts.product import Product, Test
from dbt_gate.facts.verdict import BATCH_RULES, Finding, Policy


def names_to_allow(test: Test) -> set[str]:
    """A project's own test has its name. Of ours, a batch rule has its kind too, and all others have none."""
    if test.node.ours:
        return {test.node.check, test.node.name} if test.node.check in BATCH_RULES else set()
    return set() if test.rule else {test.node.name}


def is_allowed(test: Test, policy: Policy) -> bool:
    return not policy.allow.isdisjoint(names_to_allow(test))


def unless_rule_allowed(test: Test, finding: Finding, policy: Policy) -> Finding:
    """A failure of an allowed rule becomes a warning. A test that judged nothing, by an error or a skip, still holds."""
    if finding.outcome != "fail" or not is_allowed(test, policy):
        return finding
    return replace(finding, outcome="warn", allowed=True, summary=f"It failed, and is allowed for this build. {finding.summary}")


def options_to_repeat(product: Product, findings: Iterable[Finding], policy: Policy) -> list[str]:
    """What a rebuild needs, to get as far as this build did."""
    if not any(finding.allowed for finding in findings):
        return []
    return ["--product", product.name, *(word for name in sorted(policy.allow) for word in ("--allow", name)), "--reason", "TEXT"]


def moved_clock(product: Product, evidence: Evidence) -> datetime | None:
    """The time that `gate_now` gave to one of the product's own builds, or to this invocation, in place of the real one."""
    built_at = [stamp.now for node, stamp in evidence.stamps.items() if stamp.clock_moved and node in product.scope.own]
    return max(built_at, default=evidence.now if evidence.clock_moved else None)
