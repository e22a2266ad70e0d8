import pytest

from blink.compat.check_report import write_check_report
from blink.job import paths
from blink.links.verdicts import Finding, Reason, Redirect, WarningCode
from blink.model.runs import RunKind
from blink.store.history.runs import find_run
from tests.support.stores import FORBIDDEN, NOT_FOUND, OK, SERVER_ERROR, History

AWAY = "https://away.test"
MOVED_AND_LOST = Finding(
    http_status=404,
    final_url=f"{AWAY}/end",
    redirects=(Redirect(301, f"{AWAY}/end"),),
    suggestion=f"{AWAY}/better",
    screenshot="render-1.png",
).because(Reason.NOT_FOUND)


@pytest.fixture
def recorded(jobs_root, capsys):
    """Writes the job `site`, with two runs and their files. Call it once the database is chosen."""
    made = []

    def record(**settings):
        made.append(history := History(jobs_root, capsys, content={"store_rendered_html": True}, **settings))
        old, new, fixed, removed, shy, moved = (
            f"{AWAY}/{n}" for n in ("old", "new", "mended", "removed", "shy", "moved")
        )
        site = {"/": ["/docs/a", "/docs/b", old, fixed, shy, moved], "/docs/a": [old, new], "/docs/b": [old]}
        first = {old: MOVED_AND_LOST, fixed: NOT_FOUND, removed: NOT_FOUND}
        history.crawl(site | {"/docs/b": [old, removed]}, first, texts={"/docs/a": "Bees sleep in winter"}, check=True)
        second = {
            old: MOVED_AND_LOST,
            new: SERVER_ERROR,
            shy: FORBIDDEN,
            moved: OK.warn(WarningCode.PERMANENT_REDIRECT),
        }
        history.crawl(site, second, texts={"/docs/a": "Bees huddle in winter"}, check=True)
        with history.store.read() as db:
            check = find_run(db, RunKind.CHECK)
        write_check_report(history.job, history.store, check)
        files = {
            paths.logs_dir(history.job)
            / f"{check.started_at:%F}.log": "2027-01-01T00:00:00Z WARNING <b>one</b>\ntwo\n",
            paths.artifacts_dir(history.job) / "render-1.png": "a picture",
            paths.artifacts_dir(history.job) / "render-1.html": "<script>alert(1)</script>",
        }
        for path, text in files.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)
        return history

    yield record
    for history in made:
        history.store.database.close()
