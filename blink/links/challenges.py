"""Recognise bot challenges and login pages, which take the place of the page that was requested."""

import re

from blink.links.maintenance import has_few_links
from blink.links.products import CHALLENGE_HEADERS, CHALLENGE_MARKUP
from blink.links.response import HttpResult, PageText
from blink.links.urls import host_of, is_home, path_of, query_of

_OPENING_CHARACTERS = 2000  # of an error page, in which a refusal gives its reason
_MAX_CHALLENGE_CHARACTERS = 600  # a challenge with status 200 says little else
_CHALLENGE_WORDS = re.compile(
    r"just a moment|attention required|checking (?:your|the) (?:browser|site connection)|pardon our interruption"
    r"|(?:verify|verifying|confirm|prove|sure)(?: that)? you(?: are|.re) (?:a human|human|not a (?:ro)?bot)"
    r"|are you a (?:ro)?bot|are you (?:a )?human|robot (?:check|or human)|human verification|bot verification"
    r"|security checkpoint|client challenge|unusual traffic from|enable javascript and cookies to continue"
    r"|complete the (?:captcha|security check)|ddos.guard|request unsuccessful\. incapsula",
    re.IGNORECASE,
)
# On an error page, these words show that it is meant for robots.
_REFUSES_ROBOTS = re.compile(
    r"automated (?:access|requests|queries|traffic|tools|software)"
    r"|(?:bots?|crawlers?|scrapers?) (?:are |is )?not allowed|(?:bot|scraping|crawling) (?:detected|is prohibited)",
    re.IGNORECASE,
)

_LOGIN_WORD = r"(?:log|sign)[-_ ]?(?:in|on)|anmeld(?:en|ung)|connexion|iniciar[-_ ]sesi[oó]n"
_LOGIN_TITLE = re.compile(rf"\b(?:{_LOGIN_WORD}|authenticat\w+|password)\b", re.IGNORECASE)
_LOGIN_ADDRESS = re.compile(
    rf"(?<![a-z])(?:(?:service|user)?(?:{_LOGIN_WORD})|sso|auth|authorize|authwall|oauth2?|saml2?|sessions?/new)(?![a-z])",
    re.IGNORECASE,
)
_WAY_BACK = re.compile(
    r"(?:^|&)(?:next|continue|service|goto|came_from|destination|from|rd|callback_?url|\w*(?:return|redirect)\w*)=",
    re.IGNORECASE,
)
_SINGLE_SIGN_ON = re.compile(r"(?:^|&)SAMLRequest=|^(?=.*\bclient_id=)(?=.*\bredirect_uri=)")


def is_challenge(result: HttpResult, page_text: PageText | None) -> bool:
    """Return whether a response is a challenge or a refusal for robots, by its headers, its markup or its words."""
    if not result.headers.keys().isdisjoint(CHALLENGE_HEADERS):
        return True
    if page_text is None or result.status in (404, 410):
        return False
    if page_text.has_challenge_markup:
        return True
    if not result.succeeded:
        words = f"{page_text.headline}\n{page_text.text[:_OPENING_CHARACTERS]}"
        return bool(
            _CHALLENGE_WORDS.search(words) or _REFUSES_ROBOTS.search(words) or CHALLENGE_MARKUP.search(result.body)
        )
    # An article or a contact form may use the same words, so a 200 must lead with them and say little else.
    text = page_text.brief_text
    return (
        text is not None
        and len(text) <= _MAX_CHALLENGE_CHARACTERS
        and bool(_CHALLENGE_WORDS.search(page_text.headline))
    )


def is_plain_challenge(result: HttpResult) -> bool:
    """Return whether a response is a known product's challenge, without parsing it."""
    return is_challenge(result, None) or (has_few_links(result.body) and bool(CHALLENGE_MARKUP.search(result.body)))


def is_login_url(url: str) -> bool:
    return bool(_LOGIN_ADDRESS.search(f"{host_of(url).partition('.')[0]}{path_of(url)}"))


def is_login_page(asked: str, landed: str, page_text: PageText | None) -> bool:
    """Return whether a sign-in form took the place of the page. A link to the form itself is as good as any."""
    moved = path_of(asked).rstrip("/") != path_of(landed).rstrip("/") or query_of(asked) != query_of(landed)
    if moved and (
        _SINGLE_SIGN_ON.search(query_of(landed)) or (is_login_url(landed) and _WAY_BACK.search(query_of(landed)))
    ):
        return not is_login_url(asked)
    if page_text is None or not page_text.asks_for_password or is_login_url(asked):
        return False
    if moved and is_login_url(landed):
        return True
    # Many ordinary pages carry a sign-in box in a corner.
    return (
        page_text.brief_text is not None
        and bool(_LOGIN_TITLE.search(page_text.headline))
        and (moved or not is_home(asked))
    )
