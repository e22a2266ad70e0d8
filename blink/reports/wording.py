"""Word findings and totals for the text, Markdown and HTML reports."""

import re
import unicodedata
from collections import Counter
from datetime import UTC, datetime
from urllib.parse import unquote

from blink.links.urls import is_web
from blink.links.verdicts import Reason, Verdict
from blink.model.pages import Region, Source
from blink.model.runs import RunStats, UnreadFamily
from blink.reports.model import VISITOR, Report, ReportedLink
from blink.util.clock import now

MAX_UNREAD_LINES = 20
# Controls, line breaks, marks that reorder text, and what XML cannot hold.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
_ENCODED_TEXT = re.compile(r"(?:%[89A-F][0-9A-F])+", re.IGNORECASE)
_INVISIBLE = re.compile("FILLER|VARIATION SELECTOR|GRAPHEME JOINER|INHERENT")
_MAX_LINK_TEXT, _MAX_TITLE = 80, 60  # characters, so that a source fits a line or two


def printable(text: str) -> str:
    """Return text from a page on one line, with nothing in it that a terminal would obey."""
    return _UNPRINTABLE.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def readable(url: str) -> str:
    """Decode the letters and digits in a URL. What is invisible, or could pass for its syntax, stays encoded."""

    def decoded(run: re.Match[str]) -> str:
        text = unquote(run[0])
        is_plain = all(unicodedata.category(each)[0] in "LMN" for each in text)
        return text if is_plain and not any(_INVISIBLE.search(unicodedata.name(each, "")) for each in text) else run[0]

    return printable(_ENCODED_TEXT.sub(decoded, url))


def short(url: str, site: str) -> str:
    """Shorten a URL on the job's own site to its path."""
    origin = "/".join(site.split("/", 3)[:3])
    return readable(url.removeprefix(origin) if url.startswith(f"{origin}/") else url)


def is_file(source: Source) -> bool:
    return source.element != VISITOR and not is_web(source.page)


def position(source: Source) -> str:
    if source.element == VISITOR:
        return f"visitors from {source.page}" if source.page else "visitors who came directly"
    if source.line is None:
        return f"{source.page} {source.lines}".rstrip()
    # A colon after a URL would become part of it when it is clicked.
    return f"{source.page}:{source.line}" if is_file(source) else f"{source.page} {source.lines}"


def _shortened(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - len("...")] + "..."


def label(source: Source) -> str:
    """Return what to look for on the page: the link's text, or its element."""
    text = " ".join(source.text.split())
    if text:
        return f'"{_shortened(text, _MAX_LINK_TEXT)}"'
    return "" if source.element == VISITOR or not source.element else f"<{source.element}>"


def context(source: Source) -> str:
    """Return the title of a source's page, and the link's region if that is not the content."""
    title = _shortened(source.title, _MAX_TITLE)
    region = "" if source.region in ("", Region.CONTENT) else source.region
    return f"({', '.join(filter(None, [title, region]))})" if title or region else ""


def template_note(link: ReportedLink) -> str:
    """Say that a link is one thing to fix, if the site's template puts it on its pages."""
    region = link.template_region
    return f"It is in the site's {region}, so one change fixes all {link.source_count:,} pages." if region else ""


def origin(link: ReportedLink, source: Source) -> str:
    """Return `file:line` of the source file behind a built page, if it is known."""
    found = link.origins.get(source)
    return f"{found.file}:{found.line}" if found else ""


def traced_position(link: ReportedLink, source: Source) -> str:
    """Return where to edit the link, with the built page beside it."""
    return f"{found} ({position(source)})" if (found := origin(link, source)) else position(source)


def in_file(link: ReportedLink, source: Source) -> Source:
    """Return the source with the file and line to edit in place of the built page's."""
    found = link.origins.get(source)
    return source._replace(page=found.file, line=found.line) if found else source


def name(link: ReportedLink, source: Source | None = None) -> str:
    """Return a web link's URL, or a local link as it is written."""
    return (source or link.sources[0]).href if link.is_local and link.sources else link.url


def other_spelling(link: ReportedLink, source: Source) -> str:
    """Return how a source writes a local link, if that is not how the first one does."""
    return "" if name(link, source) == name(link) else f"as {source.href}"


def located(source: Source) -> str:
    return f"{position(source)} {label(source)}".rstrip()


def described(link: ReportedLink, source: Source) -> str:
    return " ".join(filter(None, [traced_position(link, source), label(source), other_spelling(link, source)]))


def unlisted(link: ReportedLink, shown: list[Source]) -> int:
    return max(0, link.source_count - len(shown))


def codes(link: ReportedLink) -> list[str]:
    return [code.value for code in (link.finding.reason, *link.finding.warnings) if code]


def explanation(link: ReportedLink) -> str:
    finding = link.finding
    template = template_note(link) if finding.verdict is Verdict.BROKEN or finding.warnings else ""
    age = f"From the cache, {_age(finding.checked_at)} old." if finding.checked_at else ""
    return " ".join(filter(None, [finding.message, *(warning.sentence for warning in finding.warnings), template, age]))


