"""The report for CI systems: a suite for each input, a case for each run."""

from collections.abc import Container, Sequence
from xml.etree import ElementTree

from unsilent.diagnosis import Diagnosis
from unsilent.diagnosis.nesting import groups_of
from unsilent.report.failures import lone_chains
from unsilent.report.result import Result, Threshold, reaches, unknowns
from unsilent.report.text import TextReport
from unsilent.text.terminal import printable


def render_junit(
    result: Result, threshold: Threshold, known: Container[tuple[str, str]] = (), remarks: Sequence[str] = ()
) -> str:
    """`known` are the sources and ids of findings that a baseline holds, and `remarks` are about that baseline."""
    root = ElementTree.Element("testsuites", name="unsilent")
    suites: dict[str, ElementTree.Element] = {}

    def case(source: str, name: str) -> ElementTree.Element:
        if source not in suites:
            suites[source] = ElementTree.SubElement(root, "testsuite", name=printable(source))
        return ElementTree.SubElement(suites[source], "testcase", classname=printable(source), name=printable(name))

    for run in result.runs:
        _fill(case(run.source, f"run {run.id}"), run, threshold, known)
        for skipped, concerns in unknowns(run):
            message = printable(f"cannot tell: {skipped.reason}" + (f"; {skipped.help}" if skipped.help else ""))
            ElementTree.SubElement(case(run.source, f"run {run.id}: {concerns}"), "skipped", message=message)
    for number, problem in enumerate(result.damaged, 1):
        name = f"damaged part {number}" if problem.label == "damaged" else f"{problem.label} {number}"
        ElementTree.SubElement(case(problem.source, name), "skipped", message=printable(problem.reason))
    for problem in result.unreadable:
        ElementTree.SubElement(case(problem.source, "read"), "error", message=printable(problem.reason))
    for remark in remarks:
        ElementTree.SubElement(case("baseline", remark), "skipped", message=printable(remark))
    for element in (root, *suites.values()):
        for attribute, tag in (
            ("tests", "testcase"),
            ("failures", "failure"),
            ("errors", "error"),
            ("skipped", "skipped"),
        ):
            element.set(attribute, str(len(element.findall(f".//{tag}"))))
    ElementTree.indent(root)
    return '<?xml version="1.0" encoding="UTF-8"?>\n' + ElementTree.tostring(root, encoding="unicode") + "\n"


def _fill(case: ElementTree.Element, run: Diagnosis, threshold: Threshold, known: Container[tuple[str, str]]) -> None:
    texts: dict[bool, list[str]] = {True: [], False: []}
    groups = groups_of(run.findings)
    for group in groups:
        is_known = (run.source, group.main.id) in known
        fails = not is_known and any(reaches(finding, threshold) for finding in group.findings)
        texts[fails].append("known: " * is_known + "\n".join(TextReport().group(run, group)))
    texts[False] += ["\n".join(TextReport().failure(run, chain)) for chain in lone_chains(run)]
    if (verdict := run.classification) and verdict.finding is None:
        texts[False].append(printable(f"verdict: {verdict.message}: {verdict.reason}; {verdict.help}"))
    if run.silenced:
        texts[False].append(f"silenced or lowered by the configuration: {sum(run.silenced.values())}")
    if texts[True]:
        worst = next(group.main for group in groups if (run.source, group.main.id) not in known)
        failure = ElementTree.SubElement(case, "failure", type=worst.rule, message=printable(worst.message))
        failure.text = "\n\n".join(texts[True])
    if texts[False]:
        ElementTree.SubElement(case, "system-out").text = "\n\n".join(texts[False])
