"""Who may call the service, and how often."""

import json
import re

from limits import RateLimitItemPerSecond
from limits.storage import MemoryStorage
from limits.strategies import FixedWindowRateLimiter
from twisted.web.server import Request

from blink.errors import BlinkError, Refusal
from blink.service.settings import Settings
from blink.service.tokens import Tokens
from blink.web.hosting import TrustedProxies, header_of

_PERIODS = {"S": 1, "M": 60, "H": 3600, "D": 86400}


class AccessControl:
    """Checks a request's origin (CORS), its client's rate limit and its token. Each check raises a `Refusal`."""

    def __init__(self, settings: Settings) -> None:
        self.tokens = Tokens(settings) if settings["useJWTValidation"] else None
        self._origins = {origin.rstrip("/").lower() for origin in settings["corsOrigins"]}
        self._proxies = TrustedProxies(settings["trustedProxies"])
        self._limiter, self._rate = FixedWindowRateLimiter(MemoryStorage()), None
        if spec := settings["IPRateLimit"]:
            if not (rate := re.fullmatch(r"([1-9]\d{0,11})-([SMHD])", spec.upper())):
                raise BlinkError(f"IPRateLimit: expected a count and S, M, H or D, such as 10-S, not {spec!r}.")
            self._rate = RateLimitItemPerSecond(int(rate[1]), _PERIODS[rate[2]])

    def check_origin(self, request: Request) -> None:
        origin = header_of(request, "Origin").lower() if self._origins else ""
        if not origin or origin.partition("://")[2] == header_of(request, "Host").lower():
            return
        if origin not in self._origins and "*" not in self._origins:
            raise Refusal(403, "forbidden_origin", "")
        request.setHeader("Access-Control-Allow-Origin", origin.encode("latin-1"))
        request.setHeader("Access-Control-Allow-Credentials", "true")
        request.setHeader("Vary", "Origin")
        if request.method == b"OPTIONS":
            request.setHeader("Access-Control-Allow-Methods", "POST,GET,OPTIONS")
            request.setHeader("Access-Control-Allow-Headers", "Last-Event-Id,Authorization,Content-Type")
            request.setHeader("Access-Control-Max-Age", "43200")
            raise Refusal(204, "preflight", "")

    def check_rate(self, request: Request) -> None:
        if self._rate is None:
            return
        client = self._proxies.client_of(request)
        allowed = self._limiter.hit(self._rate, client)
        usage = self._limiter.get_window_stats(self._rate, client)
        request.setHeader("X-RateLimit-Limit", str(self._rate.amount))
        request.setHeader("X-RateLimit-Remaining", str(usage.remaining))
        request.setHeader("X-RateLimit-Reset", str(int(usage.reset_time)))
        if not allowed:
            raise Refusal(429, "rate_limited", "Limit exceeded")

    def check_token(self, request: Request) -> None:
        if self.tokens and not self.tokens.accepts(header_of(request, "Authorization")):
            request.setHeader("WWW-Authenticate", 'JWT realm="blink"')
            request.setHeader("Content-Type", "application/json; charset=utf-8")
            raise Refusal(
                401, "invalid_token", json.dumps({"code": 401, "message": "Token validation error: unauthorized"})
            )
