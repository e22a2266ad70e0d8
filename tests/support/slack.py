"""A stand-in for Slack on loopback, which holds its callers to Slack's documented rules; and a JSON receiver."""

import hashlib
import hmac
import itertools
import json
import re
import threading
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode

import pytest

from blink.util import clock

CHANNEL, TOKEN, SIGNING_SECRET = "C0SITE", "xoxb-for-tests", "signing secret for tests"
APP_TOKEN = "xapp-for-tests"
BOT_USER, ANN, BOB = "U0BOT", "U0ANN", "U0BOB"
THREADED = {"type": "slack", "id": "slack", "channel_id": CHANNEL, "lifecycle": {"enabled": True}}
BY_WEBHOOK = {"type": "slack", "id": "slack", "channel_id": CHANNEL}


def notifications(*destinations, **more):
    return {"enabled": True, "destinations": list(destinations or [THREADED]), **more}


class Loopback:
    """Answers each POST with `self.answer(path, headers, body)`: a status, headers and a body."""

    def __init__(self):
        outer = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                if answer := outer.answer(self.path, self.headers, body):
                    status, headers, content = answer
                    self.send_response(status)
                    for name, value in {**headers, "Content-Length": len(content)}.items():
                        self.send_header(name, value)
                    self.end_headers()
                    self.wfile.write(content.encode())

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()

    def close(self):
        self._server.shutdown()
        self._server.server_close()


@dataclass
class Message:
    channel: str
    ts: str
    body: dict
    replies: list = field(default_factory=list)

    @property
    def text(self):
        """All that a reader sees, as mrkdwn."""
        return "\n".join(each["text"] for each in _text_objects(self.body.get("blocks"))) or self.body["text"]

    @property
    def buttons(self):
        rows = (block["elements"] for block in self.body.get("blocks", []) if block["type"] == "actions")
        return {button["action_id"]: button for row in rows for button in row}

    @property
    def thread(self):
        return "\n".join(reply.text for reply in self.replies)

    @property
    def mentions(self):
        """Whom Slack would notify. It finds bare names too, unless a text is `verbatim`."""
        texts = [{"text": self.body["text"], "verbatim": not self.body.get("link_names")}]
        found = set()
        for each in texts + list(_text_objects(self.body.get("blocks"))):
            found.update(re.findall(r"<([!@#][^|>]*)", each["text"]))
            found.update(() if each.get("verbatim") else re.findall(r"@(?:here|channel|everyone)", each["text"]))
        return found

    @property
    def links(self):
        """Each target, with its label."""
        return re.findall(r"<([^!@#|>][^|>]*)\|?([^>]*)>", self.body["text"] + self.text)


def _text_objects(blocks):
    for block in blocks or ():
        parts = [block["text"]] if block["type"] == "section" else block["elements"]
        yield from (part for part in parts if part["type"] != "button")


def layout_fault(body):
    """Slack's error for a message that passes one of its limits."""
    blocks = body.get("blocks") or []
    if not body.get("text") and not blocks:
        return "no_text"
    if len(body.get("text", "")) > 4000:
        return "msg_too_long"
    if len(blocks) > 50 or not all(0 < len(each["text"]) <= 3000 for each in _text_objects(blocks)):
        return "invalid_blocks"
    for block in blocks:
        elements = block.get("elements", [None])
        if not 0 < len(elements) <= {"context": 10, "actions": 25, "section": 1}[block["type"]]:
            return "invalid_blocks"
        if block["type"] == "actions":
            if len({button["action_id"] for button in elements}) < len(elements):
                return "invalid_blocks"
            if any(len(button["text"]["text"]) > 75 or button["text"]["type"] != "plain_text" for button in elements):
                return "invalid_blocks"
    return "msg_blocks_too_long" if len(json.dumps(blocks, ensure_ascii=False)) > 13_000 else None


