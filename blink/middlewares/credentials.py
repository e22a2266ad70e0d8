"""Send each host its own headers and cookies, and no others."""

from scrapy import Request
from scrapy.http import Response

from blink.download.fetch import Fetch
from blink.middlewares.session import Middleware


class CredentialsMiddleware(Middleware):
    """Adds the job's headers and the cookies to a request, and keeps the cookies of its response."""

    def process_request(self, request: Request) -> None:
        fetch: Fetch | None = request.meta.get("fetch")
        if fetch and not fetch.is_probe:
            for name, value in self.session.credentials.headers(request.url, fetch).items():
                request.headers.setdefault(name, value)

    def process_response(self, request: Request, response: Response) -> Response:
        fetch: Fetch | None = request.meta.get("fetch")
        if fetch and fetch.hop.result and not fetch.is_probe:
            self.session.credentials.keep_cookies(fetch.hop.result, fetch)
        return response
