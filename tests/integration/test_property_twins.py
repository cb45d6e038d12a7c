"""Drawn projects, each played beside a twin under plain dbt.

After a published night, readers have what the twin has. After a hold, a dry run or a rollback, they have what they had.
TWIN_PROJECTS says how many to draw, and TWIN_SEED the first seed. A project's seed is in its name.
"""

import os
import random

import pytest
from twins import NEW, PLAIN, Twins, events, ref
from workshop import quoted, raw

pytestmark = pytest.mark.long

COUNT, FIRST = int(os.environ.get("TWIN_PROJECTS", "6")), int(os.environ.get("TWIN_SEED", "0"))
AT_ONCE, NIGHTS = 25, 4
BELOW_THE_FIRST = [
    *([], [], ["table"], ["view"], ["incremental"]),
    *(["view", "table"], ["ephemeral", "incremental"], ["view", "view"], ["view", "ephemeral", "view"], ["view", "view", "table"]),
]
#: What each name of a column selects. One of a name at most is in a model.
COLUMNS = {
    "amount": ["amount", "cast(amount as bigint)"],
    "note": ["cast(note as varchar(5))", "cast(note as varchar(20))"],
    "tax": ["amount / 5"],
}


def draw_incremental(draw, engine):
    config = {"incremental_strategy": draw.choice(["append", "merge", "delete+insert", None])}
    if config["incremental_strategy"] != "append":
        config["unique_key"] = draw.choice(["id", "id", ["id", "shop"], None])
    if config["incremental_strategy"] == "merge" and config["unique_key"]:
        settings = [
            {},
            {"merge_update_columns": ["seq"]},
            {"merge_exclude_columns": ["amount"]},
            {"incremental_predicates": ["DBT_INTERNAL_DEST.id > 2"]},
            {"merge_update_condition": "DBT_INTERNAL_DEST.id > 2"} if engine == "duckdb" else {"indexes": [{"columns": ["id"]}]},
        ]
        config |= draw.choice(settings)
    config["on_schema_change"] = draw.choice(["ignore", "append_new_columns", "sync_all_columns"])
    return {name: value for name, value in config.items() if value}


class Project:
    """A chain of one to four models, and a follower of one. Its last model is flagged, and a test of it fails on a held night."""

    def __init__(self, twins, seed):
        self.twins, self.name, self.draw = twins, f"p{seed}", random.Random(seed)
        draw = self.draw
        self.kinds = [draw.choice(["table", "incremental", "incremental"])]
        self.kinds += draw.choice(BELOW_THE_FIRST)
        self.configs = [draw_incremental(draw, twins.engine) if kind == "incremental" else {} for kind in self.kinds]
        self.flags = [kind != "view" or draw.random() < 0.5 for kind in self.kinds[:-1]] + [True]
        self.follower = draw.choice(["table", "view"])
        self.followed = draw.choice([place for place, kind in enumerate(self.kinds) if kind != "ephemeral"])
        self.columns = {"amount": 0, "note": 0}
        self.fate, self.is_published, self.can_go_back = None, False, False
        self.last_id, self.unchanged = 4, [1, 2, 3, 4]
        if draw.random() < 0.3:
            self.configs[0]["post_hook"] = "insert into raw.hooks select '{{ target.schema }}', '{{ this.name }}', count(*) from {{ this }}"
        twins.load(self.name, events(1, 2, 3, 4, shop="uk", note="old"))

    def write(self, held=False, factor=1):
        values = [f"{COLUMNS[name][form]} as {name}" for name, form in self.columns.items()]
        sql = f"select id * {factor} as id, seq, shop, {', '.join(values)} from {{{{ {raw(self.name)} }}}}"
        for place, (kind, config, flag) in enumerate(zip(self.kinds, self.configs, self.flags, strict=True)):
            name = f"{self.name}_{place}"
            self.twins.model(name, sql + (NEW if kind == "incremental" else ""), kind, self.name, flag, tags=[self.name], **config)
            sql = f"select * from {{{{ ref('{name}') }}}}"
        self.twins.follower(f"{self.name}_follower", ref(f"{self.name}_{self.followed}"), self.follower, tags=[self.name])
        self.twins.shop.write(f"tests/{self.name}_is_good.sql", f"{sql} where {held}")

    def change(self):
        """New rows, an update, and at times other columns. Only a published row is updated, and once, so a held row always comes again."""
        rows = events(*range(self.last_id + 1, self.last_id + self.draw.randint(1, 3)), shop="de", note="new")
        # A publish that changes nothing is taken back with the one before it.
        self.can_go_back = self.is_published and bool(rows)
        for row in rows:
            self.twins.sql(f"insert into raw.{self.name} values ({', '.join(map(quoted, row.values()))})")
        self.last_id += 3
        if self.is_published and self.draw.random() < 0.7:
            id = self.unchanged.pop(self.draw.randrange(len(self.unchanged)))
            self.twins.sql(f"update raw.{self.name} set seq = {self.last_id}, amount = 99 where id = {id}")

        # Elsewhere dbt itself fails when a column goes.
        may_drop = all(config.get("on_schema_change") != "ignore" for config in self.configs)
        change, columns = self.draw.choice(["add", "widen", "drop", "turn", None, None]), list(self.columns.items())
        if change == "add" and "tax" not in self.columns:
            columns.insert(self.draw.randrange(len(columns) + 1), ("tax", 0))
        elif change == "widen":
            columns = [(name, len(COLUMNS[name]) - 1) for name, _ in columns]
        elif change == "drop" and may_drop:
            columns = [column for column in columns if column[0] != "note"]
        elif change == "turn":
            columns.reverse()
        self.columns = dict(columns)

    def share(self, relations):
        return {name: relation for name, relation in relations.items() if name.startswith(f"{self.name}_")}


