"""Send e-mail through the SMTP server that the `BLINK_SMTP_` variables name, or else the dashboard."""

import json
import os
import smtplib
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from datetime import datetime
from email.errors import MessageError
from email.message import EmailMessage
from email.utils import format_datetime, formataddr, make_msgid, parseaddr
from enum import Enum, auto
from http.client import HTTPException
from pathlib import Path
from typing import NamedTuple
from urllib.error import HTTPError
from urllib.parse import urlencode

from ada_url import idna_to_ascii

from blink.errors import BlinkError
from blink.util.clock import now
from blink.util.environment import number, switch, text
from blink.util.files import write_atomic
from blink.util.tls import client_context

_IMPLICIT_TLS_PORT = 465
PORTS = {"starttls": 587, "tls": _IMPLICIT_TLS_PORT, "none": 25}
_SAVED_FILE = "mail.json"
_LOGIN_SECONDS = 30  # for each step up to the login. Nothing is sent yet, so a later try repeats nothing
REPLY_SECONDS = 600  # for each later step. RFC 5321, 4.5.3.2.6: a client that leaves sooner causes duplicates
_CLOSING = 421  # the server is shutting down, whatever the command was
_MICROSOFT_SCOPE = "https://outlook.office365.com/.default"


@dataclass(frozen=True)
class OAuthClient:
    """An application that gets a token with its own secret, and logs in with that in place of a password."""

    token_url: str
    client_id: str
    client_secret: str = field(repr=False)
    scope: str


@dataclass(frozen=True)
class Smtp:
    """An SMTP server, and the account to send from."""

    host: str
    port: int
    user: str
    password: str = field(repr=False)
    sender: str
    tls: bool
    implicit_tls: bool  # from the first byte, and not after STARTTLS
    oauth: OAuthClient | None


class Attachment(NamedTuple):
    name: str
    content_type: str
    content: bytes


class Mail(NamedTuple):
    """A mail to one address. Give `id` and `date` if it may be sent again, so that a mailbox can tell a copy."""

    to: str
    subject: str
    text: str
    html: str = ""
    id: str = ""
    date: datetime | None = None
    attachment: Attachment | None = None


class Refusal(Enum):
    """How a working server refuses one mail."""

    TEMPORARY = auto()  # 4xx
    PERMANENT = auto()  # 5xx


class MailError(BlinkError):
    """A mail was not sent. `refusal` is None if the fault would stop any other mail too."""

    def __init__(self, message: str, refusal: Refusal | None = None) -> None:
        super().__init__(message)
        self.refusal = refusal


class SavedMail(NamedTuple):
    """The fields of the dashboard's Mail page."""

    host: str = ""
    security: str = "starttls"  # a key of `PORTS`
    port: str = ""
    user: str = ""
    password: str = ""
    sender: str = ""
    public_url: str = ""


def read_saved_mail(folder: Path) -> SavedMail:
    try:
        return SavedMail(**json.loads((folder / _SAVED_FILE).read_bytes()))
    except FileNotFoundError:
        return SavedMail()
    except (OSError, ValueError, TypeError):
        raise BlinkError(f"{folder / _SAVED_FILE} cannot be read. Delete it, and set up mail again.") from None


def save_mail(folder: Path, mail: SavedMail) -> None:
    write_atomic(folder / _SAVED_FILE, json.dumps(mail._asdict()).encode())


def read_smtp(folder: Path | None = None) -> Smtp | None:
    """Read the server's settings from the environment, or else from the server's `folder`. None means no mail."""
    if folder and not text("BLINK_SMTP_HOST") and (saved := read_saved_mail(folder)).host:
        account = (saved.user, saved.password, saved.sender or saved.user)
        encryption = (saved.security != "none", saved.security == "tls")
        return Smtp(saved.host, int(saved.port or PORTS[saved.security]), *account, *encryption, oauth=None)
    port, implicit = number("BLINK_SMTP_PORT", 587, 1, 65535), "BLINK_SMTP_IMPLICIT_TLS"
    oauth = OAuthClient(
        text("BLINK_SMTP_OAUTH_TOKEN_URL"),
        text("BLINK_SMTP_OAUTH_CLIENT_ID"),
        text("BLINK_SMTP_OAUTH_CLIENT_SECRET"),
        text("BLINK_SMTP_OAUTH_SCOPE", _MICROSOFT_SCOPE),
    )
    smtp = Smtp(
        text("BLINK_SMTP_HOST"),
        port,
        text("BLINK_SMTP_USER"),
        os.environ.get("BLINK_SMTP_PASSWORD", ""),
        text("BLINK_SMTP_FROM", text("BLINK_SMTP_USER", "blink@localhost")),
        tls=not switch("BLINK_SMTP_DISABLE_TLS"),
        implicit_tls=switch(implicit) if text(implicit) else port == _IMPLICIT_TLS_PORT,
        oauth=oauth if oauth.token_url else None,
    )
    return smtp if smtp.host else None


def send_mail(smtp: Smtp, mail: Mail) -> None:
    """Send a mail, or raise `MailError`. Blocks."""
    name, sender = _sender(smtp)
    try:
        recipient = _with_ascii_domain(mail.to)
        message = _message(formataddr((name, sender)), recipient, mail, sender.rpartition("@")[2])
    except (ValueError, LookupError, AttributeError, MessageError):  # the header parser raises all of these
        raise MailError(f"cannot write a mail from {smtp.sender!r} to {mail.to!r}.", Refusal.PERMANENT) from None
    with _session(smtp) as server:
        _set_timeout(server, REPLY_SECONDS)
        try:
            server.send_message(message, sender, [recipient])
        except (smtplib.SMTPRecipientsRefused, smtplib.SMTPDataError, smtplib.SMTPNotSupportedError) as error:
            code = _reply_in(error)[0]
            if code == _CLOSING:
                raise
            refusal = Refusal.TEMPORARY if 400 <= code < 500 else Refusal.PERMANENT
            raise MailError(f"{smtp.host} refused the mail to {mail.to}: {_explain(error)}", refusal) from None


