"""The queue of unsent messages. Each destination's are sent in order, by one process at a time."""

import os
import secrets
from collections.abc import Collection, Sequence
from datetime import datetime, timedelta
from enum import StrEnum
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, and_, delete, select, update

from blink.store.db.job_db import JobDb
from blink.store.db.owners import is_alive, this_machine
from blink.store.tables.alerts import outbox
from blink.util.clock import now


class Wait(StrEnum):
    """Why a message is not due before its `due_at`."""

    BACKOFF = "backoff"  # the destination does not work
    RETRY_AFTER = "asked"  # the destination's Retry-After
    # The destination refuses just this message, so later ones may pass it.
    DEFERRED = "later"  # it says to try again
    REJECTED = "aside"  # it does not say whether that would help
    FAILED = "failed"  # for good


class Draft(NamedTuple):
    """A message that is not queued yet."""

    kind: str  # defined by the destination's transport
    notice: int | None
    body: dict[str, Any]


class Message(NamedTuple):
    """A queued message, with the state of its delivery."""

    id: int
    destination: str
    kind: str
    notice: int | None
    body: dict[str, Any]
    created_at: datetime
    attempts: int
    error: str
    wait: str
    due_at: datetime
    token: str
    machine: str
    pid: int
    claimed_at: datetime | None
    refused_at: datetime | None  # when the destination first refused it; once it has failed, when that was

    def is_being_sent(self, longest_send: timedelta) -> bool:
        return bool(self.token and self.claimed_at and is_alive(self.machine, self.pid, self.claimed_at, longest_send))


def enqueue(db: JobDb, destination: str, drafts: Sequence[Draft]) -> None:
    if drafts:
        moment = now()
        unsent = (moment, 0, "", Wait.BACKOFF.value, moment, "", "", 0, None, None)
        numbered = zip(db.take_numbers("message", len(drafts)), drafts, strict=True)
        db.insert(outbox, Message._fields, [(number, destination, *draft, *unsent) for number, draft in numbered])


def notices_waiting(db: JobDb, destination: str, kind: str) -> set[int | None]:
    """Return the notices that have an unclaimed message of this kind."""
    query = select(outbox.c.notice).where(_of(db, destination), outbox.c.kind == kind, outbox.c.token == "")
    return set(db.execute(query).scalars())


def take_untried(db: JobDb, destination: str) -> list[Draft]:
    """Remove and return the messages that no process has tried to send, oldest first."""
    untried = delete(outbox).where(_of(db, destination), outbox.c.attempts == 0, outbox.c.error == "")
    rows = db.execute(untried.returning(outbox.c.id, *outbox.c[Draft._fields])).all()
    return [Draft._make(row[1:]) for row in sorted(rows, key=lambda row: row.id)]


def next_message(db: JobDb, destination: str, after: int = 0) -> Message | None:
    query = select(*outbox.c[Message._fields]).where(_of(db, destination), outbox.c.id > after).order_by(outbox.c.id)
    row = db.execute(query.limit(1)).first()
    return Message._make(row) if row else None


def all_messages(db: JobDb) -> list[Message]:
    query = select(*outbox.c[Message._fields]).where(db.owns(outbox)).order_by(outbox.c.id)
    return list(map(Message._make, db.execute(query)))


def due_destinations(db: JobDb, max_wait: timedelta) -> set[str]:
    """Return the destinations that have a message whose wait is over, or is longer than any that blink sets."""
    is_due = (outbox.c.error == "") | ~outbox.c.due_at.between(now(), now() + max_wait)
    query = select(outbox.c.destination).where(db.owns(outbox), outbox.c.wait != Wait.FAILED.value, is_due)
    return set(db.execute(query.distinct()).scalars())


def claim(db: JobDb, message: Message) -> Message | None:
    """Claim a message for sending. Returns None if another process has changed it since it was read."""
    mine: dict[str, Any] = {"token": secrets.token_hex(8), "machine": this_machine(), "pid": os.getpid()}
    mine |= {"claimed_at": now(), "attempts": message.attempts + 1}
    taking = update(outbox).where(_as_read(db, message)).values(mine)
    return message._replace(**mine) if db.execute(taking).rowcount else None


def postpone(
    db: JobDb, message: Message, error: str, wait: Wait, due_at: datetime, refused_at: datetime | None
) -> None:
    waiting = {"token": "", "error": error, "wait": wait.value, "due_at": due_at, "refused_at": refused_at}
    db.execute(update(outbox).where(_as_read(db, message)).values(waiting))


def remove(db: JobDb, ids: Collection[int]) -> None:
    db.execute(delete(outbox).where(db.owns(outbox), db.among(outbox.c.id, ids)))


def _of(db: JobDb, destination: str) -> ColumnElement[bool]:
    return and_(db.owns(outbox), outbox.c.destination == destination)


def _as_read(db: JobDb, message: Message) -> ColumnElement[bool]:
    unchanged = (outbox.c.token == message.token, outbox.c.attempts == message.attempts)
    return and_(db.owns(outbox), outbox.c.id == message.id, *unchanged)
