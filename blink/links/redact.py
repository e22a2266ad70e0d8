"""Hide the secrets in URLs, wherever blink shows or stores them.

A secret that only says who asks, such as a password or a signature, becomes `***`: the page is the same whatever its
value. One that may say which page is meant, such as a share token, becomes `***`, its last characters and a hash.
"""

import re
from collections.abc import Iterable
from dataclasses import replace
from functools import cache
from hashlib import sha256
from typing import Any

from blink.links.verdicts import Finding

MASK = "***"
RULES_VERSION = 2  # raise it when the rules hide more, so that stored jobs are redacted again

# Names are compared by their letters and digits alone, in lower case.
_SECRET_ENDINGS = (
    *("token", "secret", "password", "passwd", "pwd", "passphrase", "signature", "credential", "credentials"),
    *("apikey", "accesskey", "accesskeyid", "secretkey", "privatekey", "authkey", "subscriptionkey"),
    *("authorization", "hmac", "jwt", "jsessionid", "phpsessid"),
)
_CURSOR_ENDINGS = ("pagetoken", "nexttoken", "continuationtoken", "paginationtoken", "skiptoken", "synctoken")
_HEADER_TABLES = ("headers", "extra_http_headers")
HARMLESS_HEADERS = ("accept", "accept-encoding", "accept-language", "cache-control", "user-agent")
# These also name ordinary things, so the value decides.
_AMBIGUOUS_NAMES = ("key", "sig", "code", "auth", "pass", "sid", "session", "sessionid", "ticket")
_SELECTING_NAMES = ("key", "code", "pass", "sid", "session", "ticket")  # as are most that end in `token`
_CALLER_TOKENS = ("access", "auth", "api", "id", "refresh", "session", "security", "csrf", "xsrf", "bearer", "private")
_PRINTED_CODE = re.compile(r"[A-Z\d-]{1,20}")  # of a product or a booking: made for people to read and type
_MASKED = re.compile(r"\*\*\*(?:[A-Za-z0-9]{0,4}~[0-9a-f]{8})?")
_SWITCH_VALUES = ("0", "1", "true", "false", "yes", "no", "on", "off")
_MIN_KEY_LENGTH = 16
_RANDOM_RUN = re.compile(r"[a-z\d]{24}|(?=[a-z]*\d)[a-z\d]{12}", re.ASCII | re.IGNORECASE)
_MAX_NAME_LENGTH = 100
_LONG_TEXT = 4000  # characters, from which one search for any secret repays its set-up
_SAMPLE_LENGTH = 64  # of a value, to judge it by

_FLAGS = re.ASCII | re.IGNORECASE
# The last four characters of a credential's name, which may be written `session_id` or `user[password]`.
_NAME_TAILS = "|".join(
    [*sorted({name[-4:].rjust(4, ".") for name in _SECRET_ENDINGS + _AMBIGUOUS_NAMES}), r".[_.-]id|...\]|.[%5]5d"]
)
# An equals sign after what may be a credential's name, as URLs, HTML and JSON spell it. Each pattern starts with a
# literal, so text that holds no such name is passed over at the speed of a substring search.
_EQUALS_SIGNS = tuple(
    (first, re.compile(rf"{re.escape(first)}{rest}(?<=(?:{_NAME_TAILS}).{{{length}}})", _FLAGS))
    for first, rest, length in (
        ("=", "(?![\"'])", 1),  # most are an attribute's, and no value of a parameter starts with a quote
        ("%3", "d", 3),
        ("%25", "3d", 5),
        ("%2525", "3d", 7),
        ("&#", "(?:x3d|061);", 6),
        ("&#61;", "", 5),
        ("\\u003", "d", 6),
    )
)
_NAME = re.compile(
    r"(?:^|[?&#;\s]|\\u0026|%(?:25)*(?:3f|26|23|3b))((?:[\w.$\[\]-]|%(?:25)*5[bdf])++)\Z",
    _FLAGS,
)
_NOT_IN_NAME = re.compile(r"%(?:25)*..|[\W_]")

_LOGIN_CHARACTER = r"""[^\s/?#"<>\\]"""
_LOGINS = (
    re.compile(rf"(//)(?<![\w/.-]//){_LOGIN_CHARACTER}{{1,2000}}(@)", re.ASCII),
    # With / ? or # in its password the URL is invalid, and is reported as it was written.
    re.compile(r"""(://)[\w.%+-]{1,200}:(?!\d*[/?#])[^\s"<>\\@]{1,200}(@)""", re.ASCII),
    re.compile(rf"(:\\/\\/){_LOGIN_CHARACTER}{{1,2000}}(@)", re.ASCII),
)
_ENCODED_LOGINS = tuple(
    re.compile(rf"""({sign}2f{sign}2f)(?:(?!{sign}(?:2f|3f|23))[^\s/?#&"<>\\]){{1,2000}}({sign}40)""", _FLAGS)
    for sign in ("%", "%25")
)

