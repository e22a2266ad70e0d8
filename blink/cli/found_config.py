"""Limits on an options file that blink finds by itself, and that anyone with a pull request may have written."""

import os
import socket
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any

from blink.cli.url_list import read_url_list
from blink.errors import BlinkError
from blink.job.start_url import is_loopback, start_url_from
from blink.links.addresses import is_private
from blink.links.urls import host_of, is_web, resolve
from blink.util.files import stays_inside

_PATH_KEYS = ("cache_path", "storage_state", "markdown_dir", "healthcheck_file", "root")
_CREDENTIAL_FLAGS = {
    "basic_auth": "--basic-auth",
    "headers": "--header",
    "storage_state": "--storage-state",
    "login_fields": "--login-field",
}


def check_found_config(path: Path, found: Mapping[str, Any], flags: Mapping[str, Any]) -> None:
    """Refuse what only a named file may do. `found` holds the file's options that no flag overrides."""
    for key, fault in _faults(found, flags, path.parent):
        raise BlinkError(f"{path}: {key} {fault}. If you trust this file, name it: --config {path}")


def _faults(found: Mapping[str, Any], flags: Mapping[str, Any], folder: Path) -> Iterator[tuple[str, str]]:
    if any(rule.get("headers_env") for rule in found.get("hosts", ())):
        yield "hosts.headers_env", "sends environment variables to a host"
    for key in found.keys() & {"login_url", "login_fields"}:
        if found[key]:
            yield key, "sends environment variables to a form"
    if found.get("allow_addresses"):
        yield "allow_addresses", "lifts the address guard"
    for key in _PATH_KEYS:
        if found.get(key) and not all(stays_inside(path, folder) for path in _paths_of(key, found[key], folder)):
            yield key, "leads out of this folder"
    typed = flags.get("start_url") or found.get("start_url")
    start = host_of(start_url_from(typed)) if typed else ""
    yield from _remap_faults(found.get("remap", ()), start, is_typed=bool(flags.get("start_url")))
    yield from _credential_faults(found, flags, start)


def _remap_faults(rules: Iterable[Sequence[str]], start: str, is_typed: bool) -> Iterator[tuple[str, str]]:
    """Yield each remap to another host than the scanned one. The guard lets a remap's host through."""
    for _, target in rules:
        host = host_of(resolve(target) or "")
        if host and not (is_loopback(host) and is_loopback(start)) and not (is_typed and host == start):
            yield "remap", f"lifts the address guard for {host}"


def _credential_faults(found: Mapping[str, Any], flags: Mapping[str, Any], start: str) -> Iterator[tuple[str, str]]:
    """Yield the keys that would send the user's credentials, or any request, where the user did not choose."""
    credentials = _credentials_among(flags)
    if found.get("allow_actions") and credentials:
        yield "allow_actions", f"lets links that may change the site be requested with {credentials}"
    if found.get("start_url"):
        yield from _site_faults("start_url", {start}, credentials)
    if found.get("healthcheck_file") and {**found, **flags}.get("healthcheck", True):
        hosts = {host_of(url) for url in read_url_list(Path(found["healthcheck_file"]).expanduser()) if is_web(url)}
        # With a start URL, the credentials go to that site alone.
        yield from _site_faults("healthcheck_file", hosts, "" if start else credentials)


def _paths_of(key: str, written: str, folder: Path) -> Iterator[Path]:
    """Yield the path, and for a folder that is written to, each symbolic link in it."""
    yield (path := Path(written) if written.startswith("~") else folder / written)
    if key == "markdown_dir":
        yield from filter(Path.is_symlink, path.expanduser().rglob("*"))


def _credentials_among(flags: Mapping[str, Any]) -> str:
    given = [flag for key, flag in _CREDENTIAL_FLAGS.items() if flags.get(key)]
    return "BLINK_BASIC_AUTH" if os.environ.get("BLINK_BASIC_AUTH") else " and ".join(given)


def _site_faults(key: str, hosts: set[str], credentials: str) -> Iterator[tuple[str, str]]:
    if credentials:
        yield key, f"chooses the host that gets {credentials}"
    if all(map(is_loopback, hosts)):
        return  # a local preview
    with ThreadPoolExecutor(16) as pool:
        for host, private in zip(hosts, pool.map(_is_private_host, hosts), strict=True):
            if private:
                yield key, f"leads to the private host {host}"


def _is_private_host(host: str) -> bool:
    with suppress(OSError, UnicodeError):
        return is_loopback(host) or any(is_private(str(entry[4][0])) for entry in socket.getaddrinfo(host, None))
    return False
