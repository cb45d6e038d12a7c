"""dbt 2 has a Jinja of its own, which reads some of Python's idioms differently, and often without an error. None may be used."""

import re
from pathlib import Path

import pytest
from jinja2 import Environment, nodes

ROOT = Path(__file__).resolve().parents[2]
FOLDERS = ("macros", "models", "starter", "examples", "enforcer")
CHANGERS = {"append", "extend", "update", "setdefault", "pop"}
#: Methods and attributes, each with what to write.
ATTRIBUTES = {
    "fullmatch": "dbt_gate.whole_match",
    "match": "re.search, with ^(?:...)",
    "encode": "dbt_gate.size_in_bytes",
    "fromkeys": "a loop",
    "add_ephemeral_prefix": "'__dbt__cte__'",
    **dict.fromkeys(("tzinfo", "localize", "normalize"), "dbt_gate.time_from"),
}


def find(node, *kinds):
    return [*([node] if isinstance(node, kinds) else []), *node.find_all(kinds)]


def is_name(node, name):
    return isinstance(node, nodes.Name) and node.name == name


def is_method(node, *names):
    return isinstance(node, nodes.Call) and isinstance(node.node, nodes.Getattr) and node.node.attr in names


def texts_in(node):
    return " ".join(each.value for each in find(node, nodes.Const) if isinstance(each.value, str))


def in_attributes(tree):
    called = [call.node for call in find(tree, nodes.Call)]
    for node in find(tree, nodes.Getattr):
        if node.attr in ATTRIBUTES:
            yield node, f"`.{node.attr}` differs or is missing. Use {ATTRIBUTES[node.attr]}."
        if node.attr == "zone" and is_name(node.node, "zone"):
            yield node, "A zone has no `.zone`. Use `| string`."
        if node.attr in ("fromisoformat", "strptime") and not any(node is each for each in called):
            yield node, "A method cannot be held in a variable or passed on. Wrap it in a macro."


def in_calls(tree):
    for node in find(tree, nodes.Call):
        if is_name(node.node, "tojson"):
            yield node, "`tojson` spells text and floats otherwise, and sorts keys. Use dbt_gate.json_text."
        if is_method(node, "format") and re.search(r"\{\w*[:!]|\{\{", texts_in(node.node.node)):
            yield node, "`.format` knows only {} and {name}. Use macros/portable/numbers.sql."
        if is_method(node, "findall") and len(node.args) > 1 and len(re.findall(r"(?<![\[\\])\((?!\?)", texts_in(node.args[0]))) > 1:
            yield node, "`findall` gives no tuples. Use one group at most."
        if is_method(node, "get", "keys", "items") and (is_name(node.node.node, "dbt_gate") or is_name(node.node.node, "context")):
            yield node, "A package and `context` are no mappings. Use `dbt_gate[name] is defined`, or dbt_gate.project_defines."


def in_filters(tree):
    for node in find(tree, nodes.Filter):
        keywords = {keyword.key: keyword.value for keyword in node.kwargs}
        if node.name in ("sum", "min", "max") and (keywords or node.args):
            yield node, f"`{node.name}` takes no arguments. Use `map` first, or a loop."
        if node.name == "sort" and "," in texts_in(keywords.get("attribute", nodes.Const(""))):
            yield node, "`sort` ignores a list of attributes. Sort twice."
        if node.name == "sort" and "reverse" in keywords:
            yield node, "`sort(reverse=true)` reverses ties too. Use `reverse | sort | reverse`."
        if node.name == "round" and not node.args:
            yield node, "`round` takes a half upwards. Use dbt_gate.rounded."
        if node.name == "tojson":
            yield node, "`tojson` spells text and floats otherwise. Use dbt_gate.json_text."
        if node.name == "format" and re.search(r"%[\d.]*[egxX]", texts_in(node.node)):
            yield node, "`format` knows only %s, %d and %f. Use macros/portable/numbers.sql."


def in_comparisons(tree):
    for node in find(tree, nodes.Compare):
        if len(node.ops) > 1:
            yield node, "`a < b < c` is read as `(a < b) < c`. Use `and`."
        if node.ops[0].op in ("in", "notin") and is_name(node.ops[0].expr, "dbt_gate"):
            yield node, "Nothing is `in` a package. Use `dbt_gate[name] is defined`."


