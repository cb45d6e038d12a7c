"""prohibited_fields, on each engine. The cases share one dbt run; most are one column each of a shared table."""

import hashlib
import json
import random
import uuid
from dataclasses import dataclass
from itertools import cycle

import pytest
from workshop import raw, rule, select_from

VISA, MASTERCARD, AMEX = "4242424242424242", "5555555555554444", "378282246310005"
TOKEN = "tok_1NqK8x2eZvKYlo2C9dXyZ3ab"
ORDERS = [str(4_100_000_000_000_000 + n) for n in range(40)]
# It starts like a Visa card and passes the Luhn check.
LUCKY_ID = "4100000000000001"
draw = random.Random(1)
RANDOM_IDS = [str(draw.randrange(10**15, 10**16)) for _ in range(200)]
PROHIBITED = rule("prohibited_fields", fields=["email", "name", "größe"], allow=["Test_Card", "doc.lesson.name", "gone"])


def luhn(start, length):
    stem = (start + "739158204673915820")[: length - 1]
    total = sum(sum(divmod(int(digit) * (2 - n % 2), 10)) for n, digit in enumerate(reversed(stem)))
    return stem + str(-total % 10)


def grouped(digits, *gaps):
    groups = [digits[start : start + 4] for start in range(0, len(digits), 4)]
    return groups[0] + "".join(gap + group for gap, group in zip(cycle(gaps), groups[1:]))


