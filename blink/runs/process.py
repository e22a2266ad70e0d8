"""Run the reactor and make crawlers for it, in a process that `scrapy` did not start."""

import asyncio
import signal
from collections.abc import Callable, Coroutine, Mapping
from contextlib import suppress
from importlib import import_module
from typing import Any, TypeVar

from scrapy import Spider
from scrapy.crawler import Crawler
from scrapy.settings import Settings
from scrapy.utils.reactor import install_reactor

from blink import settings as project
from blink.util.subprocesses import tune_garbage_collector
from blink.util.system import IS_POSIX

T = TypeVar("T")

_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)
_OPEN_FILES, _OPEN_FILES_WITH_NO_LIMIT = 65_536, 10_240  # macOS says that it has no limit, and refuses more


def tune_process() -> None:
    """Prepare the process for millions of small objects and hundreds of sockets."""
    tune_garbage_collector()
    if not IS_POSIX:
        return
    import resource

    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    with suppress(ValueError, OSError):
        wanted = _OPEN_FILES_WITH_NO_LIMIT if hard < 0 else min(hard, _OPEN_FILES)
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))


def on_reactor(main: Callable[[], Coroutine[Any, Any, T]], interrupt: Callable[[], None] | None = None) -> T:
    """Run `main` to its end. The first Ctrl-C calls `interrupt`, or else cancels `main`; the second kills."""
    install_reactor(event_loop_path=project.ASYNCIO_EVENT_LOOP)
    reactor = import_module("twisted.internet.reactor")
    tune_process()
    loop = asyncio.get_event_loop()
    task = loop.create_task(main())
    task.add_done_callback(lambda _: reactor.stop())

    def on_signal(*_: object) -> None:
        for number in _STOP_SIGNALS:
            signal.signal(number, signal.SIG_DFL)
        loop.call_soon_threadsafe(interrupt or task.cancel)

    before = {number: signal.signal(number, on_signal) for number in _STOP_SIGNALS}
    try:
        reactor.run(installSignalHandlers=False)
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
    if task.cancelled():
        raise KeyboardInterrupt
    return task.result()


def crawler_for(spider: type[Spider], overrides: Mapping[str, Any] | None = None) -> Crawler:
    """Return a crawler for the reactor that is running already. It has no feed, and logs no stats."""
    settings = Settings()
    settings.setmodule(project, priority="project")
    quiet: dict[str, Any] = {"ASYNCIO_EVENT_LOOP": None, "STATS_DUMP": False, "EXTENSIONS_BASE": {}}
    settings.update({**(overrides or {}), **quiet}, priority="cmdline")
    return Crawler(spider, settings)
