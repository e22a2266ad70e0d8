"""The report for an issue, a pull request or a job summary."""

import re
from collections.abc import Iterator

from blink.links.urls import is_web
from blink.reports import wording
from blink.reports.model import Report, ReportedLink


def write(report: Report) -> str:
    blocks = [f"# Links of {_code(report.subject)}", f"**{wording.headline(report)}**"]
    blocks.append("\n".join(f"- {line}" for line in wording.totals(report)))
    blocks += [f"> {_text(remark)}" for remark in wording.remarks(report)]
    for title, links in wording.sections(report).items():
        blocks += [f"## {title} ({len(links):,})", "\n".join(line for link in links for line in _link(link, report))]
    if groups := wording.unread(report):
        lines = []
        for message, families in groups.items():
            lines.append(f"- {_text(message)}")
            lines += [
                f"  - {each.addresses:,} like {_code(each.family)}, such as {_code(each.example)}" for each in families
            ]
        blocks += [f"## {wording.unread_heading(report)}", "\n".join(lines)]
    if reasons := wording.skipped_by_reason(report):
        lines = []
        for count, sentence, details in reasons:
            lines += [f"- {count:,} {_text(sentence)}", *(f"  - {_code(detail)}" for detail in details)]
        blocks += ["## Skipped, by reason", "\n".join(lines)]
    if report.orphans:
        blocks += [f"## Orphans ({len(report.orphans):,})", "\n".join(f"- {_address(url)}" for url in report.orphans)]
    return "\n\n".join(blocks) + "\n"


def _link(link: ReportedLink, report: Report) -> Iterator[str]:
    facts = [f"`{code}`" for code in wording.codes(link)]
    if link.priority:
        facts.append(f"{link.priority} priority")
    if report.has_traffic:
        facts.append(wording.counted(link.views, "view"))
    yield f"- {_address(wording.name(link))}" + (f" ({', '.join(facts)})" if facts else "")
    if explanation := wording.explanation(link):
        yield f"  - {_text(explanation)}"
    if link.finding.suggestion:
        yield f"  - Try {_address(link.finding.suggestion)}"
    for source in link.sources:
        position = wording.position(source)
        where = _address(source.page) + position.removeprefix(source.page) if is_web(position) else _code(position)
        if origin := wording.origin(link, source):
            where = f"{_code(origin)} ({where})"
        details = map(
            _code, filter(None, [wording.label(source), wording.context(source), wording.other_spelling(link, source)])
        )
        yield " ".join([f"  - In {where}", *details])
    if more := wording.unlisted(link, link.sources):
        yield f"  - And {more:,} more"


def _text(text: str) -> str:
    # The zero-width space keeps an @name from notifying anyone.
    return re.sub(r"[\\`*_\[\]<>&|~#$]", r"\\\g<0>", wording.printable(text)).replace("@", "@&#8203;")


def _code(text: str) -> str:
    if not text:
        return ""
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    pad = " " if "`" in text else ""
    return f"{fence}{pad}{wording.printable(text)}{pad}{fence}"


def _address(url: str) -> str:
    return f"<{url}>" if re.fullmatch(r"https?://[!-;=?-_a-~]+", url) else _code(url)
