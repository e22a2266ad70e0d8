"""Parse the bodies of a run's responses, each once and off the reactor."""

import asyncio

from blink.download.fetch import BodyLimit, Fetch
from blink.download.memory import BodyBudget
from blink.download.options import SessionOptions
from blink.errors import DAMAGED, UnreadablePdf
from blink.extract.html import HtmlPage, page_in
from blink.extract.parser import ParserProcess
from blink.extract.registry import EXTRACTORS
from blink.links.response import HttpResult, Truncation
from blink.links.scope import Scope
from blink.model.runs import RunStats

_MAX_NOTES = 10
_PLACEHOLDER_BYTES = 100  # a PDF of little more than its header is a placeholder, and gets only a note
_THREAD_MIN_BYTES = 40_000  # a smaller page is parsed sooner than it is handed to a thread


class BodyParser:
    """Gives a crawl's pages to the parser process, and other large bodies to a thread."""

    def __init__(
        self, scope: Scope, stats: RunStats, budget: BodyBudget, options: SessionOptions, signed_in: bool
    ) -> None:
        self._scope, self._stats, self._budget, self._signed_in = scope, stats, budget, signed_in
        self._parser = ParserProcess(options.source_detail, options.parser)
        self._parsing_thread = asyncio.Lock()  # a second would add a tree, and no speed
        self._unread_files = 0

    def close(self) -> None:
        self._parser.close()

    async def parse(self, fetch: Fetch) -> HtmlPage | None:
        """Return the HTML page of the latest response, if it is one. It is parsed once, off the reactor."""
        result = fetch.hop.result
        if fetch.hop.page or result is None or result.location is not None:
            return fetch.hop.page
        fetch.hop.page = page = page_in(result, self._signed_in)
        if page is None:
            return None
        with self._budget.parsing(len(page.body)):
            if fetch.is_crawled and result.succeeded and self._scope.is_internal(result.url):
                await self._parser.parse(page)
            elif len(page.body) > _THREAD_MIN_BYTES:
                async with self._parsing_thread:
                    await asyncio.to_thread(page.digest, fetch.body_limit is not BodyLimit.PREFIX)
        return page

    async def extract(self, fetch: Fetch) -> None:
        """Set the hop's `content`, if its response is a whole file in a format other than HTML that holds links."""
        result = fetch.hop.result
        if result is None or fetch.hop.page or fetch.body_limit is not BodyLimit.PAGE or result.status != 200:
            return
        extractor = EXTRACTORS.get(result.content_type)
        if extractor is None or result.is_html or result.truncation is Truncation.ENOUGH:
            return
        if not extractor.is_slow:
            fetch.hop.content = extractor.content(result)
        elif result.truncation:
            limit = f"it is larger than {(extractor.max_bytes or 0) // 1_000_000} MB"
            self._note_unread(
                result,
                f"was not read: {limit if result.truncation is Truncation.TOO_LARGE else result.truncation.value}",
            )
        else:
            try:
                with self._budget.parsing(len(result.body)):
                    fetch.hop.content = await asyncio.to_thread(extractor.content, result)
            except UnreadablePdf as problem:
                fetch.hop.is_damaged = str(problem) == DAMAGED and len(result.body) > _PLACEHOLDER_BYTES
                if not fetch.hop.is_damaged:
                    self._note_unread(result, str(problem))

    def _note_unread(self, result: HttpResult, problem: str) -> None:
        if self._scope.is_internal(result.url):
            self._unread_files += 1
            if self._unread_files <= _MAX_NOTES:
                more = " Further such files are not named." if self._unread_files == _MAX_NOTES else ""
                self._stats.notes.append(f"{result.url} {problem}, so its links are unchecked.{more}")
