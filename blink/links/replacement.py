"""Tell a page that has been replaced by something else from one that has only changed."""

import re

from blink.links.fingerprints import Fingerprint, agreement, resemblance, words_in
from blink.links.matching import likeness, stems
from blink.links.rewrites import slug_words
from blink.links.scope import looks_like_listing

_MIN_SIZE = 20  # pairs of words: a page with fewer may be a notice, or wait for its scripts
_MAX_INTERSTITIAL_SIZE = 600
_RELATED, _RELATED_ON_ONE_SITE = 0.12, 0.05  # shares of text
_TITLE_PART = re.compile(r"\s[-|–—·•»/]{1,2}\s|:+\s")
_NAMES_OF_ANY_SITE = frozenset(("home", "home page", "homepage", "welcome", "index", "start", "untitled"))
_INTERSTITIAL = re.compile(
    r"cookie|consent|privacy (?:choices|preferences|settings)|captcha|human|robot|your browser|javascript|"
    r"\b(?:log|sign) ?in\b|subscri|maintenance|unavailable|your (?:age|region|country)|years old",
    re.IGNORECASE,
)


def is_telling(page: Fingerprint) -> bool:
    """Return whether a page says enough to be compared with another."""
    return page.size >= _MIN_SIZE


def may_be_interstitial(page: Fingerprint, text: str) -> bool:
    """Return whether a page may only stand before the real one, as a consent form or a challenge does."""
    signs = len(_INTERSTITIAL.findall(text)) + 2 * bool(_INTERSTITIAL.search(f"{page.title} {page.name}"))
    return page.size <= _MAX_INTERSTITIAL_SIZE and signs >= max(1, page.size / 50)


def is_same_site(old: Fingerprint, new: Fingerprint) -> bool:
    """Return whether two pages have the same site's name in their titles, or the same menus and footer."""
    return bool(_site_names(old) & _site_names(new)) or agreement(old.frame, new.frame) >= 0.7


def _site_names(page: Fingerprint) -> set[str]:
    """Return the parts of a title that may name the site."""
    parts = {part.strip() for part in _TITLE_PART.split(page.title.casefold())} - {""}
    return parts - _NAMES_OF_ANY_SITE


def is_replaced(url: str, old: Fingerprint, new: Fingerprint) -> bool:
    """Return whether the page at `url` no longer has its text, its title or the subject that its address names."""
    old_name, new_name, slug = stems(words_in(old.name)), stems(words_in(new.name)), stems(slug_words(url))
    if not is_same_site(old, new):
        has_subject = (len(slug) > 1 and likeness(slug, new_name) >= 0.6) or (
            likeness(old_name, new_name) >= 0.7 and new.name.casefold() not in _NAMES_OF_ANY_SITE
        )
        return resemblance(old, new) < _RELATED and not has_subject
    if old.is_list or new.is_list or looks_like_listing(url) or new_name & (old_name | slug):
        return False
    # A page whose address does not name its subject, such as /today, may show another each day.
    is_about_one_thing = bool(slug & old_name) or any(word.isdigit() for word in slug)
    return is_about_one_thing and resemblance(old, new) < _RELATED_ON_ONE_SITE
