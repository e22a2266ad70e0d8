"""Track every distinct link of a run, from when it is first seen to its one verdict."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cache

from blink.check.blame import Blame
from blink.check.cache import VerdictCache
from blink.check.checker import Checker
from blink.check.fetch_result import TargetResult
from blink.check.unread import UnreadLinks
from blink.items import LinkItem
from blink.links.action_rules import Access
from blink.links.fragments import NO_ANCHORS
from blink.links.redact import has_secret
from blink.links.response import Truncation
from blink.links.suggestions import KnownAddresses, missing_scheme, with_fragment
from blink.links.urls import is_route, is_web, without_fragment
from blink.links.verdicts import Finding, Reason, Verdict, WarningCode, by_rule
from blink.model.pages import Outline

_NO_RESPONSE = (Reason.DNS_FAILURE, Reason.CONNECTION_FAILED, Reason.TIMEOUT, Reason.HOST_UNREACHABLE)
_NO_PAGE = (Reason.NOT_FOUND, Reason.SOFT_404, Reason.REDIRECTED_HOME, Reason.WRONG_TYPE)
_PLAIN_OK = Finding(http_status=200)
_PLAIN_PAGE = TargetResult(_PLAIN_OK, NO_ANCHORS)  # with no script, nothing changes it later


def unless_network_is_down(finding: Finding, network_down: bool) -> Finding:
    """Take the blame off a link that got no response while blink's own network was down."""
    return finding.because(Reason.NETWORK_ERROR) if network_down and finding.reason in _NO_RESPONSE else finding


def _may_be_unblamed(finding: Finding, internal: bool) -> bool:
    """Return whether a link fails, or is external and might fail in a later check, which knows no pages."""
    return finding.noteworthy or (not internal and finding.reason in (None, Reason.EXTERNAL))