def check_login(smtp: Smtp) -> None:
    """Log in and name the sender, without sending, or raise `MailError`. Blocks."""
    _, sender = _sender(smtp)
    with _session(smtp) as server:
        server.ehlo_or_helo_if_needed()
        code, reply = server.mail(sender)
        if code >= 400:
            raise smtplib.SMTPSenderRefused(code, reply, sender)


def _sender(smtp: Smtp) -> tuple[str, str]:
    """Return the sender's name and address."""
    name, address = parseaddr(smtp.sender)
    if "@" not in address:
        raise MailError(f"the sender {smtp.sender!r} is not an e-mail address. Put one in BLINK_SMTP_FROM.")
    return name, _with_ascii_domain(address)


def _with_ascii_domain(address: str) -> str:
    """Write the domain in Punycode, which every server takes."""
    local, at, domain = address.rpartition("@")
    return address if domain.isascii() else f"{local}{at}{idna_to_ascii(domain).decode()}"


def _message(sender: str, recipient: str, mail: Mail, domain: str) -> EmailMessage:
    message = EmailMessage()
    # The parser would decode an encoded word, which may hide a line break.
    subject = " ".join(mail.subject.replace("=?", "= ?").split())
    message["From"], message["To"], message["Subject"] = sender, recipient, subject
    message["Date"] = format_datetime(mail.date or now())
    message["Message-ID"] = f"<{mail.id}@{domain}>" if mail.id else make_msgid(domain=domain)
    message["Auto-Submitted"] = "auto-generated"  # so that no out-of-office reply comes back
    message.set_content(mail.text, cte="quoted-printable" if mail.html else None)
    if mail.html:
        message.add_alternative(mail.html, subtype="html", cte="quoted-printable")
    if attached := mail.attachment:
        maintype, subtype = attached.content_type.split("/")
        message.add_attachment(attached.content, maintype=maintype, subtype=subtype, filename=attached.name)
    return message


@contextmanager
def _session(smtp: Smtp) -> Iterator[smtplib.SMTP]:
    try:
        with closing(_connect(smtp)) as server:
            if smtp.tls and not smtp.implicit_tls:
                server.starttls(context=client_context())
            _log_in(server, smtp)
            yield server
            with suppress(OSError):  # the mail is accepted, and must not be sent again
                _set_timeout(server, _LOGIN_SECONDS)
                server.quit()
    except (OSError, ValueError) as error:
        raise MailError(f"cannot send mail through {smtp.host}:{smtp.port}: {_explain(error)}") from None


def _connect(smtp: Smtp) -> smtplib.SMTP:
    if smtp.tls and smtp.implicit_tls:
        return smtplib.SMTP_SSL(smtp.host, smtp.port, timeout=_LOGIN_SECONDS, context=client_context())
    try:
        return smtplib.SMTP(smtp.host, smtp.port, timeout=_LOGIN_SECONDS)
    except smtplib.SMTPServerDisconnected:
        raise OSError("it sent no greeting. If this port starts with TLS, set BLINK_SMTP_IMPLICIT_TLS=1.") from None


def _set_timeout(server: smtplib.SMTP, seconds: float) -> None:
    if server.sock:
        server.sock.settimeout(seconds)


def _log_in(server: smtplib.SMTP, smtp: Smtp) -> None:
    if smtp.oauth:
        login = f"user={smtp.user}\1auth=Bearer {_access_token(smtp.oauth)}\1\1"
        server.ehlo_or_helo_if_needed()
        # A challenge holds the server's reason, and an empty answer to it brings the refusal.
        server.auth("XOAUTH2", lambda challenge=None: login if challenge is None else "")
    elif smtp.user:
        server.login(smtp.user, smtp.password)


def _access_token(client: OAuthClient) -> str:
    from urllib.request import urlopen

    form = {"client_id": client.client_id, "client_secret": client.client_secret, "scope": client.scope}
    body = urlencode({"grant_type": "client_credentials", **form}).encode()
    try:
        with urlopen(client.token_url, body, _LOGIN_SECONDS, context=client_context()) as response:
            return str(json.load(response)["access_token"])
    except HTTPError as error:
        with error:
            problem = f"HTTP {error.code}. Check the client's id and secret."
    except (OSError, HTTPException, ValueError, LookupError, TypeError) as error:
        problem = str(getattr(error, "reason", "its response holds none."))
    raise MailError(f"BLINK_SMTP_OAUTH_TOKEN_URL gave no token: {problem}")


def _reply_in(error: Exception) -> tuple[int, bytes | str]:
    """Return the code and the text of the reply that caused an error. The code is 0 if there was none."""
    if isinstance(error, smtplib.SMTPRecipientsRefused):
        return next(iter(error.recipients.values()))
    return (error.smtp_code, error.smtp_error) if isinstance(error, smtplib.SMTPResponseException) else (0, "")


def _explain(error: Exception) -> str:
    code, reply = _reply_in(error)
    if code:
        return f"{code} {reply.decode(errors='replace') if isinstance(reply, bytes) else reply}"[:300]
    return "the login has a character that is not ASCII" if isinstance(error, UnicodeEncodeError) else str(error)
