"""Recognise soft 404s and parked domains: pages that have status 200 and are dead all the same."""

import re
from dataclasses import dataclass
from enum import Enum, auto
from urllib.parse import parse_qsl, unquote

import re2

from blink.links.response import PageText
from blink.links.urls import host_of, is_home, path_of, query_of, same_site, without_query
from blink.links.verdicts import Finding, Reason, WarningCode

# These two are tried on every page, and RE2 takes a tenth of the time over so many alternatives.
_NOT_FOUND = re2.compile(
    r"(?i)\b404\b|not (?:be )?found|(?:can.?t|cannot|could(?:n.t| not)|unable to) (?:seem to )?(?:find|be found)"
    r"|does(?:n.t| not) exist|no longer (?:exists|available|here)|nothing (?:was )?(?:found|here)|no such page"
    r"|page (?:is )?(?:missing|unavailable|not available)|has been (?:removed|deleted)|nicht gefunden"
    r"|existiert (?:noch )?nicht|video (?:is )?unavailable|isn.t available|no text in this page"
    r"|introuvable|non trouvée|n.existe (?:pas|plus)|no encontrad|no existe|não encontrad|non trovata|niet gevonden"
    r"|hittades inte|nie znaleziono|nenalezena|bulunamadı|не найдена|見つかりません|不存在|未找到|找不到|찾을 수 없"
)
_ERROR_PATH = re.compile(r"(?<![a-z0-9])(?:404|(?:page[-_]?)?not[-_]?found|error)(?![a-z0-9])", re.IGNORECASE)
_PARKED = re2.compile(
    r"(?i)domain(?: name)?(?: \S+\.\S+)? (?:is |may be |might be )?(?:for sale|parked|available for (?:sale|purchase))"
    r"|[\pL\pN]\.[a-z]{2,} (?:is|may be) for sale|(?:buy|purchase|get) this domain"
    r"|domain(?: name| registration)? (?:has )?expired"
    r"|parked (?:domain|free|by|courtesy)|domain (?:steht )?zum verkauf|domain kaufen|domaine est (?:à|en) vente"
)
_DOMAIN_MARKETS = ("sedo.com", "dan.com", "afternic.com", "hugedomains.com", "forsale.godaddy.com", "sedoparking.com")
_MIN_SHARED_WORDS = 0.8  # of all the words of two pages; an error page may vary in a list of suggestions
_LEAD_CHARACTERS = 200  # an error page says so in its first sentences
_COMPARED_CHARACTERS = 20_000


class Suspicion(Enum):
    PARKED = auto()
    NOT_FOUND = auto()
    SENT_HOME = auto()


@dataclass(frozen=True, slots=True)
class PageFingerprint:
    """Where an address led and what it showed, less whatever only echoes the address."""

    landed: str
    succeeded: bool
    suspicion: Suspicion | None
    headline: str = ""
    words: frozenset[str] = frozenset()
    brief: bool = True

    def resembles(self, other: "PageFingerprint") -> bool:
        shared, total = len(self.words & other.words), len(self.words | other.words)
        return self.headline == other.headline and shared >= _MIN_SHARED_WORDS * total


def suspect(asked: str, landed: str, page_text: PageText | None) -> Suspicion | None:
    """Return what a page with status 200 may really be. Only such a page is compared with a probe."""
    moved = asked != landed
    if not moved and not (page_text and page_text.looks_dead):
        return None
    texts = (page_text.headline, page_text.brief_text or "") if page_text else ()
    if _is_at_domain_market(asked, landed) or any(map(_PARKED.search, texts)):
        return Suspicion.PARKED
    if is_home(asked) and not query_of(asked):
        return None
    if any(map(_NOT_FOUND.search, texts)) or (moved and _ERROR_PATH.search(path_of(landed))):
        return None if names_error_page(asked) else Suspicion.NOT_FOUND
    return Suspicion.SENT_HOME if _is_sent_home(asked, landed) else None


def names_error_page(url: str) -> bool:
    return _ERROR_PATH.fullmatch(_page_name(url)) is not None


def _is_at_domain_market(asked: str, landed: str) -> bool:
    return host_of(landed).removeprefix("www.") in _DOMAIN_MARKETS and not same_site(asked, landed)


def _is_sent_home(asked: str, landed: str) -> bool:
    return is_home(landed) and not is_home(asked) and "#" not in landed and not _keeps_address(asked, landed)


def has_dead_words(text: str) -> bool:
    return bool(_NOT_FOUND.search(text) or _PARKED.search(text))


def shows_not_found(page_text: PageText) -> bool:
    """Return whether a page's few words lead with the news that there is nothing here."""
    text = page_text.brief_text
    return text is not None and bool(
        _NOT_FOUND.search(page_text.headline) or _NOT_FOUND.search(text[:_LEAD_CHARACTERS])
    )


def _page_name(url: str) -> str:
    return path_of(url).rstrip("/").rpartition("/")[2].partition(".")[0]


def _keeps_address(asked: str, landed: str) -> bool:
    """Return whether a redirect keeps the path, as apps on static hosts do: they go to `/?/path`, and route on."""
    return unquote(path_of(asked)).strip("/") in unquote(query_of(landed))


def fingerprint(asked: str, landed: str, succeeded: bool, page_text: PageText | None) -> PageFingerprint:
    suspicion = suspect(asked, landed, page_text)
    if page_text is None:
        return PageFingerprint(landed, succeeded, suspicion)

    def words(text: str) -> list[str]:
        values = (value for _, value in parse_qsl(query_of(asked)))
        for echo in (asked, path_of(asked), unquote(path_of(asked)), _page_name(asked), *values):
            text = re.sub(rf"(?<!\w){re.escape(echo)}(?!\w)", " ", text) if len(echo) > 1 else text
        return re.findall(r"\b[^\W\d]+\b", text.lower())

    headline, brief = " ".join(words(page_text.headline)), page_text.brief_text is not None
    return PageFingerprint(
        landed, succeeded, suspicion, headline, frozenset(words(page_text.text[:_COMPARED_CHARACTERS])), brief
    )


def compare(finding: Finding, asked: str, page: PageFingerprint, random_page: PageFingerprint) -> Finding:
    """Decide on a suspect page by comparing it with the response to a random path on its host."""
    maybe_dead = finding.warn(WarningCode.MAYBE_DEAD)
    same_place = without_query(random_page.landed) == without_query(page.landed)
    match page.suspicion:
        case Suspicion.PARKED if random_page.succeeded and random_page.suspicion is Suspicion.PARKED and page.brief:
            return finding.because(Reason.PARKED_DOMAIN)
        case Suspicion.PARKED if not same_site(asked, page.landed) and not page.brief:
            return maybe_dead
        case Suspicion.NOT_FOUND if random_page.suspicion is Suspicion.NOT_FOUND and (
            same_place or page.resembles(random_page)
        ):
            # A host that knows how to say 404 did not say it here.
            return finding.because(Reason.SOFT_404) if random_page.succeeded else maybe_dead
        case Suspicion.SENT_HOME if same_place and same_site(asked, page.landed):
            return finding.because(Reason.REDIRECTED_HOME)
        case Suspicion.SENT_HOME:
            return maybe_dead if same_place or path_of(asked).strip("/").count("/") else finding
    leads_with_it = _NOT_FOUND.search(page.headline) or _PARKED.search(page.headline)
    return maybe_dead if page.brief and leads_with_it else finding
