"""blink's Python API.

Twisted's reactor runs only once in a process, and never inside another event loop. So each call runs blink in a
process of its own, which also leaves the caller's signal handlers, logging and limits as they are.
"""

import json
import os
import subprocess
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, TypedDict, Unpack

from blink.errors import BlinkError
from blink.links.verdicts import Reason, Redirect, Verdict, WarningCode
from blink.model.pages import Source
from blink.model.runs import UnreadFamily
from blink.util.subprocesses import ErrorFile, start_module

Location = str | os.PathLike[str]

_REPEATED_FLAGS = {"allow_addresses": "allow_address", "allow_actions": "allow_action"}


class Options(TypedDict, total=False):
    """The options of every API call. Each is the command line's option of that name."""

    timeout: float
    external: bool
    exclude: Sequence[str]
    allow_actions: Sequence[str]
    allow_addresses: Sequence[str]
    remap: Mapping[str, str]
    render: Literal["auto", "never", "always"]
    user_agent: str
    cache: Location | bool
    config: Location


@dataclass(frozen=True)
class Link:
    """One checked link, with its verdict and where it occurs."""

    url: str
    verdict: Verdict
    reason: Reason | None
    message: str
    http_status: int | None
    final_url: str
    internal: bool
    redirects: tuple[Redirect, ...]
    warnings: tuple[WarningCode, ...]
    suggestion: str | None
    source_count: int
    sources: tuple[Source, ...]


@dataclass(frozen=True)
class Result:
    """The links that a call checked, and whether it was complete."""

    links: tuple[Link, ...]  # all of them, whatever their verdict
    pages: int
    incomplete: tuple[str, ...]  # why the run did not see everything
    unread: tuple[UnreadFamily, ...] = ()  # the families of addresses that a scan left unread

    @property
    def broken(self) -> list[Link]:
        return [link for link in self.links if link.verdict is Verdict.BROKEN]

    @property
    def unverified(self) -> list[Link]:
        return [link for link in self.links if link.verdict is Verdict.UNVERIFIED]

    @property
    def complete(self) -> bool:
        return not self.incomplete

    @property
    def ok(self) -> bool:
        return self.complete and not self.broken


def check_files(
    paths: Location | Iterable[Location],
    *,
    root: Location | None = None,
    site_url: str | None = None,
    slugs: Literal["github", "mkdocs", "pandoc"] = "github",
    changed_since: str | None = None,
    generator: str | None = None,
    exclude_paths: Iterable[str] = (),
    sources: Location | None = None,
    **options: Unpack[Options],
) -> Result:
    """Check the links in documents, as `blink files` does."""
    named = [os.fspath(path) for path in ([paths] if isinstance(paths, str | os.PathLike) else paths)]
    if not named:
        return Result((), 0, ())
    own = {"root": root, "site_url": site_url, "slugs": slugs, "changed_since": changed_since, "salted_config": ""}
    sites = {"generator": generator, "exclude_path": exclude_paths, "sources": sources}
    return _run(["blink", "files", *_flags({**own, **sites}, options), "--", *named])


def check_urls(urls: str | Iterable[str], **options: Unpack[Options]) -> Result:
    """Check URLs. The result has one link for each distinct URL, in the order and the spelling given."""
    given = list(dict.fromkeys([urls] if isinstance(urls, str) else urls))
    result = _run(["blink.cli.url_check", *_flags({}, options)], json.dumps(given))
    by_url = {link.url: link for link in result.links}
    return replace(result, links=tuple(by_url[url] for url in given))


def scan(
    url: str,
    *,
    max_pages: int | None = None,
    max_depth: int | None = None,
    workers: int | None = None,
    ignore_robots: bool = False,
    read_families: Iterable[str] = (),
    drop_families: Iterable[str] = (),
    **options: Unpack[Options],
) -> Result:
    """Crawl a site at and below the URL's folder, as `blink scan` does."""
    own = {"max_pages": max_pages, "max_depth": max_depth, "workers": workers, "ignore_robots": ignore_robots}
    families = {"read_family": read_families, "drop_family": drop_families}
    return _run(["blink", "scan", *_flags({**own, **families}, options), "--", url])


def _flags(own: Mapping[str, object], options: Options) -> Iterator[str]:
    if unknown := options.keys() - Options.__annotations__.keys():
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
    yield from ("--all", "--format=json")
    for name, value in {"config": "", **own, **options}.items():
        flag = _REPEATED_FLAGS.get(name, name).replace("_", "-")
        match value:
            case bool() if name in ("external", "cache"):
                yield from [] if value else [f"--no-{flag}"]
            case bool() | None:
                yield from [f"--{flag}"] if value else []
            case Mapping():
                yield from (word for pair in value.items() for word in (f"--{flag}", *pair))
            case Iterable() if not isinstance(value, str):
                yield from (f"--{flag}={item}" for item in value)
            case _:
                yield f"--{flag}={value}"


def _run(words: list[str], given: str = "") -> Result:
    pipe = subprocess.PIPE
    with ErrorFile() as errors, start_module(*words, errors=errors, stdin=pipe, stdout=pipe, stderr=pipe) as process:
        try:
            output, log = process.communicate(given.encode())
        except BaseException:
            process.kill()
            raise
        error = errors.message() or log.decode(errors="replace").strip()
    try:
        report = json.loads(output)
    except ValueError:
        raise BlinkError(error or f"blink ended with status {process.returncode}.") from None
    summary = report["summary"]
    incomplete = tuple(entry["message"] for entry in summary["incomplete"])
    unread = tuple(UnreadFamily(**family) for family in report["unread"])
    return Result(tuple(map(_link, report["links"])), summary["pages"], incomplete, unread)


def _link(found: dict[str, Any]) -> Link:
    typed = {
        "verdict": Verdict(found["verdict"]),
        "reason": found["reason"] and Reason(found["reason"]),
        "redirects": tuple(Redirect(**redirect) for redirect in found["redirects"]),
        "warnings": tuple(map(WarningCode, found["warnings"])),
        "sources": tuple(
            Source(**{key: source[key] for key in Source._fields if key in source}) for source in found["sources"]
        ),
    }
    return Link(**{name: typed.get(name, found[name]) for name in Link.__annotations__})
