"""The rule cases, and the spellings that both engines share, as they are run on dbt 1."""

from test_portable import test_the_shared_spellings_give_what_python_gives  # noqa: F401
from test_rules import (  # noqa: F401
    night,
    test_dbt_shows_the_outcome_and_the_true_count,
    test_every_stored_query_runs,
    test_rule,
    test_the_first_of_identical_retries_stays,
)
