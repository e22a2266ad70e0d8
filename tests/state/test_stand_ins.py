"""A page with status 200 is believed by how it compares with its last good read, and not by its words."""

import gzip
from datetime import timedelta

import pytest

from tests.support.pdfs import pdf
from tests.support.web import NOT_FOUND, PROSE, Answer, file, html, links, redirect

MENU = '<nav><a href="/">Home</a> <a href="/blog">Blog</a> <a href="/about">About</a></nav>'
STAND_INS = {
    "empty": Answer(200, ""),
    "blank": Answer(200, "<html><head></head><body></body></html>"),
    "php": Answer(200, "<br />\n<b>Fatal error</b>: Uncaught Error in <b>/var/www/index.php</b> on line <b>7</b>"),
    "plain text": file("text/plain", b"Error establishing a database connection"),
    "nginx": html(f"<h1>Welcome to nginx!</h1>{links('http://127.0.0.1:1/', 'http://127.0.0.1:2/')}", "Welcome"),
    "suspended": html("<script src='/x.js'></script><h1>Account Suspended</h1><a href='/'>Home</a>", "Suspended"),
    "japanese": html("<p>ただいまアクセスが集中しています</p>", "お知らせ"),
}
DEAD = {"/dead0", "/dead1", "/dead2", "/missing"}


@pytest.fixture
def blog(monitor):
    """`/blog` leads to three posts, each with a dead link. One alert is claimed."""
    posts = [f"/post{number}" for number in range(3)]
    monitor.site.pages = {"/": ["/blog", "/about", "/missing"], "/about": ["/"], "/blog": posts}
    monitor.site.pages |= {post: [monitor.other.url(f"/dead{post[-1]}")] for post in posts}
    monitor.crawl()
    monitor.act("claim", monitor.other.url("/dead0"))
    return monitor


def status(monitor):
    return monitor.look(lambda results: results.status)


@pytest.mark.parametrize("name", STAND_INS)
def test_a_stand_in_closes_no_alert(blog, name):
    alerts = blog.alerts("all")
    for paths, expected in ((["/blog"], "partly_unreadable"), (["/post0"], "partly_unreadable"), (None, "down")):
        blog.site.fail(STAND_INS[name], paths)
        blog.crawl()
        assert (blog.alerts("all"), blog.broken(), blog.changes()[1], status(blog)) == (alerts, DEAD, 0, expected)
    for run in (blog.crawl, blog.check, lambda: blog.retest(blog.site.url("/missing"))):
        run()
        assert (blog.broken(), blog.alerts("all"), status(blog)) == (DEAD, alerts, "down")
    blog.site.recover()
    blog.crawl()
    assert (blog.alerts("all"), blog.changes(), status(blog)) == (alerts, (0, 0), "up")


def test_a_web_servers_welcome_page_is_an_outage(either_database, blog):
    alerts = blog.alerts("all")
    blog.site.fault = lambda request: STAND_INS["nginx"] if request.path == "/" else NOT_FOUND
    for run in (blog.check, blog.crawl):
        run()
        assert (blog.alerts("all"), blog.broken(), blog.incidents()) == (alerts, DEAD, {"site"})


def test_a_redirect_to_a_hosts_notice_is_an_outage(blog):
    blog.site.fault = lambda request: STAND_INS["suspended"] if request.path == "/sorry.cgi" else redirect("/sorry.cgi")
    blog.crawl()
    assert (blog.alerts().keys(), status(blog)) == (DEAD, "down")


def test_stand_ins_behind_a_cached_home_page_are_an_outage(blog):
    blog.site.fault = lambda request: STAND_INS["php"] if request.path != "/" else None
    blog.check()
    assert (blog.alerts().keys(), blog.broken(), blog.incidents()) == (DEAD, DEAD, {"site"})


def test_a_dead_link_is_not_mended_by_an_error_page(blog):
    for answer, paths in ((STAND_INS["empty"], ["/missing"]), (STAND_INS["php"], [])):
        blog.site.fault = lambda request: answer if request.path in paths or len(request.path) > 20 else None  # noqa: B023
        paths.append("/missing")
        blog.check()
        assert blog.broken() == DEAD


def test_a_page_that_keeps_its_title_and_loses_the_menu_is_a_stand_in(monitor):
    site = monitor.site.host
    site.page("/", MENU)
    site.page("/about", MENU)
    site.page("/blog", MENU + PROSE + links("/typo"), title="Blog")
    monitor.crawl()

    site.page("/blog", "<b>Warning</b>: mysqli_connect()", title="Blog")
    monitor.crawl()
    assert monitor.alerts().keys() == {"/typo"}

    site.page("/blog", MENU, title="Nothing here now")
    monitor.crawl()
    assert monitor.alerts() == {}


