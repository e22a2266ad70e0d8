"""The rules by which an observation changes what is known of a link or a page. They are free of I/O."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from datetime import timedelta
from enum import IntEnum, StrEnum

from blink.links.urls import without_fragment
from blink.links.verdicts import Finding, Reason, Verdict

STALE_AFTER = timedelta(days=7)
PAGE_IS_GONE = (Reason.NOT_FOUND, Reason.GONE, Reason.SOFT_404, Reason.REDIRECTED_HOME)

_NO_RESPONSE = (
    *(Reason.DNS_FAILURE, Reason.CONNECTION_FAILED, Reason.BAD_RESPONSE, Reason.TLS_ERROR),
    *(Reason.TIMEOUT, Reason.STAYS_SILENT, Reason.HOST_UNREACHABLE),
)
_START_IS_DOWN = (Reason.TIMEOUT, Reason.HOST_UNREACHABLE, Reason.NETWORK_ERROR, Reason.SITE_UNAVAILABLE)
_SERVER_FAULTS = (*_NO_RESPONSE, Reason.SERVER_ERROR, Reason.SITE_UNAVAILABLE)
_REFUSALS = (Reason.FORBIDDEN, Reason.BOT_WALL)
# Fewer failures than these are broken links, however small the site.
_MIN_LOST_PAGES = 3  # that were read before
_MIN_UNSERVED_PAGES = 10
_NOT_SERVED = (502, 503, 504)  # what a cache or a proxy says when the site behind it is out


class SiteStatus(StrEnum):
    UP = "up"
    PARTLY_UNREADABLE = "partly_unreadable"
    DOWN = "down"


class ChangeKind(StrEnum):
    """The kinds of entry in the log of a site's state."""

    BROKE = "broke"
    FIXED = "fixed"  # it works, or no page holds it any more
    EXCLUDED = "excluded"  # it was broken, and a rule now leaves it or its pages out
    PAGE_ADDED = "page_added"
    PAGE_REMOVED = "page_removed"
    EXTERNAL_ADDED = "external_added"
    EXTERNAL_REMOVED = "external_removed"


FAULT_CHANGES = (ChangeKind.BROKE, ChangeKind.FIXED, ChangeKind.EXCLUDED)


@dataclass(frozen=True)
class SiteRules:
    """The job's settings that decide what belongs to its site."""

    starts: Collection[str]
    target_of: Callable[[str], str] = without_fragment  # the address that is requested for an internal link
    max_depth: int | None = None
    checks_external: bool = True


class Strength(IntEnum):
    """How much a finding says about its link."""

    NONE = 0  # the link was not requested
    SHARED = 1  # it failed with much of the site, or with blink's own network
    UNSURE = 2  # the server would not say
    CONCLUSIVE = 3


@dataclass(frozen=True, slots=True)
class Circumstances:
    """What else happened while links were observed, which may explain their failures."""

    site_is_down: bool = False
    interrupted: bool = False  # there may have been no time to test blink's own network
    start_is_forbidden: bool = False  # by a robots.txt that may only have failed to load
    checks_external: bool = True  # if not, `external` is a rule's verdict and no longer a wait for the next check
    is_blocked: bool = False  # by the site's firewall

    def discount(self, finding: Finding, internal: bool) -> Finding:
        """Take the blame off a link for a failure that may not be its own."""
        if finding.verdict is Verdict.OK:
            return finding
        if self.start_is_forbidden and finding.reason is Reason.ROBOTS:
            return finding.because(Reason.NOT_CHECKED, finding.message)
        if self.site_is_down and internal and finding.verdict is not Verdict.SKIPPED and finding.stage != "rule":
            return finding.because(Reason.SITE_UNAVAILABLE, f"The site is down. {finding.message}")
        if self.is_blocked and internal and finding.reason in _REFUSALS:
            return finding.because(Reason.SITE_UNAVAILABLE, f"The site blocks blink. {finding.message}")
        if (self.site_is_down or self.interrupted) and finding.reason in _NO_RESPONSE:
            return finding.because(Reason.NETWORK_ERROR, finding.message)
        return finding

    def strength(self, finding: Finding) -> Strength:
        match finding.reason:
            case Reason.NOT_CHECKED | Reason.CRAWL_TRAP:
                return Strength.NONE
            case Reason.EXTERNAL if self.checks_external:
                return Strength.NONE
            case Reason.SITE_UNAVAILABLE | Reason.NETWORK_ERROR:
                return Strength.SHARED
        return Strength.UNSURE if finding.verdict is Verdict.UNVERIFIED else Strength.CONCLUSIVE

    def replaces(self, new: Finding, earlier: Finding) -> bool:
        """Return whether a new finding becomes the link's verdict. Only a conclusive one replaces `broken`."""
        strength = self.strength(new)
        if earlier.verdict is Verdict.SKIPPED:  # a rule that still held would have been applied again
            return strength > Strength.NONE or new.reason is not Reason.NOT_CHECKED
        if earlier.verdict is Verdict.OK:
            return strength >= Strength.UNSURE
        # Which views of a page are sampled may differ from crawl to crawl.
        return strength >= self.strength(earlier) and new.reason is not Reason.TOOL_VIEW


def outage_of(starts: list[Finding | None]) -> str | None:
    """Return why the site is down, "" if it is up, or None if the findings on its start URLs cannot tell."""
    found = [finding for finding in starts if finding]
    if any(finding.verdict is Verdict.OK for finding in found):
        return ""
    down = [finding for finding in found if finding.verdict is Verdict.BROKEN or finding.reason in _START_IS_DOWN]
    return f"The start page does not load. {down[0].message}" if down and len(down) == len(starts) else None


def shared_failure(pages: Collection[tuple[Finding, bool]]) -> str:
    """Return why the site is down if most of the pages that a run requested fail, or else "".

    Each page comes with whether it was read before. A cache may keep the start page up while all else is out.
    """
    requested = [(finding, was_read) for finding, was_read in pages if finding.verdict is not Verdict.SKIPPED]
    failed = [(finding, was_read) for finding, was_read in requested if _is_server_fault(finding)]
    # A page that has never worked and gives a 500 may do so for ever, and must then get its alert.
    unserved = sum(finding.http_status in _NOT_SERVED for finding, _ in failed)
    are_many = unserved >= _MIN_UNSERVED_PAGES or sum(was_read for _, was_read in failed) >= _MIN_LOST_PAGES
    if not are_many or 2 * len(failed) <= len(requested):
        return ""
    return f"{len(failed):,} of the {len(requested):,} pages that were requested fail. {failed[0][0].message}"


def _is_server_fault(finding: Finding) -> bool:
    return finding.reason in _SERVER_FAULTS or (finding.reason is Reason.RATE_LIMITED and finding.http_status == 503)


def is_gone(finding: Finding) -> bool:
    """Return whether a link leads to no page, whether or not the job ignores that."""
    is_ignored = finding.verdict is Verdict.SKIPPED and finding.http_status in (404, 410)
    return finding.reason in PAGE_IS_GONE or is_ignored


def is_left_out(finding: Finding) -> bool:
    """Return whether a rule keeps blink from following a link."""
    is_by_rule = finding.verdict is Verdict.SKIPPED and finding.stage == "rule"
    return is_by_rule and finding.reason not in (Reason.NOT_CHECKED, Reason.CRAWL_TRAP)
