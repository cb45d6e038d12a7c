from dbt_gate.warehouse.snowflake_session import name_of


def test_a_quoted_part_keeps_its_case_dots_and_quotes_and_a_bare_one_is_upper_case():
    assert name_of('db."Odd.""one""".orders') == ("DB", 'Odd."one"', "ORDERS")
