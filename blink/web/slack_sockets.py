"""Keep a Socket Mode connection open for each Slack app that the jobs use."""

import asyncio
from functools import partial
from typing import Any

from blink.alerts.destinations import variable
from blink.alerts.transports.slack.channels import slack_destinations
from blink.job.model import Job
from blink.web.server import Server
from blink.web.slack_events import apply_event

_POLL_SECONDS = 5  # for changed job files


class SlackSockets:
    """One listener for each app-level token. It acts only on the jobs that name its variable."""

    def __init__(self, server: Server) -> None:
        self._server = server
        self._listeners: dict[str, asyncio.Task[None]] = {}

    def start(self) -> None:
        self._main = asyncio.create_task(self._follow_jobs())

    async def stop(self) -> None:
        tasks = [self._main, *self._listeners.values()]
        for task in tasks:
            task.cancel()
        await asyncio.wait(tasks)

    async def _follow_jobs(self) -> None:
        while True:
            wanted = await asyncio.to_thread(self._jobs_by_token)
            for name in self._listeners.keys() - wanted.keys():
                self._listeners.pop(name).cancel()
            for name in wanted:
                if name not in self._listeners or self._listeners[name].done():
                    from blink.alerts.transports.slack.socket_mode import listen  # it loads aiohttp

                    self._listeners[name] = asyncio.create_task(listen(name, partial(self._apply, name)))
            await asyncio.sleep(_POLL_SECONDS)

    def _jobs_by_token(self) -> dict[str, list[Job]]:
        found: dict[str, list[Job]] = {}
        for job in self._server.jobs().valid.values():
            if slack_destinations(job) and variable(name := job.notifications.slack_app_token_env):
                found.setdefault(name, []).append(job)
        return found

    def _apply(self, token_variable: str, payload: dict[str, Any]) -> None:
        apply_event(self._server, self._jobs_by_token().get(token_variable, []), payload)
