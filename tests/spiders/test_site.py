"""Scope, caps, robots.txt and sitemaps."""

import time

import pytest

from blink.reports.traffic import NotFound, Traffic
from tests.support.web import NOT_FOUND, Answer, file, hang, html, links, redirect


def test_a_broken_link_is_reported_once_with_every_page_and_line(site, scan):
    site.page(
        "/",
        '<a href="/a">a</a>\n<!-- <a href="gone.html"> -->\n<a class="x"\n href="gone.html">The  <b>old</b> page</a>',
    )
    site.page("/a", '<img src="/gone.html" alt="A hive">')

    link = scan(site).links[site.url("/gone.html")]

    assert [source[:5] for source in link.sources] == [
        (site.url("/"), 6, "gone.html", "The old page", "a"),
        (site.url("/a"), 3, "/gone.html", "A hive", "img"),
    ]
    assert set(site.hits.values()) == {1}


def test_a_renamed_heading_breaks_links_to_it(site, scan):
    site.page("/", links("/old#setup", "/guide#set-up"))
    site.add("/old", redirect("/guide"))
    site.page("/guide", '<h2 id="set-up">Set-up</h2>')

    scanned = scan(site)

    assert scanned.faults == {site.url("/old#setup"): "missing_fragment"}
    assert scanned[site.url("/old#setup")].suggestion == site.url("/guide#set-up")


def test_style_sheets_are_read_wherever_they_lie(site, scan):
    site.page("/docs/", head='<link rel="stylesheet" href="/static/a.css">')
    site.add("/static/a.css", file("text/css", '@import "b.css";'))
    site.add("/static/b.css", file("text/css", "\n\np { background: url(gone.png) }"))

    scanned = scan(site.url("/docs/"))

    assert [source[:5] for source in scanned.links[site.url("/static/gone.png")].sources] == [
        (site.url("/static/b.css"), 3, "gone.png", "", "css")
    ]
    assert scanned.stats.pages == 1


def test_a_scan_crawls_its_folder_and_only_checks_the_rest(site, other, scan):
    site.page("/docs/start", links("/docs/deep/a", "/blog#nope", other.page("/", links("/unseen"))))
    site.page("/docs/deep/a", links("/docs/lost"))
    site.page("/blog", links("/unseen"))

    scanned = scan(site.url("/docs/start"))

    assert scanned.faults == {site.url("/docs/lost"): "not_found", site.url("/blog#nope"): "missing_fragment"}


def test_the_site_is_where_the_start_url_lands(site, other, scan):
    site.add("/", redirect(other.url("/en/")))
    other.page("/en/", links("a"))
    other.page("/en/a", links("lost"))

    scanned = scan(site, link_check={"external": False})

    assert (scanned.broken, scanned.incomplete) == ({other.url("/en/lost"): "not_found"}, [])


@pytest.mark.parametrize(
    ("typed", "landed", "crawled"),
    [
        ("/", "/en/", {"/", "/docs/", "/docs/intro/", "/en/docs/"}),
        ("/docs", "/docs/intro/welcome", {"/docs/", "/docs/intro/"}),
        ("/docs/", "/docs/intro/welcome", {"/docs/", "/docs/intro/"}),
        ("/docs/start", "/docs/intro/welcome", {"/docs/", "/docs/intro/"}),
        ("/manual/", "/docs/intro/welcome", {"/docs/", "/docs/intro/"}),
        ("/docs/", "/en/docs/intro/welcome", {"/en/docs/"}),
    ],
)
def test_a_redirect_does_not_narrow_the_folder_that_was_typed(site, scan, typed, landed, crawled):
    folders = ["/", "/docs/", "/docs/intro/", "/en/docs/"]
    site.add(typed, redirect(landed))
    site.page(landed, links(*(site.page(f"{folder}page", links("lost")) for folder in folders)))

    assert set(scan(site.url(typed)).broken) == {site.url(f"{folder}lost") for folder in crawled}


def test_a_job_crawls_its_allowed_domains_and_their_subdomains(names, site, other, scan):
    names.update({"docs.test": site.address, "api.docs.test": site.address, "notdocs.test": site.address})
    site.page("/a/", links(f"http://api.docs.test:{site.port}/b", f"http://notdocs.test:{site.port}/c"))
    site.page("/b", links("/lost-b"))
    site.page("/c", links("/lost-c"))

    scanned = scan(f"http://docs.test:{site.port}/a/", target={"scope": "domains", "follow_subdomains": True})

    assert list(scanned.broken) == [f"http://api.docs.test:{site.port}/lost-b"]


def test_a_job_whose_start_url_leaves_its_domains_says_so(site, other, scan):
    site.add("/", redirect(other.add("/")))

    assert scan(site, target={"scope": "domains"}).incomplete == ["unreadable_page"]


