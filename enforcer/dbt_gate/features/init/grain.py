"""Find the columns that identify a row."""

from collections.abc import Sequence
from itertools import combinations, islice

from dbt_gate.facts.tables import Column, names_of, only
from dbt_gate.features.init import names
from dbt_gate.features.init.draft import DraftTest
from dbt_gate.features.init.profile import Profiler, Spread

MOST_GUESSES = 60
MOST_TRIALS = 3
#: A key that falls short of this share of the rows is no key with a few faults: it is not the key.
NEARLY = 0.95
TIMES = ("date", "timestamp", "timestamptz")


def suggest_grain(profiler: Profiler, model: str, spreads: Sequence[Spread], declared: Sequence[Sequence[str]]) -> DraftTest | None:
    """`declared` are the keys that the project already states, which are tried first."""
    by_name = {column.name.lower(): column for column in profiler.columns}
    stated = [[by_name[name.lower()] for name in key] for key in declared if key and all(name.lower() in by_name for name in key)]
    guesses = guessed_keys(model, spreads)
    if not stated and not guesses:
        return None
    different, *counts = profiler.distinct_counts([profiler.columns, *guesses])
    exact = [key for key, count in zip(guesses, counts, strict=True) if count == different]
    # If an id of the model's own nearly is the key, a wider one would only hide its faults.
    own = [key for key, count in zip(guesses, counts, strict=True) if is_own_id(key, model) and count >= NEARLY * different]
    trials = []
    for key in list(dict.fromkeys(map(tuple, stated or own or exact)))[:MOST_TRIALS]:
        trials.append(tried(profiler, only(profiler.columns, names_of(key)), is_known=bool(stated or own)))
        if trials[-1].active:
            return trials[-1]
    return next(iter(trials), None)


def is_own_id(key: Sequence[Column], model: str) -> bool:
    return len(key) == 1 and (key[0].name.lower() == "id" or names.names_table(key[0].name, model))


def guessed_keys(model: str, spreads: Sequence[Spread]) -> list[list[Column]]:
    """The likeliest first. A name, an amount or a time can be unique by chance, so none of these is tried alone."""
    columns = [each.column for each in spreads if each.filled and each.column.kind != "float"]
    identifiers = sorted((each for each in columns if names.is_identifier(each.name)), key=lambda each: not is_own_id([each], model))
    days = [each for each in columns if each.kind == "date"]
    others = [each for each in columns if each.kind in TIMES or names.is_label(each.name)]
    pool = list(dict.fromkeys([*identifiers[:5], *days, *others]))[:7]
    keys = [[each] for each in dict.fromkeys([*identifiers[:5], *days[:1]])]
    return keys + list(islice((list(key) for size in (2, 3) for key in combinations(pool, size)), MOST_GUESSES))


def tried(profiler: Profiler, key: Sequence[Column], is_known: bool) -> DraftTest:
    """Under a key that is only a guess, equal rows may be separate events, which collapsing would lose."""
    counts = profiler.key_counts(key)
    faults = {"have no key": counts.missing, "share a key with a different row": counts.conflicts}
    found = " and ".join(f"{count:,} {what}" for what, count in faults.items() if count)
    evidence = f"Of {counts.rows:,} rows, {found}." if found else f"No two of {counts.rows:,} rows differ under one key."
    if counts.retries:
        evidence += f" {counts.retries:,} repeat another row exactly, and this test collapses them: right only if they are retries."
    return DraftTest("dbt_gate.grain", evidence, {"key": names_of(key)}, active=not found and (is_known or not counts.retries))
