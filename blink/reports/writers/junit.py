"""JUnit XML: a test for each listed link, and one for the run being complete."""

from xml.etree.ElementTree import Element, SubElement, indent, tostring

from blink.links.verdicts import Verdict
from blink.reports import wording
from blink.reports.model import Report, ReportedLink
from blink.reports.wording import printable


def write(report: Report) -> str:
    suites = Element("testsuites", name="blink")
    suite = SubElement(suites, "testsuite", name=printable(report.subject))
    run = SubElement(suite, "testcase", classname="blink.run", name="the run is complete", time="0")
    if incomplete := report.stats.incomplete:
        outcome = "skipped" if all(entry.is_cap for entry in incomplete) else "error"
        _outcome(run, outcome, incomplete[0].code, " ".join(entry.message for entry in incomplete))
    suite.extend([_case(link) for link in report.links])
    unread = [f"Left unread: {wording.unread_line(family)}" for family in report.stats.unread]
    SubElement(suite, "system-out").text = "\n".join(
        map(printable, wording.totals(report) + wording.remarks(report) + unread)
    )
    for attribute, path in (("tests", "."), ("failures", "failure"), ("errors", "error"), ("skipped", "skipped")):
        suite.set(attribute, str(len(suite.findall(f"testcase/{path}"))))
    suite.set("time", f"{report.seconds:.3f}")
    suites.attrib.update({name: suite.attrib[name] for name in ("tests", "failures", "errors", "time")})
    indent(suites)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(suites, encoding="unicode")}\n'


def _case(link: ReportedLink) -> Element:
    group = "blink.internal" if link.internal else "blink.external"
    case = Element("testcase", classname=group, name=printable(link.url), time="0")
    details = "\n".join(map(printable, [wording.advice(link), *wording.positions(link)]))
    verdict = link.finding.verdict
    if link.fails:
        _outcome(case, "failure", str(link.finding.reason), wording.explanation(link)).text = details
    elif verdict is not Verdict.OK:
        _outcome(case, "skipped", "", f"{verdict}: {wording.explanation(link)}").text = details
    elif link.finding.warnings:
        SubElement(case, "system-out").text = details
    return case


def _outcome(case: Element, tag: str, kind: str, message: str) -> Element:
    return SubElement(case, tag, {} if tag == "skipped" else {"type": kind}, message=printable(message))
