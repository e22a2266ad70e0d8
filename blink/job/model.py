"""Every key of a job file, with its type, description and default.

A class is a section of the file, and its docstring is the section's description. The schema, the defaults and the
manual's tables are made from this module: after a change, run `scripts/make-docs`.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, ClassVar, Literal

from blink.job.schema import Rule, key, unused, unused_section

# `formats.py` checks each format.
HttpUrl = Annotated[str, Rule(format="http-url")]
Regex = Annotated[str, Rule(format="regex")]
Family = Annotated[str, Rule(format="family")]
Variable = Annotated[str, Rule(format="variable")]
HeaderName = Annotated[str, Rule(format="header-name")]
HeaderValue = Annotated[str, Rule(format="header-value")]
Email = Annotated[str, Rule(format="email")]
Status = Annotated[int, Rule(minimum=100, maximum=999)]


@dataclass(frozen=True, kw_only=True)
class Meta:
    """What the job is called."""

    job_id: str = key(
        "Names the job in paths, URLs and roles. By default, the file's slug.", pattern="^[a-z0-9][a-z0-9._-]*$"
    )
    name: str = key("The name that people see. By default, the id.", minLength=1)
    description: str = key("Shown with the name.", "")
    tags: tuple[str, ...] = key("Shown with the name.", [])
    enabled: bool = key("False stops scheduled runs and Slack routing. Manual runs still work.", True)


@dataclass(frozen=True, kw_only=True)
class Auth:
    """Credentials, sent to internal hosts only."""

    basic_env: Variable | None = key("The environment variable that holds `user:password`.", None)
    headers_env: Mapping[HeaderName, Variable] = key(
        "Header names, each with the environment variable that holds its value.", {}
    )
    form_url: HttpUrl | None = key("The page with the site's sign-in form.", None)
    form_fields_env: Mapping[str, Variable] = key(
        "The names of that form's fields, each with the environment variable that holds its value.", {}
    )
    verify: bool = key("Whether a crawl is incomplete if its login makes no difference to any page.", True)


@dataclass(frozen=True, kw_only=True)
class Target:
    """The site."""

    base_url: HttpUrl = key("The site's address. Required.")
    start_urls: tuple[HttpUrl, ...] = key("Where the crawl starts, in place of `base_url`.", [])
    allowed_domains: tuple[str, ...] = key(
        "The internal hosts, as `host` or `host:port`. By default, that of `base_url`.", minItems=1
    )
    follow_subdomains: bool = key("Whether their subdomains are internal too.", False)
    scope: Literal["domains", "folder"] = key(
        "`domains` crawls all of the allowed domains. `folder` crawls at or below the folder where the start URL "
        "lands.",
        "domains",
    )
    auth: Auth


@dataclass(frozen=True, kw_only=True)
class InternalUrls:
    """For internal links."""

    keep_query: bool = key("False drops the query.", True)
    drop_parameters: tuple[Annotated[str, Rule(minLength=1)], ...] = key(
        "Query parameters to drop, by name. `*` matches any characters, as in `utm_*`.", []
    )
    keep_fragment: bool = key("False drops the fragment, so that it is not checked.", True)


@dataclass(frozen=True, kw_only=True)
class ExternalUrls:
    """For external links."""

    store_raw_href: bool = key(
        "Keep the `href` of a link to another host as the page wrote it. False stores the absolute URL in its "
        "place, with an empty path turned into `/`. The link itself is stored absolute either way.",
        True,
    )


@dataclass(frozen=True, kw_only=True)
class UrlNormalization:
    """When two URLs are the same."""

    internal: InternalUrls
    external: ExternalUrls


@dataclass(frozen=True, kw_only=True)
class CrawlTimeouts:
    """Time limits for a page."""

    navigation_seconds: float = key("Limit for loading it.", 20, exclusiveMinimum=0)
    network_idle_seconds: float = key("Limit for a rendered page's network to go quiet.", 4, exclusiveMinimum=0)
    playwright_wait_seconds: float = key("A fixed pause after a rendered page is quiet.", 0, minimum=0)


@dataclass(frozen=True, kw_only=True)
class CrawlIgnore:
    """Links that are never requested, internal or external. The lists are tried in this order."""

    url_schemes: tuple[str, ...] = key("Schemes, in any case.", ["mailto", "ftp", "tel", "javascript"])
    netloc_contains: tuple[str, ...] = key("Parts of `host:port`, in any case.", [])
    path_contains: tuple[str, ...] = key("Parts of the path, in exact case.", [])
    path_extensions: tuple[Annotated[str, Rule(format="extension")], ...] = key("Ends of the path, in any case.", [])
    fragment_contains: tuple[str, ...] = key("Parts of the fragment, in exact case.", [])


@dataclass(frozen=True, kw_only=True)
class Viewport:
    """The window's size."""

    width: int = key("In pixels.", 1366, minimum=320)
    height: int = key("In pixels.", 768, minimum=200)


