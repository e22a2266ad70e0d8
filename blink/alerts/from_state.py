"""Bring a job's alerts into line with the state of its site."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime

from blink.alerts import workflow
from blink.alerts.assignment_rules import apply_assignment_rules
from blink.alerts.evidence import evidence_on
from blink.alerts.lifecycle import LinkState, Observation
from blink.job.model import Job
from blink.links.redact import successors
from blink.links.verdicts import Reason, Verdict, WarningCode
from blink.model.alerts import Closure, Evidence
from blink.model.state import ChangeKind
from blink.store.alerts.records import alerted_links, alerts_on, save_alerts
from blink.store.db.event_order import next_update
from blink.store.db.job_db import JobDb
from blink.store.db.urls import url_numbers
from blink.store.history.verdicts import Decision
from blink.store.queries.link_results import LinkResult, link_results, results_on
from blink.store.queries.snapshots import SiteState
from blink.store.state.ignore_matching import IgnoreRule, rule_for
from blink.store.state.ignore_rules import all_rules
from blink.store.state.site import last_changes
from blink.store.updates.replacements import replaced_links

_AWAITS_REQUEST = (Reason.NOT_CHECKED, Reason.CRAWL_TRAP)


def sync_alerts(
    job: Job, db: JobDb, now: datetime, unanswered: Mapping[str, Observation] = {}, notes: Mapping[str, str] = {}
) -> dict[str, Observation]:
    """Open an alert for each link that is broken past its tolerance or replaced, and close those that are fixed.

    It returns what the state says of each such link. `unanswered` has the retests that left a link as it was,
    and `notes` what else they have to say.
    """
    state = SiteState(db, with_ignores=False)
    if not state.site:
        workflow.apply_observations(job, db, unanswered, now)
        return dict(unanswered)
    rules, alerted = [rule for rule in all_rules(db) if rule.active], set(alerted_links(db))
    results = {result.url: result for result in link_results(state, among=[Verdict.BROKEN])}
    reportable = [result for result in results.values() if result.outcome.decision is Decision.REPORTABLE]
    replaced = replaced_links(state)
    reportable, results = reportable + replaced, results | {result.url: result for result in replaced}
    evidence = evidence_on(job, state, [result for result in reportable if not rule_for(rules, result.url)])
    results |= results_on(state, alerted - results.keys())
    alerted = _follow_renewed_secrets(db, alerted, results)
    excluded, latest = _last_changed_by_a_rule(db, alerted - results.keys()), next_update(db)
    observations = {
        url: observation_of(results.get(url), evidence.get(url), rule_for(rules, url), latest, url in excluded)
        for url in sorted(alerted | evidence.keys())
    }
    for url, observation in unanswered.items():
        if url in observations and observations[url].seen is not LinkState.CLEARED:
            observations[url] = observation
    for url in notes.keys() & observations.keys():
        observations[url] = observations[url]._replace(remark=f"{observations[url].remark} {notes[url]}")
    workflow.apply_observations(job, db, observations, now)
    apply_assignment_rules(job, state, now)
    return observations


def _follow_renewed_secrets(db: JobDb, alerted: set[str], results: Mapping[str, LinkResult]) -> set[str]:
    """Move each alert whose link has come back with another token, and return the URLs that then have an alert."""
    renewed = successors(alerted - results.keys(), results.keys() - alerted)
    if renewed:
        save_alerts(db, [replace(alert, url=renewed[url]) for url, alert in alerts_on(db, renewed).items()])
    return alerted - renewed.keys() | set(renewed.values())


def _last_changed_by_a_rule(db: JobDb, gone: set[str]) -> set[str]:
    """Return those of the links that have left the state whose pages were excluded, and not edited."""
    numbers = url_numbers(db, gone) if gone else {}
    last = last_changes(db, (ChangeKind.FIXED, ChangeKind.EXCLUDED), numbers.values()) if numbers else {}
    return {url for url, number in numbers.items() if last.get(number) is ChangeKind.EXCLUDED}


def observation_of(
    result: LinkResult | None,
    evidence: Evidence | None,
    rule: IgnoreRule | None,
    now: datetime,
    is_excluded: bool = False,
) -> Observation:
    """Turn a link's state into a step for its alert. Only `evidence` opens one. `now` is from `next_update`."""

    def cleared(closure: Closure, remark: str) -> Observation:
        return Observation(LinkState.CLEARED, now, remark, closure=closure)

    if result is None:
        if is_excluded:
            return cleared(Closure.EXCLUDED, "The link's pages are now excluded. It may still be broken.")
        return cleared(Closure.REMOVED, Reason.REMOVED.sentence)
    finding, as_of = result.outcome.finding, result.as_of or now
    if finding.verdict is Verdict.OK and evidence:
        return Observation(LinkState.BROKEN, as_of, f"Still replaced. {finding.message}", evidence)
    if finding.verdict is Verdict.OK and WarningCode.CONTENT_REPLACED not in finding.warnings:
        status = f" (HTTP {finding.http_status})" if finding.http_status else ""
        return cleared(Closure.WORKS, f"The link works again{status}.")
    if finding.reason is Reason.ONLY_IN_HISTORY:
        return cleared(Closure.REMOVED, finding.message)
    if rule or (finding.verdict is Verdict.SKIPPED and finding.reason not in _AWAITS_REQUEST):
        which = rule.label if rule else "" if finding.reason is Reason.EXCLUDED else finding.message
        return cleared(Closure.EXCLUDED, f"A rule now covers the link. It may still be broken. {which}".strip())
    if result.doubted_at or finding.verdict is not Verdict.BROKEN:
        remark = f"blink could not tell: {result.doubt or finding.message}"
        return Observation(LinkState.UNSURE, result.doubted_at or as_of, remark)
    seen = LinkState.BROKEN if evidence else LinkState.UNSURE
    return Observation(seen, as_of, f"Still broken: {finding.message}", evidence, result.outcome.failing_since)
