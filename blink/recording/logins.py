"""A link can carry a login, as in `https://user:password@host/`. None is stored or logged."""

import re
from dataclasses import replace

from blink.job.masking import MASK
from blink.links.pages import CheckedLink, CrawledPage, Source

_LOGIN = r"""://[^\s/?#"'<>\\]{1,2000}@"""
_MASKED = f"://{MASK}@"


def masked_text(text: str) -> str:
    return re.sub(_LOGIN, _MASKED, text) if "@" in text else text


def masked_html(html: bytes) -> bytes:
    return re.sub(_LOGIN.encode(), _MASKED.encode(), html)


def is_masked(url: str) -> bool:
    """Then it cannot be asked about again: only its page knows the login."""
    return _MASKED in url


def masked_link(link: CheckedLink) -> CheckedLink:
    url, finding, internal = link
    if "@" not in url and not finding.redirects:
        return link
    finding = replace(
        finding,
        message=masked_text(finding.message),
        final_url=finding.final_url and masked_text(finding.final_url),
        redirects=tuple(hop._replace(url=masked_text(hop.url)) for hop in finding.redirects),
        suggestion=finding.suggestion and masked_text(finding.suggestion),
    )
    return CheckedLink(masked_text(url), finding, internal)


def masked_page(page: CrawledPage) -> CrawledPage:
    if "@" not in "".join((page.url, *page.links)):
        return page
    links, embedded, added = (
        tuple(map(masked_text, urls)) for urls in (page.outline.links, page.outline.embedded, page.script_links)
    )
    outline = replace(page.outline, links=links, embedded=embedded)
    return replace(page, url=masked_text(page.url), outline=outline, script_links=added)


def masked_places(places: dict[str, Source]) -> dict[str, Source]:
    for url in [url for url in places if "@" in url and masked_text(url) != url]:
        source = places.pop(url)
        places[masked_text(url)] = source._replace(href=masked_text(url), text=masked_text(source.text))
    return places
