"""What is kept of a site beside the cache of verdicts: what the browser showed, and the pages of a scan."""

from dataclasses import replace
from hashlib import blake2b
from pathlib import Path
from typing import Any

from blink import __version__
from blink.download.credentials import Credentials
from blink.items import PageItem
from blink.job.model import Job
from blink.links.actions import Mark
from blink.links.redact import has_secret, redact
from blink.model.pages import KnownPage, Outline, Source
from blink.util.disk_cache import SUFFIX, DiskCache


def site_cache(job: Job, verdicts: Path | None) -> DiskCache | None:
    """Return the cache for this site and these settings. A site that is read with credentials has none."""
    if verdicts is None or has_secret(job.target.base_url) or Credentials(job).has_credentials:
        return None
    crawl, check = job.crawl, job.link_check
    settings = (job.target, crawl.render_mode, crawl.browser, crawl.timeouts, crawl.url_normalization)
    settings_of_links = (check.external, check.allow_actions, check.hosts, check.remap)
    name = blake2b(repr((__version__, settings, settings_of_links)).encode(), digest_size=8).hexdigest()
    return DiskCache(verdicts.with_name(f"{verdicts.stem}-sites") / f"{name}{SUFFIX}")


class CachedPages:
    """Keeps the pages of a scan for the next, as its store does for a job."""

    def __init__(self, cache: DiskCache) -> None:
        self._cache = cache
        last_crawl: tuple[list[str], int | None] = cache.get("crawl") or ([], None)
        self.known_urls, self.concurrency = last_crawl
        self._read: list[str] = []
        self._with_secrets: set[str] = set()
        self._requested: dict[str, tuple[Any, ...]] = {}  # the entries of the pages in progress, less their outlines
        self.sizes: dict[str, int] = {}  # of the pages that have not changed

    def known_page(self, url: str) -> KnownPage | None:
        if not (entry := self._cache.get(f"page {url}")):
            return None
        self._cache.keep(f"body {url}")
        self._cache.keep(f"sources {url}")
        self._requested[url] = entry[1:]
        links, embedded, anchors, template, marks, variants = entry[0]
        marks = tuple((link, Mark(mark)) for link, mark in marks)
        return KnownPage(Outline(links, embedded, anchors, template, marks, variants), *entry[1])

    def add(self, page: PageItem) -> None:
        """Keep a page that was downloaded, or give one that has not changed the positions of its links."""
        url, outline, kept = page.url, page.outline, self._requested.pop(page.url, None)
        if page.finding.reason:
            return
        known = (page.content_type, page.etag, page.last_modified, page.script_links, page.digest)
        if kept := kept if page.body is None else None:
            page.positions, self.sizes[url] = kept[1:]
        if not kept or kept[0] != known:
            if redact(links := "\n".join((url, *page.links))) != links:
                self._with_secrets.add(url)
                return
            marks = [(link, mark.value) for link, mark in outline.marks]
            plain = (outline.links, outline.embedded, outline.anchors, outline.template, marks, outline.variants)
            if kept:
                self._cache.put(f"page {url}", (plain, known, *kept[1:]))
            elif page.body and (page.etag or page.last_modified or page.digest):
                self._cache.put(f"body {url}", (page.body, page.encoding))
                self._cache.put(f"page {url}", (plain, known, page.positions, len(page.body)))
            elif self.known_urls:
                self._cache.put(f"page {url}", None)
        self._read.append(url)

    def with_body(self, page: PageItem) -> PageItem:
        stored = page.body is None and self._cache.get(f"body {page.url}")
        return replace(page, body=stored[0], encoding=stored[1]) if stored else page

    def sources(self, url: str, version: str) -> list[Source] | None:
        """Return the sources that the last report needed of a page, if it needed the same."""
        stored = version and self._cache.get(f"sources {url}")
        return list(map(Source._make, stored[1])) if stored and stored[0] == version else None

    def save_sources(self, url: str, version: str, sources: list[Source]) -> None:
        if url not in self._with_secrets:
            self._cache.put(f"sources {url}", (version, list(map(tuple, sources))))

    def close(self) -> None:
        self._cache.close()

    def save_crawl(self, concurrency: int | None) -> None:
        if self._read:
            self._cache.put("crawl", (self._read, concurrency))
