"""`scrapy crawl`, with blink's exit statuses and no traceback for a bad job."""

import argparse
import logging

from scrapy.commands import crawl
from scrapy.crawler import AsyncCrawlerProcess

from blink.links.errors import BlinkError
from blink.runs.process import tune_process

logger = logging.getLogger("blink")


class Command(crawl.Command):
    def _run_crawler(self, spidercls: object, opts: argparse.Namespace) -> None:
        process = self.crawler_process
        assert isinstance(process, AsyncCrawlerProcess)
        crawler = self._create_crawler(str(spidercls))
        tune_process()
        crawling = process.crawl(crawler, **opts.spargs)
        process.start()
        error = crawling.exception() if crawling.done() and not crawling.cancelled() else None
        if error := error or getattr(getattr(crawler.spider, "run", None), "error", None):
            logger.error("%s", error, exc_info=None if isinstance(error, BlinkError | OSError) else error)
            self.exitcode = 2
