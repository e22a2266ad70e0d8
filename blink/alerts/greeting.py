"""Send a test message. It bypasses the outbox, as a test that arrives late proves nothing."""

from blink.alerts.credentials import DestinationCheck, remedy_for
from blink.alerts.destinations import DeliveryError, destinations_of
from blink.alerts.notifications import JobNotification
from blink.alerts.publishing import drafts_for
from blink.alerts.transports.registry import transport_for
from blink.alerts.wording import format_time
from blink.job.model import Job
from blink.model.runs import RunKind
from blink.reports.wording import counted
from blink.store.alerts.outbox import Wait
from blink.store.db.job_store import JobStore
from blink.store.history.runs import last_finished


def send_greeting(job: Job, store: JobStore) -> list[DestinationCheck]:
    """Send a test message to each enabled destination, and return how each went. Blocks."""
    greeting, results = _greeting(job, store), []
    for destination in destinations_of(job):
        sender = transport_for(destination).sender(job, store, destination)
        failures = []
        for draft in drafts_for(job, destination, greeting):
            try:
                sender.prepare(draft)
                sender.send(draft)
            except DeliveryError as failure:
                is_own = failure.wait in (Wait.DEFERRED, Wait.FAILED) and "to" in draft.body
                problem, recipient = str(failure), draft.body["to"] if is_own else ""
                failures.append(DestinationCheck(destination.id, problem, remedy_for(problem), recipient))
                if not is_own:  # the others would fare the same
                    break
        results += failures or [DestinationCheck(destination.id)]
    return results


def describe(result: DestinationCheck) -> str:
    return f"{result.destination}: " + (f"not sent ({result.problem}). {result.remedy}" if result.problem else "sent.")


def _greeting(job: Job, store: JobStore) -> JobNotification:
    with store.read() as db:
        crawl = last_finished(db, RunKind.CRAWL)
    detail = "No crawl has finished yet."
    if crawl:
        found = f"{counted(crawl.stats.pages, 'page')} and {counted(crawl.stats.links, 'link')}"
        detail = f"Crawl {crawl.number} found {found} on {format_time(crawl.started_at)}."
    return JobNotification("test", "This is a test. Alerts about broken links will come here", detail, {})
