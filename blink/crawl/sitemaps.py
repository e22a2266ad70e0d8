"""The pages that a site's sitemaps list."""

import asyncio
from collections.abc import Iterable

from blink.check.checker import Checker
from blink.check.fetch import Read
from blink.crawl.robots import Robots
from blink.extract.sitemap import Sitemap, read_sitemap
from blink.links.urls import folder_of, origin_of, resolve, without_fragment

MOST_SITEMAPS = 2000
_AT_ONCE = 8


async def listed_pages(checker: Checker, robots: Robots, starts: Iterable[str]) -> dict[str, str]:
    """Each page that the crawl may visit, with the sitemap that lists it."""

    async def read(url: str) -> Sitemap:
        answer = (await checker.follower.follow(url, Read.ALL)).answer
        return read_sitemap(answer.body, answer.url) if answer.succeeded else Sitemap([], [])

    due: list[str] = []
    for start in starts:
        origin = origin_of(start)
        named = [resolve(url, f"{origin}/") or "" for url in await robots.sitemaps(start)]
        # A copy of a site often has a robots.txt that names only the live site's sitemap.
        own = [url for url in named if checker.scope.is_internal(checker.targets.remapped(url))]
        due += own or [f"{origin}/sitemap.xml"]
        due += [f"{origin}{folder_of(start)}sitemap.xml"] if folder_of(start) != "/" else []
    tried: set[str] = set()
    pages: dict[str, str] = {}
    while due and len(tried) < MOST_SITEMAPS:
        batch = [url for url in dict.fromkeys(map(checker.targets.of_redirect, due[:_AT_ONCE])) if url not in tried]
        del due[:_AT_ONCE]
        tried.update(batch)
        batch = [url for url in batch if checker.scope.is_internal(url) and not checker.skip(url)]
        batch = [url for url in batch if await robots.allows(url)]
        for url, sitemap in zip(batch, await asyncio.gather(*map(read, batch)), strict=True):
            due += sitemap.sitemaps
            for page in map(without_fragment, sitemap.pages):
                if checker.scope.is_crawled(checker.targets.of_link(page)):
                    pages.setdefault(page, url)
    return pages
