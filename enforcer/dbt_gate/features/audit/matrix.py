"""Published models against the six things that can be asserted of a table."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from dbt_gate.errors import unknown
from dbt_gate.facts import Json
from dbt_gate.facts.graph import Graph, reachable
from dbt_gate.facts.product import Model, Product
from dbt_gate.features.audit.inventory import Declared
from dbt_gate.features.audit.suggestions import sql_for, yaml_for

ASSERTIONS = ("freshness", "volume", "uniqueness", "validity", "references", "reconciliation")
#: A join can repeat a key or change a total, so the other two are only ever asserted of the table itself.
INHERITED = ("freshness", "volume", "validity", "references")


class Coverage:
    def __init__(self, graph: Graph, tests: Sequence[Declared]) -> None:
        self.graph = graph
        self.tests: defaultdict[tuple[str, str | None], list[Declared]] = defaultdict(list)
        self.lookups: defaultdict[str, set[str]] = defaultdict(set)
        for each in tests:
            subject = each.test.node.subjects[0]
            if each.test.node.enabled:
                self.tests[subject, each.asserts].append(each)
            if each.asserts in ("references", "freshness"):
                self.lookups[subject] |= each.reads

    def feeds(self, node: str, lookups: set[str]) -> list[str]:
        """The parents that a node's rows come from: not seeds, references or checkpoints, unless it has no others."""
        parents = self.graph.nodes[node].parents
        return [parent for parent in parents if parent not in lookups and not parent.startswith("seed.")] or list(parents)

    def covering(self, model: str, assertion: str, muted: bool) -> list[Declared]:
        """The model's own tests or else the nearest upstream, if every path from a source to the model passes one."""

        def on(node: str) -> list[Declared]:
            return [each for each in self.tests[node, assertion] if muted or not each.mutes]

        if assertion not in INHERITED:
            return on(model)
        lookups = {read for node in self.graph.with_ancestors([model]) for read in self.lookups[node]}
        reached = sorted(reachable([model], lambda node: [] if on(node) else self.feeds(node, lookups)))
        if any(not on(node) and not self.graph.nodes[node].parents for node in reached):
            return []
        return [each for node in reached for each in on(node)]

    def cell(self, model: Model, assertion: str, waived: str | None) -> Json:
        tests = self.covering(model.id, assertion, muted=False)
        status = "covered" if tests and tests[0].test.node.subjects[0] == model.id else "upstream"
        if not tests:
            tests = self.covering(model.id, assertion, muted=True)
            status = "muted" if tests else "waived" if waived else "gap"
        is_own = model.id.split(".")[1] == self.graph.project_name
        return {
            "status": status,
            "tests": [each.named for each in tests],
            "reason": waived if status == "waived" else None,
            "yaml": yaml_for(model, assertion) if status == "gap" and is_own else None,
            "sql": sql_for(model, assertion) if status == "gap" and not is_own else None,
        }


def matrix_rows(product: Product, coverage: Coverage, waivers: Mapping[str, object]) -> list[Json]:
    rows = []
    for model, publish in product.published:
        waived, mistakes = checked_waivers(waivers[model.id])
        rows.append(
            {
                "product": product.name,
                "model": model.label,
                "table": publish.table.label,
                "assertions": {assertion: coverage.cell(model, assertion, waived.get(assertion)) for assertion in ASSERTIONS},
                "mistakes": [f"{model.label}: `gate_waive`: {mistake}" for mistake in mistakes],
            }
        )
    return rows


def checked_waivers(written: object) -> tuple[dict[str, str], list[str]]:
    if not isinstance(written, dict):
        return {}, ["It must give a reason for each assertion, such as {references: it has no foreign keys}."]
    waived, mistakes = {}, []
    for name, reason in written.items():
        if name not in ASSERTIONS:
            mistakes.append(str(unknown("assertion", str(name), ASSERTIONS)))
        elif not isinstance(reason, str) or not reason.strip():
            mistakes.append(f"`{name}` needs a reason, in words.")
        else:
            waived[name] = reason
    return waived, mistakes