# A token in a path follows a folder that names its purpose, and perhaps one or two ids: /reset/MQ/TOKEN.
_PURPOSES = (
    "reset|recover|recovery|verify|verification|confirm|confirmation|activate|activation|invite|invitation|invitations"
    "|unsubscribe|magic|token|password|webhook|webhooks|resetpassword|confirmemail|verifyemail"
)


def _path_token(slash: str) -> re.Pattern[str]:
    folder = rf"(?i:(?:[a-z]{{1,12}}[_-]){{0,2}}(?:{_PURPOSES})(?:[_-][a-z]{{1,12}}){{0,2}})"
    ids = rf"(?:(?=[a-z_-]*+[A-Z\d])[\w-]{{1,20}}+{slash}){{0,2}}?"
    value = r"(?!0x)((?:[\w~=:-]|\.(?=[\w-]{5})){16,}+)(?!\.\w)"  # no file's name, and no blockchain address
    first = slash.removeprefix(r"\\?")  # a pattern that starts with a literal is far quicker
    return re.compile(rf"{first}(?=[\w-]{{5,50}}+{slash}){folder}{slash}{ids}{value}", re.ASCII)


_PATH_TOKENS = (("/", _path_token(r"\\?/")), ("%2F", _path_token("%2F")), ("%252F", _path_token("%252F")))


@cache
def _signs_of_secrets() -> Any:
    """Match all that the rules can mask, and little else, in one pass that takes a fifth of their time."""
    import re2

    options = re2.Options()
    options.encoding, options.case_sensitive = re2.Options.Encoding.LATIN1, False
    tails = "|".join(tail.lstrip(".") for tail in _NAME_TAILS.split("|"))
    signs = (
        rf"""(?:{tails})(?:=[^"']|%(?:25)*3d|&#(?:x3d|0?61);|\\u003d)""",
        r"""/[^\s/"<>\\]+@|://[\w.%+-]+:[^\s"<>\\]+@|%(?:25)?40""",
        rf"(?:{_PURPOSES})[a-z_-]*(?:\\?/|%(?:25)?2f)",
    )
    return re2.compile("|".join(signs).encode(), options)


def redact(text: str) -> str:
    """Replace the login of each URL in `text`, each credential parameter and each token in a path."""
    if len(text) > _LONG_TEXT and not _signs_of_secrets().search(text.encode(errors="surrogatepass")):
        return text
    for slash, path_token in _PATH_TOKENS if "%" in text else _PATH_TOKENS[:1]:
        if slash in text:
            text = path_token.sub(_mask_path_token, text)
    if "@" in text and "/" in text:
        for login in _LOGINS:
            text = login.sub(rf"\1{MASK}\2", text)
    if "%40" in text or "%2540" in text:
        for login in _ENCODED_LOGINS:
            text = login.sub(rf"\1{MASK}\2", text)
    if "=" in text or "%" in text or "&" in text or "\\" in text:
        for first, equals_sign in _EQUALS_SIGNS:
            if first in text and equals_sign.search(text):
                text = _redact_parameters(text, equals_sign)
    return text


def _mask_path_token(found: re.Match[str]) -> str:
    return found[0].removesuffix(found[1]) + _tagged_mask(found[1]) if _looks_random(found[1]) else found[0]


def _tagged_mask(value: str) -> str:
    """Return a mask that differs for each value. Only a value that is too long to guess may be given one."""
    tail = re.sub("[^A-Za-z0-9]", "", value[-4:])
    return f"{MASK}{tail}~{sha256(value.encode(errors='replace')).hexdigest()[:8]}"


