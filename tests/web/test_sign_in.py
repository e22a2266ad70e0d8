"""Signing in with a password, a link, a token or Google, and the `blink user` commands behind them."""

import email
import email.policy
import hashlib
import json
import os
import re
import socket
import ssl
import threading
import time
from base64 import urlsafe_b64encode
from http.server import BaseHTTPRequestHandler, HTTPServer
from unittest import mock
from urllib.parse import parse_qsl, urlencode, urlsplit

import pytest
import trustme
from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult
from joserfc import jwt
from joserfc.jwk import KeySet, RSAKey

from blink.cli.main import main
from tests.support.serving import PASSWORD, SECRET, SIGN_IN, until

ADA = "ada@example.org"


@pytest.fixture
def user(jobs_root, capsys):
    """`blink user`, in this process. Returns all that it printed."""

    def run(*words, status=0, **variables):
        with mock.patch.dict(os.environ, variables):
            assert main(["user", *map(str, words), "--jobs-root", str(jobs_root)]) == status
        return "".join(capsys.readouterr())

    return run


def token_in(text):
    return re.search(r"/auth/set-password\?token=(\w+)", text)[1]


def log_in(client, address=ADA, password=PASSWORD, **fields):
    return client.post("/auth/login", email=address, password=password, **fields).headers["Location"]


def signed_in(client):
    return client.get("/api/results/jobs").status == 200


def test_an_account_from_its_link_to_its_end(either_database, serve, user, jobs_root):
    (jobs_root / "docs.job.json").write_text(json.dumps({"target": {"base_url": "https://site.test"}}))
    stale = token_in(user("add", " Ada@Example.org"))
    token = token_in(user("reset-token", ADA))
    server = serve("--no-scheduler", **SIGN_IN)
    ada = server.client()
    assert ada.get(f"/auth/set-password?token={stale}").status == 400
    assert ada.post("/auth/set-password", token=token, password="short").status == 400
    assert ada.post("/auth/set-password", token=token, password=PASSWORD).headers["Location"] == "/dashboard"
    assert server.post("/auth/set-password", token=token, password=PASSWORD).status == 400

    def jobs():
        return [job["job_id"] for job in ada.json("/api/results/jobs")["jobs"]]

    for command, seen in [
        (("set-job-role", ADA, "docs", "watcher"), ["docs"]),
        (("clear-job-role", ADA, "docs"), []),
        (("set-global-admin", ADA), ["docs"]),
        (("set-global-admin", ADA, "--disabled"), []),
    ]:
        user(*command)
        assert jobs() == seen
    user("link-slack", ADA, "u012ab")
    assert json.loads(user("list", "--format", "json"))[0]["slack_user_id"] == "U012AB"

    script = server.client(Authorization=f"Bearer {user('add-token', ADA).split()[0]}")
    assert signed_in(script)
    assert script.post("/dashboard/account/tokens", name="more").status == 403
    user("set-password", ADA, "--password", "another password")
    assert not signed_in(ada)
    assert log_in(ada, " ADA@example.org ", "another password") == "/dashboard"
    user("disable", ADA)
    assert (signed_in(ada), signed_in(script)) == (False, False)
    assert log_in(ada, password="another password") == "/auth/login?error=disabled"
    user("enable", ADA)
    log_in(ada, password="another password")
    user("delete", ADA)
    user("add", ADA, "--global-admin")
    assert (signed_in(ada), signed_in(script)) == (False, False)


def test_the_account_page(serve, user):
    server = serve("--no-scheduler", **SIGN_IN)
    ada, elsewhere = server.user(ADA, password=PASSWORD), server.client()
    log_in(elsewhere)
    ada.post("/dashboard/account/tokens", name="ci")
    token = re.search(r"blink_\w{64}", ada.get("/dashboard/account").text)[0]
    script, [listed] = (
        server.client(Authorization=f"Bearer {token}"),
        json.loads(user("list-tokens", ADA, "--format", "json")),
    )
    server.user("bob@example.org").post(f"/dashboard/account/tokens/{listed['id']}/revoke")
    assert signed_in(script)
    assert ada.get("/dashboard/account/password").headers["Location"] == "/dashboard/account"
    assert ada.get("/dashboard/account/tokens/1/revoke").headers["Location"] == "/dashboard/account"
    user("revoke-token", ADA, listed["id"])
    assert not signed_in(script)
    ada.post("/dashboard/account/tokens", name="old")
    ada.post(re.search(r"/dashboard/account/tokens/\d+/revoke", ada.get("/dashboard/account").text)[0])
    assert "The token “old” no longer works." in ada.get("/dashboard/account").text
    assert ada.post("/dashboard/account/password", current="wrong", password="a new password").status == 400
    ada.post("/dashboard/account/password", current=PASSWORD, password="a new password")
    assert (signed_in(ada), signed_in(elsewhere)) == (True, False)
    elsewhere.cookies = dict(ada.cookies)
    ada.get("/auth/logout", Sec_Fetch_Site="cross-site")
    assert signed_in(ada)
    ada.get("/auth/logout")
    assert not signed_in(elsewhere)


