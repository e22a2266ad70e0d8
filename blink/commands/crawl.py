"""`scrapy crawl`, with blink's exit statuses and no traceback for a bad job."""

import argparse
import logging

from scrapy.commands import crawl
from scrapy.crawler import AsyncCrawlerProcess
from scrapy.exceptions import UsageError

from blink.errors import BlinkError, NothingToCheckError
from blink.runs.process import tune_process
from blink.runs.writer.preload import preload_writer, preloaded_writer
from blink.util.log_records import redact_logs

logger = logging.getLogger("blink")


class Command(crawl.Command):
    """Runs a spider for a job, or for the ticket that `blink serve` sent to a scrapyd node."""

    def process_options(self, args: list[str], opts: argparse.Namespace) -> None:
        super().process_options(args, opts)
        preload_writer()  # Scrapy loads the spiders next

    @preloaded_writer()
    def run(self, args: list[str], opts: argparse.Namespace) -> None:
        if len(args) != 1:
            raise UsageError
        arguments: dict[str, str] = opts.spargs
        redact_logs()
        try:
            if token := arguments.pop("ticket", None):
                self._crawl_for_scheduler(token, args[0], arguments)
            else:
                self._crawl(args[0], arguments)
        except Exception as error:
            logger.error("%s", error, exc_info=not isinstance(error, BlinkError | OSError))
            self.exitcode = 2

    def _crawl_for_scheduler(self, token: str, spider: str, arguments: dict[str, str]) -> None:
        from blink.schedule.scrapyd.node_run import NodeRun

        node_run = NodeRun(token)
        try:
            self._crawl(spider, arguments | {"job": str(node_run.unpack()), "jobs_root": str(node_run.root)})
        except Exception as error:
            node_run.finish(2, str(error))
            raise
        node_run.finish(0, None)

    def _crawl(self, spider: str, arguments: dict[str, str]) -> None:
        from blink.spiders.base import RunSpider

        process = self.crawler_process
        assert isinstance(process, AsyncCrawlerProcess)
        if spider not in (names := process.spider_loader.list()):
            raise BlinkError(f"there is no spider {spider}. Choose from {', '.join(sorted(names))}.")
        crawler = process.create_crawler(spider)
        tune_process()
        crawling = process.crawl(crawler, **arguments)
        process.start()
        error = crawling.exception() if crawling.done() and not crawling.cancelled() else None
        plan = crawler.spider.run.plan if isinstance(crawler.spider, RunSpider) else None
        if isinstance(error, NothingToCheckError):
            logger.info("%s", error)
        elif error := error or (plan.control.error if plan else None):
            raise error
        elif plan and plan.failure:
            raise BlinkError(plan.failure)
