"""A drafted transaction reads its own writes, from copies, and leaves the real tables alone."""

from itertools import count

import pytest

from dbt_gate.warehouse.snowflake_draft import Draft, name_of


@pytest.fixture
def sent():
    return []


@pytest.fixture
def draft(sent):
    numbers = count(1)
    return Draft(sent.append, lambda: f"d.s.copy{next(numbers)}")


def test_a_name_is_upper_case_unless_it_is_quoted():
    assert name_of('db."Odd.""one""".orders') == ("DB", 'Odd."one"', "ORDERS")


def test_a_write_that_nothing_reads_is_only_noted(draft, sent):
    draft.note("delete from d.s.a")
    assert draft.reading("select 1 from d.s.b") == "select 1 from d.s.b"
    assert (sent, draft.writes_but_to([])) == ([], ["delete from d.s.a"])


def test_a_table_is_redirected_however_it_is_spelt_but_not_in_a_text_or_a_comment(draft):
    draft.note("delete from d.s.a")
    rest = r"where x = 'it\'s d.s.a' or x = 'it''s d.s.a' -- d.s.a"
    assert draft.reading(f'select 1 from "D"."S"."A" {rest}') == f"select 1 from d.s.copy1 {rest}"


def test_a_write_that_read_a_table_is_made_before_that_table_changes(draft, sent):
    draft.note("insert into d.s.kept select * from d.s.a")
    draft.note("delete from d.s.a")
    draft.reading("select 1 from d.s.a")
    draft.reading("select 1 from d.s.kept")
    assert sent == [
        "create temporary table d.s.copy1 clone d.s.kept",
        "insert into d.s.copy1 select * from d.s.a",
        "create temporary table d.s.copy2 clone d.s.a",
        "delete from d.s.copy2",
    ]


def test_what_reads_a_retyped_table_is_entangled_with_it(draft):
    for write in ("insert into d.s.c select * from d.s.b", "insert into d.s.b select * from d.s.a", "delete from d.s.apart"):
        draft.note(write)
    entangled = draft.entangled_with(["d.s.a"])
    assert (sorted(entangled), draft.writes_but_to(entangled)) == (["d.s.a", "d.s.b", "d.s.c"], ["delete from d.s.apart"])
