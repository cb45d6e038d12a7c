"""What a contract's SQL, patterns and service levels become."""

import pytest

from dbt_gate.features.contracts import NotImported
from dbt_gate.features.contracts.columns import Field, Names
from dbt_gate.features.contracts.conditions import condition_of
from dbt_gate.features.contracts.importing import Importer
from dbt_gate.features.contracts.patterns import portable

AMOUNT, DATE = Field("amount", "integer"), Field("Date", "date")
NAMES = Names({"orders"}, {"amount": AMOUNT, "Total": AMOUNT, "Date": DATE})


@pytest.mark.parametrize(
    ("query", "condition"),
    [
        ("SELECT COUNT( * ) AS n FROM ${model} WHERE ${field} < 0;", "amount < 0"),
        ("select count(1) bad from {schema}.{table} as o where o.Total < 0 -- it's wrong", "amount < 0"),
        ('select count(*) from shop."Orders"\nwhere orders."{column}" < 0', "amount < 0"),
        ("select count(*) filter (where abs(`total`) > 9) from {object}", "abs(amount) > 9"),
        ("select count_if(lower('{field} -- Total') = 'x') from {object}", "lower('{field} -- Total') = 'x'"),
        ("select count(*) from {object} where '{field}' is not null /* or */ and total != 1", "amount is not null and amount != 1"),
        ("select count(*) from {object} where extract(year from date) not in (1, 2.5)", f"extract(year from {DATE.sql}) not in (1, 2.5)"),
        ("select count(*) from {object} where date::date < date '2020-01-01'", f"{DATE.sql}::date < date '2020-01-01'"),
    ],
)
def test_a_query_that_counts_rows_gives_their_condition(query, condition):
    assert condition_of(query, NAMES, AMOUNT) == (condition, None)


@pytest.mark.parametrize(
    ("condition", "doubt"),
    [
        ("{field} < 0", "`{field}` is not a column of this table"),
        ("weight < 0", "`weight` is not a column of this table"),
        ("amount > DATEADD(day, -1, now())", "not every warehouse has `DATEADD`"),
        ("amount ~ '1'", "not every warehouse has `~`"),
    ],
)
def test_a_condition_that_might_not_run_says_why(condition, doubt):
    assert condition_of(f"select count(*) from orders where {condition}", NAMES, None)[1] == doubt


@pytest.mark.parametrize(
    "query",
    [
        "select count(*) from others where amount < 0",
        "select count(*) from orders join others on true where amount < 0",
        "select count(*) from orders where amount > (select 1)",
        "select count(*) from orders where amount < 0) or (true",
        "select count(*) from orders where amount < 0 group by id",
        "select count(*) from orders where amount < 0; drop table orders",
        "select count(*) from orders where rank() over (order by amount) > 1",
        "select count(*) from orders where amount = 'open",
        "select count_if(amount < 0) / count_if(true) from orders",
        "select count(*) from orders where amount < {{ var('least') }}",
    ],
)
def test_other_queries_are_refused(query):
    with pytest.raises(NotImported):
        condition_of(query, NAMES, None)


@pytest.mark.parametrize(
    ("pattern", "written"),
    [
        (r"^\d{2}-\w+?$", "^[0-9]{2}-[0-9A-Z_a-z]+$"),
        (r"(?<year>a|\/)\b[\b]", "(a|/)\\b\b"),
        (r"[^\D]\W", "[0-9][^0-9A-Z_a-z]"),
        (r"[\w-.&]", r"[\&\--.0-9A-Z_a-z]"),
        (r"[\x00-\x7F]\u00e9", "[\\000-\x7f]\xe9"),
        ("a{2,300}b{3,}", "a{2,255}a{0,45}b{3}b*"),
        ("a{,2}", r"a\{,2\}"),
        ("[^]", r"([^\n]|\n)"),
        ("(?i)ab", "(?i)ab"),
    ],
)
def test_a_pattern_is_written_as_every_engine_reads_it(pattern, written):
    assert portable(pattern) == written


@pytest.mark.parametrize(
    "pattern", ["(?=a)", r"(a)\1", r"\p{L}", r"\Aa", "[[:alpha:]]", "(a", "a)", "[a", "*", "a++", "[z-a]", "a{3,2}", "(a{40}){40}", "[]"]
)
def test_a_pattern_that_cannot_be_is_refused(pattern):
    with pytest.raises(NotImported):
        portable(pattern)


def test_each_thing_that_is_left_out_has_its_own_line():
    times = [
        {"name": "at", "logicalType": "timestamp"},
        {"name": "local", "logicalType": "timestamp", "logicalTypeOptions": {"defaultTimezone": "Asia/Tokyo"}},
        {"name": "note", "logicalType": "string"},
    ]
    tables = [{"name": "a", "properties": times, "quality": [{"type": "sql", "query": "select 1"}] * 2}]
    tables.append({"name": "b", "properties": [{"name": "at"}]})
    levels = [{"property": "latency", "value": "1", "unit": "d", "element": element} for element in ("at, b.at", "local", "note", "")]
    (a, b), left = Importer({"schema": tables, "slaProperties": levels}).run()
    assert [line.partition(":")[0] for line in left[:2]] == ["a, quality rule 1, `select 1`", "a, quality rule 2, `select 1`"]
    for line, words in zip(left[2:6], ("several tables have `at`", "Asia/Tokyo", "not a date", "needs an `element`"), strict=True):
        assert words in line
    assert [[test.name for test in model.tests].count("dbt_gate.fresh_commit") for model in (a, b)] == [0, 1]
