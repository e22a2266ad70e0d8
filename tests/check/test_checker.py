"""How servers answer, and the verdict that each way earns."""

import gzip
import time
from contextlib import suppress

import pytest

from tests.support.pdfs import pdf
from tests.support.web import NOT_FOUND, Answer, drop, file, hang, html, links, redirect

NO_BROWSER = {"crawl": {"render_mode": "never"}}


def raw(data):
    return lambda request: request.wire.sendall(data)


def at_first(trouble):
    return lambda request: html() if request.nth > 1 else trouble(request) if callable(trouble) else trouble


ANSWERS = {
    "no content": (Answer(204), None),
    "gone": (Answer(410), "gone"),
    "not found": (NOT_FOUND, "not_found"),
    "lasting 500": (Answer(500), "server_error"),
    "bad request": (Answer(400), "client_error"),
    "passing 502": (at_first(Answer(502)), None),
    "passing 429": (at_first(Answer(429, headers={"Retry-After": "0"})), None),
    "passing hang": (at_first(hang), None),
    "passing drop": (at_first(drop), None),
    "lasting drop": (drop, "bad_response"),
    "not http": (raw(b"SSH-2.0-OpenSSH_9.2\r\n"), "bad_response"),
    "lasting hang": (hang, "timeout"),
    "lasting 429": (Answer(429), "rate_limited"),
    "maintenance": (Answer(503, headers={"Retry-After": "3600"}), "rate_limited"),
    "basic login": (Answer(401), "login_required"),
    "refusal": (Answer(403), "forbidden"),
    "made-up status": (Answer(999), "bot_wall"),
    "challenge header": (Answer(202, headers={"x-amzn-waf-action": "captcha"}), "bot_wall"),
    "challenge as 503": (html("Checking your browser", "Just a moment...", status=503), "bot_wall"),
    "challenge as 200": (html("<h1>Verify you are human</h1>", "One more step"), "bot_wall"),
    "article on captchas": (html("<p>Bees are not robots.</p>" * 60, "Are you a robot? On captchas"), None),
    "wants html": (lambda request: html() if "text/html" in request.headers["accept"] else NOT_FOUND, None),
    "huge header": (html(headers={"Content-Security-Policy": "a" * 100_000}), None),
    "http 1.0": (raw(b"HTTP/1.0 200 OK\r\n\r\nold"), None),
    "bare line feeds": (raw(b"HTTP/1.1 200 OK\nContent-Length: 2\n\nok"), None),
    "early hints": (raw(b"HTTP/1.1 103 Early Hints\r\n\r\nHTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n"), None),
    "redirect loop": (redirect("/page"), "redirect_loop"),
    "redirect to nothing": (redirect("/nowhere"), "not_found"),
    "redirect with no place": (Answer(302), "bad_response"),
    "redirect to nonsense": (redirect("http://[oops"), "invalid_url"),
    "redirect to a file": (redirect("file:///etc/passwd"), "local_path"),
    "refresh tag": (html("Moved", head='<meta http-equiv="Refresh" content="0;URL=\'/nowhere\'">'), "not_found"),
    "refresh header": (html(headers={"Refresh": "0; url=/nowhere"}), "not_found"),
    "refresh without scripts": (html(head='<noscript><meta http-equiv=refresh content="0;url=/no"></noscript>'), None),
    "refresh of itself": (html(head='<meta http-equiv="refresh" content="0; url=/page">'), None),
    "cookie gate": (
        lambda request: (
            html() if "seen=1" in request.headers.get("cookie", "") else redirect("/page", 302, SETS_COOKIE)
        ),
        None,
    ),
}
SETS_COOKIE = {"Set-Cookie": "seen=1; Path=/"}


def test_each_way_of_answering_gets_its_verdict(web, site, scan):
    urls = {name: web.host().add("/page", answer) for name, (answer, _) in ANSWERS.items()}
    site.page("/", links(*urls.values()))

    scanned = scan(site, timeout=2, **NO_BROWSER)

    assert {name: scanned[url].reason for name, url in urls.items()} == {n: r for n, (_, r) in ANSWERS.items()}


