"""The tests' emulator notices what fakesnow lets through and Snowflake would not."""

import pytest
from snowflake.connector.errors import ProgrammingError
from snowflake_workshop import Snowflake


@pytest.fixture
def warehouse(emulator):
    warehouse = Snowflake(emulator)
    warehouse.sql("create table t (id int, word varchar(1))")
    return warehouse


@pytest.mark.parametrize(
    "sql, refusal",
    [
        ("select rowid from t", "invalid identifier ROWID"),
        ('select "id" from t', "invalid identifier id"),
        ("select count(*) filter (where id > 0) from t", "not Snowflake's syntax"),
        ("select strpos(word, 'a') from t", "Unknown function strpos"),
        ("select row_number() over () from t", "requires an ORDER BY"),
        ("select 1 from t as a where id = 1 or exists (select 1 from t as b where a.id = b.id)", "Unsupported subquery"),
        ("select regexp_replace(word, 'a(?!b)', '') from t", "Invalid regular expression"),
        ("select try_cast(1.5 as number)", "takes only text"),
        ("insert into t select 1, 'ab'", "too long"),
    ],
)
def test_it_refuses(warehouse, emulator, sql, refusal):
    with pytest.raises(ProgrammingError, match=refusal):
        warehouse.connection.cursor().execute(sql)
    emulator.new_statements()


def test_ddl_commits_and_is_on_record(warehouse, emulator):
    for sql in ("begin", "insert into t select 7, 'a'", "create temporary table u (id int)", "rollback"):
        warehouse.sql(sql)
    assert warehouse.sql("select word from t where id = 7") == [("a",)]
    assert [each["verb"] for each in emulator.new_statements() if each["in_transaction"]] == ["insert", "create"]
