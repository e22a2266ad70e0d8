"""A job whose runs are written with no network, and then raise alerts as real ones do."""

import json

import pytest

from blink.alerts import workflow
from blink.alerts.delivery import deliver
from blink.alerts.from_run import alert_on
from blink.cli.main import main
from blink.model.runs import RunKind
from blink.store.history.runs import find_run
from blink.util.clock import now
from tests.support.slack import notifications
from tests.support.stores import NOT_FOUND, History, short


class Alerting(History):
    def crawl(self, site, findings=None, *, check=True, **options):
        super().crawl(site, findings, check=check, **options)
        self._hand_on(RunKind.CRAWL, *[RunKind.CHECK] * check)

    def check(self, findings, gap=None):
        super().check(findings, gap)
        self._hand_on(RunKind.CHECK)

    def _hand_on(self, *kinds):
        with self.store.read() as db:
            ended = [find_run(db, kind) for kind in kinds]
        alert_on(self.job, self.store, ended)

    def breaks(self, *links):
        self.crawl({"/": links}, dict.fromkeys(links, NOT_FOUND))

    def after(self, time):
        workflow.check_deadlines(self.job, self.store, now() + time)
        deliver(self.job, self.store)

    def states(self):
        return {short(alert["url"]): alert["state"] for alert in self.json("alerts list", "--state", "all")}

    def act(self, verb, *words):
        """`blink alerts VERB JOB WORDS`."""
        self._capsys.readouterr()
        status = main(["alerts", verb, str(self.path), *words])
        return status, "".join(self._capsys.readouterr())

    def handle(self, payload):
        """What `blink notifications slack handle-event` answers."""
        (file := self.path.with_name("event.json")).write_text(json.dumps(payload))
        status, out, _ = self.run("notifications slack handle-event", "--event", file)
        assert (status == 0) == (json.loads(out) == {"ok": True})
        return json.loads(out)


@pytest.fixture
def watched(jobs_root, capsys, slack):
    """The job `site`, with a threaded Slack destination. Name `either_database` first to run on both."""
    made = Alerting(jobs_root, capsys, notifications=notifications())
    yield made
    made.store.database.close()
