"""Users, their roles on jobs, and their credentials."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, delete, insert, or_, select, update

from blink.store.tables.users import credentials, job_roles, users
from blink.util.clock import now


class Role(StrEnum):
    """A user's role on a job. Each includes the rights of those before it."""

    WATCHER = "watcher"
    SOLVER = "solver"
    JOB_ADMIN = "job_admin"

    def includes(self, other: "Role") -> bool:
        return list(Role).index(self) >= list(Role).index(other)


class CredentialKind(StrEnum):
    SESSION = "session"
    LINK = "link"
    TOKEN = "token"


@dataclass(frozen=True)
class User:
    id: int
    email: str
    password_hash: str | None = field(repr=False)
    google_id: str | None
    slack_id: str | None
    global_admin: bool
    disabled: bool
    created_at: datetime
    roles: Mapping[str, Role]  # by job id

    def has(self, role: Role, job_id: str) -> bool:
        held = self.roles.get(job_id)
        return not self.disabled and (self.global_admin or (held is not None and held.includes(role)))


class Token(NamedTuple):
    id: int
    name: str
    created_at: datetime
    expires_at: datetime | None


def _users(db: Connection, *conditions: ColumnElement[bool]) -> list[User]:
    rows = db.execute(select(users).where(*conditions).order_by(users.c.email)).all()
    roles: dict[int, dict[str, Role]] = defaultdict(dict)
    held = select(job_roles).where(job_roles.c.user_id.in_([row.id for row in rows])).order_by(job_roles.c.job_name)
    for user, job, role in db.execute(held):
        roles[user][job] = Role(role)
    return [User(**row._mapping, roles=roles[row.id]) for row in rows]


def all_users(db: Connection) -> list[User]:
    return _users(db)


def find_user(db: Connection, **known: str | int) -> User | None:
    """Find a user by `id`, `email`, `google_id` or `slack_id`."""
    return next(iter(_users(db, *(users.c[name] == value for name, value in known.items()))), None)


def add_user(db: Connection, email: str, global_admin: bool = False) -> User:
    db.execute(insert(users).values(email=email, global_admin=global_admin, disabled=False, created_at=now()))
    return _users(db, users.c.email == email)[0]


def change_user(db: Connection, user: User, **values: Any) -> None:
    db.execute(update(users).where(users.c.id == user.id).values(values))


def delete_user(db: Connection, user: User) -> None:
    end_credentials(db, user, *CredentialKind)
    db.execute(delete(job_roles).where(job_roles.c.user_id == user.id))
    db.execute(delete(users).where(users.c.id == user.id))


def set_role(db: Connection, user: User, job_id: str, role: Role | None) -> None:
    db.execute(delete(job_roles).where(job_roles.c.user_id == user.id, job_roles.c.job_name == job_id))
    if role:
        db.execute(insert(job_roles).values(user_id=user.id, job_name=job_id, role=role))


def _unexpired() -> ColumnElement[bool]:
    return or_(credentials.c.expires_at.is_(None), credentials.c.expires_at > now())


def add_credential(
    db: Connection, user: User, kind: CredentialKind, digest: str, expires_at: datetime | None, name: str = ""
) -> None:
    db.execute(delete(credentials).where(credentials.c.expires_at <= now()))
    row = {"digest": digest, "kind": kind, "user_id": user.id, "name": name, "expires_at": expires_at}
    db.execute(insert(credentials).values(**row, created_at=now()))


def holder_of(db: Connection, kind: CredentialKind, digest: str) -> User | None:
    """Return a credential's user, or None if it has expired or the user is disabled."""
    holder = select(credentials.c.user_id).where(credentials.c.digest == digest, credentials.c.kind == kind)
    return next(iter(_users(db, users.c.id.in_(holder.where(_unexpired())), ~users.c.disabled)), None)


def end_credential(db: Connection, digest: str) -> bool:
    """Delete a credential, and return whether it existed. Of two concurrent callers, only one gets True."""
    return bool(db.execute(delete(credentials).where(credentials.c.digest == digest)).rowcount)


def end_credentials(db: Connection, user: User, *kinds: CredentialKind) -> None:
    db.execute(delete(credentials).where(credentials.c.user_id == user.id, credentials.c.kind.in_(kinds)))


def _tokens_of(user: User) -> ColumnElement[bool]:
    return (credentials.c.user_id == user.id) & (credentials.c.kind == CredentialKind.TOKEN)


def tokens_of(db: Connection, user: User) -> list[Token]:
    query = select(*credentials.c["id", "name", "created_at", "expires_at"]).where(_tokens_of(user), _unexpired())
    return list(map(Token._make, db.execute(query.order_by(credentials.c.id))))


def end_token(db: Connection, user: User, number: int) -> bool:
    return bool(db.execute(delete(credentials).where(_tokens_of(user), credentials.c.id == number)).rowcount)