class LinkTracker:
    """Deduplicates links, so that those to one address share one request, and collects their verdicts."""

    def __init__(
        self,
        checker: Checker,
        cache: VerdictCache,
        check_external: bool = True,
        warned: Mapping[str, Collection[WarningCode]] = {},
    ) -> None:
        """Start with the warnings of an earlier crawl in `warned`, since only a crawl can find some of them."""
        self._checker, self._stats, self._cache = checker, checker.session.stats, cache
        self._check_external = check_external
        self._reads_fragments = checker.session.rules.reads_fragments
        self._embedded = {url for url, codes in warned.items() if WarningCode.MIXED_CONTENT in codes}
        self._may_be_mixed = bool(self._embedded)
        only_signed_in = (url for url, codes in warned.items() if WarningCode.SIGNED_IN_ONLY in codes)
        self.signed_in_only = set(map(checker.targets.of_link, only_signed_in))  # addresses that visitors do not get
        self._actions = checker.session.rules.actions
        self._unread = UnreadLinks()
        self.family_of = self._unread.family_of
        self._image_of: dict[str, str] = {}
        self.seen: set[str] = set()
        self.blame = Blame(self.seen)
        self.ready: list[LinkItem] = []
        self.dead: dict[str, Finding] = {}  # the broken links
        self._waiting: dict[str, list[str]] = {}
        self._results: dict[str, TargetResult] = {}
        self._in_browser: set[str] = set()
        self._held: list[LinkItem] = []  # what may still change when the whole run is known

    def add(self, url: str, finding: Finding | None = None) -> str | None:
        """Take in a link that is not in `seen`. Return the address to request, if that is new too."""
        self.seen.add(url)
        self.blame.forget(url)
        self._stats.links += 1
        checker = self._checker
        target = checker.targets.of_link(url)
        result = self._results.get(target)
        # Most links are further fragments of an address that has passed the rules already.
        if finding is None and (self._reads_fragments or (result is None and target not in self._waiting)):
            finding = self._without_request(url, target)
        if finding:
            self._settle(url, target, finding)
        elif result and not self._lacks_anchors(url, target, result):
            self._judge(url, target, result)
        elif target in self._waiting:
            self._waiting[target].append(url)
        else:
            self._waiting[target] = [url]
            return target
        return None

    def add_all(self, urls: Iterable[str]) -> list[str]:
        """Take in those of the links that are new, and return the addresses to request."""
        seen = self.seen
        return [target for url in urls if url not in seen and (target := self.add(url))]

    def add_unmarked(self, urls: Iterable[str]) -> list[str]:
        """Add links that no page of this run holds, and return the addresses to request. Stored access applies."""
        stored, actions, targets = self._checker.session.options.access, self._actions, []
        for url in (url for url in urls if url not in self.seen):
            if access := stored.get(address := self._checker.targets.of_link(url)):
                actions.access.setdefault(address, access)
            if target := self.add(url):
                targets.append(target)
                if actions.signed_in and self._checker.scope.is_internal(target):
                    actions.access.setdefault(target, Access.ANONYMOUS)
        return targets

    def expect_mixed_content(self) -> None:
        """Hold back the verdicts on plain-HTTP links, since a later page may turn out to load one."""
        self._may_be_mixed = True

    def add_outline(self, outline: Outline) -> None:
        """Take in what a page says of its links: which it loads over plain HTTP, and which are sizes of one image."""
        self._embedded.update(outline.embedded)
        self._image_of.update(outline.variants)

    def wants_anchors(self, target: str) -> bool:
        return any(self._checker.wants_anchors(url, target) for url in self._waiting.get(target, ()))

    def links_to(self, target: str) -> list[str]:
        """Return the links that wait for the verdict on an address."""
        return self._waiting.get(target, [])

    def redirects(self) -> dict[str, str]:
        """Return where each address leads that works, and has moved for good."""
        findings = ((target, result.finding) for target, result in self._results.items())
        return {url: without_fragment(each.suggestion) for url, each in findings if each.suggestion and not each.reason}

    def redirected(self) -> list[str]:
        """Return the addresses that answered with a redirect of any kind."""
        return [target for target, result in self._results.items() if result.finding.redirects]

    def is_resolved(self, target: str) -> bool:
        return target in self._results and target not in self._waiting

    def has_target(self, target: str) -> bool:
        return target in self._results or target in self._waiting

    def finding_on(self, target: str) -> Finding | None:
        return result.finding if (result := self._results.get(target)) else None

    def works(self, target: str) -> bool:
        return target in self._results and self._results[target].finding.reason is None

    def resolve(self, target: str, result: TargetResult) -> bool:
        """Judge the links that wait for `target`. Return False if some need its anchors, and so another request."""
        if result.finding == _PLAIN_OK:
            result.finding = _PLAIN_OK  # one copy for most of a large site
        self._results[target] = result = _PLAIN_PAGE if result == _PLAIN_PAGE else result
        left = []
        for url in self._waiting.pop(target, ()):
            if self._lacks_anchors(url, target, result):
                left.append(url)
            else:
                self._judge(url, target, result)
        if left:
            self._waiting[target] = left
        return not left

    def take_ready(self) -> list[LinkItem]:
        """Return the verdicts that have become final since the last call."""
        ready, self.ready = self.ready, []
        return ready

    @property
    def unresolved(self) -> list[str]:
        return [*(url for urls in self._waiting.values() for url in urls), *self._in_browser]

    def finish(self, network_down: bool) -> None:
        """Make every verdict final. A link that has none is `not_checked`."""
        known = cache(lambda: KnownAddresses(self._working_addresses()))
        meant_by = cache(lambda address: missing_scheme(address) or known().nearest(address))
        same_as = self._duplicate_images()
        for url, earlier, internal in self._held:
            # Until some host has responded, a silent resolver or proxy may as well be blink's own fault.
            in_doubt = (
                earlier.reason is Reason.HOST_UNREACHABLE and not self._checker.session.network.has_reached_a_host
            )
            finding = unless_network_is_down(earlier, network_down or in_doubt)
            if internal and finding.reason in _NO_PAGE and self._may_need_login(url):
                finding = finding.because(Reason.LOGIN_REQUIRED, f"{finding.message} But blink's login does not work.")
            if url in same_as:
                finding = by_rule(Reason.SAME_MISTAKE, f"It is another size of {same_as[url]}, which is broken.")
            if (why := self.blame.unblamed.get(url)) and _may_be_unblamed(finding, internal):
                finding = by_rule(Reason.NOT_CHECKED if self._stats.incomplete else why)  # an unread page may hold it
            self._stats.broken -= earlier.verdict is Verdict.BROKEN and finding.verdict is not Verdict.BROKEN
            if internal and finding.reason in _NO_PAGE and not is_route(url):
                guess = meant_by(without_fragment(url))
                if guess or finding.suggestion:
                    finding = replace(finding, suggestion=guess and with_fragment(guess, url))
            self.ready.append(LinkItem(url, self._with_warnings(url, finding), internal))
        self._stats.unread = self._unread.families()
        for url in self.unresolved:
            internal = self._checker.scope.is_internal(self._checker.targets.of_link(url))
            self.ready.append(LinkItem(url, by_rule(Reason.NOT_CHECKED), internal))
        self._held, self._waiting, self._in_browser = [], {}, set()

    def _may_need_login(self, url: str) -> bool:
        """Return whether an earlier crawl sent the link credentials, which do not work now."""
        checker = self._checker
        return (
            checker.login.has_failed
            and checker.session.options.access.get(checker.targets.of_link(url)) is Access.CREDENTIALS
        )

    def _with_warnings(self, url: str, finding: Finding) -> Finding:
        if url in self._embedded:
            finding = finding.warn(WarningCode.MIXED_CONTENT)
        if self.signed_in_only and not finding.reason and self._checker.targets.of_link(url) in self.signed_in_only:
            finding = finding.warn(WarningCode.SIGNED_IN_ONLY)
        return finding

    def _duplicate_images(self) -> dict[str, str]:
        """Return, for each missing size of an image but one, the size that is reported."""
        missing = sorted(link.url for link in self._held if link.finding.verdict is Verdict.BROKEN)
        images = set(self._image_of.values())
        reported = {url: url for url in missing if url in images}
        found = {
            url: reported.setdefault(self._image_of[url], url)
            for url in missing
            if url in self._image_of and url not in images
        }
        return {url: first for url, first in found.items() if url != first}

    def _lacks_anchors(self, url: str, target: str, result: TargetResult) -> bool:
        return result.unread is Truncation.ENOUGH and self._checker.wants_anchors(url, target)

    def _without_request(self, url: str, target: str) -> Finding | None:
        """Return the verdict that a rule or the cache gives, if one does."""
        if skip := self._checker.skip(url):
            if skip.rule:
                self._stats.ignored[skip.rule] = self._stats.ignored.get(skip.rule, 0) + 1
            return skip.finding
        if self._checker.scope.is_internal(target):
            return None
        # The store keeps no secret, so a later check could not request such a link.
        if not self._check_external and not (self._checker.job.link_check.enabled and has_secret(url)):
            return by_rule(Reason.EXTERNAL, "It is left to the job's link check.")
        cached = self._cache.get(url)
        if cached and cached.checked_at:
            stats, checked = self._stats, int(cached.checked_at.timestamp())
            stats.cache_hits += 1
            stats.oldest_cached = min(checked, stats.oldest_cached or checked)
        return cached

    def _judge(self, url: str, target: str, result: TargetResult) -> None:
        if finding := self._checker.judge_link(url, target, result):
            self._settle(url, target, finding)
        else:
            self._in_browser.add(url)
            self._checker.session.control.spawn(self._judge_in_browser(url, target, result))

    async def _judge_in_browser(self, url: str, target: str, result: TargetResult) -> None:
        self._settle(url, target, await self._checker.judge_in_browser(url, target, result))
        self._in_browser.discard(url)

    def _settle(self, url: str, target: str, finding: Finding) -> None:
        link = LinkItem(url, finding, self._checker.scope.is_internal(target))
        self._stats.checked += 1
        if finding.verdict is Verdict.BROKEN:
            self._stats.broken += 1
            self.dead[url] = finding
        if not link.internal and finding.stage != "rule":
            self._cache.put(url, finding)
        may_be_mixed = self._may_be_mixed and url.startswith("http:")
        is_missing = (link.internal and finding.reason in _NO_PAGE) or (
            finding.verdict is Verdict.BROKEN and target in self._checker.session.assets
        )
        if link.internal and finding.reason:
            self._unread.add(target, finding, self._actions.access.get(target) is Access.ANONYMOUS)
        may_change = may_be_mixed or is_missing or finding.reason in _NO_RESPONSE or url in self.blame.unblamed
        if may_change or (link.internal and self._actions.signed_in):
            self._held.append(link)
        else:
            self.ready.append(link)

    def _working_addresses(self) -> Iterator[str]:
        for target, result in self._results.items():
            works = result.finding.reason is None and not result.finding.redirects
            if works and is_web(target) and "#" not in target and self._checker.scope.is_internal(target):
                yield target
