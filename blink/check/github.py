"""Ask GitHub's API about a link that its pages do not find. They hide a private repository, whatever the token."""

import asyncio
import json
import re
from urllib.parse import quote, unquote

from blink.control import shared_task
from blink.download.fetch import BodyLimit, Fetch
from blink.download.session import Session
from blink.links.response import HttpResult
from blink.links.verdicts import Finding, Reason

_PAGES, _API = "https://github.com/", "https://api.github.com/"
_IN_REPOSITORY = re.compile(r"([\w-]+/(?!\.+(?:[/?]|$))[\w.-]+?)(?:\.git)?(?:/([^?]*?)/?)?(?:\?.*)?")
_TABS = re.compile(r"|issues|pulls|actions|releases|tags|branches|commits|labels|milestones|issues/new(?:/choose)?")
# A path below a repository's page, and the same below its address in the API.
_RESOURCES = (
    (re.compile(r"issues/(\d+)"), "issues/{}"),
    (re.compile(r"pull/(\d+)(?:/.*)?"), "pulls/{}"),
    (re.compile(r"commits?/([^/]+)"), "commits/{}"),
    (re.compile(r"releases/tag/(.+)"), "releases/tags/{}"),
    (re.compile(r"actions/workflows/([^/]+)(?:/badge\.svg)?"), "actions/workflows/{}"),
)
_FILE = re.compile(r"(?:blob|tree|raw|blame|edit)/(.+)")
_MAX_REF_SEGMENTS = 3


class PrivateRepositories:
    """Tells a dead link from one into a repository that only the run's token may see."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._repositories: dict[str, asyncio.Task[HttpResult]] = {}

    async def check(self, fetch: Fetch, not_found: Finding) -> Finding:
        pages, api = map(self._session.targets.remapped, (_PAGES, _API))
        found = fetch.url.startswith(pages) and _IN_REPOSITORY.fullmatch(fetch.url, len(pages))
        if not found or (pages == _PAGES) != (api == _API) or not self._session.credentials.has_credentials_for(_API):
            return not_found
        address, path = f"{api}repos/{found[1]}", found[2] or ""
        if address not in self._repositories:
            self._repositories[address] = shared_task(self._ask(address, fetch))
        repository = await asyncio.shield(self._repositories[address])
        if repository.status == 404 or (repository.status == 200 and not _is_private(repository)):
            return not_found
        statuses = [] if repository.status == 200 and not _TABS.fullmatch(path) else [repository.status]
        for resource in () if statuses else _resources_for(path):
            if 200 not in statuses:
                statuses.append((await self._ask(f"{address}/{resource}", fetch)).status)
        if 200 in statuses:
            return Finding(http_status=200)
        if statuses and set(statuses) <= {404, 410, 422}:
            return not_found
        message = "The repository may be private, and GitHub's API does not say whether the page is there."
        return not_found.because(Reason.LOGIN_REQUIRED, message)

    async def _ask(self, url: str, fetch: Fetch) -> HttpResult:
        return await self._session.download(Fetch(url, BodyLimit.ALL, fetch.proxy_override, is_urgent=True))

    def forget(self) -> None:
        self._repositories = {url: task for url, task in self._repositories.items() if not task.done()}


def _is_private(repository: HttpResult) -> bool:
    try:
        return bool(json.loads(repository.body)["private"])
    except (ValueError, LookupError, TypeError):
        return True


def _resources_for(path: str) -> list[str]:
    """Return what to ask for. The name of a branch may hold slashes, so a file's path may start in several places."""
    if file := _FILE.fullmatch(path):
        segments = file[1].split("/")
        splits = range(1, min(len(segments), _MAX_REF_SEGMENTS) + 1)
        return [f"contents/{'/'.join(segments[at:])}?ref={quote(unquote('/'.join(segments[:at])))}" for at in splits]
    return [resource.format(found[1]) for pattern, resource in _RESOURCES if (found := pattern.fullmatch(path))]
