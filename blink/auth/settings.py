"""The environment variables that configure sign-in, and the file that may hold them."""

import os
import re
from contextlib import suppress
from dataclasses import dataclass, field
from io import StringIO
from pathlib import Path
from urllib.parse import urlsplit

from blink.errors import BlinkError
from blink.job.paths import public_url_path, server_dir
from blink.util.environment import number, switch, text
from blink.util.files import read_text, write_atomic
from blink.util.mail import Smtp, read_smtp

GOOGLE = "https://accounts.google.com"
DEFAULT_URL = "http://127.0.0.1:8080"
PUBLIC_URL = re.compile(r"(?i)https?://(\[[0-9a-f:]+\]|[\w.-]+)(:\d+)?(/[^\s?#]*)?")


def load_env_file(given: str | None) -> Path | None:
    """Load an env file. Its values override the shell's, and reach the runs that the server starts."""
    from dotenv.parser import parse_stream

    if not (name := given or text("BLINK_ENV_FILE")):
        return None
    path = Path(name).expanduser()
    for entry in parse_stream(StringIO(read_text(path))):
        written = entry.original.string
        if entry.error or "\0" in written or (entry.key and entry.value is None):
            line = entry.original.line + written[: -len(written.lstrip())].count("\n")
            raise BlinkError(f"{path}: line {line} is not NAME=value.")
        if entry.key and entry.value is not None:
            key = entry.key.upper() if entry.key.upper().startswith("BLINK_") else entry.key
            if key.startswith("BLINK_") and re.fullmatch(r"\$\(.+\)|\$\{.+\}|`.+`", entry.value):
                raise BlinkError(f"{path}: {key} holds what only a shell can fill in. Paste its value.")
            try:
                os.environ[key] = entry.value
            except ValueError as error:  # such as a letter that the locale lacks
                raise BlinkError(f"{path}: {key} cannot be set: {getattr(error, 'reason', error)}.") from None
    return path


def clean_base_path(written: str) -> str:
    """Validate a base path, and return it as "" or like `/blink`."""
    path = f"/{written.strip().strip('/')}".rstrip("/")
    if not re.fullmatch(r"(/[\w~-][\w.~-]*)*", path, re.ASCII):
        raise BlinkError(f"a base path looks like /blink, not {written!r}.")
    return path


def local_url(host: str, port: int) -> str:
    """Return the address at which this machine reaches a server that listens on `host`."""
    name = {"0.0.0.0": "127.0.0.1", "::": "::1", "": "127.0.0.1"}.get(host.strip("[]"), host.strip("[]"))
    return f"http://[{name}]:{port}" if ":" in name else f"http://{name}:{port}"


def remember_url(jobs_root: Path, url: str) -> None:
    with suppress(OSError):
        write_atomic(public_url_path(jobs_root), url.encode())


def last_served_url(jobs_root: Path) -> str:
    """Return the address that the server of this jobs root last had."""
    with suppress(BlinkError):
        return read_text(public_url_path(jobs_root)).strip() or DEFAULT_URL
    return DEFAULT_URL


def public_url_of(base_path: str, default: str) -> str:
    url = text("BLINK_PUBLIC_BASE_URL", default).rstrip("/")
    if not PUBLIC_URL.fullmatch(url):
        raise BlinkError(f"BLINK_PUBLIC_BASE_URL must look like https://example.org/blink, not {url!r}.")
    return url if urlsplit(url).path.endswith(base_path) else url + base_path


@dataclass(frozen=True)
class Google:
    client_id: str
    client_secret: str = field(repr=False)
    hosted_domain: str
    issuer: str
    trusts_addresses: bool = False  # though the provider does not call them verified

    @property
    def name(self) -> str:
        return "Google" if self.issuer == GOOGLE else urlsplit(self.issuer).netloc


@dataclass(frozen=True)
class SignIn:
    """The sign-in settings of `blink serve`."""

    passwords: bool
    google: Google | None
    secret: str = field(repr=False)
    base_path: str
    public_url: str  # with the base path, and no last slash
    secure_cookies: bool
    max_attempts: int
    period_seconds: int
    smtp: Smtp | None

    @property
    def enabled(self) -> bool:
        return self.passwords or self.google is not None

    def faults(self) -> list[str]:
        """Return the problems that keep the server from starting."""
        found = []
        if self.enabled and not self.secret:
            found.append("sign-in needs BLINK_SESSION_SECRET. Make one with `openssl rand -hex 32`.")
        if self.google and not (self.google.client_id and self.google.client_secret):
            found.append("Google sign-in needs BLINK_GOOGLE_CLIENT_ID and BLINK_GOOGLE_CLIENT_SECRET.")
        return found


def read_sign_in(base_path: str | None = None, default_url: str = DEFAULT_URL, jobs_root: Path | None = None) -> SignIn:
    base_path = clean_base_path(text("BLINK_ROUTE_BASE_PATH") if base_path is None else base_path)
    public_url = public_url_of(base_path, default_url)
    google = Google(
        text("BLINK_GOOGLE_CLIENT_ID"),
        text("BLINK_GOOGLE_CLIENT_SECRET"),
        text("BLINK_GOOGLE_ALLOWED_HD").lower().removeprefix("@"),
        text("BLINK_GOOGLE_ISSUER", GOOGLE).rstrip("/"),
        switch("BLINK_GOOGLE_TRUST_ADDRESSES"),
    )
    https_only = "BLINK_SESSION_HTTPS_ONLY"
    return SignIn(
        passwords=switch("BLINK_AUTH_PASSWORD"),
        google=google if switch("BLINK_AUTH_GOOGLE") else None,
        secret=text("BLINK_SESSION_SECRET"),
        base_path=base_path,
        public_url=public_url,
        secure_cookies=switch(https_only) if text(https_only) else public_url.lower().startswith("https:"),
        max_attempts=number("BLINK_AUTH_LOGIN_MAX_ATTEMPTS", 8, 1),
        period_seconds=max(60, number("BLINK_AUTH_LOGIN_WINDOW_SECONDS", 900)),
        smtp=read_smtp(jobs_root and server_dir(jobs_root)),
    )