def _redact_parameters(text: str, equals_sign: re.Pattern[str]) -> str:
    pieces, done = [], 0
    for sign in equals_sign.finditer(text):
        start = sign.end()
        if start <= done or not (written := _NAME.search(text, max(0, sign.start() - _MAX_NAME_LENGTH), sign.start())):
            continue
        name = _NOT_IN_NAME.sub("", written[1]).lower()
        # A Java session id stands in the path, before the query.
        pattern = _value_pattern(len(sign[0]) // 2 if sign[0][0] == "%" else 0, in_path=name == "jsessionid")
        if not _is_credential(name, pattern.match(text, start, start + _SAMPLE_LENGTH)):
            continue
        value = found[0] if (found := pattern.match(text, start)) else ""
        if text[start + len(value) : start + len(value) + 1].isspace():
            value = value.rstrip(".,:;)]")  # the sentence's punctuation
        if value and value.lower() not in _SWITCH_VALUES and not _MASKED.match(value):
            is_tagged = _may_select_page(name) and _looks_random(value)
            pieces += [text[done:start], _tagged_mask(value) if is_tagged else MASK]
            done = start + len(value)
    return "".join([*pieces, text[done:]])


def _is_credential(name: str, sample: re.Match[str] | None) -> bool:
    if name in _AMBIGUOUS_NAMES:
        value = sample[0].rstrip(".,:;)]") if sample else ""
        return _looks_random(value) and not (name == "code" and _PRINTED_CODE.fullmatch(value))
    return name.endswith(_SECRET_ENDINGS) and not name.endswith(_CURSOR_ENDINGS)


def _looks_random(value: str) -> bool:
    return len(value) >= _MIN_KEY_LENGTH and bool(_RANDOM_RUN.search(value))


def _may_select_page(name: str) -> bool:
    return name in _SELECTING_NAMES or (name.endswith("token") and not name[:-5].endswith(_CALLER_TOKENS))


@cache
def _value_pattern(encodings: int, in_path: bool) -> re.Pattern[str]:
    """Match the value of a parameter whose URL was percent-encoded that many times."""
    encoded_end = rf"(?!%(?:25){{0,{encodings - 1}}}2[36])" if encodings else ""
    path_end = "?" if in_path else ""
    plain = rf"""{encoded_end}[^&#\s"'<>\\{path_end}]"""
    html_escape = r"&#(?!0*3[489];|x0*2[267];)\w{1,6};"
    json_escape = r"""\\(?!["']|u002[267]|u003[ce])\S"""
    return re.compile(f"(?:{plain}|{html_escape}|{json_escape})++", _FLAGS)


def is_redacted(url: str) -> bool:
    """Return whether `***` stands where a secret was. Such a URL cannot be requested."""
    if MASK not in url:
        return False
    restored = _MASKED.sub("x" * 24, url)
    return redact(restored) != restored


def without_tags(text: str) -> str:
    """Return redacted text with each mask as a plain `***`, which is the same for a secret that was replaced."""
    return _MASKED.sub(MASK, text) if MASK in text else text


def successors(old_urls: Iterable[str], new_urls: Iterable[str]) -> dict[str, str]:
    """Pair each old URL that has a mask with a new one that differs only there, as when a page renews its tokens."""
    by_start: dict[str, list[str]] = {}
    for url in sorted(old_urls):
        if is_redacted(url):
            by_start.setdefault(url.partition(MASK)[0], []).append(url)
    pairs, lengths = {}, {len(start) for start in by_start}
    for new in sorted(new_urls) if by_start else ():
        for candidates in filter(None, (by_start.get(new[:length]) for length in lengths)):
            if old := next((old for old in candidates if _fits(old, new)), None):
                pairs[old] = new
                candidates.remove(old)
                break
    return pairs


def _fits(masked: str, url: str) -> bool:
    return bool(re.fullmatch("[^&#/]+".join(map(re.escape, _MASKED.split(masked))), url))


def has_secret(url: str) -> bool:
    """Return whether the URL holds a secret, in clear or redacted."""
    return is_redacted(redact(url))


def redact_bytes(content: bytes) -> bytes:
    """Redact text in UTF-8, or any other encoding that extends ASCII, and keep every other byte."""
    return redact(content.decode("latin-1")).encode("latin-1")


def redact_json(value: Any) -> Any:
    """Redact the strings of a JSON value, keys included."""
    if isinstance(value, dict):
        return {redact_json(key): redact_json(child) for key, child in value.items()}
    if isinstance(value, list | tuple):
        return [redact_json(child) for child in value]
    return redact(value) if isinstance(value, str) else value


def redact_finding(finding: Finding) -> Finding:
    if (
        not (finding.final_url or finding.redirects or finding.suggestion)
        and redact(finding.message) == finding.message
    ):
        return finding
    return replace(
        finding,
        message=redact(finding.message),
        final_url=finding.final_url and redact(finding.final_url),
        redirects=tuple(hop._replace(url=redact(hop.url)) for hop in finding.redirects),
        suggestion=finding.suggestion and redact(finding.suggestion),
    )


def redact_settings(value: Any, key: str = "") -> Any:
    """Copy settings for display, with URLs redacted and without the value of any header that may hold a secret."""
    if isinstance(value, dict):
        if key in _HEADER_TABLES:
            return {name: text if name.lower() in HARMLESS_HEADERS else MASK for name, text in value.items()}
        return {name: redact_settings(child, name) for name, child in value.items()}
    if isinstance(value, list):
        return [redact_settings(child) for child in value]
    return redact_json(value)
