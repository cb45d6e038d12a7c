"""`--format junit`: a suite for each product, with a case for its verdict and one for each test."""

from xml.etree.ElementTree import Element, SubElement, indent, tostring

from dbt_gate.facts.verdict import Outcome
from dbt_gate.output.console import shown

#: What is not listed passes, and has its message as output. So a report is red exactly when the exit code is not 0.
TAGS = {"fail": "failure", "hold": "failure", "error": "error", "undecided": "error", "skipped": "skipped"}


def junit(outcome: Outcome) -> str:
    root = Element("testsuites", name="dbt-gate")
    for verdict in outcome.verdicts:
        suite = SubElement(root, "testsuite", name=shown(verdict.product))
        add_case(suite, verdict.product, "verdict", verdict.decision.name, verdict.message)
        for finding in verdict.findings:
            add_case(suite, f"{verdict.product}.{finding.model}", finding.test, finding.outcome, finding.message)
    if outcome.troubles:
        add_case(SubElement(root, "testsuite", name="dbt"), "dbt", "outside the products", "fail", " ".join(outcome.troubles))
    if outcome.error:
        add_case(SubElement(root, "testsuite", name="dbt-gate"), "dbt-gate", "verdict", "undecided", outcome.error)

    for element in (root, *root):
        for attribute, tag in {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}.items():
            element.set(attribute, str(len(element.findall(f".//{tag}"))))
    indent(root)
    # ASCII, so that the file is right whatever encoding standard output has.
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, encoding="us-ascii").decode()}\n'


def add_case(suite: Element, group: str, name: str, outcome: str, message: str) -> None:
    case = SubElement(suite, "testcase", classname=shown(group), name=shown(name))
    if outcome in TAGS:
        SubElement(case, TAGS[outcome], type=outcome, message=shown(message)).text = shown(message)
    else:
        SubElement(case, "system-out").text = shown(f"{outcome}: {message}")