def test_no_external_sends_nothing_outside_even_by_redirect(site, other, scan):
    site.page("/", links(other.url("/a"), site.add("/out", redirect(other.url("/b")))))

    assert set(scan(site, link_check={"external": False}).skipped.values()) == {"external"}
    assert not other.requests


def test_rules_skip_links_and_count_them_before_any_cap(site, scan):
    site.page(
        "/", links("/old/1", "/old/2", "/a.ISO", "/tmp?x", "/b#draft", "https://www.example.com/", site.add("/b"))
    )
    ignore = {"path_contains": ["/old/"], "fragment_contains": ["draft"], "path_extensions": [".iso"]}

    scanned = scan(site, crawl={"ignore": ignore, "max_pages_per_run": 2}, link_check={"exclude": [r"tmp\?"]})

    assert scanned.stats.ignored == {
        "crawl.ignore.path_contains": 2,
        "crawl.ignore.path_extensions": 1,
        "crawl.ignore.fragment_contains": 1,
        "exclude": 1,
    }
    assert scanned["https://www.example.com/"].reason == "example_domain"
    assert (scanned.faults, scanned.incomplete, scanned.stats.pages) == ({}, [], 2)


def test_odd_links_get_a_verdict_without_a_request(site, scan):
    site.page(
        "/",
        links(
            "http://exa mple.org/", "htps://a.org/x", "mailto:ann(at)a.org", "mailto:ann@a.org", "file:///etc/passwd"
        ),
    )

    scanned = scan(site)

    assert scanned.broken == {
        "http://exa mple.org/": "invalid_url",
        "htps://a.org/x": "invalid_url",
        "file:///etc/passwd": "local_path",
    }
    assert scanned["htps://a.org/x"].suggestion == "https://a.org/x"
    assert [url for url in scanned.skipped if scanned[url].warnings] == ["mailto:ann(at)a.org"]


def test_misspelt_addresses_get_a_suggestion(site, scan):
    site.page(
        "/",
        links(
            site.add("/docs/install.html"), "/docs/instal.html#a", "/install.html", "www.a.org/x", "/docs/zebra.html"
        ),
    )

    scanned = scan(site)

    assert {url: scanned[url].suggestion for url in scanned.broken} == {
        site.url("/docs/instal.html#a"): site.url("/docs/install.html#a"),
        site.url("/install.html"): site.url("/docs/install.html"),
        site.url("/www.a.org/x"): "https://www.a.org/x",
        site.url("/docs/zebra.html"): None,
    }


def test_the_page_cap_goes_to_the_busiest_pages(site, scan):
    site.page("/", links(*(site.page(f"/{name}", links(f"/lost-{name}.png")) for name in "abcdef")))

    scanned = scan(site, crawl={"max_pages_per_run": 2}, options={"traffic": Traffic({site.url("/e"): 900})})

    assert (list(scanned.broken), scanned.incomplete, scanned.stats.pages) == ([site.url("/lost-e.png")], ["cap"], 2)


def test_depth_is_the_shortest_way_and_the_deepest_pages_links_are_checked(site, scan):
    site.page("/", links("/slow", "/quick"))
    site.add("/slow", Answer(200, links("/two"), delay=0.3))
    site.page("/quick", links("/also"))
    site.page("/also", links("/two"))
    site.page("/two", links("/three", "/lost"))
    site.page("/three", links("/unseen"))

    scanned = scan(site, crawl={"max_depth": 2})

    assert (list(scanned.broken), scanned.incomplete) == ([site.url("/lost")], ["cap"])


def test_a_time_limit_stops_the_crawl_and_names_what_was_not_checked(site, scan):
    site.page("/", links(site.add("/slow", hang)))

    scanned = scan(site, timeout=60, crawl={"max_runtime_seconds": 2})

    assert (scanned.skipped, scanned.incomplete) == ({site.url("/slow"): "not_checked"}, ["cap"])


def test_a_404_that_only_visitors_met_is_checked(site, scan):
    site.add("/")

    scanned = scan(site, options={"traffic": Traffic(not_found=[NotFound(site.url("/old"), "", 5)])})

    assert scanned.broken == {site.url("/old"): "not_found"}


@pytest.mark.parametrize("answer", [NOT_FOUND, hang, file("application/pdf"), Answer(401)], ids=range(4))
def test_a_start_url_that_shows_nothing_never_looks_clean(site, scan, answer):
    site.add("/", answer)

    assert scan(site, timeout=0.5).incomplete == ["unreadable_page"]


def test_outside_links_are_checked_while_the_crawl_goes_on(site, other, scan):
    def waits_for_the_outside_check(_):
        deadline = time.monotonic() + 4
        while not other.requests and time.monotonic() < deadline:
            time.sleep(0.01)
        return html() if other.requests else NOT_FOUND

    site.page("/", links(other.add("/"), site.add("/slow", waits_for_the_outside_check)))

    assert not scan(site).faults
