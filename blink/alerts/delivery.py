"""Send the messages in the outbox. A message is removed only once its destination has accepted it."""

import logging
import threading
from datetime import timedelta
from enum import IntEnum
from functools import partial

from blink.alerts.backlog import GIVE_UP_AFTER, tidy_outbox
from blink.alerts.destinations import MAX_WAIT_SECONDS, DeliveryError, NotConfiguredError, queues_of
from blink.alerts.transports.registry import Sender, transport_for
from blink.job.model import Destination, Job
from blink.store.alerts import outbox
from blink.store.alerts.outbox import Draft, Message, Wait
from blink.store.alerts.slack import Post, save_post
from blink.store.db.database import retry_if_busy
from blink.store.db.job_store import JobStore
from blink.util import clock

log = logging.getLogger(__name__)

_MAX_BACKOFF_SECONDS = 300
_FIRST_DEFERRAL_SECONDS = 60  # greylisting mostly ends within a few minutes


class Urgency(IntEnum):
    """Which of blink's own waits a delivery cuts short. None cuts a Retry-After short."""

    BACKGROUND = 0
    AFTER_RUN = 1  # the process is about to exit
    ASKED = 2  # a person asks, and may have mended the cause


_SKIPPED_FROM = {
    Wait.BACKOFF: Urgency.AFTER_RUN,
    Wait.DEFERRED: Urgency.AFTER_RUN,
    Wait.REJECTED: Urgency.ASKED,
    Wait.FAILED: Urgency.ASKED,
}


def deliver(job: Job, store: JobStore, max_wait: float = 30, urgency: Urgency = Urgency.AFTER_RUN) -> None:
    """Send all waiting messages now. A Retry-After is waited out if it ends within `max_wait` seconds."""
    deadline = clock.monotonic() + max_wait
    for destination in queues_of(job):
        while pause := deliver_to(job, store, destination, urgency):
            if clock.monotonic() + pause > deadline:
                break
            clock.sleep(pause)


def deliver_to(
    job: Job,
    store: JobStore,
    destination: Destination,
    urgency: Urgency = Urgency.BACKGROUND,
    stop: threading.Event | None = None,
) -> float | None:
    """Send one destination's messages in order, until it fails. Returns the seconds left of a Retry-After."""
    transport, passed = transport_for(destination), 0
    if destination.type == "email":
        tidy_outbox(job, store)
    while not (stop and stop.is_set()):
        with store.read() as db:
            message = outbox.next_message(db, destination.id, after=passed)
        if not message or message.is_being_sent(transport.longest_send):
            break
        left = _seconds_left(message, urgency)
        if left and message.wait == Wait.RETRY_AFTER:
            return left
        failure = Wait(message.wait) if left else _send(transport.sender(job, store, destination), store, message)
        if failure is Wait.BACKOFF:
            break
        if failure is not Wait.RETRY_AFTER:
            passed = message.id
    return None


def _seconds_left(message: Message, urgency: Urgency) -> float:
    """Return how long a message must still wait."""
    if not message.error or urgency >= _SKIPPED_FROM.get(Wait(message.wait), len(Urgency)):
        return 0
    if message.wait == Wait.FAILED:
        return float("inf")
    left = (message.due_at - clock.now()).total_seconds()
    return left if 0 < left <= MAX_WAIT_SECONDS else 0  # a longer wait was set by a clock that was wrong


def _send(sender: Sender, store: JobStore, waiting: Message) -> Wait | None:
    """Send one message. Returns None if it was accepted, or else why it waits."""
    draft = Draft(waiting.kind, waiting.notice, waiting.body)
    try:
        sender.prepare(draft)
    except NotConfiguredError as error:
        _leave_to_another_process(store, waiting, str(error))
        return Wait.BACKOFF
    with store.write() as db:
        message = outbox.claim(db, waiting)
    if not message:
        return Wait.BACKOFF
    try:
        post = sender.send(draft)
    except DeliveryError as failure:
        retry_if_busy(partial(_postpone, store, message, failure))
        return failure.wait
    retry_if_busy(partial(_finish, store, message, post))
    return None


def _leave_to_another_process(store: JobStore, message: Message, error: str) -> None:
    """Note that this process lacks a credential. The message stays due."""
    if error != message.error:
        log.warning("%s: messages to %s wait to be sent: %s", store.name, message.destination, error)
        with store.write() as db:
            outbox.postpone(db, message, error, Wait.BACKOFF, message.due_at, message.refused_at)


def _finish(store: JobStore, message: Message, post: Post | None) -> None:
    with store.write() as db:
        outbox.remove(db, [message.id])
        if post:
            save_post(db, post)


def _postpone(store: JobStore, message: Message, failure: DeliveryError) -> None:
    """Set the time of a message's next try. Only refusals of the message itself count towards giving it up."""
    wait, now, refused_at = failure.wait, clock.now(), message.refused_at
    if wait is Wait.RETRY_AFTER:
        seconds = float(max(1, failure.retry_after or 0))
    elif wait is Wait.BACKOFF:
        seconds = min(2 ** min(message.attempts, 10), _MAX_BACKOFF_SECONDS)
    else:
        refused_at = refused_at or now
        refused_for = now - refused_at
        doubled = max(_FIRST_DEFERRAL_SECONDS, refused_for.total_seconds())
        seconds = min(doubled, MAX_WAIT_SECONDS) if wait is Wait.DEFERRED else MAX_WAIT_SECONDS
        wait = Wait.FAILED if refused_for > GIVE_UP_AFTER else wait
    if wait is Wait.FAILED:
        log.error("%s: %s refuses a message for good: %s", store.name, message.destination, failure)
        refused_at = now
    else:
        level = logging.INFO if wait is Wait.RETRY_AFTER else logging.WARNING
        log.log(level, "%s: a message to %s will be sent later: %s", store.name, message.destination, failure)
    with store.write() as db:
        outbox.postpone(db, message, str(failure), wait, now + timedelta(seconds=seconds), refused_at)
