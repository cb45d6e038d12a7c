"""On the emulator too, readers get what plain dbt builds."""

from flagged import CASES, play_night, write_cases
from twins import Twins, events, new_rows

#: The emulator cannot run the statements that dbt-snowflake has for the others.
PLAYED = ("leftover_filter", "no_filter", "by_key", "some_columns", "ignores", "appends", "mid_list", "a_view", "below_a_view")


def test_readers_get_what_plain_dbt_builds(new_snowflake_shop):
    twins = Twins(new_snowflake_shop())
    write_cases(twins, {name: CASES[name] for name in PLAYED})
    for night in (0, 1):
        play_night(twins, night)

    before = twins.relations()
    left = twins.shop.gate("leave", "--yes")
    assert left.code == 0, left
    assert twins.relations() == before and not [table for table in twins.shop.tables() if "gate" in table]


def test_hooks_and_the_rows_of_a_held_night(snow):
    def night(*ids, held=False):
        snow.load("facts", events(*ids))
        snow.write("tests/fails.sql", f"select 1 as one from {{{{ ref('kept') }}}} where {held}")
        return snow.gate("build")["kept"]

    snow.sql("create table raw.seen (size int)")
    hook = f"insert into {snow.warehouse.database}.raw.seen select count(*) from {{{{ this }}}}"
    snow.model("kept", sql=new_rows("facts"), materialized="incremental", publish=True, unique_key="id", post_hook=hook)
    assert (night(1, 2).decision, night(3, 4, held=True).decision) == ("publish", "hold")
    assert (snow.ids("kept"), snow.rows("raw.seen")) == ([1, 2], [(2,)])

    assert "would lose 2 rows" in night(5, 6)["message"]
    assert snow.gate("build", "--keep-held-rows").code == 0
    assert (snow.ids("kept"), snow.rows("raw.seen")) == ([1, 2, 3, 4, 5, 6], [(2,), (6,)])
