"""Write a report on a period as HTML, or as the text of a mail."""

from datetime import timedelta
from functools import cache
from importlib.resources import files
from typing import Any

from blink.reports.periodic.content import PeriodReport
from blink.reports.periodic.period import day_in_words
from blink.reports.periodic.team import Team
from blink.reports.templating import templates_in
from blink.reports.wording import counted, short

# Nothing in the document may run or load, in a browser or while it is printed.
CONTENT_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:"


def span_in_words(span: timedelta) -> str:
    hours = span / timedelta(hours=1)
    if hours < 1:
        return "under an hour"
    return counted(round(hours), "hour") if hours < 23.5 else counted(round(hours / 24), "day")


def overview(report: PeriodReport) -> list[str]:
    """Return the report in a few sentences. The first is its headline."""
    if not report.is_known:
        return ["There are no results for this period.", "There is no record of a page being read by its end."]
    is_over = report.period.last < report.written_on
    verbs = ("link was", "links were") if is_over else ("link is", "links are")
    when = " at the end of the period" if is_over else ""
    is_whole = report.coverage and report.coverage.is_whole and report.days_checked and not report.ignored
    none = f"No {verbs[0]} {'' if is_whole else 'known to be '}broken{when}."
    sentences = [f"{counted(report.left, *verbs)} broken{when}." if report.left else none]
    if report.at_start is not None:
        sentences.append(f"The period began with {counted(report.at_start, 'broken link')}.")
    if report.found or report.fixed:
        found, fixed = counted(report.found, "link was", "links were"), counted(report.fixed, "was", "were")
        sentences.append(f"{found} found broken, and {fixed} fixed.")
    elif report.days_checked:
        sentences.append("No link broke, and none was fixed." if report.left else "No link broke.")
    if report.excluded:
        excluded = counted(report.excluded, "broken link was", "broken links were")
        sentences.append(f"{excluded} taken out of the checks, which is no fix.")
    if report.usual_fix is not None:
        sentences.append(f"A fix typically took {span_in_words(report.usual_fix)}.")
    if not (report.days_checked or report.lacks_runs):
        sentences.append("The site was not checked in this period, so this is what was known before it.")
    return sentences


_templates = templates_in(__package__)
_templates.filters.update(n="{:,}".format, day=day_in_words, span=span_in_words, short=short)


@cache
def stylesheet() -> str:
    return files(__package__).joinpath("report.css").read_text("utf-8")


def render(template: str, report: PeriodReport, team: Team, **context: Any) -> str:
    """Render `article.html`, which a page can hold, `document.html`, which needs no other file, or a mail."""
    shared = {"report": report, "team": team, "overview": overview(report)}
    return _templates.get_template(template).render(**shared, style=stylesheet(), policy=CONTENT_POLICY, **context)


def file_name(job_id: str, report: PeriodReport) -> str:
    """Return a name for the report's file, without an extension."""
    return f"{job_id}-links-{report.period.first}-to-{report.period.last}"
