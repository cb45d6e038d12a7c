"""CI often builds only some days. Which of production's rows are like those that it built?"""

from dataclasses import dataclass, replace

from dbt_gate.facts.stamp import BuiltFor, Stamp


@dataclass(frozen=True)
class Likeness:
    #: How the batch would stand in for those rows.
    plan: BuiltFor
    #: In words, which they are. None where they are all.
    part: str | None


def likeness_of(stamp: Stamp, key: tuple[str, ...], has_all: bool) -> Likeness | None:
    """`has_all` says that the model and its ancestors were built with all their days. None where nothing tells which rows are alike."""
    plan = replace(stamp.plan, merged=None, reach=None, strategy=None, whole=False)
    if plan.mode == "window" and not stamp.trial:
        return Likeness(plan, f"the rows of {stamp.window}")
    if has_all and stamp.plan.whole:
        return Likeness(replace(plan, whole=True), None)
    if key:
        return Likeness(replace(plan, mode="merge", key=key), "the keys that were built")
    return None


def has_all_days(stamp: Stamp) -> bool:
    """A microbatch goes back to its `begin`, unless the run names its periods."""
    periods = stamp.publish.periods if stamp.publish else None
    return not (stamp.trial or stamp.reads_window or (periods and periods.given))
