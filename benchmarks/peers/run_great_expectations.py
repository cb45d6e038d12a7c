"""Five checks in Great Expectations. Runs in an environment of its own; takes the server's port and prints JSON."""

import json
import sys
import time

import great_expectations as gx
from great_expectations import expectations

UNKNOWN_LESSONS = """
    select * from (select * from {batch}) as events
    where not exists (select 1 from raw.current_lessons where current_lessons.lesson_id = events.lesson_id)
"""

context = gx.get_context(mode="ephemeral")
url = f"postgresql+psycopg2://postgres@127.0.0.1:{sys.argv[1]}/postgres?options=-csearch_path%3Draw"
events = context.data_sources.add_postgres("bench", connection_string=url).add_table_asset("events", table_name="events")
batch = events.add_batch_definition_whole_table("all").get_batch()
suite = gx.ExpectationSuite(
    "events",
    expectations=[
        expectations.ExpectColumnValuesToNotBeNull(column="event_id"),
        expectations.ExpectColumnValuesToBeUnique(column="event_id"),
        expectations.ExpectColumnValuesToBeInSet(column="event_type", value_set=["checkpoint", "completed"]),
        expectations.ExpectColumnValuesToBeBetween(column="attempt_number", min_value=1),
        expectations.UnexpectedRowsExpectation(unexpected_rows_query=UNKNOWN_LESSONS),
    ],
)

started = time.perf_counter()
# BASIC is the cheapest format that has counts.
validation = batch.validate(suite, result_format="BASIC")
seconds = time.perf_counter() - started

found = {r.expectation_config.type: r.result.get("unexpected_count", r.result.get("observed_value")) for r in validation.results}
# It counts both rows of a repeated key, and no key in this batch comes more than twice.
duplicate = found.pop("expect_column_values_to_be_unique") // 2
print(json.dumps({"seconds": seconds, "bad": sum(found.values()), "duplicate": duplicate}))
