"""Random nights, changes of config, repairs and rollbacks, against a plain Python model of what readers should have.

PROPERTY_CASES, PROPERTY_NIGHTS and PROPERTY_SEED widen the search.
"""

import os
import random
from collections import Counter

import pytest
from workshop import ANY_SHARE, APPEND, DAILY, MERGE, MON, REPLACE, TUE, in_window, must, rule

pytestmark = pytest.mark.long

FIRST_SEED, CASES, NIGHTS = (int(os.environ.get(f"PROPERTY_{name}", usual)) for name, usual in {"SEED": 0, "CASES": 3, "NIGHTS": 4}.items())
CHOICES = {
    "publish": [DAILY, DAILY, MERGE, MERGE, APPEND, REPLACE],
    "key": [("id",), ("id", "part")],
    "amount_type": ["integer", "bigint"],
    "has_note": [False, True],
}
COLUMNS = ("id", "part", "amount", "day", "note")
EVERY_GUARD = [word for guard in ("shrink", "rewrite", "rewind", "schema-change") for word in ("--allow", guard)]
#: Each day's raw data has one bad row, until someone repairs it.
BAD_ID = {MON: 100, TUE: 101}


class Story:
    """One product."""

    def __init__(self, seed):
        self.name, self.dice = f"story_{seed}", random.Random(seed)
        self.config = {name: self.dice.choice(values) for name, values in CHOICES.items()}
        self.served, self.served_mode, self.repaired = [], None, set()

    @property
    def mode(self):
        return self.config["publish"]["mode"]

    def key_of(self, row):
        return tuple(row[name] for name in self.config["key"])

    def begin_night(self, shop, day):
        dice, config = self.dice, self.config
        config |= {name: dice.choice(values) for name, values in CHOICES.items() if dice.random() < 0.35}
        drawn = [{"id": dice.randrange(4), "part": dice.randrange(2), "amount": dice.randint(1, 2)} for _ in range(dice.randint(2, 6))]
        bad = {"id": BAD_ID[day], "part": 0, "amount": 0}
        extra = {"day": day} | ({"note": "n"} if config["has_note"] else {})
        good = [row | extra for row in {self.key_of(row): row for row in drawn}.values()]
        self.batch = good + ([bad | extra | {"amount": 7}] if day in self.repaired else [])

        tests = [rule("grain", key=list(config["key"])), must("amount > 0"), ANY_SHARE]
        types = {"amount": config["amount_type"]}
        shop.table(self.name, [*good, bad | extra], *tests, publish=config["publish"], sql=in_window(self.name), types=types)

    def after_publish(self, day):
        if self.mode == "replace":
            return self.batch
        keys = set(map(self.key_of, self.batch))
        staying = [row for row in self.served if self.key_of(row) not in keys and (self.mode != "window" or row["day"] != day)]
        # A row that comes again unchanged keeps its value in a column that the model has dropped.
        return staying + [next((old for old in self.served if row.items() <= old.items()), row) for row in self.batch]

    def needs_allowance(self, day):
        """Whether history would go in a way that the mode does not promise."""
        keys = set(map(self.key_of, self.batch))
        met = [row for row in self.served if self.key_of(row) in keys]
        if self.mode == "replace":
            return self.served_mode != "replace" and len(met) < len(self.served)
        if self.mode == "window":
            return any(row["day"] != day for row in met)
        return len(met) > len(set(map(self.key_of, met)))

    def is_served(self, shop):
        names = shop.sql(
            f"select column_name from information_schema.columns where table_schema = 'main_dw_curated' and table_name = '{self.name}'"
        )
        found = shop.published(self.name, ", ".join(name if (name,) in names else "null" for name in COLUMNS))
        assert Counter(found) == Counter(tuple(map(row.get, COLUMNS)) for row in self.served), (self.name, self.config)


def test_readers_have_what_plain_python_says(shop):
    dice, stories = random.Random(FIRST_SEED), [Story(FIRST_SEED + n) for n in range(CASES)]
    for night in range(NIGHTS):
        day = dice.choice([MON, TUE])
        for story in stories:
            story.begin_night(shop, day)
        reply = shop.night(day)

        held = [story for story in stories if reply[story.name].decision != "publish"]
        for story in stories:
            assert story in held or not story.needs_allowance(day), reply[story.name]
        for story in held:
            assert "--allow" in reply[story.name]["message"], reply[story.name]
            story.is_served(shop)
            assert Counter(shop.kept(story.name, "id, part, amount")) == Counter(
                (row["id"], row["part"], row["amount"]) for row in story.after_publish(day)
            ), "the next version"
        allowed = [story for story in held if dice.random() < 0.8]
        if allowed:
            products = [word for story in allowed for word in ("--product", story.name)]
            assert (again := shop.gate("enforce", *products, *EVERY_GUARD, "--reason", "agreed")).code == 0, again.out

        published = [story for story in stories if story not in held or story in allowed]
        chosen = dice.sample(published, min(len(published), 1 + CASES // 8))
        for story in published:
            before = story.served, story.served_mode
            story.served, story.served_mode = story.after_publish(day), story.mode
            story.is_served(shop)
            if story in chosen and night % 2 and any(row not in before[0] for row in story.batch):
                assert (undone := shop.gate("rollback", story.name, "--reason", "a mistake")).code == 0, undone.out
                story.served, story.served_mode = before
                story.is_served(shop)
            elif story in chosen and day not in story.repaired:
                repair = ("--where", f"id = {BAD_ID[day]}", "--set", "amount=7", "--reason", "as invoiced")
                assert (mended := shop.gate("quarantine", "repair", story.name, *repair)).code == 0, mended.out
                story.repaired.add(day)
