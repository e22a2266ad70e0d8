"""The base of the middlewares that only a crawl has."""

from typing import Self

from scrapy.crawler import Crawler

from blink.crawl.site import SiteCrawl


class SitePolicy:
    def __init__(self, site: SiteCrawl) -> None:
        self.site = site

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler.spider.site)  # type: ignore[union-attr]