def _age(moment: datetime) -> str:
    minutes = int((now() - moment).total_seconds() // 60)
    if minutes < 1:
        return "under a minute"
    return counted(minutes, "minute") if minutes < 120 else counted(minutes // 60, "hour")


def advice(link: ReportedLink) -> str:
    """Return the explanation, with the suggested address."""
    suggestion = link.finding.suggestion
    return explanation(link) + (f" Try {suggestion}" if suggestion else "")


def positions(link: ReportedLink) -> list[str]:
    """Return a line for each listed source, and one for the rest."""
    more = unlisted(link, link.sources)
    return [*(described(link, source) for source in link.sources), *([f"and {more:,} more"] if more else [])]


def sections(report: Report) -> dict[str, list[ReportedLink]]:
    """Return each heading of a report, with the links that are listed under it."""
    titles = ["Broken", "Broken in the baseline too", "Unverified", "Warnings"]
    found: dict[str, list[ReportedLink]] = {title: [] for title in [*titles, "Skipped", "Working"]}
    for link in report.links:
        match link.finding.verdict:
            case Verdict.BROKEN:
                title = "Broken in the baseline too" if link.known else "Broken"
            case Verdict.UNVERIFIED:
                title = "Unverified"
            case _ if link.finding.warnings:
                title = "Warnings"
            case verdict:
                title = "Working" if verdict is Verdict.OK else "Skipped"
        found[title].append(link)
    return {title: links for title, links in found.items() if links and (report.lists_all or title in titles)}


def skipped_by_reason(report: Report) -> list[tuple[int, str, list[str]]]:
    """Return for each reason the count, a sentence, and the rules behind it."""
    skipped = [link for link in report.links if link.finding.verdict is Verdict.SKIPPED]
    reasons = Counter(link.finding.reason for link in skipped if link.finding.reason)
    rules = Counter(report.stats.ignored)
    if Reason.UNSUPPORTED_SCHEME in reasons:
        del rules["crawl.ignore.url_schemes"]  # those are counted under that reason
    details = {Reason.EXCLUDED: [f"{count:,} by {rule}" for rule, count in rules.most_common()]}
    if rules:
        reasons.setdefault(Reason.EXCLUDED, rules.total())
    return [(n, f"{reason}: {reason.sentence}", details.get(reason, [])) for reason, n in reasons.most_common()]


def unread_line(family: UnreadFamily) -> str:
    return f"{family.addresses:,} like {family.family}, such as {family.example}. {family.message}"


def unread(report: Report) -> dict[str, list[UnreadFamily]]:
    """Group the families that were left unread by why. Without `--all`, only the largest are listed."""
    groups: dict[str, list[UnreadFamily]] = {}
    for family in report.stats.unread[: None if report.lists_all else MAX_UNREAD_LINES]:
        groups.setdefault(family.message, []).append(family)
    return groups


def unread_heading(report: Report) -> str:
    count = len(report.stats.unread)
    cut = "" if report.lists_all or count <= MAX_UNREAD_LINES else "; these are the largest, and --all lists the rest"
    return f"Left unread ({counted(count, 'family', 'families')}{cut})"


def headline(report: Report) -> str:
    broken = report.count(Verdict.BROKEN)
    found = counted(broken, "broken link") if broken else "No broken links"
    if report.stats.incomplete:
        return f"{found} so far: the run is incomplete."
    if left := sum(family.addresses for family in report.stats.unread):
        return f"{found} in what was read. {counted(left, 'address was', 'addresses were')} left unread."
    return f"{found}." if report.link_count else "No links were found."


def requests(stats: RunStats) -> str:
    """Count a run's requests. A page that the server calls unchanged was requested, and is no hit of the cache."""
    unchanged = f" ({counted(stats.pages_unchanged, 'page')} unchanged)" if stats.pages_unchanged else ""
    hits = counted(stats.cache_hits - stats.pages_unchanged, "cache hit")
    return f"{counted(stats.requests, 'request')}{unchanged}, {hits}"


def totals(report: Report) -> list[str]:
    stats = report.stats
    verdicts = ", ".join(f"{report.count(verdict):,} {verdict}" for verdict in Verdict)
    rendered = f" ({stats.pages_rendered:,} rendered)" if stats.pages_rendered else ""
    work = [
        counted(stats.pages_read, report.page_noun) + rendered,
        counted(stats.link_instances, "link instance"),
        requests(stats),
    ]
    lines = [
        f"{counted(report.link_count, 'distinct link')}: {verdicts}.",
        f"{', '.join(work)}, {report.seconds:.1f} s.",
    ]
    broken = [link for link in report.links if link.finding.verdict is Verdict.BROKEN]
    if report.fixed is not None:
        known = sum(link.known for link in broken)
        lines.append(
            f"Against the baseline: {len(broken) - known:,} newly broken, {known:,} known, "
            f"{len(report.fixed):,} fixed or removed."
        )
    if excused := sum(not link.fails and not link.known for link in broken):
        lines.append(f"--fail-on lets {counted(excused, 'broken link')} pass.")
    if failing := sum(link.fails for link in report.links if link.finding.verdict is Verdict.UNVERIFIED):
        lines.append(f"--strict fails {counted(failing, 'unverified link')}.")
    return lines


def notes(report: Report) -> list[str]:
    sites = (f"Recognised {site.generator} by {site.config}: {counted(site.files, 'file')}." for site in report.sites)
    cached = []
    if oldest := report.stats.oldest_cached:
        age = _age(datetime.fromtimestamp(oldest, UTC))
        cached = [f"Some verdicts are from the cache, the oldest {age} old. --no-cache requests every link again."]
    return [*sites, *report.stats.notes, *cached]


def remarks(report: Report) -> list[str]:
    stats = report.stats
    return [f"Note: {note}" for note in notes(report)] + [f"Incomplete: {entry.message}" for entry in stats.incomplete]
