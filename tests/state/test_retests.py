"""Seeing a fix takes seconds."""

import pytest

from blink.items import LinkItem
from blink.model.runs import RunStats
from blink.runs.writer.messages import WriteBatch
from tests.support.monitoring import MAINTENANCE
from tests.support.stores import NOT_FOUND, OK, html_page
from tests.support.web import PROSE, html, links, redirect

PAGES = [f"/page{number:02}" for number in range(30)]


@pytest.fixture
def dead(monitor):
    """A broken link on 30 pages."""
    url = monitor.other.url("/dead")
    monitor.site.pages = {"/": list(PAGES)} | {page: [url] for page in PAGES}
    monitor.crawl()
    monitor.site.host.hits.clear()
    return url


def pages_read(monitor):
    return sorted(path for path in monitor.site.host.hits if path in PAGES)


def test_a_link_that_was_replaced_in_every_page_is_fixed_at_once(either_database, monitor, dead):
    monitor.site.pages |= {page: [monitor.other.page("/better")] for page in PAGES}

    assert monitor.retest(dead) == "No page of the site holds the link any more."

    assert (monitor.alerts(), monitor.changes(), pages_read(monitor)) == ({}, (0, 1), PAGES)
    assert (monitor.verdicts().get("/dead"), monitor.verdicts()["/better"]) == (None, "ok")


def test_a_replacement_that_is_broken_too_gets_its_alert(monitor, dead):
    monitor.site.pages |= {page: ["/typo"] for page in PAGES}
    assert monitor.retest(dead).endswith(f"But its page has a new broken link: {monitor.site.url('/typo')}")
    assert monitor.alerts().keys() == monitor.broken() == {"/typo"}
    monitor.site.pages[PAGES[0]] = ["/another-typo"]
    assert monitor.recheck(PAGES[0]).newly_broken == 1


@pytest.mark.parametrize("how", ["retest", "recheck"])
def test_a_link_that_moved_to_another_page_is_not_fixed(either_database, monitor, how):
    monitor.site.pages = {"/": ["/a", "/b"], "/a": ["/typo"], "/b": []}
    monitor.crawl()
    monitor.act("claim", typo := monitor.site.url("/typo"))
    alerts = monitor.alerts()
    monitor.site.pages |= {"/a": [], "/b": ["/typo"]}

    monitor.retest(typo) if how == "retest" else monitor.recheck("/a")

    assert (monitor.alerts(), monitor.changes()) == (alerts, (0, 0))
    assert monitor.json("alerts list")[0]["sources"][0]["page"] == monitor.site.url("/b")


@pytest.mark.parametrize(("answer", "said"), [(html(status=500), "HTTP 500"), (redirect("/", 301), "It redirects")])
def test_a_retest_says_that_it_could_not_read_the_page(monitor, answer, said):
    monitor.site.pages = {"/": ["/a"], "/a": ["/typo"]}
    monitor.crawl()
    monitor.site.fail(answer, ["/a"])

    remark = monitor.retest(monitor.site.url("/typo"))

    assert f"Its page {monitor.site.url('/a')} could not be read" in remark
    assert said in remark


def test_only_a_few_pages_are_read_while_they_hold_the_link(monitor, dead):
    monitor.site.pages[PAGES[0]] = []

    assert monitor.retest(dead).startswith("Still broken")

    assert (pages_read(monitor), monitor.other.hits["/dead"]) == (PAGES[:5], 2)
    assert monitor.json("alerts list")[0]["source_count"] == 29


def test_a_target_that_works_again_shows_everywhere(monitor, dead):
    monitor.other.page("/dead")
    assert monitor.retest(dead) == "The link works again (HTTP 200)."
    assert (monitor.verdicts()["/dead"], monitor.alerts(), monitor.changes()) == ("ok", {}, (0, 1))


