"""Hand each page's external links to the links spider, which runs beside the crawl on the same reactor."""

from typing import Any, Self

from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.settings import BaseSettings

from blink.items import ExternalLinks, PageItem
from blink.job.scrapy_settings import user_settings
from blink.runs.process import crawler_for
from blink.runs.run import Run
from blink.spiders.links import LinksSpider
from blink.spiders.site import SiteSpider

# The site spider yields the verdicts of both, so the user's pipelines, feeds and extensions run once, with it.
_ONLY_FOR_THE_SITE_SPIDER = ("FEED", "ITEM_PIPELINES", "EXTENSIONS", "ADDONS", "CLOSESPIDER_", "LOG_FILE_APPEND")


class DispatchPipeline:
    """Starts the links spider when the first external link needs a request."""

    def __init__(self, run: Run, settings: BaseSettings) -> None:
        self._run, self._settings = run, settings
        self._started = False

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        if not isinstance(crawler.spider, SiteSpider):
            raise NotConfigured
        return cls(crawler.spider.run, crawler.settings)

    def process_item(self, item: Any) -> Any:
        if not isinstance(item, PageItem | ExternalLinks):
            return item
        run, session = self._run, self._run.session
        seen, is_internal, remapped = run.tracker.seen, session.scope.is_internal, session.targets.remapped
        links = [url for url in item.links if url not in seen and not is_internal(remapped(url))]
        if targets := run.tracker.add_all(links):
            run.external.put_nowait(targets)
            if not self._started:
                self._started = True
                run.control.spawn(self._run_links_spider(), cancellable=False)
        return item

    async def close_spider(self) -> None:
        self._run.external.put_nowait(None)
        await self._run.control.join()

    async def _run_links_spider(self) -> None:
        given = user_settings(self._settings).items()
        shared = {name: value for name, value in given if not name.startswith(_ONLY_FOR_THE_SITE_SPIDER)}
        await crawler_for(LinksSpider, shared).crawl_async(run=self._run)
