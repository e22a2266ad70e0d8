"""The options that every command which checks links shares."""

import argparse
import json
import os
from collections.abc import Collection, Mapping
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, Self

from blink.cli.option_table import ALL_OPTIONS, CHECK_OPTIONS, DOCUMENT_OPTIONS
from blink.compat import linkcheck
from blink.errors import BlinkError
from blink.job.defaults import Settings, overlay
from blink.job.load import job_from
from blink.job.model import Job
from blink.options import add_options
from blink.util.files import stays_inside

CACHE_HOURS = 24
REPOSITORY_CONFIG = "blink.yaml"
GITHUB_TOKEN = "BLINK_GITHUB_TOKEN"
_GITHUB_HOSTS = ("github.com", "api.github.com")
_GITHUB_PACE = {"concurrency": 2, "requests_per_second": 2}


def add_check_options(
    parser: argparse.ArgumentParser,
    for_job: bool = False,
    without: Collection[str] = (),
    reads_default: bool = True,
    default_name: str = linkcheck.CONFIG_NAME,
) -> None:
    """Add the flags for checking, less the keys in `without`. A command `for_job` reads no file unless told to."""
    options = [option for option in CHECK_OPTIONS if option.key not in without]
    add_options(parser, "checking", [option for option in options if not (for_job and option.key == "cache_path")])
    if for_job and "cache_path" not in without:
        parser.add_argument(
            "--no-cache", dest="cache_path", action="store_const", const="", help="request every link again"
        )
    only_named = for_job or not reads_default
    default = "" if only_named else f" (default: {default_name}, if there is one; '' reads none)"
    parser.add_argument(
        "-c", "--config", default="" if only_named else None, metavar="FILE", help=f"a YAML file of options{default}"
    )


@dataclass(frozen=True)
class CheckOptions:
    """The options in force, from the flags and the options file."""

    given: Mapping[str, Any]  # by YAML key: the flags, over the file
    found_keys: Collection[str] = ()  # those that come from a file which nobody named
    folders: Mapping[str, Path] = field(default_factory=dict)  # from which the file's paths are taken, by key

    @classmethod
    def from_args(cls, args: argparse.Namespace, for_files: bool = False) -> Self:
        """Read the flags, and the options file that they name or that is found. `for_files`, that is blink.yaml."""
        flags = {option.key: value for option in ALL_OPTIONS if (value := getattr(args, option.key, None)) is not None}
        if args.config is None:
            path = find_in_repository(REPOSITORY_CONFIG) if for_files else Path(linkcheck.CONFIG_NAME)
            options = cls._with_found_file(flags, path, for_files) if path and path.is_file() else cls(flags)
        else:
            options = cls._with_named_file(flags, Path(args.config), for_files) if args.config else cls(flags)
        if options.cache_path and options.cache_path.is_dir():
            raise BlinkError(f"--cache: {options.cache_path} is a folder. Name a file.")
        if not all(start and end for start, end in options.given.get("remap", [])):
            raise BlinkError("--remap: FROM and TO are the starts of URLs, and neither may be empty.")
        return options

    @classmethod
    def _with_named_file(cls, flags: dict[str, Any], path: Path, for_files: bool) -> Self:
        in_file = _file_options(path, flags, for_files)
        return cls(in_file | flags, (), dict.fromkeys(in_file.keys() & {"root", "exclude_paths"}, path.parent))

    @classmethod
    def _with_found_file(cls, flags: dict[str, Any], path: Path, for_files: bool) -> Self:
        from blink.cli.found_config import check_found_config

        if not stays_inside(path, path.parent):
            raise BlinkError(f"{path} is a link that leads out of this folder. To use it: --config {path}")
        in_file = _file_options(path, flags, for_files)
        check_found_config(path, in_file, flags)
        return cls(in_file | flags, in_file.keys(), dict.fromkeys(in_file, path.parent))

    @property
    def cache_path(self) -> Path | None:
        """The cache file, or None if the cache is turned off."""
        if "cache_path" in self.given:
            return self.path("cache_path")
        return Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache").expanduser() / "blink" / "verdicts.json"

    def path(self, key: str) -> Path | None:
        return self.folders.get(key, Path()) / Path(self.given[key]).expanduser() if self.given.get(key) else None

    def job(self, settings: Mapping[str, Any] | None = None) -> Job:
        """Build the job of a command that has no job file. It stores no pages and takes no screenshots."""
        base = {
            "crawl": {"observability": {"save_failure_screenshot": False}},
            "content": {"extract_main_text": False},
            "link_check": {"cache_hours": CACHE_HOURS, "write_json_report": False},
        }
        with_token = replace(self, given={**self.given, "hosts": _with_github_token(self.given.get("hosts", []))})
        job = job_from(overlay(base, settings or {}, with_token.overrides()))
        return replace(job, site_is_trusted={"start_url", "healthcheck_file"}.isdisjoint(self.found_keys))

    def overrides(self, job: Job | None = None) -> Settings:
        """The job settings that the options change, for `load_job`. With `job`, its own rules stay, after the new."""
        given, timeout = self.given, self.given.get("timeout")
        rules = {
            "exclude": given.get("exclude"),
            "allow_actions": given.get("allow_actions"),
            "allow_addresses": given.get("allow_addresses"),
            "remap": [{"from_prefix": start, "to_prefix": end} for start, end in given.get("remap", [])],
            "hosts": given.get("hosts"),
        }
        own = _json_form(asdict(job.link_check)) if job else {}
        link_check = {
            **{key: new + own.get(key, []) for key, new in rules.items() if new},
            "external": given.get("allow_external"),
            "find_moved": "all" if given.get("find_moved") else None,
            "archive": given.get("archive"),
            "cache_hours": None if self.cache_path else 0,
            "implementation": "http" if given.get("render") == "never" else None,
            "request_timeout_seconds": timeout,
            "playwright": {"navigation_timeout_seconds": timeout},
        }
        crawl = {
            "render_mode": given.get("render"),
            "user_agent": given.get("user_agent"),
            "timeouts": {"navigation_seconds": timeout},
        }
        return without_unset({"crawl": crawl, "link_check": link_check})


