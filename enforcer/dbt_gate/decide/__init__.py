"""From evidence to verdict. Pure: no file, no database and no clock."""

import hashlib
from collections.abc import Set
from dataclasses import asdict
from datetime import datetime

from dbt_gate.decide.allowances import options_to_repeat
from dbt_gate.decide.builds import build_objections, current_stamps, stale_for_hooks
from dbt_gate.decide.lineage import comparison_objections, lineage_objections, read_objections
from dbt_gate.decide.rebuilding import options_to_rebuild
from dbt_gate.decide.settled import without_settled
from dbt_gate.decide.tests import judge_tests
from dbt_gate.decide.undated import undated_findings
from dbt_gate.decide.windows import inherited_window, window_objections, window_of
from dbt_gate.facts.evidence import Evidence
from dbt_gate.facts.product import Product
from dbt_gate.facts.verdict import Policy, Verdict


def decide(whole: Product, gathered: Evidence, policy: Policy, now: datetime, as_if_published: Set[str] = frozenset()) -> Verdict:
    """Only evidence of a pass publishes. `as_if_published` are builds that a dry run has just decided to publish."""
    oldest = now - policy.max_age
    product, evidence = without_settled(whole, gathered)
    findings, test_objections = judge_tests(product, evidence, oldest, policy)
    objections = (
        *build_objections(product, evidence, oldest, any(finding.outcome == "fail" for finding in findings), policy.dry_run),
        *test_objections,
        *lineage_objections(product, evidence),
        *read_objections(product, evidence, as_if_published),
        *comparison_objections(product, evidence, as_if_published),
        *window_objections(product, evidence),
    )
    window = window_of(product, evidence) or inherited_window(whole, gathered)
    options = (*options_to_rebuild(product, evidence, findings), *options_to_repeat(product, findings, policy))
    return Verdict(
        product=product.name,
        window=window,
        findings=(*findings, *undated_findings(product, evidence)),
        objections=objections or tuple(stale_for_hooks(product, evidence)),
        counts={product.models[node].label: asdict(stamp.counts) for node, stamp in current_stamps(product, evidence).items()},
        unique_ids=tuple(sorted(whole.scope.own)),
        publish_id=publish_id(product, evidence),
        rebuild_command=whole.rebuild_command(window, options),
        rebuild_options=options,
        owner=product.owner,
        runbook=product.runbook,
    )


def publish_id(product: Product, evidence: Evidence) -> str:
    """A publish is its product and its builds. With nothing to publish, a verdict is about the results that it read."""
    parts = {stamp.build_id for stamp in evidence.all_stamps.values()}
    if not product.publishes:
        nodes = [*product.models, *(test.id for test in product.tests)]
        parts |= {evidence.results[node].invocation_id for node in nodes if node in evidence.results}
    return hashlib.sha256(" ".join([product.name, *sorted(parts)]).encode()).hexdigest()[:32]