@dataclass(frozen=True, kw_only=True)
class Browser:
    """The browser, for rendering and for link checks."""

    viewport: Viewport
    locale: str = key("The browser's language.", "en-US")
    timezone_id: str = key("The browser's time zone.", "UTC")
    headless: bool = key("False shows the window.", True)
    extra_http_headers: Mapping[HeaderName, HeaderValue] = key(
        "Headers for every request to an internal host, with or without the browser.", {}
    )
    storage_state_path: str | None = key("A Playwright state file with cookies, read if it exists.", None)
    persist_storage_state: bool = key("Whether that file is written at the end of a run.", False)
    block_request_netloc_contains: tuple[str, ...] = key(
        "The browser sends nothing to a host whose name holds one of these.",
        ["google-analytics.com", "googletagmanager.com"],
    )


@dataclass(frozen=True, kw_only=True)
class Observability:
    """What a run leaves behind to explain itself."""

    log_console: bool = key("Log the browser's console.", False)
    log_non_2xx_responses: bool = key("Log responses other than 2xx.", True)
    log_request_failures: bool = key("Log requests that got no response.", True)
    save_failure_screenshot: bool = key(
        "Keep a screenshot of a page that failed. For a 404 or 410, only if the browser is running already.", True
    )
    save_failure_html: bool = key("Keep the HTML of a page that failed.", False)


@dataclass(frozen=True, kw_only=True)
class Crawl:
    """How the site is read."""

    render_mode: Literal["auto", "never", "always", "playwright"] = key(
        "`auto` renders only the pages whose scripts add links. `playwright` means `always`.", "auto"
    )
    user_agent: HeaderValue = key(
        "Sent with page requests and link checks. `{version}` stands for blink's version.",
        "Mozilla/5.0 (compatible; blink/{version}; link checker)",
    )
    respect_robots: bool = key("Whether the site's robots.txt is obeyed.", True)
    read_families: tuple[Family, ...] = key("Families of addresses that are read whole, as a report names them.", [])
    drop_families: tuple[Family, ...] = key("Families of addresses that are never requested.", [])
    copy_families: tuple[Family, ...] = key("Families of pages that only repeat others. No link is blamed on them.", [])
    use_sitemaps: bool = key("Whether sitemaps add pages to the crawl.", True)
    allowed_extensions: tuple[Annotated[str, Rule(format="optional-extension")], ...] | None = key(
        'If set, only pages with these extensions are crawled, and others are only checked. `""` stands for no '
        "extension.",
        None,
    )
    request_delay_seconds: float = key("Pause before each page. With 0, the rate adapts to the server.", 0, minimum=0)
    requests_per_minute: float | None = key("Limit on all the requests of a run.", None, exclusiveMinimum=0)
    concurrency: int | None = key(
        "Open requests to the site. Null lets its response times decide, up to 100.", None, minimum=1, maximum=256
    )
    max_pages_per_run: int = key("Maximum pages in a run, failed ones included. 0 is no limit.", 0, minimum=0)
    max_depth: int | None = key("Maximum links between a start URL and a crawled page.", None, minimum=0)
    max_runtime_seconds: float | None = key(
        "The run stops after this time, and is marked incomplete.", None, exclusiveMinimum=0
    )
    max_response_bytes: int = key(
        "A larger page is cut short, and the run is marked incomplete.", 50000000, minimum=1024
    )
    retry_count: int = key("Retries for a page that does not load.", 2, minimum=0, maximum=10)
    url_normalization: UrlNormalization
    timeouts: CrawlTimeouts
    ignore: CrawlIgnore
    browser: Browser
    observability: Observability


