"""Give the enforcer's parse the names that dbt 2 has for the same tests.

A generic test's id and its table's name are made from its arguments. The two engines spell a mapping, a time or a small float
differently there. Stamps, results and selectors all go by those names.
"""

import json
import re
from collections import defaultdict
from contextlib import suppress
from datetime import date
from pathlib import PurePath
from typing import Any

import yaml

from dbt_gate.facts import Json


def rename_tests(manifest: Any, theirs: Json) -> None:
    """`theirs` is dbt 2's manifest.json. A test that has changed since that was written keeps its own name, and so has no result."""
    by_meaning = defaultdict(list)
    for node in theirs["nodes"].values():
        if node.get("test_metadata"):
            by_meaning[_meaning_of(node["package_name"], node["test_metadata"], node["depends_on"].get("nodes", ()))].append(node)

    ours = [node for node in manifest.nodes.values() if getattr(node, "test_metadata", None)]
    names = {node.name for node in ours}
    for node in ours:
        alike = by_meaning[_meaning_of(node.package_name, vars(node.test_metadata), node.depends_on.nodes)]
        # Tests with the same arguments have names that were given by hand, all but one.
        twins = [each for each in alike if each["name"] == node.name] or [each for each in alike if each["name"] not in names]
        if len(twins) == 1:
            alike.remove(twins[0])
            del manifest.nodes[node.unique_id]
            _take_names(node, twins[0])
            manifest.nodes[node.unique_id] = node
    manifest.build_flat_graph()
    manifest.build_parent_and_child_maps()


def _take_names(node: Any, twin: Json) -> None:
    node.unique_id, node.name, node.alias, node.fqn = twin["unique_id"], twin["name"], twin["alias"], twin["fqn"]
    node.raw_code = twin["raw_code"]
    node.compiled_path = str(PurePath("target/compiled", node.package_name, "target/generic_tests", PurePath(twin["path"]).name))
    # A fingerprint must be of the arguments as the build read them: `yes` is text to dbt 2, and true to dbt 1.
    node.test_metadata.kwargs = twin["test_metadata"]["kwargs"] | {"model": node.test_metadata.kwargs["model"]}


def _meaning_of(package: str, metadata: Json, parents: Any) -> str:
    arguments = {name: value for name, value in metadata["kwargs"].items() if name != "model"}
    # The parents tell the versions of a model apart, and each engine has its own way to write one in `model`.
    subject = re.findall(r"['\"]([^\W\d]\w*)['\"]", metadata["kwargs"].get("model", ""))
    meaning = [package, metadata.get("namespace"), metadata["name"], subject, sorted(set(parents)), _loosely(arguments)]
    return json.dumps(meaning, sort_keys=True)


def _loosely(value: Any) -> Any:
    """A value that is equal whether dbt 1 or dbt 2 read the YAML."""
    if isinstance(value, dict):
        return {str(_loosely(key)): _loosely(each) for key, each in value.items()}
    if isinstance(value, list):
        return [_loosely(each) for each in value]
    if isinstance(value, str):
        with suppress(ValueError):
            value = yaml.SafeLoader("").construct_object(yaml.ScalarNode(_tag_of(value), value))
    if isinstance(value, str):
        with suppress(ValueError):
            value = float(value) if "e" in value.lower() else value
    return value.isoformat() if isinstance(value, date) else value


def _tag_of(text: str) -> str:
    tag = str(yaml.SafeLoader("").resolve(yaml.ScalarNode, text, (True, False)))  # type: ignore[no-untyped-call]
    return tag if tag.endswith(("bool", "int", "float", "timestamp")) else "tag:yaml.org,2002:str"