def test_failures_are_limited_by_address_and_next_stays_on_the_site(serve):
    server = serve("--no-scheduler", **SIGN_IN, BLINK_AUTH_LOGIN_MAX_ATTEMPTS="2")
    server.user(ADA, password=PASSWORD)
    for target in ("//evil.test", "/\\evil.test", "https://evil.test", "/\t/evil.test"):
        assert log_in(server, next=target) == "/dashboard"
    assert log_in(server, next="/dashboard/schedule?a=1") == "/dashboard/schedule?a=1"
    tries = [log_in(server.client(X_Forwarded_For=f"127.0.5.{n}"), password="wrong") for n in range(3)]
    assert [location.rpartition("=")[2] for location in tries] == ["invalid", "invalid", "rate"]
    assert log_in(server).endswith("rate")
    assert log_in(server.client("127.0.0.2")) == "/dashboard"


def test_bad_input_to_the_commands_names_its_cause(user, tmp_path):
    user("add", ADA)
    assert "already" in user("add", ADA, status=2)
    assert "not an e-mail address" in user("add", "ada", status=2)
    assert "no user" in user("delete", "bob@example.org", status=2)
    assert "no valid job" in user("set-job-role", ADA, "typo", "solver", status=2)
    assert "10 characters" in user("set-password", ADA, "--password", "short", status=2)
    file = tmp_path / "blink.env"
    file.write_text("A=1\n\nBLINK_AUTH_PASSWORD 1\n")
    assert "line 3 is not NAME=value" in user("--env-file", file, "check", status=2)
    file.write_text(
        '\ufeffexport BLINK_AUTH_PASSWORD=Yes # on\r\nBLINK_SESSION_SECRET="sesame"\r\nBLINK_ROUTE_BASE_PATH=b/'
    )
    said = user("check", "--env-file", file, BLINK_AUTH_PASSWORD="0")
    assert ("passwords" in said, "8080/b\n" in said, "sesame" in said) == (True, True, False)


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("BLINK_SESSION_SECRET=$(uuidgen)", "only a shell can fill in"),
        ("blink_session_secret=`openssl rand -hex 32`", "only a shell can fill in"),
        ("BLINK_SESSION_SECRET=${SECRET}", "only a shell can fill in"),
        ("'A=B'=1", "A=B cannot be set"),
    ],
)
def test_a_line_of_an_env_file_that_cannot_mean_what_it_says_is_refused(user, tmp_path, line, said):
    (file := tmp_path / "blink.env").write_text(line)
    assert said in user("--env-file", file, "check", status=2)


def test_links_go_by_mail(serve, user, tmp_path):
    class Inbox(list):
        async def handle_DATA(self, server, session, envelope):
            self.append(email.message_from_bytes(envelope.content, policy=email.policy.default))
            return "250 OK"

    authority, context, inbox = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH), Inbox()
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    smtp = Controller(
        inbox,
        "127.0.0.1",
        port,
        server_hostname="localhost",
        tls_context=context,
        require_starttls=True,
        auth_required=True,
        authenticator=lambda *given: AuthResult(success=given[-1].password == b"stamp"),
    )
    smtp.start()
    try:
        mail = {"BLINK_SMTP_HOST": "127.0.0.1", "BLINK_SMTP_PORT": str(port), "BLINK_SMTP_PASSWORD": "stamp"}
        mail["BLINK_SMTP_USER"] = "blink@example.org"
        untrusted = user("add", ADA, **mail)
        assert "cannot send mail" in untrusted and token_in(untrusted) and not inbox
        mail["SSL_CERT_FILE"] = str(tmp_path / "ca.pem")
        assert "token=" not in user("reset-token", ADA, **mail)
        server = serve("--no-scheduler", **SIGN_IN, **mail)
        assert (
            server.post("/auth/set-password", token=token_in(inbox[0].get_content()), password=PASSWORD).status == 302
        )
        responses = [server.post("/auth/forgot", email=to).headers["Location"] for to in ("nobody@example.org", ADA)]
        until(lambda: len(inbox) == 2)
    finally:
        smtp.stop()
    assert responses[0] == responses[1]
    assert "a link is on its way" in server.get(responses[0]).text  # so a reload sends no other
    assert 'href="/auth/forgot"' in server.get("/auth/set-password?token=used").text
    assert (inbox[1]["To"], inbox[1]["Subject"]) == (ADA, "Reset your blink password")
    assert server.get(f"/auth/set-password?token={token_in(inbox[1].get_content())}").status == 200