class Slack(Loopback):
    def __init__(self):
        super().__init__()
        self.messages = []  # in the channel itself
        self.calls, self.violations = [], []
        self.channels, self.scopes = {CHANNEL}, "chat:write,reactions:read,channels:history"
        self.down = False
        self.errors = []  # to answer the next calls with
        self.before_call = lambda: None
        self.refuses = lambda method, body: None  # or an error
        self.socket_url = ""
        self._limited_until, self._next_limit = 0, None
        self._by_ts, self._numbers, self._lock = {}, itertools.count(1), threading.Lock()
        self.variables = {
            "BLINK_SLACK_API_URL": f"{self.url}/api/",
            "BLINK_SLACK_BOT_TOKEN": TOKEN,
            "BLINK_SLACK_WEBHOOK_URL": f"{self.url}/services/T0/B0/hook-secret",
            "BLINK_SLACK_SIGNING_SECRET": SIGNING_SECRET,
        }

    def limit_rate(self, seconds):
        """The next call gets a 429. Calling again before its Retry-After is a violation."""
        self._next_limit = seconds

    def answer(self, path, headers, body):
        if self.before_call() == "drop":
            return None
        with self._lock:
            method = path.removeprefix("/api/") if path.startswith("/api/") else "webhook"
            self.calls.append(method)
            if self.down:
                return 503, {}, "<html>Slack is down</html>"
            if clock.monotonic() < self._limited_until:
                self.violations.append("a call before Retry-After had passed")
            if seconds := self._next_limit:
                self._limited_until, self._next_limit = clock.monotonic() + seconds - 0.01, None
                return 429, {"Retry-After": seconds}, '{"ok": false, "error": "ratelimited"}'
            is_json = headers.get_content_type() == "application/json"
            arguments = json.loads(body) if is_json else dict(parse_qsl(body.decode()))
            if method == "webhook":
                return self._webhook(path, arguments)
            answer = self._api(method, headers["Authorization"], arguments)
            answer = {"ok": False, "error": answer} if isinstance(answer, str) else {"ok": True, **answer}
            return 200, {"Content-Type": "application/json", "x-oauth-scopes": self.scopes}, json.dumps(answer)

    def _webhook(self, path, body):
        if not self.variables["BLINK_SLACK_WEBHOOK_URL"].endswith(path):
            return 404, {}, "no_service"
        answer = self._post(CHANNEL, body)
        return (400, {}, answer) if isinstance(answer, str) else (200, {}, "ok")

    def _api(self, method, authorization, body):
        if method == "apps.connections.open":
            return {"url": self.socket_url} if authorization == f"Bearer {APP_TOKEN}" else "invalid_auth"
        if authorization != f"Bearer {TOKEN}":
            return "invalid_auth"
        if self.errors:
            return self.errors.pop(0)
        if method == "auth.test":
            return {"user_id": BOT_USER}
        if error := self.refuses(method, body):
            return error
        if body.get("channel") == "#links":  # only a new message may name its channel
            return self._post(CHANNEL, body) if method == "chat.postMessage" else "channel_not_found"
        if body.get("channel") not in self.channels:
            return "not_in_channel"
        if method == "chat.postMessage":
            return self._post(body["channel"], body)
        if method == "chat.update":
            return self._update(body)
        return {"messages": []} if method == "conversations.history" else "unknown_method"

    def _checked(self, body):
        if fault := layout_fault(body):
            self.violations.append(fault)
        return fault

    def _post(self, channel, body):
        if fault := self._checked(body):
            return fault
        message = self._new(channel, body)
        parent = self._by_ts.get(body.get("thread_ts"))
        (parent.replies if parent else self.messages).append(message)
        return {"channel": channel, "ts": message.ts}

    def _update(self, body):
        if not (message := self._by_ts.get(body["ts"])):
            return "message_not_found"
        if fault := self._checked(body):
            return fault
        message.body = {**message.body, **body}  # blocks stay unless they are replaced
        return {"channel": message.channel, "ts": message.ts}

    def _new(self, channel, body):
        message = Message(channel, self._stamp(), body)
        self._by_ts[message.ts] = message
        return message

    def _stamp(self):
        return f"1700000000.{next(self._numbers):06}"

    def delete(self, message):
        self.messages.remove(self._by_ts.pop(message.ts))

    def _envelope(self, event):
        authorizations = [{"user_id": BOT_USER, "is_bot": True}]
        return {
            "type": "event_callback",
            "event_id": f"Ev{next(self._numbers)}",
            "event": event,
            "authorizations": authorizations,
        }

    def reaction(self, message, emoji, user=ANN):
        item = {"type": "message", "channel": message.channel, "ts": message.ts}
        return self._envelope({"type": "reaction_added", "user": user, "reaction": emoji, "item": item})

    def typed(self, text, thread=None, user=ANN, channel=CHANNEL, **more):
        """Slack escapes what a person types, and wraps each URL. The message becomes `self.said`."""
        text = text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
        text = re.sub(r"https?://(\S+)", r"<\g<0>|\1>", text)
        self.said = self._new(channel, {"text": text})
        event = {"type": "message", "channel": channel, "user": user, "text": text, "ts": self.said.ts, **more}
        return self._envelope(event | ({"thread_ts": thread.ts} if thread else {}))

    def press(self, message, action_id, user=ANN):
        return {
            "type": "block_actions",
            "user": {"id": user},
            "channel": {"id": message.channel},
            "container": {"type": "message", "message_ts": message.ts, "channel_id": message.channel},
            "actions": [{**message.buttons[action_id], "action_ts": self._stamp()}],
        }


