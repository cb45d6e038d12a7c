"""Which database errors are shown."""

import pytest

from dbt_gate.dbt.safe_errors import safe_error_text, safe_parts_of_dbt_error

AT = "\nLINE 3: select 'ann@x.org', amont"
SNOWFLAKE = "000904 (42000): SQL compilation error: error line 1 at position 7\n"


@pytest.mark.parametrize(
    "error, shown",
    [
        (f'column "amont" does not exist{AT}', 'column "amont" does not exist'),
        (f"column o.amont does not exist{AT}", "column o.amont does not exist"),
        (f'relation "raw.orders" does not exist{AT}', 'relation "raw.orders" does not exist'),
        (f"operator does not exist: text > integer{AT}", "operator does not exist: text > integer"),
        (f'syntax error at or near "form"{AT}', 'syntax error at or near "form"'),
        ("permission denied for table orders\n", "permission denied for table orders"),
        (
            'Binder Error: Referenced column "amont" not found in FROM clause!\nCandidate bindings: "ann"',
            'Binder Error: Referenced column "amont" not found in FROM clause',
        ),
        ("Catalog Error: Table with name order does not exist!", "Catalog Error: Table with name order does not exist"),
        ("[TABLE_OR_VIEW_NOT_FOUND] The table or view `raw`.`o` cannot be found.", "[TABLE_OR_VIEW_NOT_FOUND] The table or view `raw`.`o`"),
        (f"{SNOWFLAKE}invalid identifier 'AMONT'", f"{SNOWFLAKE}invalid identifier 'AMONT'".replace("\n", " ")),
        ("100038 (22018): Numeric value 'ann' is not recognized", None),
        # A macro may have put a row's value in the statement.
        (f"syntax error at or near \"'ann@x.org'\"{AT}", "syntax error"),
        ('Parser Error: syntax error at or near "4242424242424242"', "Parser Error: syntax error"),
        (f'column "ann@x.org" does not exist{AT}', "a column does not exist"),
        ('Binder Error: Referenced column "Ann Lee" not found in FROM clause!', "Binder Error"),
        # These were raised by a row.
        ('syntax error in tsquery: "ann lee"', "syntax error"),
        ('relation "ann" does not exist', None),
        ('invalid input syntax for type integer: "a\nsyntax error at or near "ann""', None),
        ("Conversion Error: Could not convert string 'ann' to INT32", None),
        ('duplicate key value violates unique constraint "k"\nDETAIL: Key (email)=(ann@x.org) already exists.', None),
    ],
)
def test_only_words_about_the_statement_are_shown(error, shown):
    assert safe_error_text(error) == shown


def test_the_node_is_named():
    error = "Database Error in model orders (models/orders.sql)\n  permission denied for schema raw\n  compiled code at target/run"
    assert safe_parts_of_dbt_error(error) == ("The database refused orders: permission denied for schema raw.",)
