"""The accounts of one server: signing in, sessions, one-time links and API tokens."""

import hashlib
import hmac
import re
import secrets
from datetime import timedelta
from pathlib import Path
from typing import Any

from blink.auth.passwords import hash_password, password_matches
from blink.auth.settings import SignIn
from blink.errors import BlinkError
from blink.job.paths import server_dir
from blink.store.db.database import Database, Location, location_of
from blink.store.server import users
from blink.store.server.users import CredentialKind, User
from blink.util.clock import now
from blink.util.mail import Mail, Smtp, send_mail
from blink.util.permissions import restrict_folder

SESSION_LIFETIME = timedelta(days=14)
LINK_LIFETIME = timedelta(hours=72)
_MAX_TOKENS = 100


class UnprovenEmailError(BlinkError):
    """The provider does not vouch that the account still owns its address."""


def accounts_location(jobs_root: Path) -> Location:
    return location_of(server_dir(jobs_root) / "server.sqlite")


def normalize_email(written: str) -> str:
    return written.strip().lower()


def validate_email(written: str) -> str:
    email = normalize_email(written)
    if len(email) > 254 or not email.isprintable() or not re.fullmatch(r'[^\s@<>,;:"()]+@[\w.-]+', email):
        raise BlinkError(f"{written!r} is not an e-mail address.")
    return email


class Accounts:
    """The users of one server, and their sessions, one-time links and API tokens."""

    def __init__(self, jobs_root: Path, secret: str) -> None:
        restrict_folder(server_dir(jobs_root))
        self.database = Database(accounts_location(jobs_root))
        self._secret = secret

    def find(self, **known: str | int) -> User | None:
        """Find a user by `id`, `email`, `google_id` or `slack_id`."""
        with self.database.read() as db:
            return users.find_user(db, **known)

    def with_password(self, email: str, password: str) -> User | None:
        user = self.find(email=normalize_email(email))
        return user if password_matches(user.password_hash if user else None, password) else None

    def with_google(self, google_id: str, email: str, owns_email: bool) -> User | None:
        """Find the user of a Google account, joining it to one by its address if it has none yet.

        A newcomer becomes a user with no roles. An address that passed to another Google account gets None.
        """
        with self.database.write() as db:
            if user := users.find_user(db, google_id=google_id):
                return user
            # Not even as a newcomer: an admin might later give it the roles meant for the address's owner.
            if not owns_email:
                raise UnprovenEmailError(f"{email} is neither a Gmail nor a Workspace address.")
            user = users.find_user(db, email=normalize_email(email)) or users.add_user(db, validate_email(email))
            if user.google_id:
                return None
            users.change_user(db, user, google_id=google_id)
            return user

    def set_password(self, user: User, password: str, link: str | None = None) -> User | None:
        """Set a password, and end the user's sessions and links. Returns None if `link` has been used meanwhile."""
        hashed = hash_password(password)
        with self.database.write() as db:
            if link is not None and not users.end_credential(db, self._digest(CredentialKind.LINK, link)):
                return None
            users.change_user(db, user, password_hash=hashed)
            users.end_credentials(db, user, CredentialKind.SESSION, CredentialKind.LINK)
            return users.find_user(db, id=user.id)

    def start_session(self, user: User) -> str | None:
        """Return a new session's token, or None if the user was deleted or changed password since `user` was read."""
        with self.database.write() as db:
            current = users.find_user(db, id=user.id)
            if not current or current.password_hash != user.password_hash:
                return None
            return self._issue(db, user, CredentialKind.SESSION, SESSION_LIFETIME)

    def end_session(self, session: str) -> None:
        with self.database.write() as db:
            users.end_credential(db, self._digest(CredentialKind.SESSION, session))

    def new_link(self, user: User) -> str:
        """Return the token of a new link to set a password. Earlier links stop working."""
        with self.database.write() as db:
            users.end_credentials(db, user, CredentialKind.LINK)
            return self._issue(db, user, CredentialKind.LINK, LINK_LIFETIME)

    def new_token(self, user: User, name: str, days: int | None = None) -> str:
        if not 0 < len(name := name.strip()) <= 80:
            raise BlinkError("a token needs a name of 1 to 80 characters.")
        with self.database.write() as db:
            if len(users.tokens_of(db, user)) >= _MAX_TOKENS:
                raise BlinkError(f"a user can have {_MAX_TOKENS} tokens. Revoke one first.")
            return self._issue(db, user, CredentialKind.TOKEN, timedelta(days) if days else None, name)

    def holder(self, kind: CredentialKind, secret: str) -> User | None:
        with self.database.read() as db:
            return users.holder_of(db, kind, self._digest(kind, secret))

    def _issue(self, db: Any, user: User, kind: CredentialKind, lifetime: timedelta | None, name: str = "") -> str:
        secret = ("blink_" if kind is CredentialKind.TOKEN else "") + secrets.token_hex(32)
        users.add_credential(db, user, kind, self._digest(kind, secret), now() + lifetime if lifetime else None, name)
        return secret

    def _digest(self, kind: CredentialKind, secret: str) -> str:
        """Hash a credential. Only sessions depend on the session secret, so a link made before there was one works."""
        key = self._secret if kind is CredentialKind.SESSION else ""
        return signature(key, kind, secret)


def signature(secret: str, purpose: str, message: str) -> str:
    signed = f"{purpose}\0{message}".encode(errors="replace")
    return hmac.new(secret.encode(errors="replace"), signed, hashlib.sha256).hexdigest()


def same_secret(one: str, other: str) -> bool:
    return hmac.compare_digest(one.encode(errors="replace"), other.encode(errors="replace"))


def password_link(settings: SignIn, token: str) -> str:
    return f"{settings.public_url}/auth/set-password?token={token}"


def send_link(smtp: Smtp, email: str, link: str, first: bool, invitation: str = "") -> None:
    """Mail a link to set a password. `first` is for a user who has none yet. An `invitation` says who asks them in."""
    subject = "Set up your blink account" if first else "Reset your blink password"
    opening = "You have an account on blink, the broken-link monitor." if first else "Your blink password can be reset."
    body = (
        f"{opening} {invitation}{' ' * bool(invitation)}Choose a password here:\n\n{link}\n\n"
        "The link works once, within 72 hours. If you did not expect this message, ignore it.\n"
    )
    send_mail(smtp, Mail(email, subject, body))
