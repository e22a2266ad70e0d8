"""Decide for each internal link whether it is requested, when, and with what."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from functools import cache

from blink.check.checker import Checker
from blink.check.fetch_result import FetchResult, TargetResult
from blink.check.tracker import LinkTracker
from blink.control import Stopped
from blink.crawl.families import Families
from blink.crawl.frontier import CrawlRequest
from blink.extract.html import HtmlPage
from blink.items import PageItem
from blink.links.action_rules import ANSWERED_AS_ACTION, Access, without_credentials
from blink.links.actions import Mark, action_sign, entries_among, may_act
from blink.links.families import record_pattern
from blink.links.urls import as_path, page_of, without_query
from blink.links.verdicts import Finding, Reason, WarningCode, by_rule
from blink.model.runs import IncompleteReason

_NO_MARK = Mark(0)
_BROUGHT_NOTHING = "Samples of its family brought no new text and no new link. --read-family reads them all."
_ENDLESS = "Its family seems to have no end. --read-family reads on, and --drop-family leaves it out."


class Admission:
    """Lets plain links through at once. Controls, and members of a family in doubt, wait until the crawl is idle."""

    def __init__(self, checker: Checker, tracker: LinkTracker, is_wanted: Callable[[str], bool]) -> None:
        self._tracker, self._session, self._targets = tracker, checker.session, checker.targets
        self._actions = checker.session.rules.actions
        self._families = Families(checker, is_wanted)
        # Another page may yet show that a control is a link for reading.
        self._controls: dict[str, tuple[Mark, CrawlRequest, CrawlRequest]] = {}
        # With credentials, the first address of a pattern goes alone. None means that it has answered as a page.
        self._after_first: dict[str, list[CrawlRequest] | None] = {}

    def is_waiting(self, url: str) -> bool:
        return url in self._controls

    def add_readable(self, url: str) -> str | None:
        """Take in a new link that is shown to be for reading. Return the address to request, if that is new too."""
        target = self._tracker.add(url)
        if target and self._actions.signed_in and not self._actions.is_allowed(target):
            self._actions.access[target] = Access.CREDENTIALS
        return target

    def was_read(self, url: str, anonymous: bool) -> None:
        """Record what a page was sent. A redirect may have led there, and no link."""
        if self._actions.signed_in and not self._actions.is_allowed(url):
            self._actions.access.setdefault(url, Access.ANONYMOUS if anonymous else Access.CREDENTIALS)

    async def judge(self, request: CrawlRequest, result: FetchResult, page: PageItem | None) -> bool:
        """Learn from a response what its family is worth, and return whether it has brought nothing."""
        if not request.is_sample:
            return False
        marks, seen = dict(page.outline.marks) if page else {}, self._tracker.seen
        new = [url for url in map(page_of, page.links if page else ()) if url not in seen]
        links = [
            CrawlRequest(url, is_tool=bool(marks.get(url, 0) & Mark.TOOL))
            for url in new
            if url != result.http.url and marks.get(url, 0) < Mark.UNCLEAR and not action_sign(url)
        ]
        is_barren = False
        with suppress(Stopped), self._session.control.stoppable():
            is_barren = await self._families.brings_nothing(request, result, links)
        is_idle_tool = self._families.is_idle_tool(request, result) or WarningCode.MAYBE_DEAD in result.finding.warnings
        if is_barren and is_idle_tool and request.family and request.family.is_view and not result.anonymous:
            result.finding = replace(by_rule(Reason.TOOL_VIEW, _BROUGHT_NOTHING), http_status=result.http.status)
            self._tracker.family_of[request.url] = request.family.pattern
        return is_barren

    def follow(
        self, holder: CrawlRequest, page: PageItem, links: Iterable[str], html: HtmlPage | None, is_barren: bool
    ) -> list[CrawlRequest]:
        """Return requests for the page's new internal links. A pipeline hands the others to the links spider."""
        seen, held, actions, marks = self._tracker.seen, self._families.held, self._actions, dict(page.outline.marks)
        depth = holder.depth if page.content_type == "text/css" else holder.depth + 1
        entries, found = cache(lambda: entries_among(page.links)), []
        is_internal, remapped = self._session.scope.is_internal, self._targets.remapped
        for url in [url for url in links if url not in seen or url in held]:
            if marks.get(url) is Mark.ASSET:
                self._session.assets.add(self._targets.of_link(url))
            if not is_internal(remapped(url)):
                continue
            mark = marks.get(address := page_of(url), _NO_MARK)
            if mark < Mark.RECORD_CONTROL and url not in seen and action_sign(url, tokens=False) and url in entries():
                actions.access.setdefault(self._targets.of_link(url), Access.ANONYMOUS)
            if actions.signed_in and not mark & Mark.TITLE and may_act(as_path(url)):
                mark |= Mark.UNCLEAR
            is_control = mark >= Mark.UNCLEAR and address != page.url and not actions.is_allowed(url)
            if not (target := address if is_control else url if url in held else self.add_readable(url)):
                continue
            link = CrawlRequest(target, depth, holder=page.url, is_tool=Mark.TOOL in mark, check_only=holder.is_reread)
            if is_control:
                self._hold_control(url, mark, link, holder)
            else:
                found.append(link)
        return self._in_turn(self._families.admit(holder, page.url, found, html, is_barren))

    def _hold_control(self, url: str, mark: Mark, link: CrawlRequest, holder: CrawlRequest) -> None:
        """Keep a new control until the crawl is idle, with the mildest mark that any page gives it."""
        if url not in self._tracker.seen and (url not in self._controls or mark < self._controls[url][0]):
            self._controls[url] = mark, link, holder

    def _in_turn(self, requests: list[CrawlRequest]) -> list[CrawlRequest]:
        if not self._actions.signed_in:
            return requests
        now = []
        for request in requests:
            pattern = record_pattern(request.url)
            if (waiting := self._after_first.get(pattern)) is not None:
                waiting.append(request)
            else:
                self._after_first.setdefault(pattern, [])
                now.append(request)
        return now

    def answered(self, request: CrawlRequest, result: FetchResult) -> list[CrawlRequest]:
        """Note whether a request with credentials answered as an action does. Return those that may go now."""
        if not self._actions.signed_in:
            return self._families.take_freed()
        pattern = record_pattern(request.url)
        if self._actions.access.get(request.url) is Access.CREDENTIALS and _answers_as_action(request, result):
            self._actions.add_action(request.url)
            result.finding = replace(ANSWERED_AS_ACTION, http_status=result.http.status)
            self._session.stats.notes.append(
                f"{request.url} answered as an action does, so the request may have changed something. "
                f"blink requests no more of {pattern}."
            )
        waiting, self._after_first[pattern] = self._after_first.get(pattern), None
        return waiting or []

    async def release(self) -> list[CrawlRequest]:
        """Return the next requests that have waited for the crawl to be idle."""
        waiting = [request for requests in self._after_first.values() for request in requests or ()]
        self._after_first = {pattern: None for pattern, requests in self._after_first.items() if requests is None}
        released = self._in_turn(waiting or await self._families.release())
        return released or (self._release_controls() or await self.release() if self._controls else [])

    def _release_controls(self) -> list[CrawlRequest]:
        """Settle the links that were controls on every page that holds them."""
        actions, tracker, by_holder = self._actions, self._tracker, defaultdict(list)
        controls, self._controls = self._controls, {}
        for url, (mark, link, holder) in controls.items():
            if url in tracker.seen:
                continue
            target, refusal = self._targets.of_link(url), None
            if not tracker.has_target(target):
                refusal = actions.refusal(url, True, mark)
                if self._session.credentials.has_gate and mark & Mark.RECORD_CONTROL:
                    refusal = refusal or without_credentials(Finding())
            is_like_visitor = self._session.credentials.is_only_gate
            if tracker.add(url, refusal):
                actions.access.setdefault(target, Access.CREDENTIALS if is_like_visitor else Access.ANONYMOUS)
                link.url, link.is_control = target, not is_like_visitor
                by_holder[holder, link.holder].append(link)
        admitted = (self._families.admit(*holder, links, None, False) for holder, links in by_holder.items())
        return self._in_turn([link for links in admitted for link in links])

    def close(self) -> None:
        """Give the links that are still held their verdicts."""
        self._tracker.add_all(self._controls)
        for url, link in self._families.held.items() if not self._session.control.stopped else ():
            family = link.family
            assert family
            self._tracker.family_of[url] = family.pattern
            reason = Reason.TOOL_VIEW if family.is_view and not family.is_endless else Reason.CRAWL_TRAP
            finding = by_rule(reason, _ENDLESS if family.is_endless else _BROUGHT_NOTHING)
            self._tracker.resolve(url, TargetResult(without_credentials(Finding()) if link.is_control else finding))
            if family.is_endless:
                message = f"The crawl stopped after {family.requested:,} pages like {family.pattern}. {_ENDLESS}"
                self._session.stats.mark_incomplete(IncompleteReason.ENDLESS, message)


def _answers_as_action(request: CrawlRequest, result: FetchResult) -> bool:
    """Return whether the response has no content, or sends the visitor back to the page that holds the link."""
    finding = result.finding
    is_temporary = bool(finding.redirects) and finding.redirects[0].status in (302, 303, 307)
    goes_back = is_temporary and request.holder in (result.http.url, without_query(result.http.url))
    is_respelling = request.url.rstrip("/") == request.holder.rstrip("/")
    return not finding.reason and (result.http.status in (204, 205) or (goes_back and not is_respelling))
