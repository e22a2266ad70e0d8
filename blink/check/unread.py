"""List by family the site's addresses that a run left unread."""

from collections import defaultdict

from blink.links.families import record_pattern
from blink.links.verdicts import Finding, Reason
from blink.model.runs import UnreadFamily

_UNREAD = (Reason.TOOL_VIEW, Reason.CRAWL_TRAP, Reason.ACTION_LINK)
_MAX_FAMILIES = 200  # the smaller ones are listed as one


class UnreadLinks:
    """Collects the addresses that were cut off, taken for actions, or not shown without the credentials."""

    def __init__(self) -> None:
        self.family_of: dict[str, str] = {}  # of the addresses that were cut off with their family
        self._findings: dict[str, Finding] = {}

    def add(self, target: str, finding: Finding, was_anonymous: bool) -> None:
        if finding.reason in _UNREAD or (was_anonymous and finding.reason is Reason.LOGIN_REQUIRED):
            self._findings[target] = finding

    def families(self) -> list[UnreadFamily]:
        groups: dict[tuple[str, str], list[str]] = defaultdict(list)
        for url, finding in sorted(self._findings.items()):
            groups[self.family_of.get(url) or record_pattern(url), str(finding.reason)].append(url)
        found = [
            UnreadFamily(family, len(urls), urls[0], reason, self._findings[urls[0]].message)
            for (family, reason), urls in sorted(groups.items(), key=lambda group: (-len(group[1]), group[0]))
        ]
        if len(rest := found[_MAX_FAMILIES:]) > 1:
            message = f"These are {len(rest):,} smaller families. --all lists every link."
            found[_MAX_FAMILIES:] = [
                rest[0]._replace(family="/*", addresses=sum(each.addresses for each in rest), message=message)
            ]
        return found
