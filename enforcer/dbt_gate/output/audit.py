"""The audit, as text. It takes what `--format json` would print."""

from collections.abc import Callable, Sequence
from itertools import groupby
from textwrap import indent

from dbt_gate.facts import Json
from dbt_gate.output.console import say, show_table
from dbt_gate.output.figures import counted, hours, percent

PROBLEMS = {
    "mistakes": ("config mistake", None),
    "gaps": ("gap", None),
    "overdue_mutes": ("overdue mute", None),
    "unowned": ("test with no owner", "tests with no owner"),
}
WORTH_A_LOOK = {
    "mutes": ("mute", None),
    "loosened": ("loosened limit", None),
    "noisy": ("test that warns most nights", "tests that warn most nights"),
}
MOST_OVERRIDES = 20


def show_audit(audit: Json) -> None:
    problems = ", ".join(counted(count, *PROBLEMS[kind]) for kind, count in audit["problems"].items())
    size = f"{counted(len(audit['matrix']), 'published model')} in {counted(len(audit['products']), 'product')}. "
    say(size, (f"To mend: {problems}.", "bold red") if problems else ("Nothing to mend.", "bold green"))
    say(", ".join(counted(len(audit[kind]), *words) for kind, words in WORTH_A_LOOK.items()) + ".\n")
    section("Config mistakes", audit["mistakes"], show_lines)
    section("What is asserted of each published model", audit["matrix"], show_matrix)
    if not audit["matrix"]:
        say("No model is published. Give one `gate_product` and `gate_publish`.\n")
    section("Left to dbt", audit["unjudged"], show_lines)
    section("Mutes", audit["mutes"], show_mutes)
    section("Loosened limits", audit["loosened"], show_loosened)
    section("Publishes that were allowed, or had a moved clock", audit["overrides"], show_overrides)
    section("Tests with no owner (set gate_owner)", audit["unowned"], show_by_model)
    section("Tests that warn most nights", audit["noisy"], show_noisy)
    section("Tests that have never failed", audit["never_failed"], show_by_model)
    section(f"The last {audit['days']} days", audit["products"], show_products)


def section(title: str, items: Sequence[object], show: Callable[..., None]) -> None:
    if items:
        say((title, "bold"))
        show(items)
        say()


def show_lines(lines: list[str]) -> None:
    for line in lines:
        say(line, indent=2)


def show_matrix(rows: list[Json]) -> None:
    cells = [[row["model"], *(cell["status"].replace("gap", "GAP") for cell in row["assertions"].values())] for row in rows]
    show_table(["model", *rows[0]["assertions"]], cells)
    for row in rows:
        if gaps := [f"# {name}\n{cell['yaml']}" for name, cell in row["assertions"].items() if cell["yaml"]]:
            say()
            say(f"Add to the data_tests of {row['model']}, or give a reason in its `gate_waive`:", indent=2)
            say(indent("\n".join(gaps), " " * 6))
        if gaps := [f"-- {name}\n{cell['sql']}" for name, cell in row["assertions"].items() if cell["sql"]]:
            say()
            say(f"{row['model']} is a package's. Give each of these a file in tests/, or give a reason in its `gate_waive`:", indent=2)
            say(indent("\n".join(gaps), " " * 6))


def show_mutes(mutes: list[Json]) -> None:
    def cells(mute: Json) -> list[str]:
        how = ": ".join(filter(None, (mute["kind"], mute["setting"])))
        age = "new" if mute["age_days"] is None else ("at least " if mute["at_least"] else "") + counted(mute["age_days"], "day")
        return [mute["model"], mute["check"], how, mute["owner"] or "nobody", mute["review_by"] or "none", age, "OVERDUE" * mute["overdue"]]

    show_table(("model", "test", "mute", "owner", "review by", "age", ""), map(cells, mutes))


def show_loosened(changes: list[Json]) -> None:
    for change in changes:
        when = f"first run on {change['first_run_at']:%Y-%m-%d} by {change['first_run_by']}" if change["first_run_at"] else "not run yet"
        before, after = (change[side] or "none" for side in ("before", "after"))
        what = f"{change['check']} on {change['model']}: {change['argument']} {before} to {after}, {when}"
        say(what, (", RIGHT AFTER A HOLD" if change["after_hold"] else "", "bold red"), indent=2)


def show_by_model(tests: list[Json]) -> None:
    for model, group in groupby(tests, key=lambda test: test["model"]):
        checks = [(check, len(list(same))) for check, same in groupby(test["check"] for test in group)]
        say(f"{model}: " + ", ".join(check if count == 1 else f"{check} ({count})" for check, count in checks), indent=2)


def show_noisy(tests: list[Json]) -> None:
    show_lines([f"{test['check']} on {test['model']}: {test['warned']} of {test['nights']} nights" for test in tests])


def show_overrides(overrides: list[Json]) -> None:
    """Allowances first, since a replay can move the clock of every night."""
    for each in sorted(overrides, key=lambda each: not each["allowed"])[:MOST_OVERRIDES]:
        window = f" for {each['window']}" if each["window"] else ""
        say(f"{each['product']}{window}, on {each['decided_at']:%Y-%m-%d}: {' '.join(each['notes'])}", indent=2)
    if len(overrides) > MOST_OVERRIDES:
        say(f"And {len(overrides) - MOST_OVERRIDES:,} more, which --format json lists.", indent=2)


def show_products(products: list[Json]) -> None:
    def cells(product: Json) -> list[str]:
        days, recovery = product["on_time"], product["recovery"]
        waits = [f"median {hours(recovery['median_hours'])}, longest {hours(recovery['longest_hours'])}"] if recovery["mended"] else []
        return [
            product["name"],
            f"{percent(days['share'])} of {counted(days['days'], 'day')}" if days["days"] else "no days yet",
            "; ".join(waits + [f"{recovery['open']} still held"] * bool(recovery["open"])) or "no holds",
            "; ".join(map(trend, product["quarantine"])) or "none",
        ]

    show_table(("product", "on time", "from hold to publish", "quarantined"), map(cells, products))


def trend(model: Json) -> str:
    rates = [f"{percent(model[key])} {when}" for key, when in (("rate", "this week"), ("before", "before")) if model[key] is not None]
    return f"{model['model']} {', '.join(rates)}" + (f" ({model['trend']})" if model["trend"] else "")
