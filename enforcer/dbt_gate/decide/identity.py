"""Can a batch join rows that were published under another mode, key, window column or zone?"""

from collections.abc import Iterator

from dbt_gate.facts.impact import Impact
from dbt_gate.facts.publication import Publication


def identity_faults(impact: Impact) -> Iterator[str]:
    """The batch cannot find the rows that it stands in for, and would double them. Only their owner knows the missing values."""
    now = impact.identity
    for name in now.matched_by if now else ():
        if now and name in impact.blank:
            afresh = "" if now.zone else " Or build it anew with --full-refresh."
            yield (
                f"now finds its rows by {name}, which {impact.blank[name]:,} published rows lack, so it would double them. "
                f"Add or rename that column in {impact.table}, fill it, and rebuild.{afresh}"
            )


def identity_harms(impact: Impact, last: Publication | None, whole: bool) -> Iterator[tuple[str, str]]:
    """What holds until someone allows it, by the guard's name."""
    now, before = impact.identity, impact.identity_before
    if now is None or not impact.has_history:
        return
    if impact.collapsed:
        yield "shrink", f"lose {impact.collapsed:,} published rows that its key ({', '.join(now.key)}) does not tell apart"
    if before and before.mode != "replace" and now.mode == "replace" and impact.removed:
        yield "shrink", f"remove {impact.removed:,} rows of its history, as it goes from `mode: {before.mode}` to `replace`"
    if whole:
        return

    had_grain = before is None or bool(before.grains)
    if had_grain and (names := [name for name in impact.blank if name not in now.matched_by]):
        yield "rewrite", f"go by a grain with {', '.join(names)}, which published rows lack, and so miss a key that one of those has"
    if before and before.column and now.column and before.column != now.column and not impact.renamed_from and not impact.blank:
        yield "rewrite", _other_days(f"by {now.column}", f"by {before.column}")
    zone = before.zone if before else last.window.zone if last and last.window else None
    if zone and now.zone and zone != now.zone:
        yield "rewrite", _other_days(f"in {now.zone}", f"in {zone}")


def _other_days(now: str, before: str) -> str:
    return f"count days {now}, where its history counts them {before}, so rows may be missing or doubled until those days are backfilled"
