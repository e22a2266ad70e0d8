"""Assign alerts by the path of the pages that hold their links."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime
from urllib.parse import unquote, urlsplit

from blink.alerts import workflow
from blink.job.model import AssignRule, Job
from blink.model.alerts import Actor, Alert
from blink.model.pages import template_region
from blink.store.alerts.records import never_owned_alerts
from blink.store.queries.snapshots import SiteState
from blink.store.queries.sources import linking_pages


def apply_assignment_rules(job: Job, state: SiteState, now: datetime) -> None:
    """Assign the open alerts that a rule covers. One that a person has released stays open."""
    if not job.editing.assign:
        return
    alerts = never_owned_alerts(state.db)
    pages = linking_pages(state, [alert.url for alert in alerts])
    assigned: dict[str, list[Alert]] = defaultdict(list)
    for alert in alerts:
        if assignee := assignee_for(job.editing.assign, _pages_to_edit(job, alert, pages[alert.url])):
            assigned[assignee].append(alert)
    for assignee, group in assigned.items():
        workflow.assign(job, state.db, group, Actor(assignee, "rule"), None, now)


def assignee_for(rules: Sequence[AssignRule], pages: Iterable[str]) -> str | None:
    """Return who owns the first of the pages that a rule covers. The longest path wins."""
    for page in pages:
        path = unquote(urlsplit(page).path)
        if covering := [rule for rule in rules if f"{path}/".startswith(unquote(rule.path))]:
            return max(covering, key=lambda rule: len(rule.path)).to.lower()
    return None


def _pages_to_edit(job: Job, alert: Alert, holders: Sequence[str]) -> list[str]:
    evidence = alert.evidence
    # A link in the footer is on the blog's pages too, but is not the blog's to fix.
    if template_region(evidence.sources, evidence.source_count):
        return [job.target.base_url]
    copies = {source.page for source in evidence.sources if source.is_copy}
    pages = [*(source.page for source in evidence.sources), *holders]
    return [page for page in pages if page not in copies] or pages
