"""The options that are both flags and keys of the YAML file."""

import argparse

from blink.documents.generators.registry import CONFIG_PREFIXES
from blink.job.formats import FORMATS
from blink.options import Option, checked_by, duration, one_of, positive_duration, whole_number

GENERATOR_NAMES = ("auto", *sorted(CONFIG_PREFIXES), "github")


def _header(text: str) -> tuple[str, str]:
    name, colon, value = (part.strip() for part in text.partition(":"))
    try:
        FORMATS["header-name"](name if colon else "")
        FORMATS["header-value"](value)
    except ValueError:
        # The text may be a secret, so the message does not repeat it.
        raise argparse.ArgumentTypeError("expected 'Name: value' on one line") from None
    return name, value


def _credentials(text: str) -> str:
    if ":" not in text:
        raise argparse.ArgumentTypeError("expected USER:PASSWORD, with a colon")
    return text


def _login_field(text: str) -> tuple[str, str]:
    name, _, variable = text.rpartition("=")
    try:
        FORMATS["variable"](variable if name else "")
    except ValueError:
        raise argparse.ArgumentTypeError("expected NAME=VARIABLE, with a variable's name and not its value") from None
    return name, variable


def _extensions(text: str) -> list[str]:
    names = (name.strip().lower().lstrip("*.") for name in text.split(","))
    return [name and f".{name}" for name in names]


CHECK_OPTIONS = (
    Option("timeout", "--timeout", "DURATION", "limit for one request: seconds, or 500ms, 1m30s", positive_duration),
    Option(
        "allow_external",
        "-e --allow-external",
        "",
        "check external links (the default)",
        kind="switch",
        off=("--no-external", False, "skip external links"),
    ),
    Option(
        "exclude",
        "--exclude",
        "REGEX",
        "skip the URLs in which this is found; may be repeated",
        checked_by(FORMATS["regex"]),
        "list",
    ),
    Option(
        "allow_actions",
        "--allow-action",
        "REGEX",
        "request the URLs in which this is found, though they look like actions; may be repeated",
        checked_by(FORMATS["regex"]),
        "list",
    ),
    Option(
        "render",
        "--render",
        "auto|never|always",
        "when to use a browser (default: auto)",
        one_of(("auto", "never", "always")),
    ),
    Option(
        "cache_path",
        "--cache",
        "FILE",
        "where working external links are remembered for a day",
        off=("--no-cache", "", "request every link again, and remember nothing"),
    ),
    Option("remap", "--remap", "FROM TO", "check the links that start with FROM at TO; may be repeated", kind="pairs"),
    Option(
        "allow_addresses",
        "--allow-address",
        "NETWORK",
        "let links lead to this private host or CIDR network; may be repeated",
        checked_by(FORMATS["network-or-host"]),
        "list",
    ),
    Option("find_moved", "--find-moved", "", "look on its host for where each dead page went", kind="switch"),
    Option("archive", "--archive", "", "suggest an archived copy of a dead page", kind="switch"),
    Option("user_agent", "--user-agent", "TEXT", "the User-Agent header", checked_by(FORMATS["header-value"])),
)
CRAWL_OPTIONS = (
    Option(
        "workers",
        "--workers",
        "N",
        "open requests to the site (default: its response times decide, up to 100)",
        whole_number(1, 256),
    ),
    Option("max_links", "--max-pages --max-links", "N", "most pages to crawl; 0 is no limit", whole_number(0)),
    Option("max_depth", "--max-depth", "N", "most links away from the start URL; -1 is no limit", whole_number(-1)),
    Option("requests_per_minute", "--rpm", "N", "most requests in a minute; 0 is no limit", whole_number(0)),
    Option(
        "allowed_extensions",
        "--allow-ext",
        "EXTS",
        "crawl only pages with these extensions, as in .html,.htm, where an empty entry stands for no extension",
        _extensions,
        "list",
    ),
    Option("ignore_robots", "--ignore-robots", "", "crawl what robots.txt forbids", kind="switch"),
    Option("headers", "--header", "HEADER", "send 'Name: value' to the site; may be repeated", _header, "list"),
    Option("basic_auth", "--basic-auth", "USER:PASSWORD", "log in to the site (or set BLINK_BASIC_AUTH)", _credentials),
    Option("storage_state", "--storage-state", "FILE", "a Playwright state file with the cookies of a session"),
    Option("login_url", "--login-url", "URL", "sign in through the form on this page", checked_by(FORMATS["http-url"])),
    Option(
        "login_fields",
        "--login-field",
        "NAME=VARIABLE",
        "fill in this field of that form from an environment variable; may be repeated",
        _login_field,
        "list",
    ),
    Option(
        "verify_login",
        "--verify-login",
        "",
        "end as incomplete if the login makes no difference to any page (the default)",
        kind="switch",
        off=("--no-verify-login", False, "accept credentials that make no difference"),
    ),
    Option(
        "read_families",
        "--read-family",
        "FAMILY",
        "read all of a family of addresses, as the report names it; may be repeated",
        checked_by(FORMATS["family"]),
        "list",
    ),
    Option(
        "copy_families",
        "--copy-family",
        "FAMILY",
        "blame no link on a family of pages, which only repeat others; may be repeated",
        checked_by(FORMATS["family"]),
        "list",
    ),
    Option(
        "drop_families",
        "--drop-family",
        "FAMILY",
        "request none of a family of addresses; may be repeated",
        checked_by(FORMATS["family"]),
        "list",
    ),
    Option("markdown_dir", "--markdown-dir", "DIR", "save each page's text here, as Markdown"),
)
HEALTHCHECK_OPTIONS = (
    Option("healthcheck", "--healthcheck", "", "probe the URL alone, and print the result as JSON", kind="switch"),
    Option("healthcheck_file", "--healthcheck-file", "FILE", "probe the URLs in this file, one on each line"),
    Option(
        "healthcheck_interval",
        "--healthcheck-interval",
        "DURATION",
        "probe again after this time, until a probe fails",
        duration,
    ),
)
DOCUMENT_OPTIONS = (
    Option("root", "--root", "DIR", "where links that start with / lead"),
    Option("site_url", "--site-url", "URL", "where the root is published; links there are checked on disk"),
    Option(
        "generator",
        "--generator",
        "NAME",
        f"whose rules apply: {', '.join(GENERATOR_NAMES)} (default: auto)",
        one_of(GENERATOR_NAMES),
    ),
    Option(
        "exclude_paths",
        "--exclude-path",
        "PATTERN",
        "leave out these files and folders, named as in .gitignore; may be repeated",
        kind="list",
    ),
)
FILE_ONLY_OPTIONS = (
    Option("start_url", "", "", "where to start, if the command names no URL"),
    Option("hosts", "", "", "rules for single hosts, as in a job's link_check.hosts"),
)
ALL_OPTIONS = CHECK_OPTIONS + CRAWL_OPTIONS + HEALTHCHECK_OPTIONS + DOCUMENT_OPTIONS + FILE_ONLY_OPTIONS
