"""Find the pages whose visible text has changed since it was stored."""

from collections.abc import Container, Mapping

from blink.extract.main_text import main_text, similarity, visible_text
from blink.items import PageItem
from blink.job.model import Content
from blink.links.redact import redact_bytes
from blink.model.runs import RunKind
from blink.store.db.job_db import JobDb
from blink.store.db.packing import digest_of
from blink.store.db.urls import url_numbers
from blink.store.history.runs import last_finished
from blink.store.history.texts import NewText, TextVersion, last_versions
from blink.util.compression import compress


class TextComparer:
    """Compares a batch of new bodies with their stored versions. A page that has none costs no parse."""

    def __init__(self, db: JobDb, content: Content, crawl: int, pages: Mapping[str, PageItem]) -> None:
        self._content, self._pages, self._numbers = content, pages, url_numbers(db, pages)
        before = last_finished(db, RunKind.CRAWL, before=crawl)
        self._before = before.number if before else 0
        self._latest = last_versions(db, crawl, self._numbers.values())
        # A crawl that was stopped may have stored a version since the one to compare with.
        since = [number for number, version in self._latest.items() if version.crawl > self._before]
        self._earlier = {number: version for number, version in self._latest.items() if number not in since}
        self._earlier |= last_versions(db, self._before, since) if since else {}

    def new_texts(self, same_bodies: Container[str]) -> dict[str, NewText]:
        """Return the versions to store, by URL. The `same_bodies` are new only to this release or these settings."""
        return {url: text for url in self._pages if (text := self._new_text(url, url in same_bodies))}

    def _new_text(self, url: str, is_same_body: bool) -> NewText | None:
        content, page, number = self._content, self._pages[url], self._numbers.get(url, 0)
        # Which pages are rendered as samples varies, so only a page that needs its scripts is judged by its DOM.
        source = page.rendered if page.needs_scripts and page.rendered else page.body
        if source is None:
            return None
        body = redact_bytes(source)
        html = redact_bytes(page.rendered or source) if content.store_rendered_html else b""
        digest = digest_of(f"{content.extract_main_text and content.main_text_extractor}".encode() + html)
        text = NewText(digest, compress(body) if content.extract_main_text else None, (html and compress(html)) or None)
        latest, earlier = self._latest.get(number), self._earlier.get(number)
        if latest is None or not content.extract_main_text:
            return None if latest and latest.digest == digest else text
        visible, last = visible_text(body), latest.visible_text()
        if latest.digest == digest and visible == last:
            return None
        old = last if earlier is latest else earlier and earlier.visible_text()
        if old is not None:
            agreement: float | None = similarity(old, visible, content.text_compare_max_chars)
        else:
            agreement = self._by_main_text(earlier, body, is_same_body and earlier is latest) if earlier else None
        compared_to = None if agreement is None else self._before
        return text._replace(visible=visible, similarity=agreement, compared_to=compared_to)

    def _by_main_text(self, earlier: TextVersion, body: bytes, is_same_body: bool) -> float | None:
        """Compare with a version that holds only a main text."""
        extractor, max_chars = self._content.main_text_extractor, self._content.text_compare_max_chars
        if not (old := earlier.main_text(extractor)):
            return None
        return 1.0 if is_same_body else similarity(old, main_text(body, extractor), max_chars)
