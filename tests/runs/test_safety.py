"""A job's later runs keep the rules of its crawl."""

import itertools

import pytest

from blink.store.history.files import robots_copies
from tests.runs.test_end_to_end import run
from tests.support.stores import OK, History
from tests.support.web import Answer, file, html, links, redirect

RULES = file("text/plain", "User-agent: *\nDisallow: /private/")


@pytest.fixture
def job(site, tmp_path, capsys):
    crawl = {"render_mode": "never", "browser": {"extra_http_headers": {"Cookie": "sid=1"}}}
    history = History(tmp_path, capsys, target={"base_url": site.url(), "auth": {"verify": False}}, crawl=crawl)
    yield history
    history.store.database.close()


def with_credentials(site):
    return {request.path for request in site.requests if "cookie" in request.headers} - {"/robots.txt", "/sitemap.xml"}


def test_a_check_and_an_unchanged_crawl_request_no_action(job, site):
    body = (
        links("/item/1/delete", site.add("/a")) + '<a href="/n" data-confirm="?">x</a><a href="/z" rel="nofollow">x</a>'
    )
    site.add(
        "/", lambda request: Answer(304) if "if-none-match" in request.headers else html(body, headers={"ETag": "1"})
    )
    site.add("/z")

    for command in ("blink crawl run", "blink check run", "blink crawl run"):
        run(job, command)

    assert (with_credentials(site), site.hits["/n"], site.hits["/item/1/delete"]) == ({"/", "/a"}, 0, 0)


def test_links_that_an_earlier_release_stored_are_covered(job, site, monkeypatch):
    stored = [site.url("/item/1/delete"), site.add("/n")]
    monkeypatch.setattr("tests.support.stores.SITE", site.url(""))
    monkeypatch.setattr("blink.runs.writer.config.__version__", "1.0.0")
    job.crawl({"/": stored}, dict.fromkeys(stored, OK))
    site.add("/")

    run(job, "blink check run")

    assert (with_credentials(site), site.hits["/item/1/delete"]) == ({"/"}, 0)


def test_a_check_obeys_new_rules_and_the_crawl_delay(job, site):
    site.page("/", links(site.add("/private/a"), site.add("/b"), site.add("/c")))
    run(job, "blink crawl run")
    site.add("/robots.txt", file("text/plain", f"{RULES.body}\nCrawl-delay: 0.3"))
    site.requests.clear()

    run(job, "blink check run")

    assert {request.path for request in site.requests if request.path[:2] != "/x"} == {"/robots.txt", "/", "/b", "/c"}
    assert min(later.time - earlier.time for earlier, later in itertools.pairwise(site.requests)) > 0.2


def test_a_job_falls_back_on_its_last_good_robots_txt(either_database, job, site):
    site.add("/robots.txt", RULES)
    site.page("/", links("/private/a", site.add("/b")))
    run(job, "blink crawl run")
    site.add("/robots.txt", Answer(503))

    output = run(job, "blink crawl run")

    assert ("last good copy" in output, site.hits["/private/a"], site.hits["/b"]) == (True, 0, 2)
    with job.store.read() as db:
        assert robots_copies(db) == {site.url(""): RULES.body}


def test_a_job_with_no_copy_cannot_run(job, site):
    site.add("/robots.txt", Answer(503))
    site.page("/", links("/private/a"))

    assert "--ignore-robots" in run(job, "blink crawl run", status=2)


@pytest.mark.parametrize("status", [404, 500])
def test_no_later_run_sends_credentials_that_the_crawl_held_back(either_database, monitor, status):
    site = monitor.site.host
    monitor.configure(crawl={"browser": {"extra_http_headers": {"Cookie": "sid=1"}}})
    site.page("/", links(site.page("/a", '<a rel="nofollow" href="/newsletter/leave">Stop</a>' + links("/lost"))))
    site.add("/newsletter/leave", Answer(status))
    monitor.crawl()

    monitor.check()
    monitor.recheck("/a")
    for path in monitor.alerts():
        monitor.retest(site.url(path))

    assert (with_credentials(site), site.hits["/newsletter/leave"] >= 3) == ({"/", "/a", "/lost"}, True)


def test_a_link_that_answered_as_an_action_is_not_requested_by_a_later_run(monitor):
    site = monitor.site.host
    monitor.configure(crawl={"browser": {"extra_http_headers": {"Cookie": "sid=1"}}})
    site.page("/", links(site.page("/a", links(site.add("/star?id=1", redirect("/a"))))))

    for again in (monitor.crawl, monitor.check, lambda: monitor.recheck("/a"), monitor.crawl):
        again()

    assert site.hits["/star?id=1"] == 1
