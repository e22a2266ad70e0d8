"""What every route of `blink serve` shares."""

import secrets
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from blink.auth.accounts import Accounts
from blink.auth.attempts import Attempts
from blink.auth.google import GoogleSignIn
from blink.auth.settings import SignIn
from blink.job.catalog import Catalog, Jobs
from blink.schedule.scheduler import Scheduler
from blink.web.alert_worker import AlertWorker
from blink.web.hosting import TrustedProxies
from blink.web.stores import Stores


@dataclass(frozen=True)
class Options:
    jobs_root: Path
    host: str
    port: int
    sign_in: SignIn
    public_dashboard: bool
    trusted_proxies: Sequence[str]
    max_concurrent: int
    nodes: Sequence[str]
    timetable: bool
    log_requests: bool


class Server:
    def __init__(self, options: Options) -> None:
        self.options = options
        self.sign_in = sign_in = options.sign_in
        self.secret = sign_in.secret or secrets.token_hex(32)
        self.proxies = TrustedProxies(options.trusted_proxies)
        self.accounts = Accounts(options.jobs_root, self.secret)
        self.attempts = Attempts(sign_in.most_attempts, sign_in.window_seconds)
        self.resets = Attempts(sign_in.most_attempts, sign_in.window_seconds)
        self.google = GoogleSignIn(sign_in.google, sign_in.public_url) if sign_in.google else None
        self.stores = Stores()
        self.alerts = AlertWorker(self.jobs, self.stores)
        self.scheduler = Scheduler(options.jobs_root, options.max_concurrent, options.nodes)
        self._catalog, self._catalog_lock = Catalog(options.jobs_root), threading.Lock()

    def jobs(self) -> Jobs:
        """As the files are now. It reads the disk, so keep it off the reactor."""
        with self._catalog_lock:
            return self._catalog.read()

    def close(self) -> None:
        self.stores.close()
        self.accounts.database.close()
