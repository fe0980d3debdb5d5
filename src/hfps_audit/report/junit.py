"""The JUnit report: one test case for each clip."""

from collections import Counter
from collections.abc import Sequence
from functools import partial
from xml.etree import ElementTree

from ..checks.totals import Run
from ..model.results import AuditResult
from ..model.safe_text import printable
from .phrases import NO_CLIPS, policy_text, problem_text


def render_junit(run: Run) -> str:
    return junit_suite(run.results, "policy", policy_text(run.policy))


def junit_suite(results: Sequence[AuditResult], note_name: str, note: str) -> str:
    verdicts = Counter(result.verdict for result in results)
    totals = {
        "name": "hfps-audit",
        "tests": str(len(results) or 1),
        "failures": str(verdicts["fail"] + verdicts["unverified"]),
        "errors": str(verdicts["error"] if results else 1),
    }
    root = ElementTree.Element("testsuites", totals)
    suite = ElementTree.SubElement(root, "testsuite", totals)
    properties = ElementTree.SubElement(suite, "properties")
    ElementTree.SubElement(properties, "property", name=note_name, value=printable(note))
    add_case = partial(ElementTree.SubElement, suite, "testcase", classname="hfps-audit")
    if not results:  # an empty suite would show as green
        ElementTree.SubElement(add_case(name="clips"), "error", message=NO_CLIPS)
    for result in results:
        case = add_case(name=printable(result.path or ""))
        if problems := result.problems:
            tag = "error" if result.verdict == "error" else "failure"
            message = printable(problems[0].message)
            outcome = ElementTree.SubElement(case, tag, type=problems[0].id, message=message)
            outcome.text = "\n".join(printable(f"{f.id}: {problem_text(f)}") for f in problems)
    ElementTree.indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{ElementTree.tostring(root, "unicode")}\n'
