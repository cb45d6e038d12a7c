"""dbt YAML to start from, with the reason for each test in a comment above it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from textwrap import indent, wrap

import yaml

from dbt_gate.facts import Json
from dbt_gate.output.console import shown

WIDTH = 120


@dataclass(frozen=True)
class DraftRule:
    """One entry of `row_rules`."""

    reason: str
    expression: str
    evidence: str
    #: One that is not active is written as a comment, for a person to decide on.
    active: bool = True


@dataclass(frozen=True)
class DraftTest:
    name: str
    evidence: str
    arguments: Json = field(default_factory=dict)
    config: Json = field(default_factory=dict)
    active: bool = True


@dataclass
class Draft:
    """One model's entry."""

    name: str
    description: str | None = None
    config: Json = field(default_factory=dict)
    tests: list[DraftTest] = field(default_factory=list)
    rules: list[DraftRule] = field(default_factory=list)
    columns: list[Json] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def as_yaml(header: Iterable[str], drafts: Sequence[Draft]) -> str:
    return "".join([*map(comment, header), "models:\n", "\n".join(indent(entry(draft), "  ") for draft in drafts)])


def entry(draft: Draft) -> str:
    tests = [with_evidence(test, dumped([{test.name: body_of(test)} if body_of(test) else test.name])) for test in draft.tests]
    if draft.rules:
        rules = "".join(with_evidence(rule, dumped([{"reason": rule.reason, "expression": rule.expression}])) for rule in draft.rules)
        opening = "- dbt_gate.row_rules:\n    arguments:\n      rules:\n"
        tests.append((opening if any(rule.active for rule in draft.rules) else switched_off(opening)) + indent(rules, " " * 8))
    tested = any(test.active for test in draft.tests) or any(rule.active for rule in draft.rules)
    parts = [
        dumped({"description": draft.description}) if draft.description else "",
        *map(comment, draft.notes),
        dumped({"config": draft.config}) if draft.config else "",
        ("data_tests:\n" if tested else switched_off("data_tests:\n")) + indent("".join(tests), "  ") if tests else "",
        "columns:\n" + indent(dumped(draft.columns), "  ") if draft.columns else "",
    ]
    return dumped([{"name": draft.name}]) + indent("".join(parts), "  ")


def body_of(test: DraftTest) -> Json:
    return {name: value for name, value in (("arguments", test.arguments), ("config", test.config)) if value}


def with_evidence(suggestion: DraftTest | DraftRule, text: str) -> str:
    return comment(suggestion.evidence) + (text if suggestion.active else switched_off(text))


def switched_off(text: str) -> str:
    return indent(text, "# ")


def comment(text: str) -> str:
    hanging = "  " if text.startswith("- ") else ""
    lines = wrap(shown(" ".join(text.split())), WIDTH, subsequent_indent=hanging, break_long_words=False, break_on_hyphens=False)
    return "".join(f"# {line}\n" for line in lines)


class Dumper(yaml.SafeDumper):
    """As people write dbt's YAML: lists indented, lists of names on one line, and SQL in double quotes."""

    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, False)

    def ignore_aliases(self, data: object) -> bool:
        return True

    def a_list(self, items: list[object]) -> yaml.Node:
        return self.represent_sequence("tag:yaml.org,2002:seq", items, flow_style=not any(isinstance(item, dict) for item in items))

    def choose_scalar_style(self) -> str:
        style: str = super().choose_scalar_style()
        return '"' if style == "'" else style


Dumper.add_representer(list, Dumper.a_list)


def dumped(value: Json | list[Json] | list[Json | str]) -> str:
    if isinstance(value, list) and isinstance(value[0], str):
        return f"- {value[0]}\n"
    return yaml.dump(value, Dumper=Dumper, sort_keys=False, allow_unicode=True, width=float("inf"))
