"""Write news to the outbox, in the transaction that made it."""

from collections.abc import Iterable

from blink.alerts import webhook
from blink.alerts.destinations import destinations_of
from blink.alerts.news import Changes, News
from blink.alerts.slack import drafts as slack
from blink.job.model import Job, SlackDestination
from blink.store.jobs import JobDb
from blink.store.outbox import enqueue, notices_waiting


def publish(job: Job, db: JobDb, news: Iterable[News]) -> None:
    for item in news:
        for destination in destinations_of(job):
            told = item
            if isinstance(item, Changes):
                told = Changes(
                    [each for each in item.changes if each.audience is None or destination.id in each.audience]
                )
            if isinstance(destination, SlackDestination):
                # An edit shows the alert as it is when it is sent, so one that waits already will do.
                waiting = notices_waiting(db, destination.id, slack.EDIT)
                drafts = slack.drafts_for(job, destination, told)
                drafts = [draft for draft in drafts if draft.kind != slack.EDIT or draft.notice not in waiting]
            else:
                drafts = webhook.drafts_for(job, told)
            enqueue(db, destination.id, drafts)
