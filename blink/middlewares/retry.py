"""Retry a request whose failure may pass."""

from scrapy import Request
from scrapy.http import Response

from blink.download.fetch import Fetch, NoResponse
from blink.download.hosts import MAX_PAUSE_SECONDS, Host
from blink.links.challenges import is_challenge
from blink.links.response import HttpResult, NetworkError, Truncation
from blink.middlewares.session import Middleware
from blink.model.runs import IncompleteReason

_TRANSIENT_ERRORS = (
    NetworkError.REFUSED,
    NetworkError.DROPPED,
    NetworkError.OWN_NETWORK,
    NetworkError.NO_DNS_RESPONSE,
    NetworkError.PROXY_GAVE_UP,
    NetworkError.OWN_RESOURCES,
    NetworkError.NO_SUCH_HOST,
    NetworkError.HANDSHAKE,
)
_HOST_ERRORS = (
    NetworkError.REFUSED,
    NetworkError.NO_SUCH_HOST,
    NetworkError.CERTIFICATE,
    NetworkError.UNKNOWN_ISSUER,
    NetworkError.BLOCKED_ADDRESS,
)
_FIRST_DELAY_SECONDS, _DELAY_FACTOR, _MAX_DELAY_SECONDS = 0.3, 3, 5  # short, as the run waits for every retry
_RATE_LIMIT_RETRIES = 8


class RetryMiddleware(Middleware):
    """Retries with a growing delay, and gives up on a host once it is known to be down."""

    async def process_response(self, request: Request, response: Response) -> Request | Response:
        fetch: Fetch | None = request.meta.get("fetch")
        if fetch is None:
            return response
        result = fetch.record_response(response)
        if response.status < 400 and result.truncation is not Truncation.DROPPED:
            return response
        return fetch.retry(request) if await self._should_retry(request, fetch, result) else response

    async def process_exception(self, request: Request, exception: Exception) -> Request | None:
        if not isinstance(exception, NoResponse):
            return None
        fetch: Fetch = request.meta["fetch"]
        return fetch.retry(request) if await self._should_retry(request, fetch, exception.result) else None

    async def _should_retry(self, request: Request, fetch: Fetch, result: HttpResult) -> bool:
        """Return whether to send the request again."""
        if fetch.is_probe or request.meta.get("dont_retry"):
            return False
        session, url = self.session, request.url
        proxy = session.proxy_for(request)
        host = session.hosts.get(url, proxy)
        if result.error is NetworkError.UNKNOWN_ISSUER and not fetch.hop.tls:
            fetch.hop.tls = await session.certificates.complete_chain(url, proxy)
            if fetch.hop.tls:
                return True
        if host.cached_failure(url):
            return False
        retries = (session.job.crawl if session.scope.is_internal(url) else session.job.link_check).retry_count
        if (fetch.is_urgent or fetch.chain.restarts) and not fetch.hop.was_rate_limited:
            return False
        if fetch.hop.was_rate_limited:
            fetch.hop.rate_limits += 1
            allowed = _RATE_LIMIT_RETRIES if host.limits_rate and retries else retries
            # The host's throttle does the waiting.
            return fetch.hop.rate_limits <= allowed and (result.retry_after or 0) <= MAX_PAUSE_SECONDS
        fetch.hop.failures += 1
        if result.error is NetworkError.TIMEOUT:
            if await host.is_unresponsive():
                host.give_up(result)
                return False
            return fetch.hop.failures <= min(retries, 1)
        if _is_transient(result) and fetch.hop.failures <= retries:
            fetch.hop.delay = min(_FIRST_DELAY_SECONDS * _DELAY_FACTOR ** (fetch.hop.failures - 1), _MAX_DELAY_SECONDS)
            session.hosts.paused_requests += 1
            return True
        self._record_last_failure(host, result)
        return False

    def _record_last_failure(self, host: Host, result: HttpResult) -> None:
        if result.error in _HOST_ERRORS and not host.responses:
            host.give_up(result)
        elif result.error is NetworkError.OWN_RESOURCES:
            message = f"Some links were not checked, as blink hit a limit of this machine: {result.detail}."
            self.session.stats.mark_incomplete(IncompleteReason.RESOURCES, message)


def _is_transient(result: HttpResult) -> bool:
    if result.status is None:
        return result.error in _TRANSIENT_ERRORS
    if result.truncation is Truncation.DROPPED:
        return True
    return (result.status in (408, 421, 425) or 500 <= result.status < 600) and not is_challenge(result, None)