@pytest.mark.parametrize(
    ("written", "on_the_wire"),
    [
        ("/s?z=1&amp;a=2&amp;flag", "/s?z=1&a=2&flag"),
        ("/s?id=1&copy=2", "/s?id=1&copy=2"),
        ("/a%2Fb/%7e?f[a]={x}", "/a%2Fb/%7e?f[a]={x}"),
        ("/größe 2", "/gr%C3%B6%C3%9Fe%202"),
        ("//a//b", "//a//b"),
        ("/long?" + "x" * 5000, "/long?" + "x" * 5000),
    ],
    ids=range(6),
)
def test_the_address_goes_out_as_a_browser_sends_it(site, other, scan, written, on_the_wire):
    site.page("/", links(other.url(written)))

    scan(site)

    assert list(other.hits) == [on_the_wire]


def test_a_redirect_in_raw_utf8_is_followed(other, check):
    other.add("/caf%C3%A9%20au%20lait")

    assert check(other.add("/old", redirect("/café au lait"))).reason is None


def test_a_permanent_redirect_suggests_its_end_with_the_fragment(other, check):
    other.add("/older", redirect("/old", 301))
    other.add("/old", redirect("/new", 308))
    other.add("/new", redirect("/today"))
    other.page("/today", '<h2 id="part">Part</h2>')

    finding = check(other.url("/older#part"))

    assert finding.warnings == ("permanent_redirect",)
    assert finding.suggestion == other.url("/new#part")
    assert [hop.status for hop in finding.redirects] == [301, 308, 302]


def test_a_redirect_passes_unfollowed_if_the_job_says_so(other, check):
    assert check(other.add("/a", redirect("/nowhere")), link_check={"follow_redirects": False}).http_status == 302


def test_a_download_is_not_read(other, check):
    sent = []

    def pour(request):
        request.wire.sendall(b"HTTP/1.1 200 OK\r\nContent-Type: video/mp4\r\nContent-Length: 9000000000\r\n\r\n")
        with suppress(OSError):
            while len(sent) < 2000:
                request.wire.sendall(bytes(65536))
                sent.append(1)

    assert check(other.add("/film", pour)).reason is None
    assert len(sent) < 500


def endless(request):
    request.wire.sendall(b'HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n\r\n<a href="/early">x</a>')
    with suppress(OSError):
        while True:
            request.wire.sendall(b"<p>more</p>" * 5000)


def dripping(request):
    request.wire.sendall(b'HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n\r\n<a href="/early">x</a>')
    with suppress(OSError):
        while True:
            request.wire.sendall(b" ")
            time.sleep(0.1)


def bomb(_):
    body = gzip.compress(b'<a href="/early">x</a>' + bytes(10_000_000), 1) + gzip.compress(bytes(50_000_000), 1) * 20
    return Answer(200, body, {"Content-Encoding": "gzip"})


@pytest.mark.parametrize("page", [endless, dripping, bomb])
def test_a_page_without_end_makes_the_run_incomplete_and_the_rest_goes_on(site, scan, page):
    site.page("/", links("/odd", "/odd#somewhere", "/missing"))
    site.add("/odd", page)

    scanned = scan(site, timeout=1, crawl={"max_response_bytes": 5_000_000})

    assert scanned.broken == {site.url("/missing"): "not_found", site.url("/early"): "not_found"}
    assert scanned.unverified == {site.url("/odd#somewhere"): "fragment_unchecked"}
    assert scanned.incomplete == ["unreadable_page"]


def test_fragments_on_other_sites(site, other, scan):
    other.page("/doc", '<h2 id="größe">G</h2><a name="old"></a><a id="user-content-usage"></a><p id="install">')
    other.add("/doc.pdf", file("application/pdf", pdf([], [])))
    other.add("/moved", redirect("/doc#old"))
    fine = [
        "/doc#gr%C3%B6%C3%9Fe",
        "/doc#old",
        "/doc#usage",
        "/doc#TOP",
        "/doc#old:~:text=x",
        "/doc.pdf#page=2",
        "/moved#x",
    ]
    site.page("/", links(*map(other.url, [*fine, "/doc#Install", "/doc#/route"])))

    scanned = scan(site)

    assert scanned.faults == {
        other.url("/doc#Install"): "missing_fragment",
        other.url("/doc#/route"): "missing_fragment",
    }
    assert scanned[other.url("/doc#Install")].suggestion == other.url("/doc#install")
    assert other.hits["/doc"] == 2  # once for itself and once by the redirect