@pytest.mark.parametrize(
    "edit",
    [
        lambda site: site.pages.update({"/blog": []}),
        lambda site: site.host.page("/blog", links("/about"), title="We have stopped blogging"),
        lambda site: site.host.page("/blog", PROSE * 40, title="An essay with no links"),
        lambda site: site.host.add("/blog", redirect("/about", 301)),
        lambda site: site.host.add("/blog", file("application/zip")),
        lambda site: site.host.page("/", links(site.host.page("/shop", title="Shop")), title="A new look"),
    ],
    ids=["emptied", "rewritten", "made longer", "merged", "a download", "a relaunch"],
)
def test_a_real_edit_shows_in_the_very_next_run(blog, edit):
    edit(blog.site)
    blog.crawl()
    assert (blog.alerts().keys() - {"/missing"}, status(blog), blog.incidents()) == (set(), "up", set())


def test_the_next_crawl_confirms_a_page_that_stays_as_it_is(either_database, blog):
    blog.site.host.page("/blog", "Closed.", title="No more blog")
    blog.crawl()
    assert "It says: “Closed.”" in blog.run("alerts list")[2]
    blog.retest(blog.other.url("/dead0"))
    assert blog.recheck("/blog").problem
    assert blog.alerts().keys() == DEAD

    blog.crawl()
    assert (blog.alerts().keys(), blog.incidents()) == ({"/missing"}, set())


def test_an_error_that_lasts_is_believed_only_once_it_is_stale(blog, clock):
    blog.site.fail(STAND_INS["php"], ["/blog"])
    for days, expected in ((0, DEAD), (1, DEAD), (8, {"/missing"})):
        clock.error = timedelta(days=days)
        blog.crawl()
        assert blog.alerts().keys() == expected


@pytest.mark.parametrize("paths", [["/post0"], None], ids=["a page", "the site"])
def test_a_person_confirms_a_change(either_database, blog, serve, paths):
    blog.site.fail(STAND_INS["japanese"], paths)
    blog.crawl()
    server, url = serve("--no-scheduler"), blog.site.url(paths[0] if paths else "/")
    assert "It is meant to be so" in server.get(f"/dashboard/results/site/latest/page?url={url}").text

    path = f"/api/results/jobs/site/recheck?confirm=1&url={url}"
    assert server.call("POST", path, b"{}", Content_Type="application/json").status == 200

    assert DEAD - blog.alerts().keys() == ({"/dead0"} if paths else DEAD)
    blog.crawl()
    assert (status(blog), blog.incidents()) == ("up", set())


def test_an_app_whose_scripts_draw_nothing_keeps_its_links(monitor):
    def write(drawn):
        monitor.site.host.page("/", f"<div id=app></div><script>app.innerHTML = '{drawn}'</script>")

    monitor.configure(crawl={"render_mode": "auto"})
    for drawn, expected in (("<a href=/typo>Read on</a>", {"/typo"}), ("", {"/typo"}), ("All mended", set())):
        write(drawn)
        monitor.crawl()
        assert monitor.alerts().keys() == expected


@pytest.mark.parametrize(
    "spoil",
    [lambda whole: whole[: len(whole) // 2], lambda whole: whole + b" " * 2_000_000, lambda whole: b""],
    ids=["cut", "too large", "empty"],
)
def test_a_pdf_that_was_not_read_keeps_its_links(monitor, spoil):
    monitor.configure(crawl={"max_response_bytes": 1_000_000})
    monitor.site.pages, whole = {"/": ["/a.pdf"]}, pdf([monitor.site.url("/typo")])
    for body, is_open in ((whole, True), (spoil(whole), True), (pdf([]), False)):
        monitor.site.host.add("/a.pdf", file("application/pdf", body))
        monitor.crawl()
        assert ("/typo" in monitor.alerts()) == is_open


def test_a_page_that_is_read_only_in_part_keeps_its_links(monitor):
    page = html(links("/early") + "".join(f"<p>{number}</p>" for number in range(9000)) + links("/late")).body.encode()
    monitor.site.pages = {"/": ["/a"]}
    monitor.configure(crawl={"max_response_bytes": 1_000_000})
    for answer in (
        Answer(200, page),
        Answer(200, gzip.compress(page)[:5000], {"Content-Encoding": "gzip"}),
        Answer(200, page.replace(b"<p>8000", b"<p>" + b"x" * 3_000_000)),
    ):
        monitor.site.host.add("/a", answer)
        monitor.crawl()
        assert monitor.alerts().keys() == {"/early", "/late"}
