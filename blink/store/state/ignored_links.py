"""The failing links that a person has chosen to ignore, whether by a rule or on the link's alert."""

import re
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import select

from blink.links.redact import MASK
from blink.links.verdicts import FAILING, Reason
from blink.model.alerts import FOREVER
from blink.store.db.job_db import JobDb
from blink.store.db.urls import url_of
from blink.store.history.verdicts import Decision, Outcome
from blink.store.state.ignore_matching import rule_for
from blink.store.state.ignore_rules import all_rules
from blink.store.tables.alerts import alerts
from blink.store.tables.jobs import urls
from blink.store.tables.state import site_links
from blink.util.clock import now


class Ignore(NamedTuple):
    label: str
    rule: int | None = None  # None if it was set on the alert

    def apply(self, failure: Outcome) -> Outcome:
        """Return a failure as `skipped`. It keeps its category, which tells it from a link that was not requested."""
        finding = failure.finding.because(Reason.EXCLUDED, f"{self.label}: {failure.finding.message}")
        return Outcome(failure.internal, finding, Decision.IGNORED, self.label, failure.category, self.rule)


class Ignores:
    """The ignores that are in force now."""

    def __init__(self, db: JobDb) -> None:
        self._rules = [rule for rule in all_rules(db) if rule.active]
        query = select(*alerts.c["url_id", "ignore_until"]).where(db.owns(alerts), alerts.c.ignore_until > now())
        self._on_alerts = {link: _until(end) for link, end in db.execute(query.where(alerts.c.latest))}

    def covering(self, number: int, url: str) -> Ignore | None:
        rule = rule_for(self._rules, url)
        return Ignore(rule.label, rule.id) if rule else self._on_alerts.get(number)

    def in_state(self, db: JobDb) -> dict[int, Ignore]:
        """Return the ignore on each failing link of the site's state that has one, by URL number."""
        if not self._rules and not self._on_alerts:
            return {}
        query = select(site_links.c.url_id, urls.c.url).join_from(site_links, urls, url_of(site_links))
        query = query.where(db.owns(site_links), site_links.c.verdict.in_(FAILING))
        if not self._rules:
            query = query.where(db.among(site_links.c.url_id, self._on_alerts))
        # Every request for the state pays for this, so one search rules out the links that no rule covers.
        may_match = re.compile(
            "|".join(re.escape(rule.pattern.lower().partition(MASK)[0]) for rule in self._rules)
        ).search
        failing = zip(*db.columns(query), strict=True)
        likely = ((number, url) for number, url in failing if number in self._on_alerts or may_match(url.lower()))
        return {number: ignore for number, url in likely if (ignore := self.covering(number, url))}


def _until(end: datetime) -> Ignore:
    return Ignore("Ignored for good" if end == FOREVER else f"Ignored until {end:%Y-%m-%d}")
