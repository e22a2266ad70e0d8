"""Nothing opens or closes without evidence, and what is real shows in the very next run."""

from datetime import timedelta

import pytest

from blink.store.queries import page_links
from blink.util.clock import now
from tests.support.monitoring import MAINTENANCE
from tests.support.web import NOT_FOUND, Answer, drop, file, html, links, redirect

POSTS = [f"/post{number}" for number in range(12)]
FAULTS = {"/dead0", "/dead11", "/missing", "/orphaned"}


@pytest.fixture
def blog(monitor):
    """A site with four open alerts, of which one is claimed and one is held."""
    site, away = monitor.site, monitor.other.url
    site.pages = {"/": ["/blog", "/about", monitor.other.page("/fine")], "/about": [], "/blog": list(POSTS)}
    site.pages |= {post: ["/"] for post in POSTS} | {"/orphan": [away("/orphaned")]}
    site.pages |= {"/post0": [away("/dead0")], "/post5": ["/missing"], "/post11": [away("/dead11")]}
    site.sitemap = ["/orphan"]
    monitor.crawl()
    monitor.act("claim", away("/dead0"))
    monitor.act("on_hold", away("/dead11"))
    assert monitor.alerts().keys() == monitor.broken() == FAULTS
    return monitor


def to_maintenance(request):
    return MAINTENANCE if request.path == "/maintenance" else redirect("/maintenance")


TROUBLES = {
    "the holder answers 502": {"answer": html(status=502), "paths": ["/post0"]},
    "the holder answers 403": {"answer": html(status=403), "paths": ["/post0"]},
    "the page before answers 502": {"answer": html(status=502), "paths": ["/blog"]},
    "the page before answers 403": {"answer": html(status=403), "paths": ["/blog"]},
    "the page before hangs up": {"answer": drop, "paths": ["/blog"]},
    "the holder breaks off": {
        "answer": lambda request: request.wire.sendall(
            b"HTTP/1.1 200 X\r\nContent-Type: text/html\r\nContent-Length: 9000\r\n\r\n<p>Half"
        ),
        "paths": ["/post0"],
    },
    "a firewall from the start": {"answer": html(status=403)},
    "a firewall halfway": {"answer": html(status=403), "after": 6},
    "502 from the start": {"answer": html(status=502)},
    "502 halfway": {"answer": html(status=502), "after": 6},
    "404 from the start": {"answer": NOT_FOUND},
    "404 halfway": {"answer": NOT_FOUND, "after": 6},
    "404 for a moment": {"answer": NOT_FOUND, "after": 5, "until": 14},
    "maintenance from the start": {"answer": MAINTENANCE},
    "maintenance on one page": {"answer": MAINTENANCE, "paths": ["/blog"]},
    "maintenance halfway": {"answer": MAINTENANCE, "after": 6},
    "a redirect to maintenance": {"answer": to_maintenance},
    "a redirect to maintenance halfway": {"answer": to_maintenance, "after": 6},
    "the sitemap answers 500": {"answer": html(status=500), "paths": ["/sitemap.xml"]},
    "the sitemap is blank": {"answer": Answer(200, ""), "paths": ["/sitemap.xml"]},
    "the sitemap answers 403": {"answer": html(status=403), "paths": ["/sitemap.xml"]},
}


@pytest.mark.parametrize("trouble", TROUBLES)
def test_trouble_in_one_crawl_opens_and_closes_nothing(blog, trouble):
    alerts, pages = blog.alerts("all"), blog.pages()

    blog.site.fail(**TROUBLES[trouble])
    blog.crawl()

    assert (blog.alerts("all"), blog.pages()) == (alerts, pages)
    assert blog.broken() >= FAULTS
    assert blog.changes()[1] == 0
    blog.site.recover()
    blog.crawl()
    assert (blog.alerts("all"), blog.broken(), blog.changes()[0]) == (alerts, FAULTS, 0)


@pytest.mark.parametrize("answer", [MAINTENANCE, html(status=502), NOT_FOUND])
def test_a_check_during_an_outage_opens_and_closes_nothing(blog, answer):
    alerts = blog.alerts("all")
    blog.site.fail(answer)
    blog.check()
    assert (blog.alerts("all"), blog.broken(), blog.look(lambda results: results.status)) == (alerts, FAULTS, "down")


def test_a_page_that_a_cap_or_an_interrupt_leaves_out_keeps_its_alerts(either_database, blog):
    alerts = blog.alerts("all")
    blog.crawl(stop_after=4)
    blog.configure(crawl={"max_pages_per_run": 3})
    blog.crawl()
    assert (blog.alerts("all"), blog.broken(), blog.changes()) == (alerts, FAULTS, (0, 0))


def test_a_page_behind_a_redirect_that_fails_keeps_its_alerts(blog):
    blog.site.pages["/"] = ["/news"]
    blog.site.host.add("/news", redirect("/blog", 301))
    blog.crawl()
    alerts = blog.alerts("all")

    blog.site.host.add("/news", html(status=502))
    blog.crawl()

    assert blog.alerts("all") == alerts
    assert blog.look(lambda results: [page.url for page in results.unread_pages if not page.loaded]) == [
        blog.site.url("/blog")
    ]


def test_a_page_that_only_a_failing_sitemap_still_lists_keeps_its_alerts(blog):
    blog.site.sitemap.append("/post0")
    blog.crawl()
    blog.site.pages["/blog"].remove("/post0")
    blog.site.fail(html(status=500), ["/sitemap.xml"])
    blog.crawl()
    assert blog.broken() == FAULTS


