"""What `blink scan` is to do: its flags, over its YAML file, over the defaults."""

import argparse
import os
from base64 import b64encode
from dataclasses import dataclass
from pathlib import Path
from typing import Self
from urllib.parse import unquote

from ada_url import URL

from blink.cli.check_options import CheckOptions, add_check_options, without_unset
from blink.cli.option_table import CRAWL_OPTIONS, HEALTHCHECK_OPTIONS
from blink.cli.report_options import add_sources_option
from blink.errors import BlinkError
from blink.job.defaults import Settings
from blink.job.durations import format_duration
from blink.job.model import Job
from blink.job.start_url import start_url_from
from blink.links.redact import redact_settings
from blink.options import add_options


def add_scan_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("start_url", nargs="?", metavar="START-URL", help="crawl at and below this URL's folder")
    add_check_options(parser)
    parser.add_argument("--print-config", action="store_true", help="print the options in force as YAML, and exit")
    add_sources_option(parser)
    add_options(parser, "crawling", CRAWL_OPTIONS)
    add_options(parser, "health check", HEALTHCHECK_OPTIONS)


@dataclass(frozen=True)
class ScanConfig:
    """The job and the outputs of one scan."""

    job: Job  # its base URL is "" only with `--print-config` or a `healthcheck_file`
    cache_path: Path | None  # None if the cache is turned off
    markdown_dir: Path | None
    healthcheck: bool
    healthcheck_file: Path | None
    healthcheck_interval: float  # seconds; 0 probes once
    options: CheckOptions

    @classmethod
    def from_args(cls, args: argparse.Namespace) -> Self:
        options = CheckOptions.from_args(args)
        given = options.given
        healthcheck = given.get("healthcheck", bool(given.get("healthcheck_file"))) or bool(args.healthcheck_file)
        config = cls(
            job=options.job(_crawl_settings(args, options)),
            cache_path=options.cache_path,
            markdown_dir=options.path("markdown_dir"),
            healthcheck=healthcheck,
            healthcheck_file=options.path("healthcheck_file"),
            healthcheck_interval=given.get("healthcheck_interval", 0),
            options=options,
        )
        if args.healthcheck_interval and not healthcheck:
            raise BlinkError("--healthcheck-interval needs --healthcheck.")
        if not args.print_config:
            config._check_ready()
        return config

    def _check_ready(self) -> None:
        if not self.job.target.base_url and not (self.healthcheck and self.healthcheck_file):
            raise BlinkError("give the URL to start from, as in: blink scan https://example.org/")
        if (state := self.options.path("storage_state")) and not state.is_file():
            raise BlinkError(f"--storage-state: there is no file {state}.")
        if self.markdown_dir and self.markdown_dir.exists() and not self.markdown_dir.is_dir():
            raise BlinkError(f"--markdown-dir: {self.markdown_dir} is a file. Name a folder.")

    def as_yaml(self) -> str:
        """Return the options in force, as a file that `--config` reads. Secrets are masked."""
        import yaml

        crawl, link_check, auth = self.job.crawl, self.job.link_check, self.job.target.auth
        options = {
            "start_url": self.job.target.base_url,
            "allow_external": link_check.external,
            "workers": crawl.concurrency,
            # Unless it is given, pages and links have different ones.
            "timeout": format_duration(timeout) if (timeout := self.options.given.get("timeout")) else None,
            "max_links": crawl.max_pages_per_run,
            "max_depth": -1 if crawl.max_depth is None else crawl.max_depth,
            "requests_per_minute": crawl.requests_per_minute or 0,
            "allowed_extensions": list(crawl.allowed_extensions or ()),
            "ignore_robots": not crawl.respect_robots,
            "cache_path": str(self.cache_path or ""),
            "markdown_dir": str(self.markdown_dir or ""),
            "healthcheck": self.healthcheck,
            "healthcheck_file": str(self.healthcheck_file or ""),
            "healthcheck_interval": format_duration(self.healthcheck_interval),
            "render": crawl.render_mode,
            "user_agent": crawl.user_agent,
            "exclude": list(link_check.exclude),
            "allow_actions": list(link_check.allow_actions),
            "headers": dict(crawl.browser.extra_http_headers),
            "storage_state": crawl.browser.storage_state_path or "",
            "login_url": auth.form_url,
            "login_fields": [f"{name}={variable}" for name, variable in auth.form_fields_env.items()],
            "verify_login": auth.verify,
            "read_families": list(crawl.read_families),
            "copy_families": list(crawl.copy_families),
            "drop_families": list(crawl.drop_families),
            "remap": [vars(rule) for rule in link_check.remap],
            "allow_addresses": list(link_check.allow_addresses),
            "find_moved": link_check.find_moved == "all",
            "archive": link_check.archive,
            "hosts": self.options.given.get("hosts", []),
        }
        return yaml.safe_dump(redact_settings(options), sort_keys=False, width=120)


def _crawl_settings(args: argparse.Namespace, options: CheckOptions) -> Settings:
    given = options.given
    base_url, in_url = _split_credentials(start_url_from(given["start_url"])) if given.get("start_url") else (None, "")
    headers = dict(given.get("headers", []))
    by_header = any(name.lower() == "authorization" for name, _ in args.headers or [])
    standing = None if by_header else os.environ.get("BLINK_BASIC_AUTH") or given.get("basic_auth")
    if login := args.basic_auth or in_url or standing:
        if ":" not in login:
            raise BlinkError("BLINK_BASIC_AUTH: expected USER:PASSWORD, with a colon.")
        headers = {name: value for name, value in headers.items() if name.lower() != "authorization"}
        headers["Authorization"] = f"Basic {b64encode(os.fsencode(login)).decode()}"
    depth = given.get("max_depth")
    crawl = {
        "concurrency": given.get("workers"),
        "max_pages_per_run": given.get("max_links"),
        "max_depth": None if depth == -1 else depth,
        "requests_per_minute": given.get("requests_per_minute") or None,
        "allowed_extensions": [name for names in given.get("allowed_extensions", []) for name in names] or None,
        "respect_robots": False if given.get("ignore_robots") else None,
        "read_families": given.get("read_families"),
        "copy_families": given.get("copy_families"),
        "drop_families": given.get("drop_families"),
        "browser": {"extra_http_headers": headers, "storage_state_path": given.get("storage_state")},
    }
    fields = dict(given.get("login_fields", []))
    auth = {"form_url": given.get("login_url"), "form_fields_env": fields, "verify": given.get("verify_login")}
    return without_unset({"target": {"base_url": base_url, "scope": "folder", "auth": auth}, "crawl": crawl})


def _split_credentials(address: str) -> tuple[str, str]:
    """Take the login out of the start URL, or it would be in every relative link of the report."""
    url = URL(address)
    login = f"{unquote(url.username)}:{unquote(url.password)}" if url.username or url.password else ""
    url.username = url.password = ""
    return url.href, login
