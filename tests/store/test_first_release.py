"""The databases in `first_release` were written by the first release, from a small site on loopback.

Its job has had three crawls and two checks. In the last crawl a bot wall stood before `/blog`, which leads to `/post`.
"""

from datetime import UTC, datetime
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from blink.auth.accounts import accounts_location
from blink.job import paths
from blink.model.state import ChangeKind
from blink.runs.job_store import open_store
from blink.store.db.database import Database
from blink.store.queries.link_results import link_results
from blink.store.queries.snapshots import SiteState
from blink.store.server import users
from blink.store.state.site import changes_between
from tests.support.old_schemas import copy_to_schema, install_fixture
from tests.support.stores import NOT_FOUND, History


@pytest.fixture
def upgraded(either_database, tmp_path, capsys):
    history = History(tmp_path, capsys)
    install_fixture(Path(__file__).with_name("first_release"), history, version=1)
    return history


def by_path(rows, key, value):
    return {urlsplit(row[key]).path: row[value] for row in rows}


def test_the_state_is_built_from_the_runs(upgraded):
    links = upgraded.json("check show")
    assert by_path(links, "target_url", "verdict") == {
        **dict.fromkeys(("/claimed", "/held", "/missing", "/orphaned"), "broken"),
        **dict.fromkeys(("/", "/about", "/new", "/post", "/orphan", "/fine", "/mended"), "ok"),
        **dict.fromkeys(("/ignored", "/ruled"), "skipped"),
        "/blog": "unverified",
    }
    assert by_path(links, "target_url", "first_source")["/held"].endswith("/post line 3")


def test_the_history_is_whole(upgraded):
    assert upgraded.column("pages_visited", "jobs history") == [5, 7, 7]
    assert upgraded.column("checked_total", "jobs history", "--task-type", "link-check") == [13, 13]
    changes = upgraded.json("jobs pages-diff", "--change", "all", "--run-id", 2)
    assert by_path(changes, "url", "change") == {"/new": "appeared", "/old": "disappeared"}
    assert upgraded.json("jobs pages-diff", "--change", "all") == []
    (about,) = upgraded.column("url", "jobs pages-content-metrics", "--run-id", 2, "--search", "about")
    assert upgraded.json("jobs page-text", "--url", about, "--run-id", 1)["main_text"].startswith("Before")


def test_alerts_rules_and_users_are_kept(upgraded, tmp_path):
    assert by_path(upgraded.json("alerts list", "--state", "all"), "url", "state") == {
        **dict.fromkeys(("/missing", "/orphaned"), "open"),
        "/claimed": "claimed",
        "/held": "on_hold",
        "/ignored": "ignored",
        "/mended": "resolved",
    }
    assert upgraded.column("pattern", "check ignore list") == ["/ruled"]
    with Database(accounts_location(tmp_path)) as accounts, accounts.read() as connection:
        assert [(user.email, user.roles) for user in users.all_users(connection)] == [
            ("ada@example.org", {"site": "solver"})
        ]


def test_the_built_state_closes_no_alert(upgraded):
    before = upgraded.json("alerts list", "--state", "all")
    assert upgraded.run("check ignore add", "--pattern", "nothing")[0] == 0  # which brings the alerts into line
    assert by_path(upgraded.json("alerts list", "--state", "all"), "url", "state") == by_path(before, "url", "state")


def test_a_long_history_gives_the_state_that_its_runs_gave(tmp_path, capsys):
    history, late, flaky = History(tmp_path, capsys), "https://else.test/late", "https://else.test/flaky"
    for crawl in range(1, 8):
        links = ["/a", flaky, *([late] if crawl not in (1, 5) else []), *(["/gone"] if crawl < 7 else [])]
        findings = {"/gone": NOT_FOUND} | ({flaky: NOT_FOUND} if crawl in (3, 4) else {})
        history.crawl({"/": links, "/a": ["https://else.test/steady"]}, findings, check=crawl != 6)
    copy_to_schema(1, [paths.db_path(history.job)], f"sqlite:///{tmp_path / 'old.db'}")

    def known(store):
        with store, store.read() as db:
            links = [(each.url, each.outcome, each.kind, each.run) for each in link_results(SiteState(db))]
            return links, sorted(changes_between(db, list(ChangeKind), datetime.fromtimestamp(0, UTC)))

    links, changes = known(open_store(history.job, tmp_path / "old.db"))
    assert (len(links), len(changes)) == (5, 7)
    assert (links, changes) == known(history.store)
