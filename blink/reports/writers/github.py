"""Workflow commands, which GitHub Actions shows as annotations."""

from collections.abc import Iterator

from blink.links.verdicts import Verdict
from blink.reports import wording
from blink.reports.model import Report, ReportedLink


def write(report: Report) -> str:
    lines = [line for link in report.links if link.finding.noteworthy for line in _annotations(link)]
    lines += [_command("notice", [note], title="blink") for note in wording.notes(report)]
    if unread := report.stats.unread[: wording.MAX_UNREAD_LINES]:
        lines.append(_command("notice", list(map(wording.unread_line, unread)), title="Left unread"))
    for entry in report.stats.incomplete:
        lines.append(_command("warning" if entry.is_cap else "error", [entry.message], title="The run is incomplete"))
    return "\n".join([*lines, wording.headline(report), *wording.totals(report)]) + "\n"


def _annotations(link: ReportedLink) -> Iterator[str]:
    is_fault = link.finding.verdict in (Verdict.BROKEN, Verdict.UNVERIFIED)
    level = "error" if link.fails else "warning" if is_fault else "notice"
    title = f"{link.finding.verdict.capitalize() if is_fault else 'Doubtful'} link ({', '.join(wording.codes(link))})"
    # An annotation belongs to one line of one file. A web page is no file, so there all sources share one.
    on_pages = []
    for source in link.sources:
        edited = wording.in_file(link, source)
        if not wording.is_file(edited):
            on_pages.append(wording.described(link, source))
            continue
        # GitHub shows ten annotations. For the rest there is only the log, which has the message alone.
        message = [f"{wording.traced_position(link, source)}: {wording.name(link, source)}", wording.advice(link)]
        yield _command(level, message, file=edited.page, line=edited.line, title=title)
    if on_pages or not link.sources:
        more = wording.positions(link)[len(link.sources) :]
        yield _command(level, [link.url, wording.advice(link), *on_pages, *more], title=title)


def _command(level: str, lines: list[str], **properties: object) -> str:
    given = {name: _escaped(str(value)) for name, value in properties.items() if value}
    listed = ",".join(f"{name}={value.replace(':', '%3A').replace(',', '%2C')}" for name, value in given.items())
    return f"::{level} {listed}::{'%0A'.join(map(_escaped, lines))}"


def _escaped(text: str) -> str:
    return wording.printable(text).replace("%", "%25")