def test_a_fragment_met_after_its_page_was_only_glimpsed_is_still_checked(site, other, scan):
    other.page("/long", "<p>Bees.</p>" * 100_000 + '<p id="end">')
    site.page("/", links(other.url("/long"), "/later"))
    site.add("/later", Answer(200, links(other.url("/long#end"), other.url("/long#nope")), delay=0.5))

    assert scan(site).faults == {other.url("/long#nope"): "missing_fragment"}


def test_the_jobs_ignore_lists_excuse_failures_only(site, other, scan):
    site.page("/", links(other.add("/teapot", Answer(410)), other.add("/fine"), other.url("/lost")))

    scanned = scan(site, link_check={"ignore": {"http_status": [200, 410]}})

    assert scanned[other.url("/teapot")].message == "link_check.ignore.http_status:410"
    assert (scanned.broken, list(scanned.skipped)) == ({other.url("/lost"): "not_found"}, [other.url("/teapot")])


def test_a_query_is_left_off_the_request_if_the_job_says_so(other, check):
    other.add("/a")

    assert (
        check(other.url("/a?x=1"), link_check={"target_url_policy": {"request": {"keep_query": False}}}).reason is None
    )


def test_an_archived_copy_is_suggested_only_on_request(web, other, check, monkeypatch):
    archive = web.host()
    copy = "http://web.archive.org/web/2020/x"
    archive.fallback = file(
        "application/json", f'{{"archived_snapshots": {{"closest": {{"available": true, "url": "{copy}"}}}}}}'
    )
    monkeypatch.setenv("BLINK_ARCHIVE_API", archive.url("/available"))

    assert check(other.url("/lost")).suggestion is None
    assert not archive.hits
    assert check(other.url("/lost"), link_check={"archive": True}).suggestion == "https://web.archive.org/web/2020/x"


def test_good_verdicts_come_from_the_cache_and_failures_never(site, other, scan, tmp_path):
    site.page("/", links(other.add("/fine"), other.url("/lost")))
    cached = {"cache_path": tmp_path / "verdicts.json"}
    scan(site, options=cached)

    again = scan(site, options=cached)

    assert (other.hits["/fine"], other.hits["/lost"], again[other.url("/fine")].stage) == (1, 2, "cache")


def test_a_file_that_is_no_cache_is_left_alone(site, other, scan, tmp_path):
    site.page("/", links(other.add("/fine")))
    (tmp_path / "notes.json").write_text('{"mine": 1}')

    scan(site, options={"cache_path": tmp_path / "notes.json"})

    assert (tmp_path / "notes.json").read_text() == '{"mine": 1}'


@pytest.mark.parametrize("status", [302, 307, 308])
def test_a_redirect_that_leads_nowhere_works_if_it_has_a_page(site, other, scan, status):
    empty, inner = other.add("/empty", Answer(status)), site.page("/inner", links("/lost"), status=status)
    site.page("/", links(other.page("/page", status=status), empty, inner))

    assert scan(site).faults == {empty: "bad_response", site.url("/lost"): "not_found"}


def test_an_archive_that_refuses_is_left_alone(web, site, other, scan, monkeypatch):
    archive = web.host()
    archive.fallback = Answer(429, "", {"Retry-After": "600"})
    monkeypatch.setenv("BLINK_ARCHIVE_API", archive.url("/available"))
    site.page("/", links(*(other.url(f"/lost{number}") for number in range(6))))

    scanned = scan(site, link_check={"archive": True})

    assert (len(scanned.broken), len(archive.requests)) == (6, 1)
    assert ["Wayback Machine" in note for note in scanned.stats.notes] == [True]
