"""Keeps Scrapy from composing a log line for every response and item."""

from typing import Any

from scrapy.logformatter import LogFormatter


class QuietFormatter(LogFormatter):
    def crawled(self, *_: Any, **__: Any) -> Any:
        return None

    scraped = crawled
