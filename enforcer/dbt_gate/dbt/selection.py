"""Which nodes a `dbt build` selects, and the arguments that change that."""

import json
from collections.abc import Iterable, Sequence, Set
from dataclasses import dataclass
from typing import Any

from dbt_gate.dbt import outside
from dbt_gate.dbt.artifacts import Invocation
from dbt_gate.dbt.invoke import SILENTLY, invoke
from dbt_gate.dbt.manifest import exact_selector_of
from dbt_gate.dbt.project import Project
from dbt_gate.facts import Json
from dbt_gate.facts.graph import Graph

#: dbt's options that choose nodes, each with its flag.
CHOOSING = {
    "select": "--select",
    "exclude": "--exclude",
    "selector": "--selector",
    "state": "--state",
    "indirect_selection": "--indirect-selection",
    "resource_types": "--resource-type",
    "exclude_resource_types": "--exclude-resource-type",
}


@dataclass(frozen=True)
class Selection:
    project: Project
    arguments: Sequence[str]
    #: dbt's reading of those arguments.
    options: Json

    @property
    def is_partial(self) -> bool:
        """Whether the arguments name what to build."""
        return bool(self.options["select"] or self.options["selector"])

    def nodes(self) -> set[str]:
        project, options = self.project, self.options
        chosen = [word for name, flag in CHOOSING.items() for word in as_option(flag, options.get(name))]
        if not self._uses_selector and not any(
            options.get(name) for name in ("select", "exclude", "resource_types", "exclude_resource_types")
        ):
            return {*project.graph.nodes, *project.graph.tests, *project.graph.unit_tests}
        if project.location.dbt:
            return outside.selected_by(project.location, chosen)
        output = ["--output", "json", "--output-keys", "unique_id", "--no-print"]
        listed = invoke(["ls", *project.location.dbt_options(), *chosen, *output, *SILENTLY], manifest=project.manifest)
        project.after_dbt()
        return {json.loads(line)["unique_id"] for line in listed or ()}

    def arguments_for(self, selected: Set[str], added: Set[str], left_out: Set[str]) -> list[str]:
        """`selected` is what `nodes` gave."""
        if not added and not left_out:
            return list(self.arguments)
        arguments, wanted = list(self.arguments), set(added)
        if self._uses_selector:
            # dbt ignores --select and --exclude beside a selector, or the default selector beside them. So it is spelt out.
            if place := [n for n, word in enumerate(arguments) if word.split("=")[0] == "--selector"]:
                del arguments[place[0] : place[0] + (1 if "=" in arguments[place[0]] else 2)]
            arguments += [] if added else ["--indirect-selection", "empty"]
            wanted |= {id for id in selected if left_out.isdisjoint(self._reads(id))}
        arguments += as_option("--select", exact_selectors(self.project, wanted - left_out))
        return arguments + as_option("--exclude", exact_selectors(self.project, left_out))

    def _reads(self, id: str) -> Sequence[str]:
        test = self.project.graph.any_test(id)
        return test.reads if test else [id]

    @property
    def _uses_selector(self) -> bool:
        has_default = any(selector.get("default") for selector in self.project.manifest.selectors.values())
        return bool(self.options["selector"] or (has_default and not self.options["select"] and not self.options["exclude"]))


def exact_selectors(project: Project, ids: Iterable[str]) -> list[str]:
    """For tests too."""
    return sorted(exact_selector_of(project.manifest.expect(id)) for id in ids if not id.startswith("source."))


def selectors_of(graph: Graph, ids: Iterable[str]) -> list[str]:
    return sorted(graph.nodes[id].exact_selector for id in ids)


def left_out_by(run: Invocation, graph: Graph) -> set[str]:
    """The followers, and the models below them, that `dbt-gate build` kept out of a run. Nobody would type their selectors."""
    excluded = set(words_of(run.args.get("exclude")))
    return {id for id in graph.followers | graph.late if graph.nodes[id].exact_selector in excluded}


def as_option(flag: str, value: Any) -> list[str]:
    words = words_of(value)
    return [flag, *words] if words else []


def words_of(value: Any) -> list[str]:
    """dbt gives an option's value as one word, a list of them, or a list of lists."""
    if value is None or isinstance(value, str) or not isinstance(value, Iterable):
        return [str(value)] if value else []
    return [word for each in value for word in words_of(each)]
