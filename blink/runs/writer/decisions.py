"""Apply a job's tolerance to each finding."""

from collections.abc import Mapping
from datetime import datetime

from blink.items import LinkItem
from blink.job.model import Tolerance, ToleranceByCategory
from blink.links.categories import category_of
from blink.links.redact import is_redacted
from blink.links.verdicts import Finding, Reason, Verdict
from blink.store.history.verdicts import Decision, Outcome
from blink.store.state.streaks import ByCategory, Streak


class Decider:
    """Decides the links of one run. `changed` gathers the streaks to store if the run counts."""

    def __init__(
        self, tolerance: ToleranceByCategory, streaks: Mapping[int, ByCategory], now: datetime, is_recheck: bool = False
    ) -> None:
        self._tolerance, self._streaks, self._is_recheck = tolerance, streaks, is_recheck
        self._now = now.replace(microsecond=0)
        self.changed: dict[int, ByCategory] = {}

    def decide(self, url_number: int, link: LinkItem) -> Outcome:
        _, finding, internal = link
        if finding.verdict is Verdict.OK:
            if url_number in self._streaks:
                self.changed[url_number] = {}
            return Outcome(internal, finding, Decision.OK)
        if finding.verdict is Verdict.SKIPPED:
            return Outcome(internal, finding, Decision.IGNORED, finding.message)
        category = category_of(finding)
        if finding.verdict is Verdict.UNVERIFIED and not _reason_if_it_lasts(finding):
            return Outcome(internal, finding, Decision.PENDING, f"unverified:{finding.reason}", category)
        return self._count(url_number, link, category)

    def _count(self, url_number: int, link: LinkItem, category: str) -> Outcome:
        streaks = self._streaks.get(url_number, {})
        earlier = streaks.get(category, Streak(0, self._now))
        # Each check repeats the crawl's one request for a link with a secret, which is no further failure.
        is_counted = earlier.failures > 0 and self._is_recheck and is_redacted(link.url)
        streak = earlier if is_counted else Streak(earlier.failures + 1, earlier.since)
        self.changed[url_number] = streaks = {**streaks, category: streak}
        since = min(each.since for each in streaks.values())
        allowed: Tolerance = getattr(self._tolerance, category)
        finding = link.finding
        if (
            streak.failures < allowed.min_consecutive_failures
            and (self._now - streak.since).days < allowed.min_age_days
        ):
            why = f"tolerance:{category} (failure {streak.failures} of {allowed.min_consecutive_failures})"
            return Outcome(link.internal, finding, Decision.PENDING, why, category, failing_since=since)
        if reason := _reason_if_it_lasts(finding):
            finding = finding.because(reason)
        return Outcome(link.internal, finding, Decision.REPORTABLE, "", category, failing_since=since)


def _reason_if_it_lasts(finding: Finding) -> Reason | None:
    """Return the reason why an unverified link is broken once it is past its tolerance, if it ever is."""
    match finding.reason:
        case Reason.TIMEOUT | Reason.HOST_UNREACHABLE:
            return Reason.STAYS_SILENT
        case Reason.RATE_LIMITED if finding.http_status == 503:
            return Reason.SERVER_ERROR
    return None