@dataclass(frozen=True, kw_only=True)
class Content:
    """What is stored of each page."""

    history_keep: int = key("Copies kept of its text and HTML.", 5, minimum=1)
    extract_main_text: bool = key("Store its text, and show how it changes.", True)
    store_rendered_html: bool = key("Store its HTML.", False)
    main_text_extractor: Literal["trafilatura", "regex"] = key("What finds the main text.", "trafilatura")
    significant_change_threshold_percent: float = key(
        "A change of the text from this size on is significant.", 25, minimum=0, maximum=100
    )
    text_compare_max_chars: int = key("How much of each text is compared.", 100000, minimum=1000, maximum=2000000)


@dataclass(frozen=True, kw_only=True)
class Remap:
    """One change of address."""

    from_prefix: str = key("The start of the URL as linked.", required=True, minLength=1)
    to_prefix: str = key("What takes its place.", required=True, minLength=1)


@dataclass(frozen=True, kw_only=True)
class HostRule:
    """One rule."""

    match: str = key(
        "A glob on `host` or `host:port`. With `http://` before it, credentials may go there unencrypted.",
        required=True,
        minLength=1,
    )
    headers: Mapping[HeaderName, HeaderValue] = key("Headers for that host.", {})
    headers_env: Mapping[HeaderName, Variable] = key(
        "Header names, each with the environment variable that holds its value.", {}
    )
    concurrency: int | None = key("Maximum open requests.", None, minimum=1, maximum=256)
    requests_per_second: float | None = key("Maximum request rate.", None, exclusiveMinimum=0)
    accept_status: tuple[Status, ...] = key("Statuses that count as `ok`.", [])


@dataclass(frozen=True, kw_only=True)
class CheckIgnore:
    """Failures to ignore, after the request. The first match wins."""

    url_schemes: tuple[str, ...] = key("Schemes.", ["mailto", "tel", "javascript", "ftp"])
    http_status: tuple[Status, ...] = key("Statuses.", [])
    error_category: tuple[Literal["client", "server", "timeout", "connection", "other"], ...] = key(
        "Categories of failure.", []
    )
    error_message_contains: tuple[str, ...] = key("Parts of the message, in any case.", [])
    target_netloc_contains: tuple[str, ...] = key("Parts of `host:port`, in any case.", [])
    target_domain_equals: tuple[str, ...] = key("A whole `host` or `host:port`, in any case.", [])
    browser_engine_error_contains: tuple[str, ...] = key(
        "Parts of the browser's error, for a failure with no status.", []
    )


@dataclass(frozen=True, kw_only=True)
class RequestPolicy:
    """In the request."""

    keep_query: bool = key("False drops the query.", True)
    keep_fragment: bool = key("False drops the fragment, so that it is not checked.", True)


@dataclass(frozen=True, kw_only=True)
class ReportingPolicy:
    """In reports and alerts."""

    show_fragment: bool = key("False hides the fragment.", True)


@dataclass(frozen=True, kw_only=True)
class TargetUrlPolicy:
    """How an external URL is requested and shown."""

    request: RequestPolicy
    reporting: ReportingPolicy

    UNUSED: ClassVar = {"source": unused(enum=["external_raw"])}


@dataclass(frozen=True, kw_only=True)
class BrowserCheck:
    """Checks in the browser."""

    navigation_timeout_seconds: float = key("Limit for loading the page.", 10, exclusiveMinimum=0)
    network_idle_seconds: float = key("Limit for its network to go quiet.", 4, minimum=0)
    settle_wait_seconds: float = key("A fixed pause after it is quiet.", 0, minimum=0)
    wait_until: Literal["commit", "domcontentloaded"] = key("When the page counts as loaded.", "commit")
    accept_partial_success_on_navigation_timeout: bool = key(
        "A page that returned 2xx passes even if it never finishes loading.", True
    )
    restart_browser_every_n_checks: int = key("Checks between restarts of the browser. 0 is never.", 500, minimum=0)


