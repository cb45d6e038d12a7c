"""Which products need someone, in what order, and why in a few words. Pure."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from dbt_gate.facts import Json
from dbt_gate.output.figures import counted

#: A product's conditions, worst first. Those from `warn` on need nobody today.
CONDITIONS = (
    "mistake",
    "lost",
    "hold",
    "rollback",
    "undecided",
    "outdated",
    "built_on",
    "missing",
    "gaps",
    "owed",
    "warn",
    "published",
    "off",
)
_CALM = CONDITIONS[CONDITIONS.index("warn") :]
_WORDS = {"hold": "held", "rollback": "rolled back", "undecided": "undecided", "outdated": "not published in its newest version"}


@dataclass(frozen=True)
class Attention:
    condition: str
    summary: str

    @property
    def needed(self) -> bool:
        return self.condition not in _CALM


def attention_to(
    today: Json, earlier: Sequence[Json], mistakes: Sequence[str], stale: Mapping[str, bool], rolled_back: Sequence[str]
) -> Attention:
    """`stale` says of each follower that is behind whether its last build failed. `rolled_back` are products that it was built on."""
    state, subject = today["state"], today["window"] or "The last build"
    gaps = _gaps(earlier)
    if mistakes:
        return Attention("mistake", f"Its config has {counted(len(mistakes), 'mistake')}.")
    if state in _WORDS:
        failed = _by(today, "fail", "error")
        cause = first_sentence(today["problems"]) if not failed and state != "rollback" else ""
        return Attention(state, _sentences(f"{subject} is {_WORDS[state]}{failed}.", cause, gaps))
    if state == "lost":
        return Attention(state, _sentences("What was published is gone.", gaps))
    if rolled_back:
        return Attention("built_on", _sentences(f"It keeps rows that {', '.join(rolled_back)} rolled back.", gaps))
    if state == "missing":
        return Attention(state, _sentences(f"No run has been decided for {today['day']}.", gaps))
    if gaps:
        return Attention("gaps", gaps)
    if broken := [label for label, has_failed in stale.items() if has_failed]:
        return Attention("owed", f"{counted(len(broken), 'follower')} failed to build: {', '.join(broken[:2])}.")
    if stale:
        return Attention("owed", f"{counted(len(stale), 'follower is', 'followers are')} stale.")
    if warned := _by(today, "warn"):
        return Attention("warn", f"A warning{warned}.")
    if today["notes"]:
        return Attention("warn", today["notes"][0])
    return Attention("off", "It is not due.") if state == "off" else Attention("published", "")


def first_sentence(problems: Sequence[str]) -> str:
    return problems[0].split(". ")[0].removesuffix(".") + "." if problems else ""


def worst_first(product: Json) -> tuple[int, int, str]:
    """Among products in one condition, those that more depends on come first."""
    return CONDITIONS.index(product["condition"]), -len(product["touches"]), product["name"]


def _gaps(earlier: Sequence[Json]) -> str:
    outdated = sum(trouble["days"] for trouble in earlier if trouble["state"] == "outdated")
    lacking = sum(trouble["days"] for trouble in earlier) - outdated
    return _sentences(
        f"{counted(lacking, 'earlier day is', 'earlier days are')} not published." if lacking else "",
        f"A new version of {counted(outdated, 'earlier day')} is held." if outdated else "",
    )


def _by(trouble: Json, *outcomes: str) -> str:
    checks = list(dict.fromkeys(finding["check"] for finding in trouble["findings"] if finding["outcome"] in outcomes))
    more = f" and {len(checks) - 2} more" if len(checks) > 2 else ""
    return f": {', '.join(checks[:2])}{more}" if checks else ""


def _sentences(*sentences: str) -> str:
    return " ".join(filter(None, sentences))
