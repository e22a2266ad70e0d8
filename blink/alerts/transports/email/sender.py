"""Send a draft through the SMTP server."""

from blink.alerts.destinations import DeliveryError, NotConfiguredError
from blink.alerts.transports.email.content import mail_for
from blink.errors import BlinkError
from blink.job.model import EmailDestination, Job
from blink.job.paths import server_dir
from blink.store.alerts.outbox import Draft, Wait
from blink.util.mail import MailError, Refusal, Smtp, check_login, read_smtp, send_mail

_WAITS = {None: Wait.BACKOFF, Refusal.TEMPORARY: Wait.DEFERRED, Refusal.PERMANENT: Wait.FAILED}


class EmailSender:
    """Mails the drafts of one job."""

    def __init__(self, job: Job) -> None:
        self._job = job

    def prepare(self, draft: Draft) -> None:
        _smtp(self._job)

    def send(self, draft: Draft) -> None:
        try:
            send_mail(_smtp(self._job), mail_for(self._job, draft))
        except MailError as error:
            raise DeliveryError(f"smtp: {error}", wait=_WAITS[error.refusal]) from None


def check_credentials(job: Job, destination: EmailDestination) -> None:
    """Connect and log in, without sending. Raises `DeliveryError`."""
    try:
        check_login(_smtp(job))
    except MailError as error:
        raise DeliveryError(f"smtp: {error}") from None


def _smtp(job: Job) -> Smtp:
    try:
        smtp = read_smtp(server_dir(job.root))
    except BlinkError as error:
        raise NotConfiguredError(f"smtp: {error}") from None
    if not smtp:
        raise NotConfiguredError("missing_env:BLINK_SMTP_HOST")
    return smtp
