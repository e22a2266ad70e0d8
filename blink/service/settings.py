"""The service's settings: a flag beats an `LCS_` variable, which beats the TOML file, which beats the default."""

import os
import tomllib
from argparse import SUPPRESS, ArgumentTypeError
from collections.abc import Mapping
from contextlib import suppress
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from blink.errors import BlinkError
from blink.options import Option, duration, switch, whole_number
from blink.util.files import read_text

DEFAULT_FILE = "~/.link-checker-service.toml"
_MAX_RATE = 1e9  # keeps out infinity

Settings = Mapping[str, Any]  # by each key's short name


def _short_name(key: str) -> str:
    return key.removeprefix("HTTPClient.")


def _rate(text: str) -> float:
    with suppress(ValueError):
        if 0 <= float(text) < _MAX_RATE:
            return float(text)
    raise ArgumentTypeError(f"expected a number of 0 or more, not {text!r}")


def _items(entry: str) -> list[str]:
    """Split at spaces and commas, but not inside a glob's braces."""
    items, depth = [""], 0
    for character in entry.strip():
        depth += (character == "{") - (character == "}")
        if character in ", \t" and depth <= 0:
            items.append("")
        else:
            items[-1] += character
    return [item for item in items if item]


_TEXT = Option("", "", "TEXT", "", str.strip)
_LIST = Option("", "", "LIST", "", _items, "list")
_SWITCH = Option("", "", "BOOL", "", switch, "switch")
_COUNT = Option("", "", "COUNT", "", whole_number(0))
_NUMBER = Option("", "", "NUMBER", "", _rate)
_DURATION = Option("", "", "DURATION", "", duration)
_UNUSED = SUPPRESS  # link-checker-service has the key, so it is accepted; it does nothing and is not in --help


def _option(key: str, like: Option, default: Any, help: str, alias: str = "") -> Option:
    """Declare a key whose value is read `like` one of the above. It is a flag too, under its own name and `alias`."""
    return like._replace(key=key, flags=f"{alias} --{_short_name(key)}", help=help, default=default)


OPTIONS = (
    _option("bindAddress", _TEXT, "", "host:port or :port (default: 127.0.0.1, on $PORT or 8080)", "-a"),
    _option("corsOrigins", _LIST, (), "origins whose pages may call the service, or *", "-o"),
    _option("IPRateLimit", _TEXT, "", "requests for each client, as 10-S, 100-M, 1000-H or 5000-D"),
    _option("trustedProxies", _LIST, (), "addresses or ranges whose X-Forwarded-For is believed", "--trusted-proxy"),
    _option("maxURLsInRequest", _COUNT, 0, "maximum URLs in one request (default: 100,000)", "-m"),
    _option("maxRequestBytes", _COUNT, 10_000_000, "largest request body (default: 10 MB)"),
    _option("disableRequestLogging", _SWITCH, False, "log no line for each request", "-s"),
    _option("domainBlacklistGlobs", _LIST, (), "hosts that are never requested, such as *.corp.test", "-b"),
    _option("allowedPrivateTargets", _LIST, (), "private hosts or ranges that may be requested", "--allow-address"),
    _option("allowedActionGlobs", _LIST, (), "URLs to request though they look like actions", "--allow-action"),
    _option("maxConcurrentHTTPRequests", _COUNT, 256, "maximum outgoing requests at once (default: 256)", "-c"),
    _option("requestsPerSecondPerDomain", _NUMBER, 0, "request rate for each host (default: the checker's own)"),
    _option("render", _TEXT, "auto", "auto, or never to keep the browser out"),
    _option("cacheExpirationInterval", _DURATION, 86400, "how long a good result is kept (default: 24h)"),
    _option("retryFailedAfter", _DURATION, 30, "how long any other result is kept (default: 30s)"),
    _option("cacheMaxSize", _COUNT, 50_000_000, "bytes of cached results (default: 50 MB)"),
    _option("cacheCleanupInterval", _DURATION, 0, _UNUSED),
    _option("cacheUseRistretto", _SWITCH, False, _UNUSED),
    _option("cacheNumCounters", _COUNT, 0, _UNUSED),
    _option("proxy", _TEXT, "", "the proxy of the urlcheck plugin (default: the usual variables)"),
    _option("pacScriptURL", _TEXT, "", "the PAC script of the urlcheck-pac plugin"),
    _option("urlCheckerPlugins", _LIST, ("urlcheck",), "urlcheck, urlcheck-noproxy, urlcheck-pac, in turn", "-p"),
    _option("searchForBodyPatterns", _SWITCH, False, "search bodies for the file's bodyPatterns"),
    Option("bodyPatterns", "", "", "tables of name and regex, in the file only", kind="pairs", default=()),
    _option("useJWTValidation", _SWITCH, False, "require a bearer token on /checkUrls and /stats"),
    _option("signingAlgorithm", _TEXT, "RS384", "of the tokens (default: RS384)"),
    _option("pubKeyFile", _TEXT, "public.cer", "the public key or certificate, as PEM (default: public.cer)"),
    _option("jwksUrl", _TEXT, "", "where to fetch the keys, at the start and each hour"),
    _option("jwtAudience", _TEXT, "", "the `aud` that a token must name (default: it may name none)"),
    _option("jwtIssuer", _TEXT, "", "the `iss` that a token must have (default: any)"),
    _option("privKeyFile", _TEXT, "", _UNUSED),
    _option("HTTPClient.timeoutSeconds", _DURATION, 30, "for each outgoing request (default: 30)", "--timeout"),
    _option("HTTPClient.maxRedirectsCount", _COUNT, 20, "maximum redirects to follow (default: 20)"),
    _option("HTTPClient.limitBodyToNBytes", _COUNT, 0, "bytes to search for patterns (default and maximum: 20 MB)"),
    _option("HTTPClient.userAgent", _TEXT, "", "the User-Agent (default: blink's)"),
    _option("HTTPClient.browserUserAgent", _TEXT, "", _UNUSED),
    _option("HTTPClient.acceptHeader", _TEXT, "", "the Accept header (default: a browser's)"),
    _option("HTTPClient.skipCertificateCheck", _SWITCH, False, "accept any TLS certificate"),
    _option("HTTPClient.enableRequestTracing", _SWITCH, False, "add remote_addr to each result"),
)