def signed(body, secret=SIGNING_SECRET, age=0):
    """The headers that Slack sends with a body."""
    timestamp = str(int(time.time() - age))
    digest = hmac.new(secret.encode(), f"v0:{timestamp}:".encode() + body, hashlib.sha256).hexdigest()
    return {"X_Slack_Request_Timestamp": timestamp, "X_Slack_Signature": f"v0={digest}"}


def send(server, payload, path=None, **signing):
    """As Slack does: an event as JSON, a press as a form. Returns the status and the JSON of the answer."""
    body, kind, default = json.dumps(payload).encode(), "application/json", "/notifications/slack/events"
    if isinstance(payload, dict) and payload.get("type") == "block_actions":
        body, kind = urlencode({"payload": body}).encode(), "application/x-www-form-urlencoded"
        default = "/notifications/slack/interactions"
    response = server.call("POST", path or default, body, Content_Type=kind, **signed(body, **signing))
    return response.status, json.loads(response.text)


class Receiver(Loopback):
    """Takes the generic webhook's messages."""

    def __init__(self):
        super().__init__()
        self.requests, self.statuses = [], []  # the latter, for the next requests

    def answer(self, path, headers, body):
        status = self.statuses.pop(0) if self.statuses else 204
        if status < 300:
            self.requests.append((headers, body))
        return status, {"Location": f"{self.url}/elsewhere"}, ""

    @property
    def received(self):
        return [json.loads(body) for _, body in self.requests]


@pytest.fixture
def slack(monkeypatch, clock):
    """Its variables are set, for this process and its children."""
    stand_in = Slack()
    for name, value in {
        **stand_in.variables,
        "BLINK_PUBLIC_BASE_URL": "http://127.0.0.1/blink",
        "no_proxy": "*",
    }.items():
        monkeypatch.setenv(name, value)
    yield stand_in
    stand_in.close()
    assert not stand_in.violations


@pytest.fixture
def receiver(monkeypatch):
    made = Receiver()
    monkeypatch.setenv("BLINK_WEBHOOK_URL", f"{made.url}/hook")
    monkeypatch.setenv("no_proxy", "*")
    yield made
    made.close()