def allow_a_dropped_column(twins, verdict):
    (problem,) = {problem.split("`")[1] for problem in verdict["problems"] if "drop the column note" in problem} or [None]
    assert problem, verdict["message"]
    return twins.shop.paste(problem)[verdict["name"]]


def play_night(twins, projects, night):
    for project in projects:
        if night:
            project.change()
        project.fate = project.draw.choice(["publish", "publish", "hold", "rollback" if night == 2 and project.can_go_back else "publish"])
        project.write(held=project.fate == "hold")
    before, hooks_before = twins.relations(), twins.shop.rows("raw.hooks")

    built = twins.shop.gate("build")
    for project in projects:
        verdict = built[project.name]
        if project.fate != "hold" and verdict.decision == "hold":
            verdict = allow_a_dropped_column(twins, verdict)
        assert verdict.decision == ("hold" if project.fate == "hold" else "publish"), verdict
        if project.fate == "rollback":
            taken_back = twins.shop.gate("rollback", project.name, "--reason", "drawn")
            assert taken_back.code == 0, taken_back
        project.is_published = project.is_published or project.fate == "publish"

    if good := [f"tag:{project.name}" for project in projects if project.fate == "publish"]:
        assert twins.run_plain("--select", *good) == set()
    ours, theirs = twins.relations(), twins.relations(PLAIN)
    hooks = [row for row in twins.shop.rows("raw.hooks") if row not in hooks_before]
    for project in projects:
        assert project.share(ours) == project.share(theirs if project.fate == "publish" else before), (night, vars(project))
        counts = [[count for schema, name, count in hooks if name == f"{project.name}_0" and schema == side] for side in ("main_dw", PLAIN)]
        assert project.fate == "rollback" or counts[0] == counts[1], (night, vars(project))
    twins.sql("delete from raw.hooks")


def try_an_edit(twins, projects):
    before = twins.relations()
    for project in projects:
        project.write(factor=100)
    assert not twins.shop.gate("build", "--dry-run").json.get("error")
    assert (twins.relations(), twins.shop.rows("raw.hooks")) == (before, [])


@pytest.mark.parametrize("first", range(FIRST, FIRST + COUNT, AT_ONCE))
def test_drawn_projects_equal_their_twins(shop, first):
    twins = Twins(shop)
    projects = [Project(twins, seed) for seed in range(first, min(first + AT_ONCE, FIRST + COUNT))]
    twins.sql("create table raw.hooks (side text, model text, row_count bigint)")
    for night in range(NIGHTS):
        play_night(twins, projects, night)
        if night == 1:
            try_an_edit(twins, projects)
