"""Prove that a run's credentials work, notice when the session ends, and sign in again."""

import asyncio
import re
import time
from collections import deque
from collections.abc import Awaitable, Callable
from functools import lru_cache

from blink.check.fetch_result import FetchResult
from blink.download.fetch import Fetch
from blink.download.session import Session
from blink.download.sign_in import SignInFailed, sign_in
from blink.job.start_url import start_addresses
from blink.links.families import record_pattern
from blink.links.urls import without_fragment
from blink.links.verdicts import Reason
from blink.model.runs import IncompleteReason

SESSION_LOST = "The site asks for a login although blink has credentials: they are wrong, or the session was lost."
_NO_EFFECT = (
    "The login does not work: no page differs with the credentials and without. "
    "If they are not meant to change what the site shows, use --no-verify-login."
)
CLOSED = (Reason.LOGIN_REQUIRED, Reason.FORBIDDEN, Reason.NOT_FOUND, Reason.GONE, Reason.BOT_WALL)
_MAX_SIGN_INS_IN_A_ROW = 3
_MAX_FALSE_ALARMS = 3  # pages without the signs of a session, though it was alive
_WORD = re.compile(r"\b[^\W\d]+\b")
_pattern_of = lru_cache(maxsize=4096)(record_pattern)


class Login:
    """Watches the session of one run. Its signs are the links and words that the start page has only with it."""

    def __init__(self, session: Session, load: Callable[[str, bool], Awaitable[FetchResult]]) -> None:
        """`load` requests a page, without the credentials if its second argument is true."""
        self._session, self._credentials, self._load = session, session.credentials, load
        self._start = next((without_fragment(url) for url, _ in start_addresses(session.job)), "")
        self._signs: frozenset[str] = frozenset()
        self._link_signs: frozenset[str] = frozenset()
        self._opened: deque[str] = deque(maxlen=3)  # the latest pages that loaded
        self._testing = asyncio.Lock()
        self._alive_at = 0.0
        self._refusals = self._sign_ins = self._false_alarms = 0
        self.is_proven = self.has_failed = False

    async def open(self) -> None:
        """Sign in if there is a form, and compare the start page with the credentials and without."""
        if not self._credentials.has_login or (self._credentials.form and not await self._sign_in()):
            return
        visitor = await self._load(self._start, True)
        if visitor.http.status == 401 and self._credentials.use_as_gate() and not self._credentials.is_only_gate:
            visitor = await self._load(self._start, True)
        if visitor.finding.reason not in (None, *CLOSED):
            return
        signs = _signs_in(await self._load(self._start, False)) - _signs_in(visitor)
        if signs and not visitor.finding.reason:  # a page may differ each time
            signs &= _signs_in(await self._load(self._start, False)) - _signs_in(await self._load(self._start, True))
            self._link_signs = frozenset(sign for sign in signs if sign.startswith("/"))
        self._signs, self.is_proven = signs, bool(self._link_signs or (signs and visitor.finding.reason))

    async def must_repeat(self, fetch: Fetch, result: FetchResult) -> bool:
        """Return whether a request went out with a session that had ended, and blink has signed in again since."""
        credentials, arrived = self._credentials, time.monotonic()
        if not credentials.signed_in or self.has_failed or result.anonymous or not credentials.is_own(fetch.url):
            return False
        if not self._is_suspect(result):
            if result.page and not result.finding.reason:
                self._opened.append(fetch.url)
                self._sign_ins = 0
            return False
        async with self._testing:
            if fetch.chain.site_cookies not in (None, credentials.site_cookies):
                return True
            if arrived < self._alive_at or self.has_failed:
                return False
            if not await self._is_lost(result):
                self._false_alarms += not result.finding.reason
                return False
            if credentials.form and self._sign_ins < _MAX_SIGN_INS_IN_A_ROW and await self._sign_in():
                return True
        self._fail(SESSION_LOST)
        self._session.control.stop(IncompleteReason.SESSION_LOST, SESSION_LOST)
        return False

    def _is_suspect(self, result: FetchResult) -> bool:
        if reason := result.finding.reason:
            return reason is Reason.LOGIN_REQUIRED or (bool(self._signs) and reason in CLOSED)
        links = result.page.outline.links if result.page and self._watches_pages else None
        return links is not None and self._link_signs.isdisjoint(map(_pattern_of, links))

    @property
    def _watches_pages(self) -> bool:
        return bool(self._link_signs) and self._false_alarms < _MAX_FALSE_ALARMS

    async def _is_lost(self, suspect: FetchResult | None = None) -> bool:
        """Return whether the signs of the session are gone or, if it has none, a page that was open is closed now."""
        self._refusals += suspect is not None and suspect.finding.reason is Reason.LOGIN_REQUIRED
        tested_at = time.monotonic()
        if self._signs:
            start = await self._load(self._start, False)
            is_lost = start.finding.reason in (None, *CLOSED) and 2 * len(self._signs & _signs_in(start)) < len(
                self._signs
            )
        elif suspect and self._refusals.bit_count() > 1:  # on the 1st, 2nd, 4th and so on: a closed area has many pages
            return False
        elif suspect and (not self._opened or (self._credentials.form and not self._sign_ins)):
            return suspect.http.url == self._start or bool(self._credentials.form and self._opened)
        else:
            pages = [await self._load(url, False) for url in list(self._opened)]
            is_lost = any(page.finding.reason is Reason.LOGIN_REQUIRED for page in pages)
        self._alive_at = self._alive_at if is_lost else tested_at
        return is_lost

    async def _sign_in(self) -> bool:
        self._sign_ins += 1
        try:
            await sign_in(self._session)
        except SignInFailed as failure:
            self._fail(f"blink could not sign in. {failure}")
        return not self.has_failed

    async def close(self, needs_proof: bool) -> None:
        """Report a session that has ended unnoticed, or credentials that have not been seen to work."""
        if not self._credentials.signed_in or self.has_failed or not self._opened:
            return
        # Where each page has shown the session, one that ended after the last has cost nothing.
        is_shown = self._watches_pages and not self._session.browser.has_started
        if (self._signs or self._refusals) and not is_shown and await self._is_lost():
            self._fail(SESSION_LOST)
        elif not self.is_proven and self._session.job.target.auth.verify:
            if self._refusals and (needs_proof or self._refusals >= len(self._opened)):
                self._fail(SESSION_LOST)
            elif needs_proof and self._credentials.has_login and not self._signs:
                self._fail(_NO_EFFECT)

    def _fail(self, message: str) -> None:
        self.has_failed = True
        self._session.stats.mark_incomplete(IncompleteReason.SESSION_LOST, message)


def _signs_in(result: FetchResult) -> frozenset[str]:
    """Return the patterns of a page's links, and its words."""
    if result.finding.reason or not (page := result.page):
        return frozenset()
    return frozenset((*map(_pattern_of, page.links), *_WORD.findall(page.text)))
