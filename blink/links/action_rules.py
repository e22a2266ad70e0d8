"""Decide what each link of one run may be sent."""

import re
from collections.abc import Iterable, Mapping
from enum import StrEnum

from blink.links.actions import SIGN_OUT, Mark, action_sign, acts_on_record, is_administration, may_act
from blink.links.families import record_pattern
from blink.links.urls import as_path, page_of, path_of, query_of, without_fragment
from blink.links.verdicts import Finding, Reason, by_rule

_HOW_TO_ALLOW = "If it is safe, allow it with --allow-action."
_MAY_HIDE_A_PAGE = (Reason.NOT_FOUND, Reason.CLIENT_ERROR, Reason.SOFT_404, Reason.REDIRECTED_HOME)
_NO_CREDENTIALS = f"blink sent no credentials, as nothing shows that the link is for reading. {_HOW_TO_ALLOW}"
ANSWERED_AS_ACTION = by_rule(Reason.ACTION_LINK, f"A link of this form answered as an action does. {_HOW_TO_ALLOW}")


class Access(StrEnum):
    """What a link may be sent. A job stores it with the link."""

    NONE = "none"  # no request: one like it answered as an action does
    ANONYMOUS = "anonymous"
    CREDENTIALS = "credentials"


class ActionRules:
    """Decides which links get no request, and which get one without the credentials."""

    def __init__(self, allowed: Iterable[str] = (), signed_in: bool = False, access: Mapping[str, Access] = {}) -> None:
        """`allowed` holds regular expressions for URLs that the user knows to be safe."""
        self.signed_in = signed_in
        self.access = dict(access)  # of the addresses whose markup has been seen
        self.acting = {record_pattern(url) for url, each in access.items() if each is Access.NONE}
        self._allowed = tuple(map(re.compile, allowed))
        self._starts: set[str] = set()

    def add_start(self, url: str) -> None:
        """Trust an address that the user named, or to which it redirects."""
        self._starts.add(without_fragment(url))

    def add_action(self, url: str) -> None:
        """Request no more addresses like one that has answered as an action does."""
        self.access[url] = Access.NONE
        self.acting.add(record_pattern(url))

    def is_start(self, url: str) -> bool:
        return page_of(url) in self._starts

    def is_allowed(self, url: str) -> bool:
        return self.is_start(url) or any(pattern.search(url) for pattern in self._allowed)

    def refusal(self, url: str, internal: bool, mark: int = 0) -> Finding | None:
        """Return the verdict on a link that must not be requested, or None."""
        signed_in, access = self.signed_in and internal, self.access.get(page_of(url))
        link, url = url, as_path(url) if internal else url
        if signed_in and (mark & Mark.SIGN_OUT or SIGN_OUT.search(f"{path_of(url)}?{query_of(url)}")):
            finding = by_rule(Reason.SIGN_OUT)
        elif internal and self.acting and record_pattern(url) in self.acting:
            finding = ANSWERED_AS_ACTION
        elif mark & Mark.ACTION:
            finding = _skipped("A request may change something, as the link's label or markup shows.")
        elif access is None and (sign := action_sign(url)):
            finding = _skipped(f"A request may change something: the address has {sign}.")
        elif signed_in and is_administration(url) and not any(map(is_administration, self._starts)):
            finding = _skipped("A signed-in crawl stays out of administration areas.")
        else:
            return None
        return None if self.is_allowed(link) else finding

    def trusts(self, url: str, redirected_from: str = "") -> bool:
        """Return whether credentials may go with a request.

        A crawl records each link before it requests it. The rest are redirects, and addresses that the user gave.
        """
        if access := self.access.get(url):
            return access is Access.CREDENTIALS or self.is_allowed(url)
        adds_slug = bool(redirected_from) and url.startswith(redirected_from.rstrip("/") + "/")
        return self.is_allowed(url) or not (may_act(as_path(url)) or (acts_on_record(as_path(url)) and not adds_slug))


def without_credentials(finding: Finding) -> Finding:
    """Correct the verdict on a link whose request had no credentials, and was not shown the page."""
    if finding.reason in (None, Reason.LOGIN_REQUIRED, Reason.FORBIDDEN):
        return Finding(http_status=finding.http_status).because(Reason.ACTION_LINK, _NO_CREDENTIALS)
    if finding.reason in _MAY_HIDE_A_PAGE:
        return finding.because(Reason.LOGIN_REQUIRED, f"{finding.message} But {_NO_CREDENTIALS}")
    return finding


def _skipped(why: str) -> Finding:
    return by_rule(Reason.ACTION_LINK, f"{why} {_HOW_TO_ALLOW}")
