"""The databases in `schema_3` were written by release 1.2.0, from a small site on loopback.

Its job has had three crawls and four checks, with no mail server. In the last crawl `/blog.html` gave 502.
"""

from pathlib import Path

import pytest

from blink.alerts.delivery import deliver
from blink.auth.accounts import accounts_location
from blink.runs.job_store import open_store
from blink.store.db.database import Database
from blink.store.history.texts import save_extracted, waiting_versions
from blink.store.server import users
from tests.support.old_schemas import install_fixture
from tests.support.stores import History

SITE = "http://127.0.23.1:18230"


@pytest.fixture
def upgraded(either_database, tmp_path, capsys):
    mail = {"enabled": True, "destinations": [{"type": "email", "to": ["ada@example.org"]}]}
    history = History(tmp_path, capsys, target={"base_url": SITE}, notifications=mail)
    install_fixture(Path(__file__).with_name("schema_3"), history, version=3)
    return history


def by_path(rows, key, value):
    """Both `/product` and `/reset` go on with what may be a secret."""
    return {"/" + row[key].removeprefix(SITE).split("/")[1].partition("?")[0]: row[value] for row in rows}


def test_the_state_is_kept(upgraded):
    links = upgraded.json("check show")
    assert by_path(links, "target_url", "verdict") == {
        **dict.fromkeys(("/assigned", "/blog.html", "/claimed", "/held", "/missing", "/product", "/reset"), "broken"),
        **dict.fromkeys(("/", "/about.html", "/mended.html", "/new.html", "/post.html"), "ok"),
        **dict.fromkeys(("/ignored", "/ruled"), "skipped"),
    }
    assert by_path(links, "target_url", "first_source")["/held"] == f"{SITE}/post.html line 2"


def test_the_history_is_whole(upgraded):
    assert upgraded.column("pages_visited", "jobs history") == [12, 14, 14]
    assert upgraded.column("checked_total", "jobs history", "--task-type", "link-check") == [10, 12, 12, 14]
    changes = upgraded.json("jobs pages-diff", "--change", "all", "--run-id", 2)
    assert by_path(changes, "url", "change") == {
        **dict.fromkeys(("/new.html", "/mended.html"), "appeared"),
        "/old.html": "disappeared",
    }
    assert "Before" in upgraded.json("jobs page-text", "--url", f"{SITE}/about.html", "--run-id", 1)["main_text"]


def test_an_upgrade_lists_only_the_pages_that_changed(upgraded):
    upgraded.run("jobs history")  # which migrates
    upgraded.crawl({f"{SITE}/same": [], f"{SITE}/edited": []})
    with upgraded.store.write() as db:  # as the last release left them
        for version in waiting_versions(db, 100):
            save_extracted(db, version, version.main_text("regex"), None, None)
    upgraded.configure(target={"base_url": SITE}, crawl={"render_mode": "never"})  # so that each page is read afresh

    upgraded.crawl({f"{SITE}/same": [], f"{SITE}/edited": []}, texts={f"{SITE}/edited": "Something else"})

    changes = by_path(upgraded.json("jobs pages-content-metrics"), "url", "text_change_percent_prev")
    assert changes["/same"] == 0 < changes["/edited"]


def test_alerts_rules_and_users_are_kept(upgraded, tmp_path):
    assert upgraded.run("check ignore add", "--pattern", "nothing")[0] == 0  # which brings the alerts into line
    alerts = upgraded.json("alerts list", "--state", "all")
    assert by_path(alerts, "url", "state") == {
        **dict.fromkeys(("/missing", "/product", "/reset"), "open"),
        **dict.fromkeys(("/claimed", "/assigned"), "claimed"),
        **dict.fromkeys(("/mended.html", "/ruled"), "resolved"),
        "/held": "on_hold",
        "/ignored": "ignored",
    }
    assert sorted(alert["id"] for alert in alerts) == list(range(1, 10))
    assert "ada@example.org" in str(by_path(alerts, "url", "owner")["/assigned"])
    assert set(upgraded.column("pattern", "check ignore list")) == {"/ruled", "nothing"}
    with Database(accounts_location(tmp_path)) as accounts, accounts.read() as connection:
        assert [(user.email, user.roles) for user in users.all_users(connection)] == [
            ("ada@example.org", {"site": "solver"}),
            ("bo@example.org", {}),
        ]


def test_waiting_mail_is_sent(upgraded, smtp):
    with open_store(upgraded.job) as store:
        deliver(upgraded.job, store)

    assert len(smtp.to("ada@example.org")) == 3


def test_a_stored_token_in_a_path_is_masked(upgraded):
    assert "/reset/***b1a0~" in (listed := upgraded.run("check show")[1] + upgraded.run("alerts list")[1])
    assert "9f8e7d6c" not in listed