# Each case gives the values that must be found, then the rest of their column.
FOUND = {
    "bare_cards": ([VISA, MASTERCARD, AMEX, "30569309025904", "6011111111111117", "6205500000000000004"], []),
    "cards_beside_a_mistyped_one": ([VISA, MASTERCARD, "4012888888881881"], ["4242424242424243"]),
    "spaces": (["it is 4242 4242 4242 4242, thanks", "3782 822463 10005", "5555\xa05555\xa05555\xa04444"], ["fine"]),
    "dashes": (["4242-4242-4242-4242", "visa-4012-8888-8888-1881", "5555 - 5555 - 5555 - 4444"], []),
    "retyped_card": (["card 4242 4242 4242 4242"], ["card 4242 4242 4242 4243"]),
    "beside_other_digits": (["3/2/2026 4242 4242 4242 4242 12/28 123", "90210 5555 5555 5555 4444", f"17,{AMEX},3"], []),
    "two_in_one_value": ([f"{VISA} {MASTERCARD}"], []),
    "after_a_line_break": ([f"hello\n{VISA}", json.dumps({"note": f"hello\n{MASTERCARD}"})], []),
    "with_a_scale": ([f"{VISA}.0", f"{MASTERCARD}.00", f"{AMEX}.000000"], []),
    "beside_one_lookalike": ([f"charge {VISA} please"], ["charge 4242424242424243 please"]),
    "beside_tracking_numbers": ([f"the number is {VISA}"], [f"tracking number is 940011189922334{n}" for n in range(4)]),
    "mistyped_twice": ([f"my number is {VISA}"], ["my number is 4242424242424243", "my number is 4242424242424244"]),
    "form_bodies": (
        [f"name=jo&number={VISA}&cvv=123", f"a=12345&n={grouped(VISA, '+')}", f"https://example.com/?n={grouped(VISA, '%20')}&cvc=1"],
        [],
    ),
    "beside_a_name_or_expiry": (
        [f"J Smith-{VISA}", f"Smith-{VISA}", f"{VISA}-J Smith", f"{VISA}-12-27", f"{VISA}-1227", f"J SMITH/{VISA}/1227"],
        [],
    ),
    "track_data": (
        [f"%B{VISA}^SMITH/J^2712101000000000?", f";{VISA}=2712101000000000?", f"{VISA}D27122010000000", f"B{AMEX}^J^2712"],
        [],
    ),
    "other_gaps": (
        [grouped(VISA, *gaps) for gaps in ("\u2013", "\u2014", "\t", " -", "\u202f", ".", [" \u2013 "])]
        + [json.dumps({"note": grouped(VISA, gap)}) for gap in "\t\u2013\xa0"],
        [],
    ),
    "more_ranges": (
        [luhn("8171", 16), luhn("62", 17), luhn("62", 18), luhn("56", 16), luhn("639", 16)]
        + [luhn(start, 19) for start in ("6011", "3530", "2200", "6759")],
        [],
    ),
    "rare_range_announced": ([f"card no {luhn('57', 16)}"], [f"order {luhn('57', 18)}"]),
    "five_groups": ([grouped(luhn("62", 19), " "), grouped(luhn("6759", 18), "-"), f"{grouped(VISA, ' ')} 123"], []),
    "other_tokens": (
        [
            "ctoken_1NqK8x2eZvKYlo2C9dXyZ3ab",
            "cvctok_1NqK8x2eZvKYlo2C9dXyZ3ab",
            "tokencc_bh_k7m2qx_w9d4ht_3nv8zp_r5c6yb_qhz",
            "saved as ccof:Zk3Qw8LmT2xV9bNc4GB",
        ],
        ["cnon:card-nonce-declined"],
    ),
    "card_in_a_link": ([f"https://example.com/pay?card={VISA}"], []),
    "among_a_few_numbers": ([f"charge {VISA} please"], ["parcel 9400111899223197", "invoice 5105105105105101", ORDERS[0]]),
    "among_many_orders": ([f"charge {VISA} please"], [f"order {id} shipped" for id in ORDERS + RANDOM_IDS]),
    "tokens": ([f"retry {TOKEN} please", "pm_1MqLiJLkdIwHu7ixUEgbFdYF", "tok_ubfj2q76miwundwlk72vxt2i7q"], []),
    "keys": (['{"a": [{"b": {"E-Mail": 1}}]}', '{"a":1,\n"paymentToken" : null}', "{'cvv': 1}", '{"cvc":1}'], ["not json"]),
    "keys_in_broken_json": (['error at {"a": 1, "email": "x', '{""email"": 1}'], []),
    "keys_in_escaped_json": ([json.dumps({"body": json.dumps({"Card Number": 1}, indent=1)})], []),
    "keys_beyond_ascii": (['{"GRÖßE": 1}', json.dumps({"größe": 1})], ['{"gre": 1}']),
    "doc": (
        [
            '{"learner": {"name": "x"}}',
            '{"name": "x", "lesson": {"name": "x"}}',
            '{"lesson": {"name": "x", "email": "x"}}',
            '{"lesson": {"teacher": {"name": "x"}}}',
            '{"course": {"lesson": {"name": "x"}}}',
            f'{{"lesson": {{"name": "x"}}, "note": "{VISA}"}}',
        ],
        [
            '{"lesson": {"name": "a \\" and a } in a name"}}',
            '[{"id": 1, "Lesson": [{"name": "x"}, {"id": 2, "name": {"email": "x"}}]}]',
            f'{{"lesson": {{"name": "{MASTERCARD}"}}}}',
        ],
    ),
    "other_doc": (['{"lesson": {"name": "x"}}'], []),
}
HARMLESS = {
    "uuids": [str(uuid.UUID(int=draw.getrandbits(128))) for _ in range(100)] + ["abcdefab-4242-4242-4242-4242abcdefab"],
    "hashes": [f"ab{VISA}", f"{VISA}ab", f"evt_{VISA}", "src_" + hashlib.md5(b"").hexdigest()],
    "decimals": [f"0.{VISA}", f"{VISA}.25", f"{VISA}.000012", f"12345.{VISA}", f"0,{VISA}", "4242.4242 4242.4242"],
    "links": [f"https://example.com/post/{LUCKY_ID}", f"https://example.com/?id={LUCKY_ID}", f"{LUCKY_ID}.jpg"],
    "longer_links": [f"https://example.com/?a=12345&post={LUCKY_ID}", f"https://example.com/{LUCKY_ID}/1227", f"posts/{LUCKY_ID}/edit"],
    "prefixed_ids": [f"ORD-{LUCKY_ID}", f"-{LUCKY_ID}", f"{LUCKY_ID}-2", f"/a-long-title-{LUCKY_ID}", f"a=1&order_id={LUCKY_ID}"],
    "timestamps": ["2026-03-02 10:00:00.123456", "20260302100006", "1772445600000004"],
    "barcodes": ["4006381333023", "36000000000180"],
    "imeis": ["490154203237518", "356938035643809"],
    "phones": ["+36227206271667", "+1 415 555 0100"],
    "ibans": ["DE89 4242 4242 4242 4242 00"],
    "serial_ids": ORDERS,
    "random_ids": RANDOM_IDS,
    "two_ids": [LUCKY_ID, "7312094857102938"],
    "one_id_repeated": [LUCKY_ID] * 30 + [ORDERS[2]],
    "ids_in_sentences": [f"order {LUCKY_ID} shipped", "order 7312094857102938 shipped", "order no 9312094857102938"],
    "ids_in_other_words": [f"where is {LUCKY_ID}?", f"cancel {ORDERS[2]}", f"{ORDERS[3]} came"],
    "ids_scattered": [f"{word} {id}" for word, id in zip("abcdefghijkl", [LUCKY_ID, *RANDOM_IDS], strict=False)],
    "words": ["pm_reminder", "pm_reminderNotificationSent", "card_paymentMethod2Selected", "tiktok_1NqK8x2eZvKYlo2C9dXy"],
    "email_opt_in": ['{"channel": "email"}', '{"email_opt_in": 1, "username": 2}', '["name", "email"]', 'a "name": no JSON'],
    "test_card": [VISA],
}
NESTED = {
    "postgres": {
        "jsonb": 'cast(\'[{"a": {"Email": 1}}]\' as jsonb)',
        "json": 'cast(\'{"a": "\\u0000\\ud800", "cvv": 1}\' as json)',
        "array": f"array['fine', '{VISA}']",
        "composite": "cast(row('x') as raw.person)",
        "xml": f"cast('<a>{VISA}</a>' as xml)",
        "bigint": VISA,
        "numeric": f"cast({VISA} as numeric(16))",
        "scaled": f"cast({VISA} as numeric(20, 2))",
    },
    "duckdb": {
        "json": 'cast(\'[{"a": {"Email": 1}}]\' as json)',
        "array": f"['fine', '{VISA}']",
        "struct": "{'a': [{'cardNumber': 1}]}",
        "map": "map {'name': 1}",
        "bigint": VISA,
        "numeric": f"cast({VISA} as numeric(16))",
        "scaled": f"cast({VISA} as numeric(20, 2))",
    },
}
# Enough ids to be judged by a sample, with a few secrets of other shapes among them.
MANY_IDS = f"""
select
    4100000000000000 + n * 7919 as as_number,
    case n when 1 then 'card {MASTERCARD}' when 2 then '{AMEX}' when 3 then '371449635398431' when 4 then '378734493671000'
        else cast(4100000000000000 + n * 7919 as text) end as as_text
from generate_series(1, 70000) as series (n)"""
WORDED_IDS = (
    "select 'parc' || 'el ' || (4000000000000000 + n * 19000000019) || ' shipped' as note from generate_series(1, 52000) as series (n)"
)
# Each makes a column's first rows suit another short cut.
FILLERS = {"short": "a B", "names": "a_name_that_is_long", "prose": "It came on day 12, in 2 parcels."}
AFTER_FILLERS = ("bare_cards", "spaces", "track_data", "other_gaps", "other_tokens", "tokens", "keys", "keys_in_escaped_json")


