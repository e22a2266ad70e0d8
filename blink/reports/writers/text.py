"""The report for a terminal."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from blink.links.urls import page_of
from blink.links.verdicts import Reason, Verdict
from blink.reports import wording
from blink.reports.model import Report, ReportedLink

Paint = Callable[[str, str], str]

_BOLD, _DIM, _RED, _GREEN, _YELLOW = "1", "2", "31", "32", "33"
_COLOURS = {Verdict.BROKEN: _RED, Verdict.UNVERIFIED: _YELLOW, Verdict.OK: _BOLD, Verdict.SKIPPED: _DIM}
_FEW = 3
_FEW_ORPHANS = 20


def write(report: Report, colour: bool = False) -> str:
    def paint(text: str, style: str) -> str:
        safe = wording.printable(text)
        return f"\x1b[{style}m{safe}\x1b[0m" if colour and style and safe else safe

    blocks: list[list[str]] = []
    for title, links in wording.sections(report).items():
        heading = paint(f"{title} ({len(links):,})", _BOLD)
        if title in ("Skipped", "Working"):
            lines = (
                f"  {paint(wording.name(link), '')}  {paint(link.finding.message, _DIM)}".rstrip() for link in links
            )
            blocks.append([heading, *lines])
        else:
            blocks += [[heading], *(list(_entry(group, report, paint)) for group in _by_fault(links))]
    blocks += [list(_unread(report, paint)), list(_skipped(report, paint)), list(_orphans(report, paint))]
    blocks.append([paint(remark, _YELLOW) for remark in wording.remarks(report)])
    mood = (
        _RED
        if report.count(Verdict.BROKEN)
        else _YELLOW
        if report.stats.incomplete or not report.link_count
        else _GREEN
    )
    blocks.append([paint(wording.headline(report), f"{_BOLD};{mood}"), *wording.totals(report)])
    return "\n\n".join("\n".join(block) for block in blocks if block) + "\n"


def _by_fault(links: list[ReportedLink]) -> list[list[ReportedLink]]:
    """Group the links to many anchors of one dead page, which are one thing to fix."""
    groups: dict[tuple[str, object], list[ReportedLink]] = {}
    for link in links:
        of_page = link.finding.reason not in (Reason.MISSING_FRAGMENT, Reason.FRAGMENT_UNCHECKED)
        groups.setdefault((page_of(link.url) if of_page else link.url, link.finding.reason), []).append(link)
    entries = []
    for group in groups.values():
        # Each link in a file needs an edit of its own.
        entries += [group] if len(group) > _FEW and not group[0].is_local else [[link] for link in group]
    return entries


def _entry(group: list[ReportedLink], report: Report, paint: Paint) -> Iterator[str]:
    if len(group) == 1:
        return _link(group[0], report, paint)
    first_on_page = {source.page: source for link in reversed(group) for source in link.sources}
    sources = sorted(first_on_page.values(), key=lambda source: source.page)
    url = f"{page_of(group[0].url)}  ({len(group):,} links, to its anchors)"
    total = sum(link.source_count for link in group)
    origins = {source: origin for link in group for source, origin in link.origins.items()}
    merged = replace(group[0], url=url, sources=sources[: report.max_sources], source_count=total, origins=origins)
    return _link(merged, report, paint)


def _link(link: ReportedLink, report: Report, paint: Paint) -> Iterator[str]:
    finding = link.finding
    facts = wording.codes(link)
    if finding.http_status and f"HTTP {finding.http_status}" not in finding.message:
        facts.append(f"HTTP {finding.http_status}")
    if link.priority and report.count(Verdict.BROKEN) > 1:
        facts.append(f"{link.priority} priority")
    if report.has_traffic:
        facts.append(wording.counted(link.views, "view"))
    yield f"  {paint(wording.name(link), _COLOURS[finding.verdict])}"
    yield f"    {paint(wording.explanation(link), '')} {paint('[' + ', '.join(facts) + ']', _DIM)}"
    if finding.final_url and finding.final_url != finding.suggestion:
        yield f"    leads to  {paint(finding.final_url, '')}"
    if finding.suggestion:
        yield f"    try       {paint(finding.suggestion, _GREEN)}"
    in_full = report.lists_all or link.fails or (finding.verdict is Verdict.BROKEN and not link.known)
    shown = link.sources if in_full and not link.template_region else link.sources[:_FEW]
    for index, source in enumerate(shown):
        views = link.source_views.get(source.page)
        viewed = wording.counted(views, "view") if views else ""
        extra = "  ".join(
            filter(None, [wording.label(source), wording.context(source), wording.other_spelling(link, source), viewed])
        )
        position = wording.traced_position(link, source)
        yield f"    {'' if index else 'found in':10}{paint(position, '')}  {paint(extra, _DIM)}".rstrip()
    if more := wording.unlisted(link, shown):
        yield f"    {'':10}and {more:,} more" if shown else f"    found in  {wording.counted(more, 'position')}"


def _skipped(report: Report, paint: Paint) -> Iterator[str]:
    if reasons := wording.skipped_by_reason(report):
        yield paint("Skipped, by reason", _BOLD)
        width = len(f"{reasons[0][0]:,}")
        for count, sentence, details in reasons:
            yield f"  {count:>{width},}  {sentence}"
            yield from (f"  {'':{width}}    {paint(detail, _DIM)}" for detail in details)


def _unread(report: Report, paint: Paint) -> Iterator[str]:
    if groups := wording.unread(report):
        yield paint(wording.unread_heading(report), _BOLD)
        width = len(f"{max(family.addresses for family in report.stats.unread):,}")
        for message, families in groups.items():
            yield f"  {paint(message, '')}"
            for family in families:
                yield f"    {family.addresses:>{width},}  {paint(family.family, '')}  {paint(family.example, _DIM)}"


def _orphans(report: Report, paint: Paint) -> Iterator[str]:
    if report.orphans:
        yield paint(f"Orphans ({len(report.orphans):,}): in the sitemap, but no page links to them", _BOLD)
        shown = report.orphans if report.lists_all else report.orphans[:_FEW_ORPHANS]
        yield from (f"  {paint(url, '')}" for url in shown)
        if more := len(report.orphans) - len(shown):
            yield f"  and {more:,} more, which --all lists"