@pytest.mark.parametrize(
    "trouble",
    [{"answer": MAINTENANCE}, {"answer": MAINTENANCE, "paths": PAGES}, {"answer": html(status=503), "paths": PAGES}],
    ids=["maintenance", "maintenance in a section", "503"],
)
def test_pages_that_cannot_be_read_still_hold_the_link(monitor, dead, trouble):
    alerts = monitor.alerts()
    monitor.site.fail(**trouble)
    assert monitor.retest(dead).startswith("Still broken")
    assert monitor.alerts()["/dead"] == alerts["/dead"]
    assert monitor.json("check show", "--search", "dead")[0]["source_count"] == 30


def test_rechecking_a_page_finds_what_was_fixed_there(either_database, monitor):
    monitor.site.pages = {"/": ["/a", "/b"], "/a": ["/typo", "/soon", "/shared", "/never"], "/b": ["/shared"]}
    monitor.crawl()
    monitor.site.pages |= {"/a": ["/b", "/soon", "/never"], "/soon": []}

    assert monitor.recheck("/a") == ("", 3, 1, 0)
    assert monitor.alerts().keys() == monitor.broken() == {"/shared", "/never"}


def test_a_crawl_does_not_undo_a_retest_made_while_it_ran(monitor):
    monitor.site.pages = {"/": ["/a"], "/a": ["/typo"]}
    monitor.crawl()
    slow = monitor.writer(check=True)
    monitor.site.pages["/a"] = []
    monitor.retest(monitor.site.url("/typo"))

    url = monitor.site.url
    pages = [html_page(url("/"), [url("/a")]), html_page(url("/a"), [url("/typo")], depth=1)]
    found = [LinkItem(url(path), NOT_FOUND if path == "/typo" else OK, True) for path in ("/", "/a", "/typo")]
    slow.save(WriteBatch(pages, found, RunStats(pages=2), last=True))

    assert monitor.verdicts() == {"/": "ok", "/a": "ok"}


def test_a_link_with_a_secret_is_retested_by_way_of_its_page(monitor):
    monitor.site.pages = {"/": [monitor.other.url("/file?access_token=hunter2")]}
    monitor.crawl()
    monitor.other.page("/file?access_token=hunter2")
    assert monitor.retest(monitor.other.url("/file?access_token=***")) == "The link works again (HTTP 200)."


def test_a_link_from_a_script_is_gone_only_when_a_browser_shows_that(monitor, monkeypatch):
    def write(href):
        monitor.site.host.page("/", PROSE * 5 + links("/") + f"<script>document.write('<a href={href}>x</a>')</script>")

    monitor.configure(crawl={"render_mode": "auto"})
    write("/typo")
    monitor.crawl()
    assert monitor.retest(monitor.site.url("/typo")).startswith("Still broken")

    write("/")
    with monkeypatch.context() as without_browser:
        without_browser.setenv("BLINK_BROWSER", "/no/such/browser")
        assert monitor.retest(monitor.site.url("/typo")).startswith("Still broken")
        monitor.crawl()
        assert monitor.alerts().keys() == {"/typo"}
    assert monitor.retest(monitor.site.url("/typo")).startswith("No page")


def test_a_link_that_is_still_dead_keeps_its_suggestion(monitor):
    monitor.site.pages = {"/": ["/wintering", "/winterin"], "/wintering": []}
    monitor.crawl()

    monitor.retest(monitor.site.host.url("/winterin"))
    monitor.recheck("/")

    [alert] = monitor.json("alerts list")
    assert alert["suggestion"] == monitor.site.host.url("/wintering")


def test_rechecking_a_page_mends_the_links_to_its_new_anchor(monitor):
    monitor.site.pages = {"/": ["/a#hives"], "/a": []}
    monitor.crawl()
    monitor.site.texts["/a"] = '<b id="hives">Hives</b>'

    assert (monitor.recheck("/a"), monitor.alerts()) == (("", 1, 0, 0), {})