@dataclass(frozen=True, kw_only=True)
class Preflight:
    """Downloads that pass with no browser."""

    enabled: bool = key("Whether to try HTTP first.", True)
    skip_playwright_path_extensions: tuple[Annotated[str, Rule(format="extension")], ...] = key(
        "Their extensions.", [".zip", ".pdf", ".tar", ".gz", ".tgz"]
    )
    skip_playwright_content_types: tuple[str, ...] = key(
        "Their content types.",
        [
            "application/zip",
            "application/x-zip-compressed",
            "application/octet-stream",
            "application/pdf",
            "application/x-tar",
            "application/gzip",
        ],
    )


@dataclass(frozen=True, kw_only=True)
class Hybrid:
    """When `http_then_playwright` uses the browser."""

    retry_playwright_http_status: tuple[Annotated[int, Rule(minimum=100, maximum=599)], ...] = key(
        "After these statuses.", [403, 429, 503]
    )
    retry_playwright_on_connection_error: bool = key("After a failed connection.", False)
    run_playwright_when_preflight_html: bool = key("For every HTML page that passed.", False)
    run_playwright_when_http_ok_unknown_type: bool = key("For a response that passed with no content type.", False)


@dataclass(frozen=True, kw_only=True)
class Tolerance:
    """How long a failure is tolerated before it is reported."""

    min_consecutive_failures: int = key("Failed runs in a row after which the link is reported.", 1, minimum=1)
    min_age_days: int = key(
        "Days after the first failure after which it is reported, whatever the count.", 0, minimum=0
    )


@dataclass(frozen=True, kw_only=True)
class ToleranceByCategory:
    """For each category of failure."""

    client: Tolerance = key("4xx, and a host name that does not exist.")
    server: Tolerance = key("5xx.", {"min_consecutive_failures": 2, "min_age_days": 2})
    timeout: Tolerance = key("No response in time.", {"min_consecutive_failures": 2, "min_age_days": 2})
    connection: Tolerance = key(
        "Connection, TLS and redirect faults.", {"min_consecutive_failures": 2, "min_age_days": 2}
    )
    other: Tolerance = key("All the rest.")


@dataclass(frozen=True, kw_only=True)
class Tolerances:
    """How long a link may fail before it is reported."""

    by_category: ToleranceByCategory


@dataclass(frozen=True, kw_only=True)
class LinkCheck:
    """How links are checked."""

    enabled: bool = key("False turns link checks off.", True)
    external: bool = key("False skips external links.", True)
    implementation: Literal["http_then_playwright", "http", "playwright"] = key(
        "`http_then_playwright` uses the browser only where HTTP cannot decide.", "http_then_playwright"
    )
    request_timeout_seconds: float = key("Limit for one request.", 10, exclusiveMinimum=0)
    retry_count: int = key("Retries after a temporary failure.", 2, minimum=0, maximum=10)
    concurrency: int = key("Maximum open requests to one external host.", 10, minimum=1, maximum=256)
    follow_redirects: bool = key("With false, a redirect passes as it is.", True)
    exclude: tuple[Regex, ...] = key("Regular expressions. A URL in which one is found is skipped.", [])
    allow_actions: tuple[Regex, ...] = key(
        "Regular expressions. A URL in which one is found is requested, with the credentials, though it looks like"
        " an action.",
        [],
    )
    allow_addresses: tuple[Annotated[str, Rule(format="network-or-host")], ...] = key(
        "Private networks (CIDR) or hosts that links may lead to.", []
    )
    remap: tuple[Remap, ...] = key("Links to check at another address.", [])
    find_moved: Literal["known", "all", "never"] = key(
        "Which dead links to search their host for. `known` is those whose page the job has seen.", "known"
    )
    archive: bool = key("Suggest an archived copy of a dead page.", False)
    cache_hours: float = key("How long an `ok` verdict on an external link is reused. 0 is never.", 1, minimum=0)
    hosts: tuple[HostRule, ...] = key("Rules for single hosts.", [])
    ignore: CheckIgnore
    target_url_policy: TargetUrlPolicy
    playwright: BrowserCheck
    preflight: Preflight
    hybrid: Hybrid
    write_json_report: bool = key("Write a JSON report of each check to the job's reports folder.", True)
    save_failure_screenshot: bool = key("Keep a screenshot of a link that failed in the browser.", False)
    tolerance: Tolerances

    UNUSED: ClassVar = {"consecutive_failures_before_alert": unused("See `tolerance`.", type="integer", minimum=1)}


