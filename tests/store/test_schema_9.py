"""The databases in `schema_9` were written by release 1.3.0, from a small site on loopback.

Its job has had two crawls and three checks. Between the crawls, one page was edited and one was moved.
"""

from pathlib import Path

import pytest

from blink.auth.accounts import accounts_location
from blink.store.db.database import Database
from blink.store.server import users
from tests.support.old_schemas import install_fixture
from tests.support.stores import NOT_FOUND, History

SITE = "http://127.0.23.1:18230"


@pytest.fixture
def upgraded(either_database, tmp_path, capsys):
    history = History(tmp_path, capsys, target={"base_url": SITE})
    install_fixture(Path(__file__).with_name("schema_9"), history, version=9)
    yield history
    history.store.database.close()


def test_the_state_and_its_history_are_whole(upgraded, tmp_path):
    links = {row["target_url"].removeprefix(SITE): row for row in upgraded.json("check show")}
    assert {path: row["verdict"] for path, row in links.items()} == {
        **dict.fromkeys(("/", "/about.html", "/care/winter.html"), "ok"),
        "/claimed": "broken",
        "/ruled": "skipped",
    }
    assert links["/claimed"]["first_source"] == f"{SITE}/ line 5"
    assert upgraded.column("run_id", "jobs history", "--task-type", "link-check") == [3, 2, 1]
    assert "Before" in upgraded.json("jobs page-text", "--url", f"{SITE}/about.html", "--run-id", 1)["main_text"]
    assert f"{SITE}/care/winter.html" in upgraded.run("redirects list")[1]
    with Database(accounts_location(tmp_path)) as accounts, accounts.read() as connection:
        assert [user.email for user in users.all_users(connection)] == ["ada@example.org"]


def test_a_claimed_alert_outlasts_the_next_crawl(upgraded):
    upgraded.crawl({f"{SITE}/": [f"{SITE}/claimed"]}, {f"{SITE}/claimed": NOT_FOUND}, check=True)

    assert [(alert["url"], alert["state"]) for alert in upgraded.json("alerts list")] == [
        (f"{SITE}/claimed", "claimed")
    ]
