"""`--format markdown`, `--format junit` and GitHub's step summary."""

from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt
from workshop import ANY_SHARE, must, numbered, rule

HOSTILE = "a | b <img src=x> [link](http://example.com) **bold** @team \x1b é"


def html_of(markdown):
    return MarkdownIt("commonmark").enable("table").render(markdown)


def cases_of(xml):
    """The child of each case, such as `failure`, by class and name."""
    root = ElementTree.fromstring(xml)
    for element in (root, *root):
        assert int(element.get("tests")) == len(list(element.iter("testcase")))
        assert int(element.get("failures")) == len(list(element.iter("failure")))
    return {(case.get("classname"), case.get("name")): case[0] for case in root.iter("testcase")}


@pytest.fixture(scope="module")
def built(new_workshop):
    shop = new_workshop("duckdb")
    shop.table("good_rows", numbered(1000), must("id > 1"), ANY_SHARE)
    shop.table("bad", numbered(3), rule("row_rules", rules=[{"reason": HOSTILE, "expression": "id > 1"}]))
    return shop, shop.text("build", "--dry-run", "--format", "markdown")


def test_markdown_shows_the_verdicts_and_keeps_text_as_text(built):
    _, reply = built
    html = html_of(reply.out)
    assert reply.code == 1
    assert reply.out.startswith("### bad: HOLD")
    for part in ("<h3>good_rows: PUBLISH</h3>", ">1,000</td>", "a | b &lt;", "**bold**", "dbt-gate build --select +bad", "dry run"):
        assert part in html
    for live in ("<img", "<a ", "<strong>", "@team", "\x1b"):
        assert live not in html


def test_junit_and_the_step_summary(built, monkeypatch, tmp_path):
    shop, first = built
    (summary := tmp_path / "summary.md").write_text("Earlier.\n")
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(summary))
    reply = shop.text("enforce", "--dry-run", "--format", "junit")
    cases = cases_of(reply.out)
    assert (reply.code, cases["bad", "verdict"].tag) == (1, "failure")
    assert {child.tag for (group, _), child in cases.items() if group.startswith("good_rows")} == {"system-out"}
    assert ["<img src=x>" in child.text and "é" in child.text for (group, _), child in cases.items() if group == "bad.bad"] == [True]
    assert summary.read_text() == f"Earlier.\n{first.out}\n"


def test_check_has_the_formats_too_and_a_bad_summary_file_changes_nothing(built, monkeypatch, tmp_path):
    shop, _ = built
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(tmp_path))
    failed, passed = shop.text("check", "--format", "junit"), shop.text("check", "--config-only", "--format", "markdown")
    assert (failed.code, cases_of(failed.out)["check", "verdict"].tag) == (1, "failure")
    assert (passed.code, passed.out.splitlines()[0]) == (0, "### check: PASS")
    assert "GITHUB_STEP_SUMMARY cannot be written" in passed.err


@pytest.mark.parametrize("command", ["build", "enforce", "check"])
def test_an_error_comes_in_the_format_that_was_asked_for(built, command, tmp_path):
    shop, _ = built
    xml, markdown = (shop.text(command, "--project-dir", tmp_path, f"--format={form}") for form in ("junit", "markdown"))
    (error,) = cases_of(xml.out).values()
    assert (xml.code, markdown.code, error.tag) == (2, 2, "error")
    assert "no dbt_project.yml" in error.text
    assert "no dbt_project.yml" in html_of(markdown.out)
