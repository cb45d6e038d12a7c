"""On the emulator too, readers get what plain dbt builds."""

from flagged import CASES, play_night, write_cases
from twins import Twins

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
