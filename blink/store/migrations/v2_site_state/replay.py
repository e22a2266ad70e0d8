"""Build each site's state from its runs.

These are the rules of release 1.2.0, for what schema 1 can hold. They stay as they are when the store's rules change,
so that a database migrates to the same state in every release.
"""

from collections import deque
from collections.abc import Iterable, Mapping
from itertools import islice
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import sqlalchemy as sa

from .history import ROWS_AT_ONCE, History, Outcome, Page, Run

_GONE = ("not_found", "gone", "soft_404", "redirected_home")
_NO_RESPONSE = ("dns_failure", "connection_failed", "bad_response", "tls_error", "timeout", "stays_silent")
_NOT_REQUESTED, _SHARED, _UNSURE, _CONCLUSIVE = range(4)  # how much an outcome says about its link
_STRENGTHS: dict[str | None, int] = {
    **dict.fromkeys(("not_checked", "crawl_trap", "external"), _NOT_REQUESTED),
    **dict.fromkeys(("site_unavailable", "network_error"), _SHARED),
}
_CATEGORIES: dict[int, str] = {4: "client", 5: "server"}
_WAITS = "It waits for the next link check."


class _Link(NamedTuple):
    """A row of `site_links`."""

    outcome: Outcome
    since: int
    checked_at: int
    as_of: int
    kind: str
    run: int | None
    leads_to: str | None = None
    doubt: str | None = None
    doubted_at: int | None = None


def replay_all_jobs(connection: sa.Connection) -> None:
    for job_id in connection.execute(sa.text("SELECT id FROM jobs")).scalars().all():
        state = _State(history := History(connection, job_id))
        for run in history.runs():
            state.apply(run)
        for name, rows in state.rows().items():
            table, rest = sa.Table(name, sa.MetaData(), autoload_with=connection), iter(rows)
            while some := list(islice(rest, ROWS_AT_ONCE)):
                connection.execute(table.insert().values(job_id=job_id), some)


