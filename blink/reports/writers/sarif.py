"""SARIF 2.1.0, for code scanning: one result for each link that needs a look."""

import json
from hashlib import sha256
from typing import Any
from urllib.parse import quote

from blink import __version__
from blink.links.urls import is_web
from blink.links.verdicts import Reason, WarningCode
from blink.model.pages import Source
from blink.reports import wording
from blink.reports.baseline import root_of
from blink.reports.model import VISITOR, Report, ReportedLink

MAX_RESULTS = 25_000  # GitHub refuses a whole upload that has more


def write(report: Report) -> str:
    links = [link for link in report.links if link.finding.noteworthy]
    root, remarks = root_of(report), list(wording.remarks(report))
    remarks += [f"Left unread: {wording.unread_line(family)}" for family in report.stats.unread]
    if len(links) > MAX_RESULTS:
        remarks.append(f"Only {MAX_RESULTS:,} of {len(links):,} results are listed, failures first.")
        links = sorted(links, key=lambda link: not link.fails)[:MAX_RESULTS]
    invocation = {
        "executionSuccessful": all(entry.is_cap for entry in report.stats.incomplete),
        "toolExecutionNotifications": [{"message": {"text": _escaped(remark)}} for remark in remarks],
    }
    rules = [_rule(code) for code in sorted({_code(link) for link in links})]
    run = {
        "tool": {"driver": {"name": "blink", "version": __version__, "rules": rules}},
        "invocations": [invocation],
        "results": [_result(link, root, report.fixed is not None) for link in links],
    }
    log = {"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]}
    return json.dumps(log, indent=2) + "\n"


def _code(link: ReportedLink) -> Reason | WarningCode:
    reason = link.finding.reason
    return reason if reason and reason.verdict != "skipped" else link.finding.warnings[0]


def _rule(code: Reason | WarningCode) -> dict[str, Any]:
    advice = code.advice if isinstance(code, Reason) else code.sentence
    return {
        "id": code.value,
        "shortDescription": {"text": code.sentence},
        "fullDescription": {"text": f"{code.sentence} {advice}" if isinstance(code, Reason) else code.sentence},
        "help": {"text": advice},
    }


def _result(link: ReportedLink, root: str, has_baseline: bool) -> dict[str, Any]:
    code = _code(link)
    sources = [wording.in_file(link, source) for source in link.sources if source.element != VISITOR]
    sources.sort(key=lambda source: not wording.is_file(source))
    first, *others = sources or [Source(link.url, None, "", "", "")]
    identity = sha256(link.url.removeprefix(root).encode(errors="replace")).hexdigest()
    text = _escaped(f"{wording.name(link)}: {wording.advice(link)}")
    if others:
        # Code scanning shows a related location only if the message links to it.
        also = (f"[{_escaped(wording.position(source))}]({number})" for number, source in enumerate(others, 1))
        text += f" Also in {', '.join(also)}."
    result = {
        "ruleId": code.value,
        "level": "error" if link.fails else "warning" if isinstance(code, Reason) else "note",
        "message": {"text": text},
        "locations": [_location(first)],
        "relatedLocations": [{"id": number, **_location(source)} for number, source in enumerate(others, 1)],
        "partialFingerprints": {"primaryLocationLineHash": f"{identity[:16]}:1"},  # the one key that it reads
        "properties": {"url": link.url, "priority": link.priority, "sourceCount": link.source_count},
    }
    return result | {"baselineState": "unchanged" if link.known else "new"} if has_baseline else result


def _escaped(text: str) -> str:
    """Escape the square brackets that would make a link in a message, and the braces of a placeholder."""
    return wording.printable(text).translate({ord("["): r"\[", ord("]"): r"\]", ord("{"): "{{", ord("}"): "}}"})


def _location(source: Source) -> dict[str, Any]:
    # Code scanning refuses a whole upload for one URI whose scheme is not the checkout's, so a page goes without.
    if is_web(source.page):
        uri = quote(source.page.partition("://")[2], safe="%/", errors="replace")
    else:
        uri = quote(source.page, errors="replace")
    return {"physicalLocation": {"artifactLocation": {"uri": uri}, "region": {"startLine": source.line or 1}}}