def _file_options(path: Path, flags: Mapping[str, Any], for_files: bool) -> dict[str, Any]:
    """Return the options of a file that the command uses, and that no flag overrides."""
    from blink.cli.config_file import read_config

    for_documents = {"hosts", *(option.key for option in CHECK_OPTIONS + DOCUMENT_OPTIONS)}
    in_file = {key: value for key, value in read_config(path).items() if key not in flags}
    return {key: value for key, value in in_file.items() if key in for_documents} if for_files else in_file


def find_in_repository(*names: str) -> Path | None:
    """Return the nearest file with one of some names at or above the working folder, within its repository."""
    for depth, folder in enumerate((Path.cwd(), *Path.cwd().parents)):
        if name := next((name for name in names if (folder / name).is_file()), None):
            return Path(*[".."] * depth, name)
        if (folder / ".git").exists():
            break
    return None


def _with_github_token(rules: list[Settings]) -> list[Settings]:
    """Put a rule for GitHub's own hosts first, if there is a token. The user's rule for such a host keeps its pace."""
    if not os.environ.get(GITHUB_TOKEN, "").strip():
        return rules
    headers = {"Authorization": f"Bearer {os.environ[GITHUB_TOKEN].strip()}"}
    own = {rule["match"].lower(): rule for rule in reversed(rules)}
    added = (own.get(host, {"match": host, **_GITHUB_PACE}) for host in _GITHUB_HOSTS)
    return [*({**rule, "headers": headers | rule.get("headers", {})} for rule in added), *rules]


def without_unset(settings: Settings) -> Settings:
    kept = {key: without_unset(value) if isinstance(value, dict) else value for key, value in settings.items()}
    return {key: value for key, value in kept.items() if value not in (None, {})}


def _json_form(settings: Settings) -> Settings:
    """Return the settings with lists in place of the model's tuples."""
    plain: Settings = json.loads(json.dumps(settings))
    return plain