class _State:
    """One site's state in memory. Pages and links are known by the numbers of their URLs."""

    def __init__(self, history: History) -> None:
        self._history, self._urls = history, history.urls
        self._site: dict[str, Any] = dict.fromkeys(("crawled_at", "checked_at", "changes_since", "down_since"))
        self._site |= {"revision": 0, "updated_at": 0, "crawl": 0, "outage": ""}
        self._pages: dict[int, Page] = {}
        self._links: dict[int, _Link] = {}
        self._starts: list[int] = []
        self._listed: set[int] = set()
        self._changes: list[dict[str, Any]] = []

    def rows(self) -> dict[str, Iterable[dict[str, Any]]]:
        names = ("url_id", *Outcome._fields, *_Link._fields[1:])
        return {
            "sites": [self._site] if self._site["revision"] else [],
            "site_pages": [{"url_id": number, **page._asdict()} for number, page in self._pages.items()],
            "site_links": (dict(zip(names, (n, *link[0], *link[1:]), strict=True)) for n, link in self._links.items()),
            "listed_urls": [{"url_id": number} for number in self._listed],
            "site_changes": self._changes,
        }

    def apply(self, run: Run) -> None:
        run = run._replace(ended_at=max(run.ended_at, self._site["updated_at"] + 1))
        outcomes, crawled = self._history.outcomes(run), self._history.pages(run.crawl) if run.crawl else {}
        self._starts = self._starts_of(crawled, outcomes) or self._starts
        outage = None if "resources" in run.gaps else _outage([outcomes.get(start) for start in self._starts])
        before = self._members()
        for number, outcome in outcomes.items():
            if run.crawl or number in self._links:
                self._links[number] = _observed(self._links.get(number), _discounted(outcome, run, bool(outage)), run)
        if run.crawl:
            self._apply_crawl(run, crawled, outcomes, bool(outage))
        self._log_changes(before, run.ended_at, with_additions=bool(run.crawl and self._site["crawled_at"]))
        self._update_site(run, outage)

    def _starts_of(self, crawled: Mapping[int, Page], outcomes: Mapping[int, Outcome]) -> list[int]:
        """Return the links that led to a crawl's pages of depth 0. The job's settings are not stored."""
        first = {self._urls[number]: number for number, page in crawled.items() if not (page.depth or page.stylesheet)}
        redirected = (n for n, each in outcomes.items() if each.evidence and _leads_to(each) in first)
        return sorted({*first.values(), *redirected}, key=self._urls.__getitem__)

    def _apply_crawl(self, run: Run, crawled: dict[int, Page], outcomes: Mapping[int, Outcome], is_down: bool) -> None:
        pages = {
            number: page
            for number in self._pages.keys() | crawled.keys()
            if (page := _page_after(self._pages.get(number), crawled.get(number), run, is_down))
        }
        held = self._links_of(pages.values())
        unheld = outcomes.keys() - held - set(self._starts) - self._links_of(crawled.values())
        self._listed = self._listed | unheld if run.gaps else unheld
        hosts = {_host_of(self._urls[start]) for start in self._starts}
        for number in held - self._links.keys():
            internal = _host_of(self._urls[number]) in hosts
            unchecked = Outcome(internal, "skipped", "not_checked", _WAITS, decision_reason=_WAITS)
            self._links[number] = _observed(None, unchecked, run)
        if any(page.unread_since and page.read_at for page in pages.values()):
            pages = self._still_linked(pages, run, crawled, outcomes)
            held = self._links_of(pages.values())
        self._pages = pages
        for number in self._links.keys() - held - self._listed - set(self._starts):
            del self._links[number]

    def _still_linked(
        self, pages: dict[int, Page], run: Run, crawled: dict[int, Page], outcomes: Mapping[int, Outcome]
    ) -> dict[int, Page]:
        """Drop the unread pages that no link leads to any more."""
        page_of = self._pages_by_link(pages)
        if not run.gaps:
            works = {link for link, outcome in outcomes.items() if outcome.verdict == "ok"}
            page_of = {link: page for link, page in page_of.items() if page in crawled or link not in works}
        depths = self._depths(pages, page_of)
        kept = {
            number: page._replace(depth=depths[number]) if number in depths and page.unread_since else page
            for number, page in pages.items()
            if number in depths or not page.read_at
        }
        for number, found in crawled.items():  # an address that used to redirect fails for the page that it led to
            target = page_of.get(number, number)
            if not found.loaded and target in kept and target not in crawled:
                kept[target] = _after_failure(kept[target], found, run)
                kept.pop(number, None)
        return kept

    def _pages_by_link(self, pages: Iterable[int]) -> dict[int, int]:
        by_url = {self._urls[number]: number for number in pages}
        addresses = {number: self._urls[number] for number in (*self._listed, *self._starts)}
        for number, link in self._links.items():
            if link.outcome.internal:
                addresses[number] = "" if _leads_nowhere(link.outcome) else link.leads_to or self._urls[number]
        return {link: page for link, url in addresses.items() if (page := by_url.get(url.partition("#")[0]))}

    def _depths(self, pages: Mapping[int, Page], page_of: Mapping[int, int]) -> dict[int, int]:
        depths: dict[int, int] = {}
        for roots in (
            {page_of[link]: 0 for link in self._starts if link in page_of},
            {page_of[link]: 1 for link in self._listed if link in page_of},
            {number: page.depth for number, page in pages.items() if not page.unread_since},
        ):
            waiting = deque(number for number in roots if number not in depths)
            depths = roots | depths
            while waiting:
                number = waiting.popleft()
                for link in self._history.link_sets[pages[number].link_set]:
                    if link in page_of and page_of[link] not in depths:
                        depths[page_of[link]] = depths[number] + (not pages[number].stylesheet)
                        waiting.append(page_of[link])
        return depths

    def _links_of(self, pages: Iterable[Page]) -> set[int]:
        return set[int]().union(*(self._history.link_sets[each] for each in {page.link_set for page in pages}))

    def _members(self) -> tuple[set[int], set[int], set[int]]:
        """Return the broken links, the pages and the external links."""
        return (
            {number for number, link in self._links.items() if link.outcome.verdict == "broken"},
            {number for number, page in self._pages.items() if page.read_at and not page.stylesheet},
            {number for number, link in self._links.items() if _is_external(link.outcome)},
        )

    def _log_changes(self, before: tuple[set[int], set[int], set[int]], at: int, with_additions: bool) -> None:
        (was_broken, old_pages, old_links), (broken, pages, links) = before, self._members()
        fixed = {n for n in was_broken if n not in self._links or self._links[n].outcome.verdict == "ok"}
        changes = {"broke": broken - was_broken, "fixed": fixed}
        if with_additions:
            changes |= {"page_added": pages - old_pages, "page_removed": old_pages - pages}
            changes |= {"external_added": links - old_links, "external_removed": old_links - links}
        self._changes += ({"kind": kind, "at": at, "url_id": n} for kind, numbers in changes.items() for n in numbers)

    def _update_site(self, run: Run, outage: str | None) -> None:
        site, at = self._site, run.ended_at
        site |= {"revision": site["revision"] + 1, "updated_at": at, "crawl": run.crawl or site["crawl"]}
        if outage is not None:
            site |= {"outage": outage, "down_since": (site["down_since"] or at) if outage else None}
        if not outage and not run.gaps & {"interrupted", "failed"}:
            columns = [name for name, ran in (("crawled_at", run.crawl), ("checked_at", run.check)) if ran]
            since = max(filter(None, map(site.get, columns)), default=at)
            site |= {"changes_since": max(since, site["changes_since"] or since), **dict.fromkeys(columns, at)}


