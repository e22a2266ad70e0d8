"""Detect soft 404s, by comparing a suspect page with the response to a path that cannot exist."""

import asyncio
import secrets
from dataclasses import replace
from urllib.parse import parse_qsl, urlencode

from blink.check.fetch_result import FetchResult
from blink.control import shared_task
from blink.download.fetch import Fetch
from blink.download.session import Session
from blink.links.soft404 import PageFingerprint, Suspicion, compare, fingerprint, suspect
from blink.links.urls import folder_of, origin_of, query_of, without_query
from blink.links.verdicts import Finding, Reason, WarningCode

_MAX_REMEMBERED = 5000
_SEARCH_PARAMETERS = ("q", "s", "query", "search", "keywords", "term")  # a search with no results is still a page


class Soft404Detector:
    """Probes each folder that holds a suspect page, once."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._probes: dict[str, asyncio.Task[PageFingerprint]] = {}

    async def check(self, fetch: Fetch, result: FetchResult) -> Finding:
        """Return the verdict on a URL whose status says that it works."""
        url = fetch.url
        final_url = result.finding.final_url or url
        if suspect(url, final_url, result.page) is None:
            return result.finding
        page = fingerprint(url, final_url, True, result.page)
        folder = origin_of(url) + folder_of(url.rstrip("/") if folder_of(url) != "/" and url.endswith("/") else url)
        finding = compare(result.finding, url, page, await self._probe(folder, folder + secrets.token_hex(12), fetch))
        in_doubt = finding.reason is None and page.suspicion is Suspicion.NOT_FOUND and url == final_url
        if in_doubt and await self._names_no_page(fetch, page):
            return replace(result.finding.because(Reason.SOFT_404), warnings=(), suggestion=None)
        if finding.reason is Reason.SOFT_404 and result.page and result.page.scripts.present:
            # An app's shell is the same for every path, the front page included, and may hold its error view.
            front = origin_of(url) + "/"
            if page.resembles(await self._probe(f"{front}#front", front, fetch)):
                return result.finding.warn(WarningCode.MAYBE_DEAD)
        if finding.reason or WarningCode.MAYBE_DEAD in finding.warnings:
            warnings = tuple(code for code in finding.warnings if code is not WarningCode.PERMANENT_REDIRECT)
            return replace(finding, warnings=warnings, suggestion=None)
        return finding

    async def _names_no_page(self, fetch: Fetch, page: PageFingerprint) -> bool:
        """Return whether a parameter names the page, as in a wiki, and a random name gives the same page."""
        address, parameters = without_query(fetch.url), parse_qsl(query_of(fetch.url))
        for name, _ in [parameter for parameter in parameters if parameter[0].lower() not in _SEARCH_PARAMETERS][:2]:
            others = [parameter for parameter in parameters if parameter[0] != name]
            without = f"{address}?{urlencode(others)}".rstrip("?")
            if (await self._probe(without + "#without", without, fetch)).suspicion is Suspicion.NOT_FOUND:
                continue  # the parameter is not what makes it say so
            random_url = f"{address}?{urlencode([*others, (name, 'x' + secrets.token_hex(12))])}"
            random_page = await self._probe(f"{without}#{name}", random_url, fetch)
            if random_page.succeeded and random_page.suspicion is Suspicion.NOT_FOUND and page.resembles(random_page):
                return True
        return False

    async def _probe(self, key: str, url: str, suspect_fetch: Fetch) -> PageFingerprint:
        async def request() -> PageFingerprint:
            fetch = Fetch(url, proxy_override=suspect_fetch.proxy_override)
            result = await self._session.download(fetch)
            final_url = fetch.chain.redirects[-1].url if fetch.chain.redirects else url
            return fingerprint(url, final_url, result.succeeded, await self._session.bodies.parse(fetch))

        if key not in self._probes:
            if len(self._probes) > _MAX_REMEMBERED:
                self.forget()
            self._probes[key] = shared_task(request())
        return await asyncio.shield(self._probes[key])

    def forget(self) -> None:
        self._probes = {key: task for key, task in self._probes.items() if not task.done()}

    def close(self) -> None:
        for task in self._probes.values():
            task.cancel()
