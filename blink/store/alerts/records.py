"""Alerts and their audit trail."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import fields, replace
from datetime import datetime
from typing import Any

from sqlalchemy import BigInteger, ColumnElement, Row, and_, delete, false, func, or_, select, type_coerce, update

from blink.links.verdicts import Reason, WarningCode
from blink.model.alerts import Actor, Alert, Event, EventType, Evidence, State, Triage
from blink.model.pages import Source
from blink.store.db.job_db import JobDb
from blink.store.db.urls import UrlNumbers, contains_text, url_number, url_numbers, url_of, url_order
from blink.store.tables.alerts import alert_events, alerts
from blink.store.tables.jobs import urls

ACTIVE = tuple(state for state in State if state is not State.RESOLVED)

_DAY_MILLISECONDS, _MAX_DAYS = 86_400_000, 36_500
_PLAIN = tuple(field.name for field in fields(Alert) if field.name not in ("url", "evidence", "owner"))
_REASONS = {code.value: code for code in (*Reason, WarningCode.CONTENT_REPLACED)}
_EVIDENCE = tuple(field.name for field in fields(Evidence))


def _source(stored: list[Any]) -> Source:
    source = Source(*stored)
    return source._replace(other_lines=tuple(source.other_lines), other_texts=())


def _alert(row: Row[*tuple[Any, ...]]) -> Alert:
    url, evidence, owner, *plain = row
    typed = {"reason": _REASONS[evidence["reason"]], "sources": tuple(map(_source, evidence["sources"]))}
    return Alert(
        url, Evidence(**evidence | typed), owner=owner and Actor(*owner), **dict(zip(_PLAIN, plain, strict=True))
    )


def _of_link(column: ColumnElement[str] = urls.c.url) -> ColumnElement[str]:
    """Select a column of the alert's URL. It is a subquery, as SQLite would start a join from all the job's URLs."""
    return select(column).where(url_of(alerts)).correlate(alerts).scalar_subquery()


def _alerts(db: JobDb, *conditions: ColumnElement[bool]) -> list[Alert]:
    query = select(_of_link(), *alerts.c["evidence", "owner", *_PLAIN]).where(db.owns(alerts), *conditions)
    return sorted(map(_alert, db.execute(query).all()), key=lambda alert: alert.urgency)


def _in(states: Collection[State]) -> ColumnElement[bool]:
    return and_(alerts.c.latest, alerts.c.state.in_([state.value for state in states]))


def matching_alerts(db: JobDb, states: Collection[State] = ACTIVE, search: str = "") -> list[int]:
    """Return the id of each link's latest alert, most urgent first.

    A list of resolved alerts starts with the newest.
    """
    query = select(alerts.c.id).where(
        db.owns(alerts), _in(states), *([contains_text(_of_link(), search)] if search else [])
    )
    newest = [alerts.c.as_of.desc()] if set(states) == {State.RESOLVED} else []
    order = (*newest, alerts.c.views.desc(), alerts.c.source_count.desc(), _of_link(url_order(db)))
    return list(db.execute(query.order_by(*order)).scalars().all())


def active_alerts(db: JobDb) -> list[Alert]:
    return _alerts(db, _in(ACTIVE))


def alert_subjects(db: JobDb, numbers: Collection[int]) -> Iterator[tuple[int, int, int | None]]:
    """Yield the id of each of these alerts, with its link's number and HTTP status."""
    query = select(alerts.c.id, alerts.c.url_id, alerts.c.evidence["http_status"].as_integer())
    yield from zip(*db.columns(query.where(db.owns(alerts), db.among(alerts.c.id, numbers))), strict=True)


def alerted_links(db: JobDb) -> list[str]:
    """Return the URLs that have an active alert."""
    return list(db.execute(select(_of_link()).where(db.owns(alerts), _in(ACTIVE))).scalars().all())


def unannounced_alerts(db: JobDb) -> list[Alert]:
    """Return the open and claimed alerts that have no message yet."""
    return _alerts(db, _in((State.OPEN, State.CLAIMED)), alerts.c.notice.is_(None))


def owned_alerts(db: JobDb) -> list[Alert]:
    """Return the active alerts that someone has claimed or been assigned."""
    return [alert for alert in _alerts(db, _in((State.CLAIMED, State.ON_HOLD))) if alert.owner]


def never_owned_alerts(db: JobDb) -> list[Alert]:
    """Return the open alerts that nobody has ever claimed or been assigned."""
    kinds = (EventType.CLAIMED.value, EventType.ASSIGNED.value)
    owned = select(alert_events.c.alert).where(db.owns(alert_events), alert_events.c.kind.in_(kinds))
    return _alerts(db, _in((State.OPEN,)), alerts.c.id.not_in(owned))


