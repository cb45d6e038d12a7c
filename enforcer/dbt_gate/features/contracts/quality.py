"""A contract's `quality` rules, as tests."""

import math
import re
from collections.abc import Mapping
from decimal import Decimal

from dbt_gate.facts import Json
from dbt_gate.features.contracts import ENGINE
from dbt_gate.features.contracts.columns import NUMBER, Field
from dbt_gate.features.init.draft import DraftRule, DraftTest
from dbt_gate.features.init.quoting import JINJA, has_jinja, unrendered

#: Version 3.0's names.
OLD_METRICS = {"nullCheck": "nullValues", "validValues": "invalidValues", "duplicateCount": "duplicateValues"}
COUNT = re.compile(r"select\s+count\(\s*[*1]\s*\)\s+from\s+(\S+)\s+where\s+(.+?)[\s;]*", re.IGNORECASE | re.DOTALL)
#: As `export` writes a row rule.
NEGATED = re.compile(r"not coalesce\(\((.+)\), false\)", re.DOTALL)
BEYOND_ONE_ROW = re.compile(r"\b(select|group\s+by|order\s+by|having|limit|union|intersect|except|qualify|over)\b|;|--|/\*", re.IGNORECASE)


class NotCarried(Exception):
    """Says why."""


def converted(rule: Json, table: set[str], fields: Mapping[str, Field], field: Field | None, origin: str) -> DraftRule | DraftTest:
    """`table` has the table's names in lower case, and `field` is the column that the rule is under, if any."""
    kind = rule.get("type") or ("library" if rule.keys() & {"metric", "rule"} else "sql" if "query" in rule else "text")
    if kind == "custom":
        return custom(rule, origin)
    if kind not in ("library", "sql"):
        raise NotCarried("it is text for people")
    if rule.get("severity", "").lower() in ("warn", "warning", "info"):
        raise NotCarried("it only warns, and a dbt_gate rule does that until a `gate_review_by` date that is yours to choose")

    metric = rule.get("metric") or OLD_METRICS.get(rule.get("rule", ""), rule.get("rule"))
    arguments = rule.get("arguments", rule)
    if kind == "library" and metric == "duplicateValues":
        return uniqueness(rule, [field] if field else [fields.get(str(name)) for name in listed(arguments, "properties")], origin)
    reason, passes = from_sql(rule, table, field) if kind == "sql" else from_metric(metric, arguments, field)
    if limits := tolerance(rule):
        return DraftTest(
            "dbt_gate.quarantine_cap", f"{origin} Rows with this fault are kept, up to the limit.", {"when": f"not ({passes})"} | limits
        )
    return DraftRule(unrendered(" ".join(rule.get("name", reason).split())), passes, origin)


def from_metric(metric: str | None, arguments: Json, field: Field | None) -> tuple[str, str]:
    """A reason, and SQL that is true of a good row."""
    if field and metric == "nullValues":
        return f"missing {field.name}", f"{field.sql} is not null"
    if field and metric == "missingValues":
        values = listed(arguments, "missingValues") or ([None, ""] if field.type == "string" else [None])
        filled = f"not {field.among(values)}" if any(value is not None for value in values) else "1 = 1"
        return f"missing {field.name}", f"{field.sql} is not null and {filled}" if None in values else field.unless_null(filled)
    if field and metric == "invalidValues":
        checks = [field.among(values)] if (values := [each for each in listed(arguments, "validValues") if each is not None]) else []
        checks += [field.matches(arguments["pattern"])] if "pattern" in arguments else []
        if not checks:
            raise NotCarried("it has neither `validValues` nor `pattern`")
        return f"invalid {field.name}", field.unless_null(" and ".join(checks))
    raise NotCarried(f"no test states `{metric}` for a {'column' if field else 'table'}")


def from_sql(rule: Json, table: set[str], field: Field | None) -> tuple[str, str]:
    found = COUNT.fullmatch(rule.get("query", "").strip())
    is_own = found and (found[1].lstrip("$") in ("{object}", "{table}") or found[1].strip('"`').lower() in table)
    if not found or not is_own or BEYOND_ONE_ROW.search(re.sub("'[^']*'", "", found[2])) or JINJA.search(found[2]):
        raise NotCarried("only `select count(*) from {object} where <a condition on one row>` can be a rule. Make it a singular test")
    breach = re.sub(r"\$?\{(property|column)\}", lambda name: field.sql if field else name[0], found[2])
    negated = NEGATED.fullmatch(breach)
    return rule.get("description") or f"where {found[2]}", negated[1] if negated else f"not coalesce(({breach}), false)"


def uniqueness(rule: Json, fields: list[Field | None], origin: str) -> DraftTest:
    if tolerance(rule):
        raise NotCarried("no test lets some duplicates through")
    key = [field for field in fields if field]
    if not key or len(key) < len(fields):
        raise NotCarried("its `properties` are not columns of this table")
    if len(key) == 1:
        return DraftTest("unique", origin, {"column_name": key[0].sql})
    return DraftTest("dbt_gate.grain", origin, {"key": [field.name for field in key]})


def tolerance(rule: Json) -> Json:
    """The arguments of a cap that lets as many rows through as the rule does. Empty if it lets none."""
    operators = {name: value for name, value in rule.items() if name.startswith("must")} or {"mustBe": 0}
    (operator, value), unit = next(iter(operators.items())), rule.get("unit", "rows").lower()
    bound = Decimal(str(value)) if len(operators) == 1 and NUMBER.fullmatch(str(value)) else None
    if bound == 0 and operator in ("mustBe", "mustBeLessOrEqualTo"):
        return {}
    if bound is None or not 0 < bound < 10**15 or operator not in ("mustBeLessThan", "mustBeLessOrEqualTo"):
        raise NotCarried("only `mustBe: 0` or one upper limit can be a rule")
    strict = operator == "mustBeLessThan"
    if unit in ("percent", "%"):
        # A cap lets its own rate through.
        return {"max_rate": min(1.0, max(0.0, float(bound / 100 - Decimal("1e-12" if strict else 0))))}
    if unit != "rows":
        raise NotCarried(f"its unit is `{unit}`, and not rows or percent")
    most = math.ceil(bound) - 1 if strict else math.floor(bound)
    return {"max_rate": 1, "max_rows": most} if most else {}


def custom(rule: Json, origin: str) -> DraftTest:
    test = rule.get("implementation")
    if rule.get("engine") != ENGINE or not isinstance(test, dict):
        raise NotCarried(f"it is written for {rule.get('engine', 'another tool')}")
    name, arguments, config = test.get("test"), test.get("arguments", {}), test.get("config", {})
    if not re.fullmatch(r"\w+(\.\w+)?", str(name)) or not isinstance(arguments, dict) or not isinstance(config, dict) or not name:
        raise NotCarried("its implementation is not a test's name with its arguments")
    return DraftTest(str(name), origin, arguments, config, active=not has_jinja(test))


def listed(arguments: Json, name: str) -> list[object]:
    values = arguments.get(name, [])
    if not isinstance(values, list) or any(isinstance(value, dict | list) for value in values):
        raise NotCarried(f"`{name}` is not a list of values")
    return values
