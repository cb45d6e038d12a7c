"""The gate around a `dbt build` of dagster-dbt. It needs the `dagster` extra."""

import json
import subprocess
import sys
from collections.abc import Iterator, Set
from dataclasses import dataclass
from graphlib import TopologicalSorter
from typing import Any

import dagster as dg
from dagster_dbt import DagsterDbtCliRuntimeError, DbtCliInvocation
from dagster_dbt.asset_utils import get_asset_check_key_for_test

from dbt_gate.facts import Json
from dbt_gate.facts.graph import reachable
from dbt_gate.facts.verdict import Decision

CHECK = "dbt_gate"
Event = Any  # whatever an asset may yield


def gated(build: DbtCliInvocation, *enforce_arguments: str) -> Iterator[Event]:
    """Use it in place of `.stream()`. An asset is materialized once readers have it, and each verdict is an asset check.

    Example: yield from gated(dbt.cli(["build"], context=context))
    """
    waiting, dbt_error = _at_or_below_the_flag(build), None
    kept: dict[str, list[Event]] = {}
    try:
        for event in build.stream():
            node = _node_of(event)
            if node in waiting:
                kept.setdefault(node, []).append(event)
            else:
                yield event
    except DagsterDbtCliRuntimeError as error:
        # A failed test is the verdict's to report, and a follower that ran too early is built again.
        dbt_error = error

    exit_code, report = _enforce(build, enforce_arguments)
    if "error" in report:
        raise dg.Failure(report["error"]) from dbt_error
    night = _Night(build, report)
    yield from night.events(kept)
    yield from night.verdict_checks()
    if exit_code:
        # The same rows would be held again, and the same selection would lack the same assets.
        may_retry = exit_code != Decision.hold and not any(map(night.unselected, night.unpublished))
        raise dg.Failure(night.summary(), allow_retries=may_retry)


def _at_or_below_the_flag(build: DbtCliInvocation) -> set[str]:
    nodes, children = build.manifest["nodes"], build.manifest["child_map"]
    flagged = [id for id, node in nodes.items() if "gate_publish" in (node["config"].get("meta") or {})]
    return reachable(flagged, lambda id: children.get(id, ()))


def _node_of(event: Event) -> str:
    return str(event.metadata["unique_id"].value)


def _enforce(build: DbtCliInvocation, arguments: tuple[str, ...]) -> tuple[int, Json]:
    """In a process of its own, as dbt was: dagster-dbt has an adapter in this one, and a relative path starts at the project."""
    command = [sys.executable, "-m", "dbt_gate", "enforce", "--project-dir", ".", "--target-path", str(build.target_path), *arguments]
    done = subprocess.run([*command, "--format", "json"], cwd=build.project_dir, stdout=subprocess.PIPE, check=False)
    return done.returncode, json.loads(done.stdout)


@dataclass
class _Night:
    build: DbtCliInvocation
    #: The JSON of `dbt-gate enforce`.
    report: Json

    def events(self, kept: dict[str, list[Event]]) -> Iterator[Event]:
        """dbt's events that are still true, and new ones for the nodes that were rebuilt after the publish."""
        rebuilt, withheld = self.report["followers"]["results"], set(self.report["withheld"])
        stale = withheld - {id for product in self.report["products"] for id in product["unique_ids"]}
        for id in self._parents_first(kept.keys() | rebuilt.keys()):
            if id in rebuilt:
                yield from self._events_of_rebuilt(id, rebuilt[id], withheld)
            elif id not in withheld and not (id.startswith("test.") and stale.intersection(self.build.manifest["parent_map"][id])):
                yield from kept[id]

    def verdict_checks(self) -> Iterator[Event]:
        for product in self.report["products"]:
            metadata = {name: product[name] for name in ("decision", "next_step", "owner", "runbook") if product[name]}
            metadata |= {"product": product["name"], "counts": product["models"], "tables": product["tables"]}
            for key in self._selected.intersection(map(self._key_of, product["unique_ids"])):
                yield dg.AssetCheckEvaluation(key, CHECK, product["publish"], metadata, description=self._message_of(product))

    @property
    def unpublished(self) -> list[Json]:
        return [product for product in self.report["products"] if not product["publish"]]

    def unselected(self, product: Json) -> list[str]:
        """The assets of an unpublished product that this run left out."""
        nodes = self.build.manifest["nodes"]
        ids = [] if product["publish"] else [id for id in product["unique_ids"] if nodes[id]["config"]["materialized"] != "ephemeral"]
        return sorted(key.to_user_string() for key in set(map(self._key_of, ids)) - self._selected)

    def summary(self) -> str:
        failed = [*self.report["failed"], *self.report["followers"]["failed"]]
        sentences = [f"{product['name']}: {self._message_of(product)}" for product in self.unpublished]
        return " ".join([*sentences, f"These failed: {', '.join(failed)}."] if failed else sentences) or "Followers are still to be built."

    def _message_of(self, product: Json) -> str:
        missing = self.unselected(product)
        return str(product["message"]) + (f" Materialize these with it: {', '.join(missing)}." if missing else "")

    def _events_of_rebuilt(self, id: str, status: str, withheld: Set[str]) -> Iterator[Event]:
        build, metadata = self.build, {"unique_id": id, "status": status}
        if id.startswith("test.") and status in ("pass", "warn", "fail", "error"):
            check = get_asset_check_key_for_test(build.manifest, build.dagster_dbt_translator, id, build.project)
            severity = dg.AssetCheckSeverity.WARN if status == "warn" else dg.AssetCheckSeverity.ERROR
            if check and build.context and check in build.context.selected_asset_check_keys:
                about = {"asset_key": check.asset_key, "check_name": check.name, "metadata": metadata}
                yield dg.AssetCheckResult(passed=status == "pass", severity=severity, **about)
        elif status == "success" and id not in withheld and id.startswith(("model.", "snapshot.")):
            key = self._key_of(id)
            event = dg.MaterializeResult if key in self._selected else dg.AssetMaterialization
            yield event(asset_key=key, metadata=metadata)

    def _parents_first(self, ids: Set[str]) -> list[str]:
        return [id for id in TopologicalSorter(self.build.manifest["parent_map"]).static_order() if id in ids]

    @property
    def _selected(self) -> set[dg.AssetKey]:
        assert self.build.context, "Pass the asset's context to dbt.cli()."
        return set(self.build.context.selected_asset_keys)

    def _key_of(self, id: str) -> dg.AssetKey:
        return self.build.dagster_dbt_translator.get_asset_spec(self.build.manifest, id, self.build.project).key