def read_settings(file: Path | None, flags: Mapping[str, Any]) -> Settings:
    """Merge the settings from all sources. `flags` holds what argparse made of `OPTIONS`."""
    default_file = Path(DEFAULT_FILE).expanduser()
    file = file or (default_file if default_file.is_file() else None)
    stored = _read_file(file) if file else {}
    settings = {}
    for option in OPTIONS:
        variable = "LCS_" + option.key.upper().replace(".", "_")
        if flags.get(option.key) is not None:
            value = flags[option.key]
        elif option.flags and os.environ.get(variable):
            value = _parsed(option, os.environ[variable], variable)
        elif option.key.lower() in stored:
            value = _parsed(option, stored[option.key.lower()], f"{file}: {option.key}")
        else:
            settings[_short_name(option.key)] = option.default
            continue
        is_list = option.kind == "list"
        settings[_short_name(option.key)] = tuple(item for items in value for item in items) if is_list else value
    return settings


def _read_file(file: Path) -> dict[str, Any]:
    try:
        content = tomllib.loads(read_text(file).replace("\r\n", "\n").replace("\r", "\n"))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise BlinkError(f"{file} is not valid TOML: {error}.") from None
    names = {option.key.lower(): option.key for option in OPTIONS}
    stored = {}
    for name, value in content.items():
        is_table = name.lower() == "httpclient" and isinstance(value, dict)
        for path, entry in ((f"{name}.{n}", v) for n, v in value.items()) if is_table else [(name, value)]:
            if path.lower() not in names:
                near = [*(n for n in names if n.split(".")[-1] == path.lower().split(".")[-1])]
                near += get_close_matches(path.lower(), names, 1)
                raise BlinkError(
                    f"{file}: {path} is not a setting." + (f" Did you mean {names[near[0]]}?" if near else "")
                )
            stored[path.lower()] = entry
    return stored


def _parsed(option: Option, value: Any, origin: str) -> Any:
    """Read a variable's text or a TOML value, as argparse reads the flag."""
    try:
        if option.kind == "pairs":
            return _body_patterns(value)
        if option.kind == "list":
            texts = value if isinstance(value, list) else [value]
            return [option.parse(_text(each, "a list of texts")) for each in texts]
        return option.parse(_text(value, "text in quotes") if option.parse is _TEXT.parse else str(value))
    except ArgumentTypeError as error:
        raise BlinkError(f"{origin}: {error}.") from None


def _text(value: Any, expected: str) -> str:
    if not isinstance(value, str):
        raise ArgumentTypeError(f"expected {expected}, not {str(value)[:80]!r}")
    return value


def _body_patterns(value: Any) -> tuple[tuple[str, str], ...]:
    try:
        tables = [{name.lower(): entry for name, entry in table.items()} for table in value]
        return tuple((str(table["name"]), str(table["regex"])) for table in tables)
    except (KeyError, TypeError, AttributeError):
        expected = "[[bodyPatterns]] tables with a name and a regex"
        raise ArgumentTypeError(f"expected {expected}, not {str(value)[:80]!r}") from None