def _outage(starts: list[Outcome | None]) -> str | None:
    """Return why the site is down, "" if it is up, or None if the start URLs cannot tell."""
    found = list(filter(None, starts))
    if any(each.verdict == "ok" for each in found):
        return ""
    down = [each for each in found if each.verdict == "broken" or each.reason in ("timeout", "network_error")]
    return f"The start page does not load. {down[0].message}" if down and len(down) == len(starts) else None


def _discounted(outcome: Outcome, run: Run, is_down: bool) -> Outcome:
    """Take the blame off a link for a failure that may not be its own."""
    if outcome.verdict == "ok":
        return outcome
    outcome_without_history = outcome._replace(ignore_rule=None, failing_since=None, category=None)
    if "robots" in run.gaps and outcome.reason == "robots":
        skipped = outcome_without_history._replace(reason="not_checked", decision="ignored")
        return skipped._replace(decision_reason=outcome.message)
    if is_down and outcome.internal and outcome.verdict != "skipped" and outcome.stage != "rule":
        reason, message = "site_unavailable", f"The site is down. {outcome.message}"
        category = _CATEGORIES.get((outcome.http_status or 0) // 100, "other")
    elif (is_down or run.gaps & {"interrupted", "failed"}) and outcome.reason in _NO_RESPONSE:
        reason, message, category = "network_error", outcome.message, "connection"
    else:
        return outcome
    unverified = outcome_without_history._replace(verdict="unverified", reason=reason, message=message)
    return unverified._replace(category=category, decision="pending_tolerance", decision_reason=f"unverified:{reason}")


def _observed(earlier: _Link | None, outcome: Outcome, run: Run) -> _Link:
    """Return a link's row after a run has observed it."""
    kind, number = ("check", run.check) if run.check else ("crawl", run.crawl)
    since, leads_to, strength = run.ended_at, _leads_to(outcome), _strength(outcome)
    if earlier:
        was_requested = _strength(earlier.outcome) != _NOT_REQUESTED
        if (was_requested and run.started_at < earlier.as_of) or (not strength and outcome == earlier.outcome):
            return earlier
        if not _replaces(outcome, earlier.outcome):
            return earlier._replace(doubt=outcome.message, doubted_at=run.started_at) if strength else earlier
        if was_requested and not (run.crawl and outcome.verdict == "ok"):
            leads_to = earlier.leads_to
        if outcome.verdict == earlier.outcome.verdict:
            since = earlier.since
    return _Link(outcome, since, run.ended_at, run.started_at, kind, number, leads_to)


def _strength(outcome: Outcome) -> int:
    return _STRENGTHS.get(outcome.reason, _UNSURE if outcome.verdict == "unverified" else _CONCLUSIVE)


def _replaces(new: Outcome, earlier: Outcome) -> bool:
    if earlier.verdict == "skipped":
        return new.reason != "not_checked"
    return _strength(new) >= (_UNSURE if earlier.verdict == "ok" else _strength(earlier))


def _page_after(known: Page | None, found: Page | None, run: Run, is_down: bool) -> Page | None:
    """Return a page's row after a crawl, or None if it is no page of the site."""
    known = known if known and known.read_at else None
    if known and known.read_at and known.read_at > run.started_at:
        return known
    if found and not found.loaded:
        return _after_failure(known or found, found, run) if is_down or found.reason not in _GONE else None
    if found and not (known and "session_lost" in run.gaps):
        return found._replace(read_at=run.started_at)
    return known and known._replace(unread_since=known.unread_since or run.ended_at)


def _after_failure(page: Page, failure: Page, run: Run) -> Page:
    failed = page._replace(loaded=False, http_status=failure.http_status, reason=failure.reason)
    return failed._replace(message=failure.message, unread_since=page.unread_since or run.ended_at)


def _leads_to(outcome: Outcome) -> str | None:
    return outcome.final_url if outcome.evidence and outcome.internal and outcome.verdict == "ok" else None


def _leads_nowhere(outcome: Outcome) -> bool:
    if outcome.verdict != "skipped":
        return outcome.reason in _GONE
    by_rule = outcome.stage == "rule" and outcome.reason not in ("not_checked", "crawl_trap")
    return by_rule or outcome.http_status in (404, 410)


def _is_external(outcome: Outcome) -> bool:
    return not outcome.internal and (
        outcome.stage != "rule" or outcome.reason not in ("excluded", "unsupported_scheme")
    )


def _host_of(url: str) -> str:
    try:
        return urlsplit(url).netloc.rpartition("@")[2] if url.startswith(("http://", "https://")) else ""
    except ValueError:
        return ""
