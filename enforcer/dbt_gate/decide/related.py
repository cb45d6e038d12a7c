"""Say what one model's set-aside rows mean for another: why its test fails, or what it may miss. No decision changes."""

from collections.abc import Mapping
from dataclasses import replace

from dbt_gate.facts.graph import Graph, TestNode
from dbt_gate.facts.product import Product
from dbt_gate.facts.related import Orphans, Retries
from dbt_gate.facts.stamp import Stamp
from dbt_gate.facts.verdict import Finding, Verdict


def with_causes(verdict: Verdict, product: Product, causes: Mapping[str, Orphans | Retries]) -> Verdict:
    """`causes` is by test."""

    def explained(finding: Finding) -> Finding:
        cause = causes.get(finding.test)
        if cause is None or finding.outcome != "fail":
            return finding
        test = product.graph.tests[finding.test]
        why, way_out = _of_orphans(product, test, cause) if isinstance(cause, Orphans) else _of_retries(product, test, cause)
        return replace(finding, summary=f"{finding.summary} {why}", next_step=way_out)

    return replace(verdict, findings=tuple(map(explained, verdict.findings)))


def _of_orphans(product: Product, test: TestNode, orphans: Orphans) -> tuple[str, str]:
    graph, subject = product.graph, test.subjects[0]
    model, target, holder = (graph.nodes[id].label for id in (subject, orphans.target, orphans.holder))
    why = f"{orphans.rows:,} of them {'points' if orphans.rows == 1 else 'point'} at rows that {holder} set aside."
    mend = f"Mend those rows ({graph.command(f'explain {holder}')})"
    if subject == orphans.target or not _can_be_gated(product, subject):
        return why, mend
    if subject not in graph.with_ancestors([orphans.target]):
        return why, f"{mend}, or let the rows of {model} follow them: {_steps(product, subject, orphans.target, orphans, 'this test')}"

    cannot = f"{mend}. {model} cannot wait for {target}, which is built from it"
    if not orphans.homes:
        return why, f"{cannot}. To set its rows aside with them, make the rule one of {model}"
    if len(orphans.homes) > 1:
        homes = " or ".join(graph.nodes[id].label for id in orphans.homes)
        return why, f"{cannot}. The rule belongs upstream, on {homes}: gate that model, and point this test at it"

    (home,) = orphans.homes
    label = graph.nodes[home].label
    move = "" if home == orphans.holder else f"The rule belongs on {label}: move it there{_gating(product, home, ', with ')}. "
    # A test in staging that points there would fail first, and its model keeps the rows from this one.
    earlier = [
        each
        for each in graph.tests_on(graph.with_ancestors([subject]))
        if each.check == "relationships" and home in each.reads and _can_wait_for(product, each.subjects[0], home)
    ]
    if earlier:
        tested = earlier[0].subjects[0]
        steps = _steps(product, tested, home, orphans, f"the relationships test of {graph.nodes[tested].label}")
    else:
        steps = f"point this test at {label}; {_steps(product, subject, home, orphans, 'it')}"
    # A rule may need a column that only the target has.
    otherwise = f". If the rule cannot move, point this test at {label}: the rows of {model} are then published" if move else ""
    return why, f"{cannot}. {move}Then {steps}{otherwise}"


def _steps(product: Product, subject: str, target: str, orphans: Orphans, test: str) -> str:
    """What makes a `relationships` test a row rule."""
    node = product.graph.nodes[subject]
    steps = [f"give {test} `gate_on_fail: quarantine` in its meta", _gating(product, subject, f"give {node.label} ")]
    if target not in node.parents and target in orphans.depends_on:
        steps.append(f"add `{orphans.depends_on[target]}` to the SQL of {node.label}")
    return "; ".join(filter(None, steps))


def _gating(product: Product, id: str, lead: str) -> str:
    """What a model lacks to set rows aside, after `lead`. Empty if it lacks nothing."""
    graph = product.graph
    lacks = [] if graph.nodes[id].gated else ["`gate_publish: true`" if graph.nodes[id].incremental else "`materialized: gated`"]
    if not any(test.ours and test.enabled and test.check == "quarantine_cap" for test in graph.tests_on([id])):
        lacks.append("a dbt_gate.quarantine_cap")
    return lead + " and ".join(lacks) if lacks else ""


def _can_be_gated(product: Product, id: str) -> bool:
    return product.graph.nodes[id].materialized not in ("source", "seed", "snapshot")


def _can_wait_for(product: Product, id: str, other: str) -> bool:
    return _can_be_gated(product, id) and id not in product.graph.with_ancestors([other])


def _of_retries(product: Product, test: TestNode, retries: Retries) -> tuple[str, str]:
    graph, subject = product.graph, test.subjects[0]
    model, collapser = graph.nodes[subject].label, graph.nodes[retries.collapser].label
    why = f"Each is a row that came more than once, which the grain of {collapser} would collapse."
    # Any other reader would count a retry twice.
    if list(graph.children[subject]) == [retries.collapser]:
        return why, f"Only {collapser} reads {model}, so give this test `severity: warn`, and leave the key to that grain"
    if not _can_be_gated(product, subject):
        return (
            why,
            f"Others read {model} too. Have them all read one gated model with a dbt_gate.grain, and give this test `severity: warn`",
        )
    return why, f"Collapse them for all that read {model}: give it `materialized: gated`, and a dbt_gate.grain on {test.column}"


def readers_past(product: Product, stamps: Mapping[str, Stamp], id: str) -> list[str]:
    """The models below one that read only what is new. One whose own rows follow that model's takes them back by itself."""
    graph = product.graph
    following = {test.node.subjects[0] for test in product.tests if test.rule and test.rule.promoted and id in test.node.reads}
    watermarked = {node for node, stamp in stamps.items() if any(mark.watermark for mark in stamp.marks)}
    below = graph.with_descendants([id], set(graph.nodes)) - {id}
    return sorted(node for node in below if (graph.nodes[node].incremental or node in watermarked) and node not in following)


def late_rows_note(graph: Graph, id: str, rows: int, readers: list[str]) -> str:
    selectors = " ".join(f"{graph.nodes[node].selector}+" for node in readers)
    has_verdict = any(graph.nodes[node].gated for node in graph.with_descendants(readers, set(graph.nodes)))
    refresh = graph.command(f"build --full-refresh --select {selectors}", "dbt-gate" if has_verdict else "dbt")
    return (
        f"Rows of {graph.nodes[id].label} came back from its queue ({rows:,}), and the incremental filter of "
        f"{', '.join(graph.nodes[node].label for node in readers)} may have passed them. If so: {refresh}"
    )