@dataclass(frozen=True, kw_only=True)
class TrafficSource:
    """Priority by traffic."""

    file: str | None = key("An analytics export, CSV or JSON.", None)


@dataclass(frozen=True, kw_only=True)
class AssignRule:
    """A part of the site, and its owner."""

    path: str = key("The start of the path, such as `/blog/`.", required=True, format="url-path")
    to: Email = key("The owner's e-mail address.", required=True)


@dataclass(frozen=True, kw_only=True)
class Editing:
    """Who fixes links, and where."""

    edit_url: HttpUrl | None = key(
        "The address of a page's editor, with `{url}`, `{path}` or `{stem}`. With null, it is taken from the page.",
        None,
    )
    assign: tuple[AssignRule, ...] = key("Rules that assign alerts by the path of the page that holds the link.", [])


@dataclass(frozen=True, kw_only=True)
class Retention:
    """How much history is kept."""

    keep_runs: int | None = key("The number of runs to keep. With null, all.", None, minimum=1)


@dataclass(frozen=True, kw_only=True)
class Task:
    """When one kind of run starts."""

    enabled: bool = key("Whether the scheduler runs it.", True)
    mode: Literal["interval", "cron"] = key("How `expression` is read.", "interval")
    expression: str = key("An interval such as `6h30m`, or five cron fields.", "24h")
    jitter_seconds: int = key("Maximum random delay of a start.", 45, minimum=0)
    max_runtime_seconds: int = key("A run that lasts longer is stopped.", 7200, minimum=1)
    startup_delay_seconds: int = key("Wait after the scheduler starts.", 15, minimum=0)
    phase_offset_seconds: int = key("A further wait, to spread jobs out.", 0, minimum=0)


@dataclass(frozen=True, kw_only=True)
class MaintenanceWindow:
    """One window."""

    name: str = key("Shown in the log.", required=True)
    cron: str = key(
        "It covers each minute that this matches: `* 2-3 * * *` is two hours.", required=True, format="cron"
    )


@dataclass(frozen=True, kw_only=True)
class Schedule:
    """When the job runs."""

    timezone: str = key("The IANA zone of cron expressions.", "UTC", format="time-zone")
    overlap_policy: Literal["skip", "queue", "replace"] = key(
        "When a run is due while the last goes on: drop it, hold it, or stop the last.", "skip"
    )
    crawl: Task = key("When the crawl runs.")
    link_check: Task = key(
        "When the link check runs.",
        {"expression": "6h", "jitter_seconds": 30, "max_runtime_seconds": 3600, "startup_delay_seconds": 30},
    )
    maintenance_windows: tuple[MaintenanceWindow, ...] = key("Times at which no scheduled run starts.", [])


@dataclass(frozen=True, kw_only=True)
class EmailDestination:
    """People who are sent e-mail."""

    type: Literal["email"] = key("The kind of destination.")
    id: str = key("Its name in the alert history. By default, its type and place in the list, such as `email-1`.")
    enabled: bool = key("Whether it gets alerts.", True)
    to: tuple[Email, ...] = key("The addresses.", required=True, minItems=1)
    after_runs: bool = key("Send a mail after each run in which a link broke or was fixed.", True)
    weekly_digest: bool = key("Send a digest each Monday.", True)


@dataclass(frozen=True, kw_only=True)
class ActionAliases:
    """Emoji names, without colons."""

    ignore: str = key("Ignores the link.", "see_no_evil")
    claim: str = key("Claims it.", "bust_in_silhouette")
    on_hold: str = key("Puts it on hold.", "double_vertical_bar")
    resolve: str = key("Marks it as fixed.", "white_check_mark")
    retest: str = key("Checks it again.", "curly_loop")


