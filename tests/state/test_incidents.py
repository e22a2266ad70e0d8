"""Trouble that many pages share is one message, and a run that meets it has no results."""

from datetime import timedelta

import pytest

from tests.support.slack import notifications
from tests.support.smtp import text_of
from tests.support.web import NOT_FOUND, Answer, html

DOCS = [f"/docs/{number}" for number in range(30)]
CHALLENGE = Answer(403, "", {"cf-mitigated": "challenge"})
MAIL = notifications({"type": "email", "to": ["ada@example.org"]})
JOB = "/dashboard/results/site"


@pytest.fixture
def docs(monitor, smtp):
    monitor.configure(notifications=MAIL)
    monitor.site.pages = {"/": [*DOCS, "/about", "/missing"], "/about": ["/"]} | {page: ["/"] for page in DOCS}
    monitor.site.pages[DOCS[0]] = [monitor.other.url("/dead")]
    monitor.crawl()
    smtp.mails.clear()
    return monitor


def subjects(smtp):
    return [mail["Subject"].removeprefix("[site] ") for mail in smtp.mails]


@pytest.mark.parametrize("run", ["crawl", "check"])
def test_a_cached_home_page_does_not_hide_an_outage(either_database, docs, smtp, run):
    docs.site.fault = lambda request: html(status=502) if request.path != "/" else None
    for _ in range(2):
        getattr(docs, run)()
        assert docs.broken() == {"/missing", "/dead"}
    docs.retest(docs.other.url("/dead"))
    assert docs.changes() == (0, 0)
    docs.site.recover()
    getattr(docs, run)()

    assert (subjects(smtp), docs.changes()) == (["The site is down", "The site is back"], (0, 0))


@pytest.mark.parametrize(("status", "broken", "incidents"), [(502, 0, {"site"}), (500, 30, set())])
def test_a_first_crawl_tells_an_outage_from_pages_that_never_worked(monitor, status, broken, incidents):
    monitor.site.pages = {"/": DOCS}
    monitor.site.fail(html(status=status), DOCS)
    monitor.crawl()

    assert (len(monitor.broken()), monitor.incidents()) == (broken, incidents)


def test_a_few_failing_pages_and_a_real_removal_are_no_outage(docs):
    docs.site.fail(html(status=502), DOCS[5:15])
    docs.crawl()
    assert (len(docs.broken()), docs.incidents()) == (12, set())
    docs.site.fail(NOT_FOUND, DOCS)
    docs.crawl()
    assert (len(docs.broken()), docs.incidents()) == (31, set())


@pytest.mark.parametrize("run", ["crawl", "check"])
def test_a_section_that_turns_to_403_is_told_of_in_that_run(either_database, docs, smtp, run):
    docs.site.fail(html(status=403), DOCS)
    for _ in range(2):
        getattr(docs, run)()
    assert subjects(smtp) == ["Pages that worked can no longer be read"]
    assert "30 pages, such as" in text_of(smtp.mails[0])

    docs.site.fail(html(status=403), [*DOCS, "/about"])
    getattr(docs, run)()
    docs.site.recover()
    getattr(docs, run)()
    assert subjects(smtp)[1:] == ["Pages that worked can no longer be read", "No page is withheld any more"]


@pytest.mark.parametrize("run", ["crawl", "check"])
@pytest.mark.parametrize("after", [0, 6])
@pytest.mark.parametrize("answer", [CHALLENGE, Answer(403)], ids=["challenge", "403"])
def test_a_firewall_is_no_outage(docs, smtp, answer, after, run):
    verdicts = docs.verdicts()
    docs.site.fail(answer, after=after)
    getattr(docs, run)()

    assert (subjects(smtp), docs.verdicts()) == (["The site blocks blink"], verdicts)
    assert "secret header" in text_of(smtp.mails[0])
    docs.site.recover()
    getattr(docs, run)()
    assert subjects(smtp)[1:] == ["The site lets blink through again"]


def test_a_run_during_an_outage_stands_nowhere_as_a_result(docs, serve):
    docs.configure(content={"extract_main_text": True})
    docs.crawl()
    docs.site.fail(html(status=503))
    docs.crawl()
    docs.check()
    server = serve("--no-scheduler")

    assert docs.column("failed_total", "jobs history", "--task-type", "link-check") == [0, 0, 2, 2]
    assert server.get(f"{JOB}/history").text.count("site was down") == 3
    assert server.get(JOB).text.count('<rect class="no-result"') == 2
    assert '<section class="card" hidden' in server.get(f"{JOB}/runs/4?task_type=link_check").text
    assert "site was down" in server.get("/dashboard/schedule").text
    for page in ("/fix", "/redirects", "/latest/changes"):
        assert "The site is down" in server.get(JOB + page).text
    assert "No text changed" not in server.get(f"{JOB}/latest/changes").text
    assert "server error" not in server.get(f"{JOB}/link?url={docs.site.url('/about')}").text.lower()
    docs.site.recover()
    docs.crawl()
    assert docs.json("jobs pages-diff", "--change", "all") == []


def test_a_recheck_that_succeeds_ends_the_outage(docs, smtp):
    docs.site.fail(html(status=503))
    docs.crawl()
    docs.site.recover()

    assert not docs.recheck("/about").problem
    assert (docs.look(lambda results: results.site.outage), docs.incidents()) == ("", set())


@pytest.mark.parametrize("days", [1, 30, -30])
def test_a_clock_that_was_wrong_once_freezes_nothing(either_database, docs, smtp, clock, days):
    docs.site.pages["/about"].append("/typo")
    clock.error = timedelta(days=days)
    docs.crawl()
    docs.act("resolve", docs.site.url("/missing"))
    clock.error = timedelta()
    smtp.mails.clear()

    docs.site.pages["/about"] = ["/", "/new-typo"]
    docs.crawl()

    assert docs.alerts().keys() == docs.broken() == {"/missing", "/dead", "/new-typo"}
    assert (docs.changes(), subjects(smtp)[0]) == ((1, 1), "2 new broken links, 1 link fixed")
    assert docs.json("jobs history")[0]["finished_at"] <= clock.now().isoformat()
    docs.site.pages["/about"] = ["/"]
    assert docs.retest(docs.site.url("/new-typo")).startswith("No page")


@pytest.mark.parametrize(
    "settings",
    [
        {"link_check": {"exclude": ["/dead$"]}},
        {"link_check": {"exclude": ["/docs/0$"]}},
        {"crawl": {"ignore": {"path_contains": ["/docs/"]}}},
        {"crawl": {"max_depth": 1}},
    ],
    ids=["the link", "the page before", "its section", "by depth"],
)
def test_an_excluded_link_is_not_fixed(docs, smtp, settings):
    docs.site.pages |= {DOCS[0]: ["/deep"], "/deep": [docs.other.url("/dead")]}
    docs.crawl()
    docs.configure(notifications=MAIL, **settings)
    docs.crawl()

    assert (subjects(smtp), docs.changes()) == (["1 link excluded"], (0, 0))
    assert [alert["closed_as"] for alert in docs.json("alerts list", "--state", "resolved")] == ["excluded"]


def test_a_link_that_was_on_a_page_not_yet_read_comes_back_with_its_owner(docs):
    docs.act("claim", dead := docs.other.url("/dead"))
    docs.site.pages |= {DOCS[0]: ["/"], "/about": [dead]}
    docs.site.fail(html(status=502), ["/about"])
    docs.crawl()
    docs.site.recover()
    docs.crawl()

    assert docs.alerts()["/dead"][1] == "claimed"