@dataclass
class Evidence:
    outcome: str
    failures: int
    message: str
    query: str


def one_value_a_row(columns):
    empty = dict.fromkeys(columns)
    return [{"kind": name, "place": n} | empty | {name: value} for name in columns for n, value in enumerate(columns[name])]


def evidence_by_model(shop):
    nodes = json.loads((shop.folder / "target/manifest.json").read_text())["nodes"]
    tests = {node["attached_node"].split(".")[-1]: node for node in nodes.values() if node["resource_type"] == "test"}
    select = "select outcome, failures, message, query from {relation_name}"
    return {name: Evidence(*shop.sql(select.format(**node))[0]) for name, node in tests.items()}


@pytest.fixture(scope="module")
def project(new_workshop, engine):
    shop = new_workshop(engine)
    shop.load("found", one_value_a_row({name: found + rest for name, (found, rest) in FOUND.items()}))
    shop.load("harmless", one_value_a_row(HARMLESS))
    shop.load("named", [{"paymentToken": "x", "Card Number": None, "E-Mail": "x", "token_count": 1}] * 3)
    shop.load("comments", [{"note": f"paid with {VISA} or {TOKEN}"}, {"note": f"card {VISA}"}, {"note": "fine"}])
    if engine == "postgres":
        shop.sql("create type raw.person as (email text)")
    nested = ", ".join(f"{sql} as a_{name}" for name, sql in NESTED[engine].items())
    shop.sql(f"create table raw.nested as select {nested}")

    sources = {name: select_from(raw(name)) for name in ("found", "harmless", "named")}
    sources |= {"empty": select_from(raw("named"), "where false"), "nested": "select * from raw.nested"}
    for name, sql in sources.items():
        shop.model(name, PROHIBITED, sql=sql, materialized="view")
        shop.model(f"{name}_ephemeral", PROHIBITED, sql=sql, materialized="ephemeral")
    shop.model("comments", PROHIBITED)
    shop.model("many_ids", PROHIBITED, sql=MANY_IDS, materialized="table")
    shop.model("worded", PROHIBITED, sql=WORDED_IDS, materialized="table")
    for kind, filler in FILLERS.items():
        fillers = ", ".join(f"'{filler}' as {case}" for case in AFTER_FILLERS)
        sql = f"select {fillers} from generate_series(1, 1000) union all select {', '.join(AFTER_FILLERS)} from raw.found"
        shop.model(f"after_{kind}", PROHIBITED, sql=sql, materialized="table")
    shop.dbt("build")
    return shop


