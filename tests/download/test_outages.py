"""A site that fails for a moment, under load or for good."""

import time

import pytest

from blink.download.concurrency import FIRST_CONCURRENCY
from blink.util import clock
from tests.support.jobs import with_etag
from tests.support.web import NOT_FOUND, Answer, drop, file, html, links, redirect

pytestmark = pytest.mark.usefixtures("clock")

NO_BROWSER = {"render_mode": "never"}
MAINTENANCE = html("<h1>We will be back soon</h1>", "Maintenance")


def pages(site, count, fault=lambda request: None):
    """`fault` may give another response to any request."""

    def serve(request):
        if failure := fault(request):
            return failure(request) if callable(failure) else failure
        if request.path == "/":
            return html(links(*(f"/p{number}" for number in range(count)), "/gone"))
        return html(f"<p>Page {request.path}</p>") if request.path.startswith("/p") else NOT_FOUND

    site.fallback = serve


def after_some_requests(site, response, seconds):
    began = []

    def fault(_):
        if len(site.requests) > 20 and not began:
            began.append(clock.monotonic())
        return response if began and clock.monotonic() < began[0] + seconds else None

    return fault


FAILURES = {"404": NOT_FOUND, "403": Answer(403), "502": Answer(502), "dropped": drop, "maintenance": MAINTENANCE}


@pytest.mark.parametrize("failure", FAILURES)
def test_a_short_outage_blames_no_page(site, scan, failure):
    pages(site, 60, after_some_requests(site, FAILURES[failure], 20))

    scanned = scan(site, crawl=NO_BROWSER)

    assert (list(scanned.faults), scanned.incomplete, scanned.stats.pages) == ([site.url("/gone")], [], 62)


@pytest.mark.parametrize(
    "response", [Answer(503), MAINTENANCE, redirect("/away")], ids=["503", "maintenance", "redirect"]
)
def test_a_site_that_goes_down_halfway_ends_the_run_as_incomplete(site, scan, response):
    pages(site, 500, after_some_requests(site, response, 1000))
    site.add("/away", MAINTENANCE)

    scanned = scan(site, crawl=NO_BROWSER)

    assert (scanned.broken, set(scanned.unverified.values())) == ({}, {"site_unavailable"})
    assert ("unreadable_page" in scanned.incomplete, len(site.requests) < 1000) == (True, True)


def test_a_maintenance_page_at_the_start_is_no_clean_site(site, scan):
    site.fallback = MAINTENANCE

    scanned = scan(site)

    assert (scanned.unverified, scanned.incomplete) == ({site.url(): "site_unavailable"}, ["unreadable_page"])


@pytest.mark.parametrize("title", ["Garden Maintenance | Green & Co", "Site maintenance", "We will be back soon"])
@pytest.mark.parametrize("has_404", [True, False])
def test_a_title_never_stops_a_crawl(site, other, scan, title, has_404):
    home = html(links("/lawns", "/old"), title)
    site.routes = {"/": home, "/lawns": html(links(other.url("/dead"))), "/old": Answer(500)}
    site.fallback = NOT_FOUND if has_404 else home

    scanned = scan(site, crawl={**NO_BROWSER, "retry_count": 0})

    assert (set(scanned.faults), scanned.incomplete) == ({site.url("/old"), other.url("/dead")}, [])


BLOCKS = {
    "cloudflare": Answer(403, "", {"cf-mitigated": "challenge"}),
    "cloudfront": html("Request blocked.", "ERROR", status=403),
    "vercel": Answer(429, "", {"x-vercel-mitigated": "challenge"}),
    "aws": Answer(202, "", {"x-amzn-waf-action": "challenge"}),
    "anubis": html('<script id="anubis_challenge"></script>', "One moment"),
}


