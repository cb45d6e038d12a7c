"""On dbt 2 too, readers get what plain dbt builds."""

# ruff: noqa: F401
from flagged import CASES, play_night, write_cases
from test_flag import test_microbatch_looks_back_and_keeps_a_held_period
from test_unpublished import test_post_hooks_run_at_the_publish_and_only_then, test_the_rows_of_a_held_night_are_kept_until_someone_decides
from twins import Twins


def test_readers_get_what_plain_dbt_builds(shop):
    twins = Twins(shop)
    write_cases(twins, CASES)
    for night in (0, 1):
        play_night(twins, night)