def alerts_due(db: JobDb, reminder_days: Collection[int], now: datetime) -> list[Alert]:
    """Return the alerts whose hold or ignore has ended, or whose reminder is due."""
    moment = round(now.timestamp() * 1000)
    first, last = (type_coerce(column, BigInteger) for column in alerts.c["announced_at", "reminded_at"])
    times = [first + min(day, _MAX_DAYS) * _DAY_MILLISECONDS for day in reminder_days]
    passed = or_(false(), *(and_(func.coalesce(last, first) < time, time <= moment) for time in times))
    end = func.coalesce(alerts.c.ignore_until, alerts.c.hold_until)
    return _alerts(db, _in(ACTIVE), or_(end <= now, and_(end.is_(None), passed)))


def alerts_on(db: JobDb, links: Iterable[str]) -> dict[str, Alert]:
    """Return the latest alert of each link that has had one."""
    found = _alerts(db, alerts.c.latest, db.among(alerts.c.url_id, url_numbers(db, links).values()))
    return {alert.url: alert for alert in found}


def alerts_numbered(db: JobDb, numbers: Collection[int]) -> list[Alert]:
    """Return the alerts with these ids, in that order."""
    found = {alert.id: alert for alert in _alerts(db, db.among(alerts.c.id, numbers))}
    return [found[number] for number in numbers if number in found]


def alerts_in_notice(db: JobDb, notice: int) -> list[Alert]:
    return _alerts(db, alerts.c.notice == notice)


def awaiting_retest(db: JobDb) -> list[Alert]:
    return _alerts(db, alerts.c.retest_asked_at.is_not(None))


def triages(db: JobDb) -> dict[int, Triage]:
    """Return what was decided about each alert that is claimed, on hold or ignored, by its id."""
    decided = _in((State.CLAIMED, State.ON_HOLD, State.IGNORED))
    rows = db.execute(select(*alerts.c["id", "owner", "hold_until", "ignore_until"]).where(db.owns(alerts), decided))
    return {number: Triage(Actor(*owner).name if owner else "", *ends) for number, owner, *ends in rows}


def state_counts(db: JobDb, among: Collection[int] | None = None) -> dict[State, int]:
    query = select(alerts.c.state, func.count()).where(db.owns(alerts), alerts.c.latest).group_by(alerts.c.state)
    if among is not None:
        query = query.where(db.among(alerts.c.id, among))
    return dict.fromkeys(State, 0) | {State(state): count for state, count in db.execute(query)}


def save_alerts(db: JobDb, changed: Sequence[Alert]) -> list[Alert]:
    """Save alerts, each of which must be its link's latest. Returns them in order, the new ones with their ids."""
    if not changed:
        return []
    numbers = UrlNumbers()
    numbers.learn(db, (alert.url for alert in changed))
    new_ids = iter(db.take_numbers("alert", sum(not alert.id for alert in changed)))
    saved = [alert if alert.id else replace(alert, id=next(new_ids)) for alert in changed]
    db.execute(delete(alerts).where(db.owns(alerts), db.among(alerts.c.id, [alert.id for alert in saved])))
    db.execute(update(alerts).where(db.owns(alerts), db.among(alerts.c.url_id, numbers.values())).values(latest=False))
    rows = [
        (
            *(numbers[alert.url], alert.state.value, True, alert.owner),
            *(alert.evidence.views, alert.evidence.source_count),
            {name: getattr(alert.evidence, name) for name in _EVIDENCE},
            *(getattr(alert, name) for name in _PLAIN),
        )
        for alert in saved
    ]
    db.insert(alerts, ("url_id", "state", "latest", "owner", "views", "source_count", "evidence", *_PLAIN), rows)
    return saved


def add_events(db: JobDb, events: Sequence[tuple[int, Event]]) -> None:
    """Append events, given with their alert's id, to the audit trail."""
    if events:
        numbered = zip(db.take_numbers("alert_event", len(events)), events, strict=True)
        rows = [(number, alert, event.kind.value, *event[1:]) for number, (alert, event) in numbered]
        db.insert(alert_events, ("id", "alert", *Event._fields), rows)


def audit_trail(db: JobDb, url: str) -> list[Event]:
    """Return the events of all the link's alerts, oldest first."""
    its_alerts = select(alerts.c.id).where(db.owns(alerts), alerts.c.url_id == url_number(db, url))
    return [event for _, event in _events(db, alert_events.c.alert.in_(its_alerts))]


def last_events(db: JobDb, numbers: Collection[int], kinds: Iterable[EventType] = EventType) -> dict[int, Event]:
    """Return the last event of these kinds of each of these alerts, by its id."""
    of_kinds = alert_events.c.kind.in_([kind.value for kind in kinds])
    return dict(_events(db, and_(db.among(alert_events.c.alert, numbers), of_kinds)))


def _events(db: JobDb, condition: ColumnElement[bool]) -> Iterator[tuple[int, Event]]:
    query = select(*alert_events.c["alert", *Event._fields]).where(db.owns(alert_events), condition)
    for alert, kind, at, actor, note, until, assignee in db.execute(query.order_by(alert_events.c.id)):
        yield alert, Event(EventType(kind), at, actor and Actor(*actor), note, until, assignee and Actor(*assignee))
