"""Jinja checks a call only when it runs, and lets a missing argument pass. So each call is checked here against its macro's signature."""

import ast
import re
from inspect import Parameter, Signature
from pathlib import Path

import pytest
from jinja2 import Environment, nodes

ROOT = Path(__file__).resolve().parents[2]


def parsed(source):
    source = re.sub(r"(\{%-?\s*)materialization (\w+).*?(-?%\})", r"\1macro materialization_\2()\3", source)
    source = re.sub(r"(\{%-?\s*)test\s+", r"\1macro test_", source)
    source = re.sub(r"(\{%-?\s*end)(?:test|materialization)\b", r"\1macro", source)
    return Environment(extensions=["jinja2.ext.do", "jinja2.ext.loopcontrols"]).parse(source)


def signature_of(macro):
    defaults = [Parameter.empty] * (len(macro.args) - len(macro.defaults)) + macro.defaults
    parameters = [
        Parameter(argument.name, Parameter.POSITIONAL_OR_KEYWORD, default=default)
        for argument, default in zip(macro.args, defaults, strict=True)
    ]
    used = {name.name for name in macro.find_all(nodes.Name)} - {argument.name for argument in macro.args}
    for name, kind in (("varargs", Parameter.VAR_POSITIONAL), ("kwargs", Parameter.VAR_KEYWORD)):
        if name in used:
            parameters.append(Parameter(name, kind))
    return Signature(parameters)


def signatures_in(trees):
    return {macro.name: signature_of(macro) for tree in trees for macro in tree.find_all(nodes.Macro)}


def jinja_calls(tree):
    """Each `dbt_gate.name(...)`: its line, its name, how many positional arguments it has, its keywords, and whether it unpacks more."""
    for call in tree.find_all(nodes.Call):
        if isinstance(call.node, nodes.Getattr) and call.node.node == nodes.Name("dbt_gate", "load"):
            keywords = [keyword.key for keyword in call.kwargs]
            yield call.lineno, call.node.attr, len(call.args), keywords, bool(call.dyn_args or call.dyn_kwargs)


def python_calls(source):
    """The same for each `dialect.call("name", ...)`, which passes no keyword on. The dialect itself says `self.call`."""
    for call in ast.walk(ast.parse(source)):
        if isinstance(call, ast.Call) and re.search(r"(dialect|^self)\.call$", ast.unparse(call.func)):
            name, *arguments = call.args
            plain = [argument for argument in arguments if not isinstance(argument, ast.Starred)]
            if isinstance(name, ast.Constant):
                yield call.lineno, name.value, len(plain), [], plain != arguments


def mistakes_in(calls, signatures):
    for line, name, positional, keywords, unpacks in calls:
        if name not in signatures:
            yield f"{line}: {name}: unknown macro"
            continue
        bind = signatures[name].bind_partial if unpacks else signatures[name].bind
        try:
            bind(*range(positional), **dict.fromkeys(keywords))
        except TypeError as error:
            yield f"{line}: {name}: {error}"


def test_every_call_fits_its_macro():
    trees = {path: parsed(path.read_text(encoding="utf-8")) for folder in ("macros", "models") for path in (ROOT / folder).rglob("*.sql")}
    in_jinja = {path: list(jinja_calls(tree)) for path, tree in trees.items()}
    in_python = {path: list(python_calls(path.read_text(encoding="utf-8"))) for path in (ROOT / "enforcer").rglob("*.py")}
    assert any(in_jinja.values()) and any(in_python.values())

    signatures = signatures_in(trees.values())
    found = [
        f"{path.relative_to(ROOT)}:{mistake}"
        for path, calls in (in_jinja | in_python).items()
        for mistake in mistakes_in(calls, signatures)
    ]
    assert not found, "\n".join(found)


SAMPLE = signatures_in([parsed("{% macro pair(a, b=1) %}{% endmacro %}{% macro loose() %}{{ varargs }}{{ kwargs }}{% endmacro %}")])


@pytest.mark.parametrize(
    ("wrong", "right", "mistake"),
    [
        ("{{ dbt_gate.pear(1) }}", "{{ dbt.pear(1) }}", "unknown macro"),
        ("{{ dbt_gate.pair(b=1) }}", "{{ dbt_gate.pair(a=1) }}", "missing a required argument"),
        ("{{ f(dbt_gate.pair()) }}", "{{ dbt_gate.pair(*both) }}", "missing a required argument"),
        ("{{ dbt_gate.pair(1, 2, 3) }}", "{{ dbt_gate.loose(1, 2, 3) }}", "too many positional arguments"),
        ("{{ dbt_gate.pair(1, c=2) }}", "{{ dbt_gate.loose(c=2) }}", "unexpected keyword argument"),
        ("{{ dbt_gate.pair(1, a=2) }}", "{{ dbt_gate.pair(1, b=2) }}", "multiple values"),
        ("engine.dialect.call('pear')", "other.call('pear')", "unknown macro"),
        ("dialect.call('pair')", "dialect.call('pair', *both)", "missing a required argument"),
        ("self.call('pair', 1, 2, 3)", "self.call('pair', 1, 2, package=name)", "too many positional arguments"),
    ],
)
def test_each_kind_of_mistake_is_found(wrong, right, mistake):
    def mistakes(source):
        calls = jinja_calls(parsed(source)) if source.startswith("{{") else python_calls(source)
        return list(mistakes_in(calls, SAMPLE))

    (found,) = mistakes(wrong)
    assert mistake in found
    assert mistakes(right) == []
