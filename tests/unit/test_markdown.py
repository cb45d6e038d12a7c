from dbt_gate.facts.impact import Impact, Preview
from dbt_gate.facts.verdict import Outcome, Verdict
from dbt_gate.output.markdown import markdown


def test_many_wide_tables_fit_one_comment_and_the_last_verdict_stays():
    preview = Preview(None, {f"a_long_column_name_{number}": 1 for number in range(40)}, {}, ())
    impacts = tuple(Impact(f"m{number}", f"marts.m{number}", "ours", changed=1, preview=preview) for number in range(300))
    comment = markdown(Outcome("run", (Verdict("first", None, impacts=impacts), Verdict("last", None))))
    assert len(comment) < 65_536
    assert "last" in comment and "do not fit a comment" in comment