class Provider(BaseHTTPRequestHandler):
    """An OpenID provider. Its server's `grants` holds, by code, the challenge and the ID token."""

    def do_GET(self):
        issuer = self.server.issuer
        described = {name: f"{issuer}/{name}" for name in ("authorization_endpoint", "token_endpoint", "jwks_uri")}
        described |= {"issuer": f"{issuer}/", "token_endpoint_auth_methods_supported": ["client_secret_post"]}
        self.answer(200, KeySet([self.server.key]).as_dict(private=False) if self.path == "/jwks_uri" else described)

    def do_POST(self):
        form = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        challenge, token = self.server.grants.pop(form["code"])
        proof = urlsafe_b64encode(hashlib.sha256(form["code_verifier"].encode()).digest()).decode().rstrip("=")
        self.answer(*((200, {"id_token": token}) if (proof, form["client_secret"]) == (challenge, "s") else (400, {})))

    def answer(self, status, content):
        self.send_response_only(status)
        self.end_headers()
        self.wfile.write(json.dumps(content).encode())


def test_google(serve, user):
    provider = HTTPServer(("127.0.0.1", 0), Provider)
    provider.issuer, provider.grants = f"http://127.0.0.1:{provider.server_port}", {}
    provider.key, forged = (RSAKey.generate_key(2048, {"kid": "1"}) for _ in range(2))
    threading.Thread(target=provider.serve_forever, args=(0.05,), daemon=True).start()
    google = {"CLIENT_ID": "blink", "CLIENT_SECRET": "s", "ALLOWED_HD": "example.org", "ISSUER": provider.issuer}
    variables = {f"BLINK_GOOGLE_{name}": value for name, value in google.items()}
    server = serve("--no-scheduler", BLINK_AUTH_GOOGLE="1", BLINK_SESSION_SECRET=SECRET, **variables)

    def come_back(key=provider.key, state=None, **changes):
        client = server.client()
        asked = dict(parse_qsl(urlsplit(client.get("/auth/google/start?next=/metrics").headers["Location"]).query))
        claims = {"iss": f"{provider.issuer}/", "aud": asked["client_id"], "exp": int(time.time()) + 300, "sub": "1"}
        claims |= {"iat": int(time.time())}
        claims |= {"nonce": asked["nonce"], "hd": asked["hd"], "email": ADA, "email_verified": True, **changes}
        provider.grants["c"] = asked["code_challenge"], jwt.encode({"alg": "RS256", "kid": "1"}, claims, key)
        answer = client.get(f"/auth/google/callback?{urlencode({'code': 'c', 'state': state or asked['state']})}")
        return answer.headers["Location"] or answer.status, signed_in(client)

    with provider:
        user("add", ADA, "--global-admin")
        assert come_back(state="another") == (400, False)
        refused = ("/auth/login?error=invalid&next=%2Fmetrics", False)
        faults = {"key": forged, "nonce": "x", "aud": "x", "iss": "x", "hd": None, "exp": 1, "email_verified": False}
        assert {name: come_back(**{name: value}) for name, value in faults.items()} == dict.fromkeys(faults, refused)
        assert come_back() == come_back(sub="2", email="new@example.org") == ("/metrics", True)
        assert come_back(sub="3") == refused
        provider.shutdown()
    assert [(row["global_admin"], row["roles"]) for row in json.loads(user("list", "--format", "json"))] == [
        (True, {}),
        (False, {}),
    ]
    assert log_in(server) == "/auth/login?error=disabled"