@pytest.mark.parametrize("block", BLOCKS)
def test_a_firewall_that_starts_to_block_is_sent_no_more(site, scan, block):
    pages(site, 400, after_some_requests(site, BLOCKS[block], 1000))

    scanned = scan(site, crawl=NO_BROWSER)

    assert (scanned.broken, set(scanned.unverified.values())) == ({}, {"bot_wall"})
    assert len(site.requests) < 200
    assert "--header" in scanned.stats.message_for("blocked")
    assert "unavailable" not in str(scanned.stats.incomplete)


@pytest.mark.parametrize(("refused", "incomplete"), [(2, []), (30, ["unreadable_page"])])
def test_a_section_that_is_refused_leaves_a_scan_incomplete(site, scan, refused, incomplete):
    paths = [f"/p{number}" for number in range(refused)]
    pages(site, 31, lambda request: request.path in paths and Answer(403))

    assert scan(site, crawl=NO_BROWSER).incomplete == incomplete


def test_a_page_about_maintenance_is_read(site, scan):
    site.page("/", links(site.page("/bikes", "<h1>Maintenance</h1>" + links("/gone"))))

    scanned = scan(site)

    assert (list(scanned.faults), scanned.incomplete) == ([site.url("/gone")], [])


@pytest.mark.parametrize("failure", ["502", "dropped", "403"])
def test_a_server_that_fails_under_load_is_blamed_for_nothing(site, scan, failure):
    def fault(_):
        if site.open > 4:
            return FAILURES[failure]
        time.sleep(0.01)
        return None

    pages(site, 400, fault)

    assert list(scan(site, crawl=NO_BROWSER).faults) == [site.url("/gone")]


def test_pages_that_always_fail_are_broken_and_hold_up_no_others(site, scan):
    failing = [f"/p{number}" for number in range(20, 50)]
    pages(site, 300, lambda request: request.path in failing and Answer(503))

    scanned = scan(site, crawl=NO_BROWSER)

    assert (len(scanned.broken), scanned.incomplete) == (31, ["unreadable_page"])
    assert (scanned.stats.pages, max(site.hits[path] for path in failing)) == (302, 4)


@pytest.mark.parametrize(("seconds", "broken"), [(5, 1), (1000, 11)])
def test_pages_that_worked_and_are_lost_together_are_requested_again_later(site, job_folder, clock, seconds, broken):
    pages(site, 30)
    job_folder.write(site.url())
    job_folder.crawl()
    began = []

    def deploy(request):
        if request.path.startswith("/p1") and request.path != "/p1":
            began.append(clock.monotonic())
            return NOT_FOUND if began[-1] < began[0] + seconds else None
        return None

    pages(site, 30, deploy)

    assert sum(finding.verdict == "broken" for finding in job_folder.crawl().values()) == broken


def test_a_job_starts_with_as_many_requests_as_the_site_took_last_time(site, job_folder):
    arrivals = []

    def slow(request):
        if request.path.startswith("/p"):
            arrivals.append(time.monotonic())
            time.sleep(0.3)

    pages(site, 60, slow)
    job_folder.write(site.url())
    first_rounds = []
    for _ in range(2):
        arrivals.clear()
        job_folder.crawl()
        first_rounds.append(sum(arrival < arrivals[0] + 0.3 for arrival in arrivals))

    assert first_rounds[0] <= FIRST_CONCURRENCY < first_rounds[1]


@pytest.mark.parametrize(
    ("path", "unchanged"),
    [
        ("/static/style.css", file("text/css", "a { background: url(/i.png) }")),
        ("/static/old.html", html('<A HREF="/i.png">Image</A>')),
    ],
)
def test_a_file_that_has_not_changed_is_no_sign_of_an_outage(site, job_folder, path, unchanged):
    gone = [site.url(f"/static/gone{number}.js") for number in range(4)]
    site.page("/", links(path, *gone))
    site.add("/i.png", file("image/png"))
    site.add(path, with_etag(unchanged))
    site.fallback = Answer(404, "", delay=0.1)
    job_folder.write(site.url())

    for _ in range(2):
        assert {url: found.reason for url, found in job_folder.crawl().items() if found.reason} == dict.fromkeys(
            gone, "not_found"
        )
