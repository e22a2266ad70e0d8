"""Find the lists that repeat a post, by the text around a link, so that its mistake is blamed on the post alone."""

from collections import defaultdict
from collections.abc import Callable, Collection, Container, Iterable, Mapping, Sequence

from blink.links.scope import looks_like_listing
from blink.model.pages import Context, Source
from blink.reports.model import ReportedLink
from blink.reports.traffic import Traffic

_MAX_COMPARED_PAGES = 100  # a link on more is part of the site's template
_MAX_TIED = 3

_Linking = Callable[[Collection[str]], Mapping[str, Container[str]]]  # the pages that link to each of some addresses


def pages_to_compare(pages: Sequence[str], listed: Sequence[str]) -> Sequence[str]:
    """Return the pages to list for a link that fails, and then the others that may be its post."""
    return list(dict.fromkeys((*listed, *pages))) if len(listed) < len(pages) <= _MAX_COMPARED_PAGES else listed


def blame_posts(links: Iterable[ReportedLink], linking: _Linking, traffic: Traffic, max_sources: int) -> None:
    """List each link's copies last, and take them out of its weight."""
    links = [link for link in links if link.finding.noteworthy]
    mark_copies((link.sources for link in links), linking)
    for link in links:
        copies = [source.page for source in link.sources if source.is_copy]
        if 0 < len(copies) < len(link.sources):
            link.copies, link.views = len(copies), link.views - traffic.total_views(copies)
            link.sources.sort(key=lambda source: source.is_copy)
        link.sources[:] = [
            source._replace(context=0, other_texts=()) if source.context or source.other_texts else source
            for source in link.sources[:max_sources]
        ]


def mark_copies(lists: Iterable[list[Source]], linking: _Linking) -> None:
    """Set `is_copy` in each link's list of sources."""
    groups = []
    for sources in lists:
        by_text: dict[tuple[int, str], list[int]] = defaultdict(list)
        for index, source in enumerate(sources if len(sources) > 1 else ()):
            if source.context:
                by_text[Context.unpack(source.context).text, source.text].append(index)
        for group in by_text.values():
            if len(group) > 1 and (post := _post_among([sources[index] for index in group])):
                groups.append((sources, group, post))
    spellings = {post: (post, post[:-1] if post.endswith("/") else f"{post}/") for *_, post in groups}
    holders = linking({url for urls in spellings.values() for url in urls}) if groups else {}
    for sources, group, post in groups:
        for index in group:
            source = sources[index]
            leads_there = any(source.page in holders.get(url, ()) for url in spellings[post])
            if source.page != post and (leads_there or Context.unpack(source.context).is_under_link):
                sources[index] = source._replace(is_copy=True)


def _post_among(sources: list[Source]) -> str | None:
    """Return the one page on which the text stands under its own title. A list has it a level down, under a link."""

    def rank(source: Source) -> tuple[bool, int, bool]:
        context = Context.unpack(source.context)
        return source.is_copy or context.is_under_link, context.level, looks_like_listing(source.page)

    best = min(map(rank, sources))
    if not Context.unpack(sources[0].context).text and all(rank(source)[:2] == best[:2] for source in sources):
        return None  # neither text nor a heading shows that anything is repeated
    tied = sorted((source.page for source in sources if rank(source) == best), key=len)
    is_below_the_rest = len(tied) <= _MAX_TIED and all(tied[-1].startswith(page) for page in tied)
    return tied[-1] if is_below_the_rest and not best[0] else None
