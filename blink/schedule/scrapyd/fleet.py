"""Execute a run on the least busy scrapyd node, and monitor it there."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from blink.model.runs import RunKind
from blink.schedule.attempt import GRACE_SECONDS, RunAttempt
from blink.schedule.scrapyd.bundle import bundle_of, restore_browser_state
from blink.schedule.scrapyd.client import Node, NodeError
from blink.schedule.status import NodeStatus
from blink.schedule.task_table import COULD_NOT_RUN, Exited, RunOutcome, Unfinished
from blink.store.db.database import URL_VARIABLE, Database, DatabaseBusyError, retry_if_busy
from blink.store.db.job_store import JobStore
from blink.store.history.runs import interrupt_runs_of
from blink.store.server import tickets
from blink.util import clock

_POLL_SECONDS = 1
_HEARTBEAT_TIMEOUT_SECONDS = 15  # a run sends one every 2
_NO_NODE_SECONDS = 60


class Fleet:
    """The scrapyd nodes of one server."""

    def __init__(self, addresses: Sequence[str], database: Database) -> None:
        self.nodes = {node.url: node for node in map(Node, addresses)}
        self._database = database
        self._choosing = asyncio.Lock()  # each choice must see the one before it

    async def status(self) -> list[NodeStatus]:
        return await asyncio.gather(*(node.status() for node in self.nodes.values()))

    async def has(self, attempt: RunAttempt) -> bool:
        return await self._ticket(attempt) is not None

    async def run(self, attempt: RunAttempt) -> RunOutcome | None:
        """Send a run to a node, and return its outcome, or None if this server stops and leaves it to another."""
        bundle, began = await asyncio.to_thread(bundle_of, attempt.job), clock.monotonic()
        while errors := await self._send(attempt, bundle):
            if attempt.stop_as or clock.monotonic() - began > _NO_NODE_SECONDS:
                await self._withdraw(attempt)
                return attempt.stop_as or Exited(COULD_NOT_RUN, f"No scrapyd node took the run. {' '.join(errors)}")
            await clock.wait(_POLL_SECONDS)
        return await self.follow(attempt)

    async def follow(self, attempt: RunAttempt) -> RunOutcome | None:
        beats, last_heartbeat = -1, clock.monotonic()
        while attempt.stop_as is not Unfinished.POSTPONED:
            try:
                ticket = await self._ticket(attempt)
            except DatabaseBusyError:
                # The run cannot send a heartbeat either.
                await clock.wait(_POLL_SECONDS)
                last_heartbeat = clock.monotonic()
                continue
            if ticket is None:
                return Unfinished.LOST
            if ticket.exit_code is not None:
                await self._withdraw(attempt)
                return Exited(ticket.exit_code, ticket.error)
            node = self.nodes.get(ticket.node) or Node(ticket.node)
            seconds = (clock.now() - ticket.taken_at).total_seconds() if ticket.taken_at else 0
            if stopped := attempt.stop_as or attempt.out_of_time(seconds):
                await self._stop(attempt, node)
                return stopped
            state = await _state_of(node, attempt)
            # A run can outlive its scrapyd, and a busy one can miss its heartbeats: it is gone only if both say so.
            if state in ("pending", "running") or ticket.beats != beats:
                beats, last_heartbeat = ticket.beats, clock.monotonic()
            elif clock.monotonic() - last_heartbeat > _HEARTBEAT_TIMEOUT_SECONDS:
                await self._withdraw(attempt)
                return _crash(node, ticket) if state == "finished" else Unfinished.LOST
            await clock.wait(_POLL_SECONDS)
        return None

    async def _send(self, attempt: RunAttempt, bundle: bytes) -> list[str]:
        """Offer a run to each node, least busy first. Returns the errors if none accepted it."""
        spider, arguments = "links", {"job": attempt.state.job, "ticket": attempt.token}
        if attempt.state.kind is RunKind.CRAWL:
            spider = "site"
            arguments |= {"check": str(attempt.state.by_hand), "resume": str(attempt.resumes), "cache": "false"}
        async with self._choosing:
            statuses = await self.status()
            errors = [status.error for status in statuses if status.error]
            for _, url in sorted((status.load, status.url) for status in statuses if status.load is not None):
                await asyncio.to_thread(retry_if_busy, partial(self._issue, attempt, url, bundle))
                try:
                    await self.nodes[url].schedule(attempt.token, spider, arguments)
                    return []
                except NodeError as error:
                    errors.append(str(error))
        return errors

    async def _stop(self, attempt: RunAttempt, node: Node) -> None:
        deadline = clock.monotonic() + GRACE_SECONDS
        with suppress(NodeError):
            await node.cancel(attempt.token, "INT")
            while await node.state_of(attempt.token) == "running" and clock.monotonic() < deadline:
                await clock.wait(_POLL_SECONDS / 4)
            await node.cancel(attempt.token, "KILL")
        await self._withdraw(attempt)

    async def _ticket(self, attempt: RunAttempt) -> tickets.Ticket | None:
        def read() -> tickets.Ticket | None:
            with self._database.read() as connection:
                return tickets.find_ticket(connection, attempt.token)

        return await asyncio.to_thread(read)

    def _issue(self, attempt: RunAttempt, url: str, bundle: bytes) -> None:
        with self._database.write() as connection:
            tickets.issue_ticket(connection, attempt.token, url, bundle)

    async def _withdraw(self, attempt: RunAttempt) -> None:
        """Withdraw the run's ticket. A run that is still alive then stops, and can store nothing more."""

        def withdraw() -> None:
            with JobStore(self._database, attempt.state.job).write() as db:
                ticket = tickets.find_ticket(db.connection, attempt.token)
                bundle = tickets.withdraw_ticket(db.connection, attempt.token)
                if ticket and ticket.machine and ticket.pid:
                    interrupt_runs_of(db, ticket.machine, ticket.pid)
            if ticket and bundle and ticket.exit_code is not None:
                restore_browser_state(attempt.job, bundle)

        await asyncio.to_thread(retry_if_busy, withdraw)


async def _state_of(node: Node, attempt: RunAttempt) -> str | None:
    with suppress(NodeError):
        return await node.state_of(attempt.token)
    return None


def _crash(node: Node, ticket: tickets.Ticket) -> Exited:
    if ticket.taken_at:
        return Exited(COULD_NOT_RUN, f"The run crashed or was killed on {node.url}. See scrapyd's log there.")
    advice = f"Set {URL_VARIABLE} for scrapyd, and see its log there."
    return Exited(COULD_NOT_RUN, f"The run on {node.url} never reached this database. {advice}")
