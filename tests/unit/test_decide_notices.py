"""The whole of each finding that the decision makes itself, with no test behind it."""

from night import model, night, stamp

from dbt_gate.decide.forecast import forecast
from dbt_gate.facts.impact import Impact
from dbt_gate.facts.stamp import Undated
from dbt_gate.facts.verdict import Finding


def finding(check, outcome, failures, summary, advice=None, **more):
    return Finding(f"orders/{check}", check, "orders", outcome, failures, summary, "owner", "runbook.md", advice, **more)


def test_undated_rows_below_a_model_that_has_none():
    undated = stamp("orders", undated=Undated(rows=2, new=2, columns=("day", "at")))
    summary = "2 rows are in no window, since their day or at is NULL."
    advice = "Give them a date at the source and backfill their days, or filter them out in the model"
    found = night(model("raw", "gated"), undated).verdict.findings
    assert found == (finding("in_window", "warn", 2, summary, advice, denominator=2, slot="orders/in_window"),)


def test_a_forecast_names_the_harm_and_the_way_on():
    built = night()
    orders = built.models["orders"]
    impact = Impact("orders", "analytics.orders", "ours", unkeyed=1, new_columns=("memo",), dropped_columns=("note",))

    def foreseen(*allowed):
        return list(forecast(orders, orders.publish, built.stamps["orders"].plan, impact, None, allowed))

    fault = "Production would hold: it has 1 rows with a missing or repeated key, which `mode: replace` cannot match."
    advice = (
        "If that is meant, have the deploy run `dbt-gate allow sales schema-change --reason TEXT --target PRODUCTION` "
        "on production's target, and pass `--allow schema-change` here"
    )
    assert foreseen() == [
        finding("production", "fail", 1, fault),
        finding("schema-change", "fail", 1, "Production would hold: it would drop the column note.", advice),
    ]
    assert foreseen("schema-change")[1] == finding(
        "schema-change", "warn", 1, "In production it would drop the column note. That is allowed."
    )
