"""A contract's `quality` rules, as tests."""

import math
import re
from decimal import Decimal

from dbt_gate.facts import Json
from dbt_gate.features.contracts import ENGINE, NotImported
from dbt_gate.features.contracts.columns import NUMBER, Field
from dbt_gate.features.contracts.conditions import condition_of, is_about_one_row
from dbt_gate.features.contracts.tables import ContractTable
from dbt_gate.features.init.draft import DraftRule, DraftTest
from dbt_gate.features.init.quoting import has_jinja, unrendered

#: Version 3.0's names.
_OLD_METRICS = {"nullCheck": "nullValues", "validValues": "invalidValues", "duplicateCount": "duplicateValues"}
#: As `export` writes a row rule, which has run in a dbt project.
_EXPORTED = re.compile(r"select count\(\*\) from \{object\} where not coalesce\(\((.+)\), false\)", re.DOTALL)
_AS_A_COMMENT = "It is there as a comment, for you to read first"


def add_quality_rule(table: ContractTable, rule: Json, under: Field | None, origin: str) -> None:
    """`under` is the column that the rule is written under, if any."""
    kind = rule.get("type") or ("library" if rule.keys() & {"metric", "rule"} else "sql" if "query" in rule else "text")
    if kind == "custom":
        table.add(test := _custom(rule, origin))
        if not test.active:
            raise NotImported(f"it has Jinja, which could read the project's secrets. {_AS_A_COMMENT}")
        return
    if kind not in ("library", "sql"):
        raise NotImported("it is text for people")
    if rule.get("severity", "").lower() in ("warn", "warning", "info"):
        raise NotImported("it only warns, and a dbt_gate rule does that until a `gate_review_by` date that is yours to choose")

    metric = rule.get("metric") or _OLD_METRICS.get(rule.get("rule", ""), rule.get("rule"))
    arguments = rule.get("arguments", rule)
    if kind == "library" and metric == "duplicateValues":
        if _tolerance(rule):
            raise NotImported("no test lets some duplicates through")
        table.add_unique([under] if under else _columns_named(table, _listed(arguments, "properties")), origin)
        return

    doubt = None
    if kind == "sql":
        reason, passes, doubt = _from_sql(rule, table, under)
    else:
        reason, passes = _from_metric(metric, arguments, under)
    if limits := _tolerance(rule):
        evidence = f"{origin} Rows with this fault are kept, up to the limit."
        table.add(DraftTest("dbt_gate.quarantine_cap", evidence, {"when": f"not ({passes})"} | limits, active=not doubt))
    else:
        table.add(DraftRule(unrendered(" ".join(rule.get("name", reason).split())), passes, origin, active=not doubt))
    if doubt:
        raise NotImported(f"{doubt}. {_AS_A_COMMENT}")


def _from_metric(metric: str | None, arguments: Json, field: Field | None) -> tuple[str, str]:
    """A reason, and SQL that is true of a good row."""
    if field and metric == "nullValues":
        return f"missing {field.name}", f"{field.sql} is not null"
    if field and metric == "missingValues":
        values = _listed(arguments, "missingValues") or ([None, ""] if field.type == "string" else [None])
        filled = f"not {field.among(values)}" if any(value is not None for value in values) else "1 = 1"
        return f"missing {field.name}", f"{field.sql} is not null and {filled}" if None in values else field.unless_null(filled)
    if field and metric == "invalidValues":
        checks = [field.among(values)] if (values := [each for each in _listed(arguments, "validValues") if each is not None]) else []
        checks += [field.matches(arguments["pattern"])] if "pattern" in arguments else []
        if not checks:
            raise NotImported("it has neither `validValues` nor `pattern`")
        return f"invalid {field.name}", field.unless_null(" and ".join(checks))
    raise NotImported(f"no test states `{metric}` for a {'column' if field else 'table'}")


def _from_sql(rule: Json, table: ContractTable, under: Field | None) -> tuple[str, str, str | None]:
    """A reason, SQL that is true of a good row, and why that might not run."""
    query = rule.get("query", "")
    breach, doubt = condition_of(query, table.names, under)
    reason = rule.get("description") or "where " + re.sub(r"\{\{ dbt_gate.column\(.(.*?).\) \}\}", r"\1", breach)
    exported = _EXPORTED.fullmatch(query.strip())
    if exported and is_about_one_row(exported[1]):
        return reason, breach.removeprefix("not coalesce((").removesuffix("), false)"), None
    return reason, f"not coalesce(({breach}), false)", doubt


def _columns_named(table: ContractTable, names: list[object]) -> list[Field]:
    columns = [column for column in map(table.names.column, names) if column]
    if not columns or len(columns) < len(names):
        raise NotImported("its `properties` are not columns of this table")
    return columns


def _tolerance(rule: Json) -> Json:
    """The arguments of a cap that lets as many rows through as the rule does. Empty if it lets none."""
    operators = {name: value for name, value in rule.items() if name.startswith("must")} or {"mustBe": 0}
    (operator, value), unit = next(iter(operators.items())), rule.get("unit", "rows").lower()
    bound = Decimal(str(value)) if len(operators) == 1 and NUMBER.fullmatch(str(value)) else None
    if bound == 0 and operator in ("mustBe", "mustBeLessOrEqualTo"):
        return {}
    if bound is None or not 0 < bound < 10**15 or operator not in ("mustBeLessThan", "mustBeLessOrEqualTo"):
        raise NotImported("only `mustBe: 0` or one upper limit can be a rule")
    strict = operator == "mustBeLessThan"
    if unit in ("percent", "%"):
        # A cap lets its own rate through.
        return {"max_rate": min(1.0, max(0.0, float(bound / 100 - Decimal("1e-12" if strict else 0))))}
    if unit != "rows":
        raise NotImported(f"its unit is `{unit}`, and not rows or percent")
    most = math.ceil(bound) - 1 if strict else math.floor(bound)
    return {"max_rate": 1, "max_rows": most} if most else {}


def _custom(rule: Json, origin: str) -> DraftTest:
    test = rule.get("implementation")
    if rule.get("engine") != ENGINE or not isinstance(test, dict):
        raise NotImported(f"it is written for {rule.get('engine', 'another tool')}")
    name, arguments, config = test.get("test"), test.get("arguments", {}), test.get("config", {})
    if not re.fullmatch(r"\w+(\.\w+)?", str(name)) or not isinstance(arguments, dict) or not isinstance(config, dict) or not name:
        raise NotImported("its implementation is not a test's name with its arguments")
    return DraftTest(str(name), origin, arguments, config, active=not has_jinja(test))


def _listed(arguments: Json, name: str) -> list[object]:
    values = arguments.get(name, [])
    if not isinstance(values, list) or any(isinstance(value, dict | list) for value in values):
        raise NotImported(f"`{name}` is not a list of values")
    return values
