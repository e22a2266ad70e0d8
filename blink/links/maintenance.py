"""Quick signs that a page with status 200 may stand in for another. They raise a suspicion, and prove nothing."""

import re

from blink.links.response import HttpResult

_MAX_PAGE_BYTES = 60_000
_MAX_LINKS = 8
_HEADLINE = re.compile(rb"<(?:title|h1)[^>]*>\s*(?:<[^>]+>\s*)*([^<]{1,120})", re.IGNORECASE)
_WORDS = re.compile(
    r"\b(?:under(?:going)?|down for|closed for|offline for|scheduled|site|in|en) maintenance\W*(?:$|[-|:.,!])"
    r"|^\W*maintenance(?: mode| in progress| break)?\W*$|back (?:online )?(?:soon|shortly)|be right back"
    r"|temporarily (?:unavailable|down|offline)|wartungs(?:arbeiten|modus)|en mantenimiento|in manutenzione"
    r"|em manutenção|in onderhoud|przerwa techniczna|технические работы|メンテナンス中|维护中",
    re.IGNORECASE,
)


def count_links(body: bytes) -> int:
    """Estimate the links in a page from above, without parsing it."""
    return body.count(b"href") + body.count(b"src")


def has_lost_links(body: bytes, earlier_links: int) -> bool:
    return earlier_links > 2 * count_links(body)


def has_few_links(body: bytes) -> bool:
    return len(body) < _MAX_PAGE_BYTES and len(body.split(b"<a ", _MAX_LINKS + 1)) <= _MAX_LINKS + 1


def says_maintenance(result: HttpResult) -> bool:
    """Return whether a page has hardly any links, and a title or heading that says the site is down for a while."""
    if not has_few_links(result.body) or not result.is_html:
        return False
    return any(_WORDS.search(words.decode(errors="replace").strip()) for words in _HEADLINE.findall(result.body)[:3])
