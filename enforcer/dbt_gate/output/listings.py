"""`status`, `explain` and the queue, as text. Each takes the report that `--format json` would print."""

from dbt_gate.facts import Json
from dbt_gate.output.console import badge, say, show_table, shown

HASH_SHOWN = 12


def show_status(report: Json) -> None:
    for product in report["products"]:
        have = product["readers_have"] or "It publishes no table."
        say((product["name"], "bold"), f": {have} Owner: {product['owner'] or 'nobody'}.")
        for table in product["tables"]:
            say(f"{table['table']} ({table['mode']}): {_table_words(table)}", indent=2)
        for label, key in (("Published", "published_days"), ("Missing", "missing_days"), ("Published once, and gone", "lost_days")):
            if product[key]:
                say(f"{label}: {', '.join(product[key])}", indent=2)
        if product["held_days"]:
            say("Not published: " + ", ".join(f"{row['day']} ({row['last_decision']})" for row in product["held_days"]), indent=2)
        for rollback in product["outdated_by"]:
            say((f"It needs attention: it keeps rows that {rollback['product']} has rolled back.", "bold yellow"), indent=2)
        for step in [*product["next_steps"], *(command for each in product["outdated_by"] for command in each["commands"])]:
            say(f"Rebuild: {step}", indent=2)
        for queue in product["queues"]:
            say(f"Queue of {queue['model']}: {queue['open']:,} open, the oldest for {queue['oldest_days']} days", indent=2)
        if product["restorable"]:
            say(f"`rollback --to RUN` can restore: {', '.join(map(str, product['restorable']))}", indent=2)
        rows = [
            (
                str(each["run_id"]),
                each["decided_at"],
                each["window"] or "",
                "repeat" if each["repeat"] else each["decision"],
                " ".join(notes_of(each)),
            )
            for each in product["decisions"]
        ]
        if rows:
            show_table(("run", "decided", "window", "decision", ""), rows)
    if "required" in report:
        say(f"{report['required']['day']} is {'' if report['required']['published'] else 'not '}published.")


def _table_words(table: Json) -> str:
    if table["since"]:
        return f"as it is since {shown(table['since'])}"
    return "dropped" if table["dropped"] else "not published yet, and as dbt built it" if table["has_history"] else "no rows yet"


def notes_of(decision: Json) -> list[str]:
    reason = [f"{decision['actor']}: {decision['reason']}."] if decision["reason"] else []
    restorable = ["[can be restored]"] if decision["restorable"] else []
    return [decision["message"], *reason, *restorable, *(f"[{change}]" for change in decision["changes"])]


def show_rows(rows: list[Json]) -> None:
    names = list(dict.fromkeys(name for row in rows for name in row))
    cells = [[short(name, row.get(name, "")) for name in names] for row in rows]
    show_table([name.replace("_gate_row_", "").removeprefix("_gate_") for name in names], cells)


def short(name: str, value: object) -> object:
    return str(value)[:HASH_SHOWN] if name.endswith("row_hash") else value


def show_explanation(report: Json) -> None:
    if report["unfinished"]:
        say((report["model"], "bold"), f": {report['unfinished']}")
        return
    counts = ", ".join(f"{count:,} {name}" for name, count in (report["counts"] or {}).items())
    built = f"Built {shown(report['built_at'])}." if report["built_at"] else ""
    say((report["model"], "bold"), f": {counts}. {built}" if counts else f": {built}" if built else "")
    for finding in report["findings"]:
        tested = f" Tested {shown(finding['at'])}." if finding["at"] and finding["at"] != report["built_at"] else ""
        say(badge(finding["outcome"]), f" {finding['check']}: {finding['message']}{tested}", indent=2)
    if not report["findings"] and not report["reasons"]:
        say("No row was set aside, and no test failed.", indent=2)
    if report["reasons"]:
        say()
        show_table(("rows", "reason"), [(f"{count:,}", reason) for reason, count in report["reasons"].items()])

    for section in report["sections"]:
        if section["rows"] or section.get("conflicts") or section.get("note"):
            say()
            say((section["title"], "bold"), f". {section['note']}" if "note" in section else "")
        if section["rows"]:
            show_rows(section["rows"])
        for conflict in section.get("conflicts", ()):
            first, differing = conflict["rows"][0], conflict["differing"]
            header = ["", "column", *(row["_gate_row_hash"][:HASH_SHOWN] for row in conflict["rows"])]
            names = [name for name in first if name != "_gate_row_hash"]
            show_table(header, [["*" if name in differing else "", name, *(row[name] for row in conflict["rows"])] for name in names])


def show_queries(report: Json) -> None:
    if report["unfinished"]:
        say(f"-- {report['unfinished']}")
    for section in report["sections"]:
        say(f"-- {' '.join(section['title'].split())}\n{section['query']};\n")


def show_queue(report: Json) -> None:
    if report["rows"]:
        show_rows(report["rows"])
    say(f"{len(report['rows']):,} of {report['total']:,} rows.")
    for command in report["rebuild"]:
        say(f"That day is held, and its batch has been built over. To see its rows, build it again: {command}")


def show_repairs(report: Json) -> None:
    def changes(repair: Json) -> str:
        before, after = repair.get("before", {}), repair.get("after", {})
        return ", ".join(f"{name}: {shown(before.get(name))} to {shown(new)}" for name, new in after.items())

    names = ("row_hash", "action", "state", "day", "by", "at", "why")
    rows = [[*(short(name, repair[name]) for name in names), changes(repair)] for repair in report["repairs"]]
    show_table(["hash", *names[1:], "values"], rows) if rows else say("There are no repairs or rejections.")


def show_done(report: Json) -> None:
    if report.get("changes"):
        show_rows(report["changes"])
    say(report["message"])
    for command in report.get("rebuild", ()):
        say(f"Rebuild: {command}", indent=2)
