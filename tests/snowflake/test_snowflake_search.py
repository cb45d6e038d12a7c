"""prohibited_fields finds on Snowflake what it finds elsewhere, though its patterns must be respelt in POSIX's syntax."""

import pytest
from test_prohibited_fields import FOUND, HARMLESS, PROHIBITED, VISA
from workshop import REPLACE, rule


def a_column_each(cases):
    return [dict.fromkeys(cases) | {name: value} for name, values in cases.items() for value in values]


@pytest.fixture(scope="module")
def shop(new_snowflake_shop):
    """An ephemeral model's rows are taken apart as they are read, so its SQL is short however many cases it has."""
    shop = new_snowflake_shop()
    shop.load("cases", a_column_each({name: found + rest for name, (found, rest) in FOUND.items()} | HARMLESS))
    shop.model("cases", PROHIBITED, materialized="ephemeral")

    documents = ['{"order": {"cvv": 1}}', f'["{VISA}"]', '{"lesson": 7}']
    shop.load("events", [{"id": id, "document": document} for id, document in enumerate(documents)])
    parsed = "select id, parse_json(document) as document from {{ source('raw', 'events') }}"
    shop.model("events", rule("prohibited_fields"), sql=parsed, publish=REPLACE)
    shop.reply = shop.night()
    return shop


def test_every_case_is_judged_as_on_postgresql(shop):
    assert shop.reply["cases"].outcome("prohibited_fields") == ("fail", sum(len(found) for found, _ in FOUND.values()))


def test_a_variant_is_searched_and_what_it_holds_is_not_kept(shop):
    assert shop.reply["events"].outcome("prohibited_fields") == ("fail", 2)
    assert shop.holders_of(VISA) == []
