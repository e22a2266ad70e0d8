"""Turn a link, as a page has it, into the address that is requested."""

import re
from collections.abc import Callable
from fnmatch import translate
from urllib.parse import unquote

from blink.job.model import Job
from blink.links.urls import fragment_of, is_route, page_of, resolve, without_fragment, without_query


class Targets:
    """Applies a job's remaps and its rules on queries and fragments to a link."""

    def __init__(self, job: Job, is_internal: Callable[[str], bool]) -> None:
        self._is_internal = is_internal
        self._internal = job.crawl.url_normalization.internal
        self._external = job.link_check.target_url_policy.request
        self._remaps = [_prefixes(remap.from_prefix, remap.to_prefix) for remap in job.link_check.remap]
        names = self._internal.drop_parameters
        self._dropped = re.compile("|".join(map(translate, names))) if names else None
        self._as_written = self._internal.keep_query and self._external.keep_query and not names
        self._all_fragments = self._internal.keep_fragment and self._external.keep_fragment

    def add_remap(self, old: str, new: str) -> None:
        self._remaps.append(_prefixes(old, new))

    def remapped(self, url: str) -> str:
        for old, new in self._remaps:
            if url.startswith(old):
                return new + url[len(old) :]
        return url

    def of_redirect(self, url: str) -> str:
        return without_fragment(self.remapped(url))

    def of_link(self, url: str) -> str:
        """Return the address to request. It keeps the route of one of the site's apps, which names a page."""
        target = self._with_kept_query(self.of_redirect(url))
        keeps_route = is_route(url) and self._internal.keep_fragment and self._is_internal(target)
        return f"{target}#{fragment_of(page_of(url))}" if keeps_route else target

    def _with_kept_query(self, target: str) -> str:
        if self._as_written or "?" not in target:
            return target
        internal = self._is_internal(target)
        if not (self._internal if internal else self._external).keep_query:
            return without_query(target)
        if not (internal and self._dropped):
            return target
        address, _, query = target.partition("?")
        kept = [pair for pair in query.split("&") if not self._dropped.match(unquote(pair.partition("=")[0]))]
        return f"{address}?{'&'.join(kept)}" if kept else address

    def checks_fragment(self, target: str) -> bool:
        return self._all_fragments or (self._internal if self._is_internal(target) else self._external).keep_fragment


def _prefixes(old: str, new: str) -> tuple[str, str]:
    old, new = resolve(old) or old, resolve(new) or new
    if old.endswith("/") != new.endswith("/"):
        return old.rstrip("/") + "/", new.rstrip("/") + "/"
    return old, new
