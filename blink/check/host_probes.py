"""Get a second source for a verdict from the link's own host: its front page, or its oEmbed endpoint."""

import asyncio

from blink.control import shared_task
from blink.download.fetch import Fetch
from blink.download.session import Session
from blink.links.products import NOT_A_VIDEO_ID, VIDEO_HOSTS
from blink.links.response import HttpResult
from blink.links.urls import origin_of
from blink.links.verdicts import Finding, Reason

_REFUSAL_STATUSES = (400, 405, 412, 417, 421, 426, 444, 499, 505)  # firewalls send these in place of 403
_MAX_REMEMBERED = 5000


class HostProbes:
    """Tells a host that refuses robots from a broken link, and a removed video from one that plays."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._front_pages: dict[str, asyncio.Task[HttpResult]] = {}

    async def check_refusal(self, fetch: Fetch, failure: Finding, url: str) -> Finding:
        """Return the failure as `unverified` if the host's front page is refused in the same way."""
        if failure.http_status not in _REFUSAL_STATUSES:
            return failure
        origin = origin_of(url)
        if origin not in self._front_pages:
            if len(self._front_pages) > _MAX_REMEMBERED:
                self.forget()
            front = Fetch(f"{origin}/", proxy_override=fetch.proxy_override, is_urgent=True)
            self._front_pages[origin] = shared_task(self._session.download(front))
        if (await asyncio.shield(self._front_pages[origin])).status != failure.http_status:
            return failure
        message = f"The host refuses blink on its front page too (HTTP {failure.http_status}), and may serve a visitor."
        return failure.because(Reason.FORBIDDEN, message)

    async def check_video(self, fetch: Fetch, finding: Finding) -> Finding:
        """Return the finding as `broken` if the link is to a video that its host no longer has."""
        for url in (fetch.url, *(redirect.url for redirect in finding.redirects)):
            for pattern, endpoint in VIDEO_HOSTS:
                if (video := pattern.match(url)) and video[1] not in NOT_A_VIDEO_ID:
                    probe = Fetch(origin_of(url) + endpoint.format(video[1]), proxy_override=fetch.proxy_override)
                    # 401 and 403 mean only that the video may not be embedded.
                    if (await self._session.download(probe)).status in (400, 404):
                        return Finding(http_status=finding.http_status).because(
                            Reason.GONE, "The video has been removed."
                        )
                    return finding
        return finding

    def forget(self) -> None:
        self._front_pages = {origin: task for origin, task in self._front_pages.items() if not task.done()}
