"""Recognise a maintenance page that has status 200."""

import re

from blink.links.results import HttpResult

MAX_PAGE_BYTES = 60_000
_MAX_LINKS = 8
_HEADLINE = re.compile(rb"<(?:title|h1)[^>]*>\s*(?:<[^>]+>\s*)*([^<]{1,120})", re.IGNORECASE)
_WORDS = re.compile(
    r"(?:under(?:going)?|down for|closed for|offline for|scheduled|site|in|en) maintenance\W*(?:$|[-|:.,!])"
    r"|^\W*maintenance(?: mode| in progress| break)?\W*$|back (?:online )?(?:soon|shortly)|be right back"
    r"|temporarily (?:unavailable|down|offline)|wartungs(?:arbeiten|modus)|en mantenimiento|in manutenzione"
    r"|em manutenção|in onderhoud|przerwa techniczna|технические работы|メンテナンス中|维护中",
    re.IGNORECASE,
)


def has_few_links(body: bytes) -> bool:
    return len(body) < MAX_PAGE_BYTES and len(body.split(b"<a ", _MAX_LINKS + 1)) <= _MAX_LINKS + 1


def says_maintenance(result: HttpResult) -> bool:
    """Return whether a page has hardly any links, and a title or heading that says the site is down for a while."""
    if not has_few_links(result.body) or not result.is_html:
        return False
    return any(_WORDS.search(words.decode(errors="replace").strip()) for words in _HEADLINE.findall(result.body)[:3])
