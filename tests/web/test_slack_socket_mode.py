"""Socket Mode, between a real `blink serve` and a WebSocket server that speaks Slack's protocol."""

import asyncio
import threading
from contextlib import contextmanager

import pytest
from aiohttp import web

from blink.alerts.credentials import check_destinations
from blink.alerts.transports.slack.socket_mode import listen
from tests.support.serving import until
from tests.support.slack import APP_TOKEN


class Sockets:
    def __init__(self):
        self.connections, self.acknowledged = [], []
        self.refusal = None
        self._loop = asyncio.new_event_loop()
        threading.Thread(target=self._loop.run_forever, daemon=True).start()
        self.run(self._start())

    def run(self, work):
        return asyncio.run_coroutine_threadsafe(work, self._loop).result(30)

    def send(self, **message):
        self.run(self.connections[-1].send_json(message))

    def close(self):
        self.run(self._runner.cleanup())
        self._loop.call_soon_threadsafe(self._loop.stop)

    async def _start(self):
        self._runner = web.ServerRunner(web.Server(self._accept), shutdown_timeout=0.1)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        self.url = f"ws://127.0.0.1:{self._runner.addresses[0][1]}/link"

    async def _accept(self, request):
        socket = web.WebSocketResponse()
        await socket.prepare(request)
        await socket.send_json({"type": "hello"})
        self.connections.append(socket)
        if self.refusal:
            await socket.send_json({"type": "disconnect", "reason": self.refusal})
        async for message in socket:
            self.acknowledged.append(message.json()["envelope_id"])
        return socket


@pytest.fixture
def sockets(slack, monkeypatch):
    made = Sockets()
    slack.socket_url = made.url
    monkeypatch.setenv("BLINK_SLACK_APP_TOKEN", APP_TOKEN)
    for name in ("BLINK_SLACK_SIGNING_SECRET", "HTTPS_PROXY", "https_proxy", "HTTP_PROXY", "http_proxy"):
        monkeypatch.delenv(name, raising=False)
    yield made
    made.close()


def test_buttons_and_reactions_work_across_reconnections(watched, slack, sockets, serve):
    watched.breaks("/a")
    [card], server = slack.messages, serve("--no-scheduler")
    assert check_destinations(watched.job)[0].problem is None

    until(lambda: sockets.connections)
    sockets.send(type="interactive", envelope_id="1", payload=slack.press(card, "claim"))
    until(lambda: sockets.acknowledged == ["1"])
    assert watched.states() == {"/a": "claimed"}

    sockets.send(type="disconnect", reason="refresh_requested")
    until(lambda: len(sockets.connections) == 2)
    sockets.run(sockets.connections[-1].close())
    until(lambda: len(sockets.connections) == 3)
    sockets.send(type="events_api", envelope_id="2", payload=slack.reaction(card, "white_check_mark"))
    until(lambda: sockets.acknowledged == ["1", "2"])
    assert watched.states() == {"/a": "resolved"}
    assert server.stop() == 0


def test_a_wrong_token_is_named_and_stops_nothing(watched, sockets, serve, monkeypatch):
    monkeypatch.setenv("BLINK_SLACK_APP_TOKEN", "xapp-wrong")
    server = serve("--no-scheduler")

    until(lambda: "invalid_auth" in server.log)
    assert (server.get("/health").status, "xapp-wrong" in server.log) == (200, False)
    assert check_destinations(watched.job)[0].problem == "app_token: invalid_auth"


@contextmanager
def listening(sockets, handle):
    running = asyncio.run_coroutine_threadsafe(listen("BLINK_SLACK_APP_TOKEN", handle), sockets._loop)
    yield
    running.cancel()


def test_too_many_connections_are_backed_off_from(sockets, clock, caplog):
    sockets.refusal = "too_many_websockets"
    with listening(sockets, print):
        until(lambda: len(sockets.connections) >= 6)

    assert clock.skipped > 60
    assert caplog.text.count("too_many_websockets") == 1


def test_a_refresh_loses_no_answer(sockets):
    stored = threading.Event()
    with listening(sockets, lambda _: stored.wait(30)):
        until(lambda: sockets.connections)
        sockets.send(type="events_api", envelope_id="1", payload={})
        sockets.send(type="disconnect", reason="refresh_requested")
        until(lambda: len(sockets.connections) == 2)
        assert not sockets.connections[0].closed
        stored.set()
        until(lambda: sockets.acknowledged == ["1"])