def in_subscripts(tree):
    for macro in find(tree, nodes.Macro) or [tree]:
        assigned = [each for each in find(macro, nodes.Assign) if is_method(each.node, "search") and isinstance(each.target, nodes.Name)]
        for node in find(macro, nodes.Getitem):
            if is_method(node.node, "search") or any(is_name(node.node, each.target.name) for each in assigned):
                yield node, "`match[1]` is undefined. Use `.group(1)`."
            ends = (node.arg.start, node.arg.stop) if isinstance(node.arg, nodes.Slice) else ()
            if any(each.node != nodes.Const(1) for end in ends if end for each in find(end, nodes.Neg)):
                yield node, "A slice that counts back past the start goes wrong. Use dbt_gate.last_of."


def in_loops(tree):
    for node in find(tree, nodes.For):
        calls = [call for part in node.body for call in find(part, nodes.Call) if is_method(call, *CHANGERS)]
        changed = {call.node.node.name for call in calls if isinstance(call.node.node, nodes.Name)}
        changed -= {name.name for name in find(node.target, nodes.Name)}
        if isinstance(node.iter, nodes.Name) and node.iter.name in changed:
            yield node, "A loop does not see what is added to its list. Loop over `range`, and break."
        if node.test and changed & {name.name for name in find(node.test, nodes.Name)}:
            yield node, "`for ... if` is evaluated before the loop begins. Put the `if` inside it."


def idioms_in(source):
    """Each as its line and the advice."""
    as_macros = re.sub(r"(\{%-?\s*)materialization (\w+).*?(-?%\})", r"\1macro \2()\3", source)
    as_macros = re.sub(r"(\{%-?\s*(?:end)?)(?:test|materialization)\b", r"\1macro", as_macros)
    tree = Environment(extensions=["jinja2.ext.do", "jinja2.ext.loopcontrols"]).parse(as_macros)
    searches = (in_attributes, in_calls, in_filters, in_comparisons, in_subscripts, in_loops)
    return [(node.lineno, advice) for search in searches for node, advice in search(tree)]


def test_no_jinja_has_an_idiom_that_dbt_2_reads_differently():
    files = [path for folder in FOLDERS for path in (ROOT / folder).rglob("*.sql") if not {"target", "dbt_packages"} & {*path.parts}]
    assert len(files) > 150
    found = [
        f"{path.relative_to(ROOT)}:{line}: {advice}"
        for path in files
        for line, advice in idioms_in(path.read_text(encoding="utf-8"))
        if not (path.parent.name == "portable" and "json_text" in advice)
    ]
    assert not found, "\n".join(found)


@pytest.mark.parametrize(
    ("wrong", "right"),
    [
        ("{{ name in dbt_gate }}", "{{ dbt_gate[name] is defined }}"),
        ("{{ context.get(name) }}", "{{ node.get(name) }}"),
        ("{{ re.fullmatch('a', b) }}", "{{ re.search('a', b) }}"),
        ("{{ zone.zone }}", "{{ window.zone }}"),
        ("{% set parse = date.fromisoformat %}", "{{ date.fromisoformat(a) }}"),
        ("{{ tojson(a) }}", "{{ dbt_gate.json_text(a) }}"),
        ("{{ a | tojson }}", "{{ a | string }}"),
        ("{{ '{:,}'.format(a) }}", "{{ '{}'.format(a) }}"),
        ("{{ '%.3g' | format(a) }}", "{{ '%.3f' | format(a) }}"),
        ("{{ re.findall('(a)(b)', c) }}", "{{ re.findall('(?:a)[(](b)', c) }}"),
        ("{{ a | sum(attribute='b', start=[]) }}", "{{ a | sum }}"),
        ("{{ a | sort(attribute='b,c') }}", "{{ a | sort(attribute='b') }}"),
        ("{{ a | sort(reverse=true) }}", "{{ a | sort | reverse }}"),
        ("{{ a | round }}", "{{ a | round(12) }}"),
        ("{{ a < b < c }}", "{{ a < b and b < c }}"),
        ("{% set m = re.search(a, b) %}{{ m[1] }}", "{% set m = re.findall(a, b) %}{{ m[1] }}"),
        ("{{ a[-2 * b:] }}", "{{ a[-1:] }}"),
        ("{% for a in b %}{% do b.append(1) %}{% endfor %}", "{% for a in b %}{% do c.append(1) %}{% endfor %}"),
        ("{% for a in b if not c %}{% do c.append(a) %}{% endfor %}", "{% for a in b if a %}{% do a.append(c) %}{% endfor %}"),
    ],
)
def test_the_search_finds_each_idiom(wrong, right):
    assert (len(idioms_in(wrong)), idioms_in(right)) == (1, [])
