"""`--format markdown`, and the GitHub step summary."""

import re
from collections.abc import Iterable, Iterator, Sequence

from dbt_gate.facts.impact import Impact
from dbt_gate.facts.verdict import Outcome, Verdict
from dbt_gate.output.inert import inert
from dbt_gate.output.verdicts import GRAVEST_FIRST

#: GitHub drops a step summary of over 1 MiB, and a comment of over 65,536 characters.
MOST_CHARACTERS = 65_000
RESERVE = 10_000
MOST_ROWS = 50
MARKUP = re.compile(r"[\\`*\[\]<>|&~#$]|(?<![^\W_])_|_(?![^\W_])")
DECISIONS = ("publish", "hold", "undecided")


def markdown(outcome: Outcome, words: Sequence[str] = DECISIONS) -> str:
    """`words` names each decision, by its exit code."""
    blocks = [block for verdict in outcome.verdicts for block in section(verdict, words[verdict.decision])]
    if outcome.troubles:
        blocks += ["### Outside the products", *map(escaped, outcome.troubles)]
    if outcome.error:
        blocks += ["### dbt-gate: UNDECIDED", escaped(outcome.error)]
    if outcome.dry_run:
        blocks.append("This was a dry run: nothing was published or recorded.")
    return "\n\n".join(within_a_comment(blocks)) + "\n"


def section(verdict: Verdict, word: str) -> Iterator[str]:
    findings = [finding for finding in verdict.findings if finding.summary not in verdict.problems]
    troubles = [finding for outcome in GRAVEST_FIRST for finding in findings if finding.outcome == outcome]
    yield f"### {escaped(verdict.product)}: {word.upper()}"
    yield escaped(verdict.headline)
    yield "\n".join(f"- {escaped(problem)}" for problem in verdict.problems)
    yield table(
        ("Outcome", "Model", "Test", "What happened", "Owner"),
        [(each.outcome, each.model, each.check, each.summary, each.owner or "") for each in troubles],
    )
    counts = ("input", "accepted", "quarantined", "duplicate")
    yield table(("Model", *map(str.title, counts)), [(model, *(each[name] for name in counts)) for model, each in verdict.counts.items()])
    impacts = verdict.shown_impacts
    yield table(("Table", "Added", "Changed", "Removed"), [(each.table, each.added, each.changed, each.removed) for each in impacts])
    for impact in impacts:
        yield from previewed(impact)

    passed = sum(finding.outcome == "pass" for finding in verdict.findings)
    terms = {"Tests passed": verdict.findings and f"{passed} of {len(verdict.findings)}", "Owner": verdict.owner}
    if troubles or not verdict.publish:
        terms["Runbook"] = " ".join(dict.fromkeys(filter(None, [*(each.runbook for each in troubles), verdict.runbook])))
    yield "\n".join(f"- {name}: {escaped(str(value))}" for name, value in terms.items() if value)
    steps = [*dict.fromkeys(each.next_step for each in troubles), verdict.next_step and f"Then rebuild: {verdict.next_step}"]
    yield code_block([step for step in steps if step])


def previewed(impact: Impact) -> Iterator[str]:
    """For a table that changes, or of which only a part was compared."""
    preview = impact.preview
    if preview is None or not (impact.added or impact.changed or impact.removed or impact.new_columns or preview.part):
        return
    notes = {"Compared": preview.part, "New columns": ", ".join(impact.new_columns), "Read by": ", ".join(preview.exposures)}
    yield f"#### {escaped(impact.table)}\n" + " ".join(f"{name}: {escaped(text)}." for name, text in notes.items() if text)
    moved = {name: sums for name, sums in preview.totals.items() if sums[0] != sums[1] or name in preview.changed_columns}
    rows: list[Sequence[str | int]] = [
        (name, preview.changed_columns.get(name, 0), *(total or "" for total in moved.get(name, ("", ""))))
        for name in dict.fromkeys([*preview.changed_columns, *moved])
    ]
    yield table(("Column", "Rows changed", "Sum before", "Sum after"), rows)


def within_a_comment(blocks: Iterable[str]) -> Iterator[str]:
    """A block that does not fit is left out, and the shorter ones after it stay."""
    room, left_out = MOST_CHARACTERS, False
    for block in filter(None, blocks):
        # Headings and verdicts are short, and may use the reserve.
        if len(block) > room - (RESERVE if "\n" in block else 0):
            left_out = True
            continue
        room -= len(block) + 2
        yield block
    if left_out:
        yield "Some details do not fit a comment. `--format json` has them all."


def escaped(text: str) -> str:
    return MARKUP.sub(r"\\\g<0>", inert(text))


def table(header: Sequence[str], rows: Sequence[Sequence[str | int]]) -> str:
    def line(cells: Iterable[str]) -> str:
        return f"| {' | '.join(cells)} |"

    if not rows:
        return ""
    lines = [line(header), line("--:" if isinstance(cell, int) else "---" for cell in rows[0])]
    lines += [line(f"{cell:,}" if isinstance(cell, int) else escaped(cell) for cell in row) for row in rows[:MOST_ROWS]]
    more = f"\n\nAnd {len(rows) - MOST_ROWS:,} more. `--format json` has them all." if len(rows) > MOST_ROWS else ""
    return "\n".join(lines) + more


def code_block(lines: Sequence[str]) -> str:
    """Each line starts with words of ours and is kept to one line, so none can close the fence."""
    return "\n".join(["```text", *(" ".join(line.split()) for line in lines), "```"]) if lines else ""
