"""Tickets, each of which lets one process on a scrapyd node do one run.

They carry the job there and the outcome back.
"""

import os
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import Connection, delete, insert, select, update

from blink.store.db.owners import this_machine
from blink.store.tables.schedule import tickets
from blink.util.clock import now


class Ticket(NamedTuple):
    node: str
    taken_at: datetime | None
    machine: str | None
    pid: int | None
    beats: int  # a count, as the clocks of two machines may differ
    exit_code: int | None
    error: str | None


def open_tickets(connection: Connection) -> dict[str, Ticket]:
    rows = connection.execute(select(tickets.c.token, *tickets.c[Ticket._fields]))
    return {token: Ticket(*rest) for token, *rest in rows}


def find_ticket(connection: Connection, token: str) -> Ticket | None:
    row = connection.execute(select(*tickets.c[Ticket._fields]).where(tickets.c.token == token)).first()
    return Ticket(*row) if row else None


def issue_ticket(connection: Connection, token: str, node: str, bundle: bytes) -> None:
    """Store a ticket, or move it to another node if the first did not accept the run."""
    if not connection.execute(update(tickets).where(tickets.c.token == token).values(node=node)).rowcount:
        connection.execute(insert(tickets).values(token=token, node=node, parcel=bundle, beats=0))


def take_ticket(connection: Connection, token: str) -> bytes | None:
    """Claim a ticket and return its job bundle. Only the first caller gets it."""
    untaken = update(tickets).where(tickets.c.token == token, tickets.c.taken_at.is_(None))
    taken = untaken.values(taken_at=now(), machine=this_machine(), pid=os.getpid())
    return connection.execute(taken.returning(tickets.c.parcel)).scalar()


def send_heartbeat(connection: Connection, token: str) -> bool:
    """Count one heartbeat. Returns False once the ticket is withdrawn."""
    return bool(
        connection.execute(update(tickets).where(tickets.c.token == token).values(beats=tickets.c.beats + 1)).rowcount
    )


def complete_ticket(connection: Connection, token: str, exit_code: int, error: str | None, bundle: bytes) -> None:
    outcome = {"exit_code": exit_code, "error": error, "parcel": bundle}
    connection.execute(update(tickets).where(tickets.c.token == token).values(outcome))


def withdraw_ticket(connection: Connection, token: str) -> bytes | None:
    """Delete a ticket, and return its bundle."""
    return connection.execute(delete(tickets).where(tickets.c.token == token).returning(tickets.c.parcel)).scalar()
