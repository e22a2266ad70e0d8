"""The schema's string formats. Each check raises a ValueError that says what was expected."""

import re
from collections.abc import Callable
from datetime import UTC, datetime
from difflib import get_close_matches
from ipaddress import ip_network

from ada_url import URL, check_url


def guess(word: str, known: list[str]) -> str:
    """Return " Did you mean ...?" if `word` is close to a known one, or else ""."""
    spellings = {name.lower(): name for name in known}
    longer = [name for name in spellings if name.startswith(f"{word.lower()}_")]
    close = get_close_matches(word.lower(), spellings, 1, 0.7) or longer
    return f" Did you mean {spellings[close[0]]}?" if close else ""


def check_http_url(text: str) -> None:
    if not (re.match(r"\s*https?://", text, re.IGNORECASE) and check_url(text) and URL(text).host):
        raise ValueError("expected a URL that starts with http:// or https://")


def check_regex(text: str) -> None:
    try:
        re.compile(text)
    except (re.error, OverflowError, RecursionError) as error:
        raise ValueError(f"expected a regular expression ({error})") from None


def check_network_or_host(text: str) -> None:
    try:
        ip_network(text, strict=False)
    except ValueError:
        if "/" in text or not check_url(f"http://{text}/"):
            raise ValueError("expected a host, an address or a network such as 10.0.0.0/8") from None


def check_cron(text: str) -> None:
    from cronsim import CronSim, CronSimError

    expected = "expected five cron fields (minute, hour, day, month, weekday) such as 0 3 * * MON"
    if len(text.split()) != 5:
        raise ValueError(expected)
    try:
        CronSim(text, datetime.now(UTC))
    except CronSimError as error:
        raise ValueError(f"{expected} ({str(error).lower()})") from None


def check_time_zone(text: str) -> None:
    from zoneinfo import ZoneInfo

    try:
        ZoneInfo(text)
    except (KeyError, ValueError, OSError):
        raise ValueError("expected an IANA time zone such as Europe/Berlin") from None


def _matching(pattern: str, expected: str) -> Callable[[str], None]:
    def check(text: str) -> None:
        if not re.fullmatch(pattern, text):
            raise ValueError(f"expected {expected}")

    return check


FORMATS: dict[str, Callable[[str], None]] = {
    "http-url": check_http_url,
    "regex": check_regex,
    "network-or-host": check_network_or_host,
    "cron": check_cron,
    "time-zone": check_time_zone,
    "extension": _matching(r"\..*", "an extension that starts with a dot"),
    "optional-extension": _matching(r"(\..+)?", 'an extension that starts with a dot, or ""'),
    "variable": _matching(r"[A-Za-z_][A-Za-z0-9_]*", "the name of an environment variable, not its value"),
    "email": _matching(r"(?a)(?!.*=\?)[\w.!#$%&'*+/=?^`{|}~-]{1,64}@[\w-]+(\.[\w-]+)*", "an e-mail address"),
    "family": _matching(r"/[^#]*", "a family as a report names it, such as /shop/*?colour=*"),
    "url-path": _matching(r"/[^?#]*", "a path that starts with a slash, such as /blog/"),
    "header-name": _matching(r"[-!#$%&'*+.^_`|~0-9A-Za-z]+", "a header name, with no space or colon"),
    "header-value": _matching(r"[^\x00-\x08\x0a-\x1f\x7f]*", "a header value on one line"),
}
SECRET_FORMATS = {"variable", "header-value"}  # a wrong value may be a credential, so messages do not repeat it
