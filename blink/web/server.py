"""What every route of `blink serve` shares."""

import asyncio
import secrets
import threading
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from blink.alerts.worker import AlertWorker
from blink.auth.accounts import Accounts
from blink.auth.google import GoogleSignIn
from blink.auth.login_limit import LoginLimiter
from blink.auth.settings import SignIn, local_url, public_url_of, remember_url
from blink.job.catalog import Catalog, Jobs
from blink.job.model import Job
from blink.job.paths import server_dir
from blink.model.alerts import Alert
from blink.schedule.scheduler import Scheduler
from blink.store.db.job_store import JobStore
from blink.util.mail import read_saved_mail, read_smtp
from blink.web.hosting import TrustedProxies
from blink.web.relaunch_tasks import RelaunchTask


@dataclass(frozen=True)
class ServerOptions:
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
    """The long-lived state of `blink serve`: accounts, stores, the scheduler and the alert worker."""

    def __init__(self, options: ServerOptions) -> None:
        self.options = options
        self.sign_in = sign_in = options.sign_in
        self.secret = sign_in.secret or secrets.token_hex(32)
        self.proxies = TrustedProxies(options.trusted_proxies)
        self.accounts = Accounts(options.jobs_root, self.secret)
        self.attempts = LoginLimiter(sign_in.max_attempts, sign_in.period_seconds)
        self.resets = LoginLimiter(sign_in.max_attempts, sign_in.period_seconds)
        self.google = GoogleSignIn(sign_in.google, sign_in.public_url) if sign_in.google else None
        self.scheduler = Scheduler(options.jobs_root, options.max_concurrent, options.nodes)
        self.stores = self.scheduler.stores
        self.alerts = AlertWorker(self.jobs, self.stores, _retest)
        self.rechecks: dict[tuple[str, str], asyncio.Task[Any]] = {}  # that are going, by job id and page
        self.relaunches: dict[str, RelaunchTask] = {}  # the last of each job
        self.mail_lock, self._local_url = threading.Lock(), sign_in.public_url
        self._catalog, self._catalog_lock = Catalog(options.jobs_root), threading.Lock()

    def listens_on(self, port: int) -> None:
        """Set the server's public address from its port, and save it for the links in mail."""
        self._local_url = local_url(self.options.host, port)
        self.read_mail_settings()

    def read_mail_settings(self) -> None:
        """Take up the mail server and the public address, which the dashboard can change."""
        folder = server_dir(self.options.jobs_root)
        url = public_url_of(self.sign_in.base_path, read_saved_mail(folder).public_url or self._local_url)
        self.sign_in = replace(self.sign_in, public_url=url, smtp=read_smtp(folder))
        remember_url(self.options.jobs_root, url)

    def jobs(self) -> Jobs:
        """Return the jobs as their files are now. It reads the disk, so keep it off the reactor."""
        with self._catalog_lock:
            return self._catalog.read()

    def close(self) -> None:
        self.stores.close()
        self.accounts.database.close()


async def _retest(job: Job, store: JobStore, alerts: list[Alert]) -> None:
    from blink.spiders.retests import retest  # it loads Scrapy, which an idle server does not need

    await retest(job, store, alerts)