@pytest.fixture(scope="module")
def evidence(project):
    return evidence_by_model(project)


@pytest.fixture(scope="module")
def failing_rows(project, evidence):
    return project.sql(f"select kind, place from ({evidence['found'].query}) as failing")


@pytest.fixture(params=["", "_ephemeral"])
def suffix(request):
    return request.param


@pytest.mark.parametrize("case", FOUND)
def test_the_query_lists_just_the_rows_with_a_secret(failing_rows, case):
    assert sorted(place for kind, place in failing_rows if kind == case) == list(range(len(FOUND[case][0])))


def test_failures_is_the_number_of_rows(evidence, suffix):
    found = evidence["found" + suffix]
    assert (found.outcome, found.failures) == ("fail", sum(len(values) for values, _ in FOUND.values()))
    assert "There are more." in found.message


def test_ordinary_data_passes(evidence, suffix):
    assert evidence["harmless" + suffix].message == "No prohibited name, card number or processor token."
    assert evidence["harmless" + suffix].outcome == "pass"


@pytest.mark.parametrize(("model", "failures"), [("named", 3), ("empty", 1)])
def test_a_prohibited_column_fails_every_row_and_an_empty_table(evidence, suffix, model, failures):
    found = evidence[model + suffix]
    assert (found.outcome, found.failures) == ("fail", failures)
    assert found.message.startswith("Prohibited columns: Card Number, E-Mail, paymentToken. Remove")


def test_nested_and_numeric_types_are_searched(evidence, engine, suffix):
    found = evidence["nested" + suffix]
    assert found.failures == 1
    assert [name for name in NESTED[engine] if f"a_{name} holds" not in found.message] == []
    assert "holds the key email in 1 row" in found.message


def test_a_gated_model_keeps_counts_and_no_value(project, evidence):
    assert evidence["comments"].failures == 2
    assert evidence["comments"].message.startswith("note holds a card number in 2 rows. note holds a processor token in 1 row.")
    # The other models are views or copies of the raw tables.
    others = {"found", "harmless", "nested", *(f"after_{kind}" for kind in FILLERS)}
    assert set(project.holders_of(VISA) + project.holders_of(TOKEN)) == {f"main_dw.{name}" for name in others}


def test_a_large_column_of_ids_is_sampled_and_hides_no_other_number(evidence):
    assert evidence["many_ids"].message.startswith("as_text holds a card number in 4 rows. Remove")
    assert "like '%137_'" in evidence["many_ids"].query and "between 1370 and 1379" in evidence["many_ids"].query


@pytest.mark.parametrize("kind", FILLERS)
def test_a_short_cut_for_plain_values_hides_nothing(evidence, kind):
    assert evidence[f"after_{kind}"].failures == sum(len(FOUND[case][0]) for case in AFTER_FILLERS)


def test_ids_in_sentences_are_cleared_without_a_closer_look(project, evidence):
    assert evidence["worded"].outcome == "pass" and "suspect_rows" not in evidence["worded"].query
    assert "parcel " not in (project.folder / "logs/dbt.log").read_text()


def test_what_hides_among_ids_in_sentences_is_found_and_other_ids_are_not(duck):
    hidden = {
        "other_words": f"'charge {MASTERCARD} shipped'",
        "after_the_id": f"'parcel {ORDERS[2]} paid by card {MASTERCARD}'",
        "in_place_of_the_id": "'parcel {\"cvv\": 12345678} shipped'",
        "other_length": f"'parcel {AMEX}  shipped'",
        "a_quoted_id": f"'where is {LUCKY_ID}?'",
    }
    for name, value in hidden.items():
        duck.model(name, PROHIBITED, sql=f"{WORDED_IDS} union all select {value}", materialized="table")
    duck.dbt("build")
    assert {name: each.failures for name, each in evidence_by_model(duck).items()} == dict.fromkeys(hidden, 1) | {"a_quoted_id": 0}


def test_a_large_column_that_is_a_fifth_cards_is_not_taken_for_ids(duck):
    stems = (f"4{n * 7919:014}" for n in range(60_000))
    numbers = [luhn(stem, 16) if n % 5 == 0 else f"9{stem}" for n, stem in enumerate(stems)]
    duck.write("numbers.csv", "\n".join(numbers))
    duck.model("mixed", PROHIBITED, sql="select * from read_csv('numbers.csv', header = false)", materialized="table")
    duck.dbt("build")
    assert evidence_by_model(duck)["mixed"].failures == 12_000
