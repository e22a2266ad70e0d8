"""Maps salted's flags and settings onto the options of `blink files`."""

import argparse
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self
from urllib.parse import quote

from blink.cli.check_options import CheckOptions, without_unset
from blink.cli.report_options import ReportOptions
from blink.compat.salted_config import (
    BUILT_IN_TEMPLATES,
    CONFIG_NAME,
    PATH_KEYS,
    cache_path_for,
    check_inside,
    read_settings,
    url_patterns,
)
from blink.documents.files.paths import absolute
from blink.documents.formats.registry import EXTENSIONS
from blink.job.formats import FORMATS
from blink.job.model import Job
from blink.options import Option, add_options, checked_by, duration, one_of, positive_duration, switch, whole_number
from blink.reports.model import Report

_FILE_TYPES = {name: (name,) for name in EXTENSIONS} | {
    "supported": tuple(EXTENSIONS),
    "markdown": ("markdown", "mdx"),
    "tex": ("tex", "bibtex"),
}
_MAX_FOR_ONE_HOST = 10  # salted spreads its workers over all hosts, so its users ask for far more


def _file_types(text: str) -> tuple[str, ...]:
    return _FILE_TYPES[one_of(_FILE_TYPES)(text)]


def _workers(text: str) -> int:
    return 0 if text.lower() == "automatic" else min(whole_number(1)(text), _MAX_FOR_ONE_HOST)


_OPTIONS = (
    Option("searchpath", "-i --searchpath", "PATH", "a file or folder to check"),
    Option("file_types", "--file_types", "TYPE", f"read only these: {', '.join(_FILE_TYPES)}", _file_types),
    Option("num_workers", "-w --num_workers", "N", "most open requests to a host, up to 10; or automatic", _workers),
    Option("raise_for_dead_links", "--raise_for_dead_links", "BOOL", "False exits with 0 despite broken links", switch),
    Option("user_agent", "--user_agent", "TEXT", "as --user-agent", checked_by(FORMATS["header-value"])),
    Option("ignore_urls", "--ignore_urls", "URLS", "skip these URLs, with commas between them", url_patterns),
    Option("domain_delay", "--domain_delay", "SECONDS", "least time between two requests to a host", duration),
    Option("cache_file", "--cache_file", "FILE", "as --cache"),
    Option(
        "dont_check_again_within_hours",
        "--dont_check_again_within_hours",
        "HOURS",
        "how long the cache vouches for a working link (default: 24)",
        whole_number(0, 1_000_000),
    ),
    Option("template_searchpath", "--template_searchpath", "DIR", "the folder that holds the template"),
    Option("template_name", "--template_name", "NAME", "a Jinja2 template written for salted"),
    Option("write_to", "--write_to", "FILE", "as --output; cli is standard output"),
    Option("base_url", "--base_url", "URL", "show each file under this address, in place of the folder checked"),
)
_PARSERS = {option.key: option.parse for option in _OPTIONS} | {"timeout": positive_duration}


def add_salted_options(parser: argparse.ArgumentParser) -> None:
    config = Option("salted_config", "--salted-config", "FILE", f"default: {CONFIG_NAME}, if there is one; '' is none")
    add_options(parser, "as in salted", (*_OPTIONS, config))


@dataclass(frozen=True)
class Salted:
    """The salted options of one run of `blink files`."""

    given: Mapping[str, Any]  # the flags, over the file
    found_keys: Collection[str] = ()  # those that come from a file which nobody named

    @classmethod
    def from_args(cls, args: argparse.Namespace) -> Self:
        is_found = args.salted_config is None and Path(CONFIG_NAME).is_file()
        name = CONFIG_NAME if is_found else args.salted_config
        if is_found:
            check_inside("the file", Path(name), Path.cwd())
        in_file = dict(read_settings(Path(name), _PARSERS)) if name else {}
        flags = {key: value for key in _PARSERS if (value := getattr(args, key)) is not None}
        found_keys = in_file.keys() - flags.keys() if is_found else set()
        for key in PATH_KEYS:
            if key in found_keys:
                check_inside(key, Path(in_file[key]), Path.cwd())
        return cls(in_file | flags, found_keys)

    def fill_in(self, args: argparse.Namespace) -> None:
        """Set those of blink's own options that the command line leaves open."""
        given = self.given
        args.paths = [*args.paths, *filter(None, [args.searchpath])] or [given.get("searchpath", ".")]
        args.timeout, args.user_agent = given.get("timeout"), given.get("user_agent")
        if args.cache_path is None and "cache_file" in given:
            args.cache_path = cache_path_for(Path(given["cache_file"]).expanduser())
        if args.output is None and given.get("write_to", "cli") != "cli":
            args.output = given["write_to"]
        if given.get("raise_for_dead_links") is False and args.fail_on == "any":
            args.fail_on = "never"
        if not args.template:
            args.format = args.format or BUILT_IN_TEMPLATES.get(given.get("template_name", ""))

    @property
    def formats(self) -> Sequence[str]:
        return tuple(self.given.get("file_types", EXTENSIONS))

    def checking(self, options: CheckOptions) -> CheckOptions:
        given = dict(options.given)
        given["exclude"] = [*given.get("exclude", ()), *self.given.get("ignore_urls", ())]
        if delay := self.given.get("domain_delay"):
            given["hosts"] = [*given.get("hosts", ()), {"match": "*", "requests_per_second": 1 / delay}]
        return replace(options, given=given)

    def job(self, options: CheckOptions) -> Job:
        hours, workers = self.given.get("dont_check_again_within_hours"), self.given.get("num_workers") or None
        return options.job(without_unset({"link_check": {"cache_hours": hours, "concurrency": workers}}))

    def reporting(self, args: argparse.Namespace, options: ReportOptions) -> ReportOptions:
        name = self.given.get("template_name")
        if not name or args.format or args.template:
            return options
        from blink.compat.salted_template import SaltedTemplate

        folder = Path(self.given.get("template_searchpath", "."))
        is_found = "template_name" in self.found_keys or "template_searchpath" in self.found_keys
        if is_found and not Path(name).is_absolute():
            check_inside("template_name", folder / name, folder)
        template = SaltedTemplate(folder / name, confined=is_found)
        return replace(options, template=template.write, max_sources=1_000_000_000)  # it lists by file

    def show_published_paths(self, report: Report, paths: Sequence[str], top: str) -> None:
        if not (base_url := self.given.get("base_url")):
            return
        folders = [path if path.is_dir() else path.parent for path in (Path(absolute(typed)) for typed in paths)]
        for link in report.links:
            for index, source in enumerate(link.sources):
                page = Path(absolute(Path(top, source.page)))
                inside = next((page.relative_to(f) for f in folders if page.is_relative_to(f)), Path(page.name))
                link.sources[index] = source._replace(page=f"{base_url.rstrip('/')}/{quote(bytes(inside))}")