@dataclass(frozen=True, kw_only=True)
class Lifecycle:
    """Handling an alert in its thread."""

    enabled: bool = key("Whether reactions and replies act on it.", False)
    post_alerts_via_bot: bool = key("Post as the bot, which threads need.", True)
    on_hold_default_days: int = key("Length of a hold.", 7, minimum=1)
    on_hold_max_days: int = key("Maximum hold.", 90, minimum=1)
    ignore_default_days: int = key("How long a link is ignored.", 30, minimum=1)
    ignore_allow_infinite: bool = key("Whether it may be ignored for good.", True)


@dataclass(frozen=True, kw_only=True)
class Reminders:
    """Reminders of links that stay broken."""

    enabled: bool = key("Whether to send them.", True)
    days_after_first_alert: tuple[Annotated[int, Rule(minimum=1)], ...] = key(
        "The days on which they are due.", [3, 7, 14], minItems=1
    )


@dataclass(frozen=True, kw_only=True)
class SlackDestination:
    """A Slack channel."""

    type: Literal["slack"] = key("The kind of destination.")
    id: str = key("Its name in the alert history. By default, its type and place in the list, such as `slack-1`.")
    enabled: bool = key("Whether it gets alerts.", True)
    channel_id: str = key("The channel's id.", "")
    webhook_env: str = key("The environment variable that holds an incoming webhook's URL.", "BLINK_SLACK_WEBHOOK_URL")
    bot_token_env: str = key("The environment variable that holds the bot's token.", "BLINK_SLACK_BOT_TOKEN")
    action_aliases: ActionAliases
    lifecycle: Lifecycle
    reminders: Reminders

    UNUSED: ClassVar = {
        "capabilities": unused_section(
            supports_threads=unused(type="boolean"),
            supports_reactions=unused(type="boolean"),
            supports_interactive_components=unused(type="boolean"),
        )
    }


@dataclass(frozen=True, kw_only=True)
class WebhookDestination:
    """A URL that is sent JSON."""

    type: Literal["webhook"] = key("The kind of destination.")
    id: str = key("Its name in the alert history. By default, its type and place in the list, such as `webhook-1`.")
    enabled: bool = key("Whether it gets alerts.", True)
    url_env: Variable = key("The environment variable that holds the URL.", "BLINK_WEBHOOK_URL")
    secret_env: Variable | None = key(
        "The environment variable that holds the secret with which each message is signed.", None
    )
    reminders: Reminders


Destination = SlackDestination | WebhookDestination | EmailDestination


@dataclass(frozen=True, kw_only=True)
class Notifications:
    """Alerts."""

    enabled: bool = key("Whether any are sent.", False)
    max_blinks_per_run: int = key("Maximum single alerts in a run. The rest go in one digest.", 10, minimum=1)
    crawl_summary_on_run: bool = key("Send a summary after each crawl.", False)
    slack_signing_secret_env: str = key(
        "The environment variable that holds Slack's signing secret.", "BLINK_SLACK_SIGNING_SECRET"
    )
    slack_app_token_env: Variable = key(
        "The environment variable that holds Slack's app-level token. If it is set, blink uses Socket Mode.",
        "BLINK_SLACK_APP_TOKEN",
    )
    destinations: tuple[Destination, ...] = key(
        "Where alerts go.", [{"type": "slack", "id": "slack-default", "enabled": False}]
    )


@dataclass(frozen=True, kw_only=True)
class JobSettings:
    """A blink job. It is laid over the defaults, so only `target.base_url` is needed."""

    job_version: Literal[1] = key("The version of this format.", 1)
    meta: Meta
    target: Target
    crawl: Crawl
    content: Content
    link_check: LinkCheck
    traffic: TrafficSource
    editing: Editing
    retention: Retention
    schedule: Schedule
    notifications: Notifications

    UNUSED: ClassVar = {
        "features": unused_section(
            ref_counters=unused(type="array", items={"type": "string"}),
            netlocs_counted=unused(type="array", items={"type": "string"}),
        )
    }


@dataclass(frozen=True, kw_only=True)
class Job(JobSettings):
    """A job's complete and valid settings, and where they came from."""

    path: Path | None  # None for a job made from flags
    slug: str
    root: Path  # the jobs root, which holds the data folder
    site_is_trusted: bool  # False if a file that nobody named chose the site, which then opens no private network
