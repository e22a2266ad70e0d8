"""A real SMTP server that demands STARTTLS and a login."""

import asyncio
import base64
import email
import email.policy
import socket

import pytest
from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult

from tests.support.tls import signed_by


class MailServer:
    """`mails` are those it accepted. `refused` maps an address to the reply that it gets."""

    def __init__(self, authority, ca_file, implicit_tls=False):
        self.mails, self.refused = [], {}
        self.data_replies, self.on_data = [], lambda: None  # for the next mails; called before each reply
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        self.variables = {
            "BLINK_SMTP_HOST": "127.0.0.1",
            "BLINK_SMTP_PORT": str(port),
            "BLINK_SMTP_USER": "blink@example.org",
            "BLINK_SMTP_PASSWORD": "open sesame",
            "SSL_CERT_FILE": str(ca_file),
        }
        tls = {"tls_context": signed_by(authority)("127.0.0.1"), "require_starttls": True}
        if implicit_tls:
            tls = {"ssl_context": tls["tls_context"], "auth_require_tls": False}
        login = {"auth_required": not implicit_tls, "authenticator": self._login}
        self.controller = Controller(self, "127.0.0.1", port, enable_SMTPUTF8=False, **login, **tls)

    def to(self, address):
        return [mail for mail in self.mails if mail["To"] == address]

    def subjects(self, address):
        return [mail["Subject"] for mail in self.to(address)]

    def _login(self, server, session, envelope, mechanism, login):
        return AuthResult(success=tuple(login) == (b"blink@example.org", b"open sesame"), handled=False)

    async def auth_XOAUTH2(self, server, arguments):
        return AuthResult(
            success=base64.b64decode(arguments[1]) == b"user=blink@example.org\1auth=Bearer t0ken\1\1", handled=False
        )

    async def handle_RCPT(self, server, session, envelope, address, options):
        if address not in self.refused:
            envelope.rcpt_tos.append(address)
        return self.refused.get(address, "250 OK")

    async def handle_DATA(self, server, session, envelope):
        if self.data_replies:
            return self.data_replies.pop(0)
        self.mails.append(email.message_from_bytes(envelope.content, policy=email.policy.default))
        await asyncio.to_thread(self.on_data)
        return "250 OK"


def text_of(mail, subtype="plain"):
    return mail.get_body((subtype,)).get_content()


@pytest.fixture
def smtp(authority, tmp_path, monkeypatch):
    """This process sends to it. Pass `smtp.variables` to another."""
    server = MailServer(authority, tmp_path / "ca.pem")
    for name, value in server.variables.items():
        monkeypatch.setenv(name, value)
    server.controller.start()
    yield server
    server.controller.stop()
