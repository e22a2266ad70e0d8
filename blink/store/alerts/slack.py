"""The messages that blink has posted in Slack, and the Slack events that it has handled."""

from datetime import timedelta
from typing import NamedTuple

from sqlalchemy import delete, insert, or_, select

from blink.store.db.job_db import JobDb
from blink.store.tables.alerts import slack_events, slack_posts
from blink.util.clock import now

_REDELIVERY = timedelta(days=3)  # Slack gives up on an event after a day


class Post(NamedTuple):
    notice: int
    destination: str
    channel: str
    ts: str
    help_ts: str = ""


def post_of(db: JobDb, notice: int, destination: str) -> Post | None:
    this = (db.owns(slack_posts), slack_posts.c.notice == notice, slack_posts.c.destination == destination)
    row = db.execute(select(*slack_posts.c[Post._fields]).where(*this)).first()
    return Post._make(row) if row else None


def notice_at(db: JobDb, channel: str, ts: str) -> int | None:
    """Return the notice whose announcement or help message has this timestamp."""
    here = (slack_posts.c.channel == channel, or_(slack_posts.c.ts == ts, slack_posts.c.help_ts == ts))
    return db.execute(select(slack_posts.c.notice).where(db.owns(slack_posts), *here)).scalar() if ts else None


def save_post(db: JobDb, post: Post) -> None:
    this = (db.owns(slack_posts), slack_posts.c.notice == post.notice, slack_posts.c.destination == post.destination)
    db.execute(delete(slack_posts).where(*this))
    db.execute(insert(slack_posts).values(job_id=db.job_id, **post._asdict()))


def record_event(db: JobDb, event_id: str) -> bool:
    """Record an event's id, and return whether it is new."""
    db.execute(delete(slack_events).where(db.owns(slack_events), slack_events.c.seen_at < now() - _REDELIVERY))
    if db.execute(select(slack_events).where(db.owns(slack_events), slack_events.c.event_id == event_id)).first():
        return False
    db.execute(insert(slack_events).values(job_id=db.job_id, event_id=event_id, seen_at=now()))
    return True