@pytest.mark.parametrize("hidden", ["/robots.txt", "/index.xml", "/pages.xml"])
def test_a_sitemap_that_is_gone_for_a_moment_closes_nothing(blog, hidden):
    site = blog.site
    site.sitemap = None
    files = {
        "/robots.txt": file("text/plain", f"Sitemap: {site.url('/index.xml')}"),
        "/index.xml": file(
            "text/xml", f"<sitemapindex><sitemap><loc>{site.url('/pages.xml')}</loc></sitemap></sitemapindex>"
        ),
        "/pages.xml": file("text/xml", f"<urlset><url><loc>{site.url('/orphan')}</loc></url></urlset>"),
    }
    first = {hidden: NOT_FOUND}
    site.fault = lambda request: first.pop(request.path, None) or files.get(request.path)
    blog.crawl()
    assert blog.broken() == FAULTS
    files.clear()
    blog.crawl()
    assert blog.broken() == FAULTS - {"/orphaned"}


def test_a_site_that_never_had_a_sitemap_is_asked_for_one_once(monitor):
    monitor.site.pages, asked = {"/": ["/a"], "/a": []}, []
    monitor.crawl()
    monitor.site.fault = lambda request: asked.append(request.path)
    monitor.crawl()
    assert asked.count("/sitemap.xml") == 1


def test_the_check_after_an_outage_requests_every_link(either_database, blog):
    links = len(blog.verdicts())
    blog.site.fail(html(status=502))
    blog.crawl(check=False)
    assert blog.look(lambda results: results.status) == "down"

    blog.site.recover()
    blog.other.add("/fine", NOT_FOUND)
    blog.check()

    assert blog.json("jobs history", "--task-type", "link-check")[0]["checked_total"] == links
    assert (blog.alerts().keys(), blog.changes()) == (FAULTS | {"/fine"}, (1, 0))


@pytest.mark.parametrize(
    ("edit", "fixed", "broke"),
    [
        (lambda site: site.pages.update({"/missing": []}), {"/missing"}, set()),
        (lambda site: site.pages["/post0"].clear(), {"/dead0"}, set()),
        (lambda site: site.pages.pop("/post0"), {"/dead0"}, {"/post0"}),
        (lambda site: site.pages["/"].remove("/blog"), {"/dead0", "/dead11", "/missing"}, set()),
        (lambda site: setattr(site, "sitemap", ["/blog"]), {"/orphaned"}, set()),
    ],
    ids=["a fix", "a removal", "a deletion", "a section that is unlinked", "a page that leaves the sitemap"],
)
def test_a_real_change_shows_in_the_next_crawl_though_another_page_fails(blog, edit, fixed, broke):
    edit(blog.site)
    blog.site.fail(html(status=403), ["/about"])

    blog.crawl(check=False)

    assert blog.alerts().keys() == blog.broken() == FAULTS - fixed | broke
    assert blog.changes() == (len(broke), len(fixed))


def test_a_page_that_stays_unreadable_is_stale_and_an_incident(blog, monkeypatch):
    blog.site.fail(html(status=403), ["/post0"])
    blog.crawl()
    assert blog.look(lambda results: (results.status, results.stale_pages)) == ("partly_unreadable", 0)

    monkeypatch.setattr(page_links, "now", lambda: now() + timedelta(days=8))
    blog.crawl()

    assert blog.look(lambda results: results.stale_pages) == 1
    assert "1 page could not be read for over 7 days" in blog.run("alerts list")[2]
    assert "The links of 1 page are stale" in blog.run("check show", "--format", "text")[1]
    blog.site.recover()
    blog.crawl()
    assert blog.run("alerts list")[2] == ""


def test_a_page_about_maintenance_is_a_page_like_any_other(blog):
    blog.site.host.page("/about", links("/typo"), title="Scheduled maintenance")
    blog.crawl()
    blog.site.host.page("/about", "No more links.", title="Scheduled maintenance")
    blog.crawl()
    assert blog.alerts("resolved").keys() == {"/typo"}


def test_pages_that_are_linked_only_by_their_anchors_are_requested_again_too(either_database, monitor):
    monitor.site.pages = {"/": [f"{post}#top" for post in POSTS]} | {post: [] for post in POSTS}
    monitor.crawl()
    first_requests = set(POSTS)
    monitor.site.fault = lambda request: (
        request.path in first_requests and (first_requests.remove(request.path) or NOT_FOUND)
    )
    monitor.crawl()
    assert monitor.alerts("all") == {}


def test_a_bot_wall_before_a_broken_link_does_not_mend_it(blog):
    blog.other.add("/dead0", Answer(403))
    blog.other.add("/fine", Answer(403))
    blog.check()
    assert (blog.broken(), blog.verdicts()["/fine"], blog.changes()) == (FAULTS, "unverified", (0, 0))


def test_the_state_outlives_the_runs(either_database, blog):
    verdicts, alerts = blog.verdicts(), blog.alerts()
    assert blog.run("jobs purge", "--task-type", "crawl", "--run-id", 1, "--yes")[0] == 0

    assert blog.verdicts() == verdicts
    assert blog.json("check show", "--search", "dead0")[0]["first_source"] == f"{blog.site.url('/post0')} line 3"
    blog.check()
    assert blog.alerts() == alerts
