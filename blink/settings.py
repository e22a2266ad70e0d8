"""Scrapy's settings. What users choose is in a job; docs/extend/scrapy.md says which settings they may change."""

from blink.util.system import IS_POSIX

BOT_NAME = "blink"
SPIDER_MODULES = ["blink.spiders.site", "blink.spiders.links"]  # Scrapy would load all of a package
COMMANDS_MODULE = "blink.commands"
ASYNCIO_EVENT_LOOP = "uvloop.Loop" if IS_POSIX else "asyncio.SelectorEventLoop"

# blink's components stand in the *_BASE settings, so that those which a user names run beside them.
# They replace Scrapy's own, which would open `file:` links, and follow redirects by other rules.
DOWNLOADER = "blink.download.downloader.Downloader"
DOWNLOAD_HANDLERS_BASE = {"http": "blink.download.http.HttpHandler", "https": "blink.download.http.HttpHandler"}
DOWNLOAD_HANDLERS_BY_NAME = {"browser": "blink.download.browser.lazy.LazyBrowserHandler"}
DOWNLOADER_MIDDLEWARES_BASE = {
    "blink.middlewares.session.SessionMiddleware": 10,
    "blink.middlewares.actions.ActionsMiddleware": 100,
    "blink.middlewares.robots.RobotsMiddleware": 200,
    "blink.middlewares.conditional.ConditionalMiddleware": 300,
    "blink.middlewares.outages.OutageMiddleware": 580,
    "blink.middlewares.redirects.RedirectMiddleware": 600,
    "blink.middlewares.retry.RetryMiddleware": 650,
    "blink.middlewares.credentials.CredentialsMiddleware": 700,
    "blink.middlewares.throttle.ThrottleMiddleware": 990,
}
SPIDER_MIDDLEWARES_BASE: dict[str, int] = {}
# They come before any pipeline of a user's, which therefore cannot keep a result from the store.
ITEM_PIPELINES_BASE = {
    "blink.pipelines.dispatch.DispatchPipeline": -30,
    "blink.pipelines.store.StorePipeline": -20,
    "blink.pipelines.export.ExportPipeline": -10,
}
EXTENSIONS_BASE = {
    "scrapy.extensions.corestats.CoreStats": 0,
    "scrapy.extensions.feedexport.FeedExporter": 0,
}

DOWNLOAD_VERIFY_CERTIFICATES = True
TELNETCONSOLE_ENABLED = False
REMOTE_CONTROL_ENABLED = False

PLAYWRIGHT_PROCESS_REQUEST_HEADERS = None
PLAYWRIGHT_MAX_PAGES_PER_CONTEXT = 1000  # blink keeps the count low itself
PLAYWRIGHT_DOWNLOAD_TIMEOUT = 1000
PLAYWRIGHT_DEFAULT_NAVIGATION_TIMEOUT = 100  # only the wait for a page that has had its time already

# The throttle middleware sets the limits for each host, and most of these requests wait in it.
CONCURRENT_REQUESTS = 4000
CONCURRENT_REQUESTS_PER_DOMAIN = 4000
CONCURRENT_CONNECTIONS_PER_HANDLER = 0
CONCURRENT_ITEMS = 100
RESPONSE_MAX_ACTIVE_SIZE = 0
SCHEDULER_PRIORITY_QUEUE = "scrapy.pqueues.ScrapyPriorityQueue"
SCHEDULER_MEMORY_QUEUE = "scrapy.squeues.FifoMemoryQueue"
DUPEFILTER_CLASS = "scrapy.dupefilters.BaseDupeFilter"  # the link tracker knows what is new
WARN_ON_GENERATOR_RETURN_VALUE = False

LOG_LEVEL = "INFO"
LOG_LEVELS = {
    "scrapy": "WARNING",
    "scrapy.extensions.feedexport": "INFO",
    "scrapy.statscollectors": "INFO",
    "scrapy-playwright": "ERROR",
    "alembic": "WARNING",
}
LOG_FORMAT = "%(asctime)s %(levelname)s %(message)s"
LOG_FORMATTER = "blink.spiders.base.QuietFormatter"
LOG_VERSIONS: list[str] = []
