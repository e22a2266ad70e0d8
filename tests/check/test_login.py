"""A login is proven, kept up, or reported."""

import json
import secrets
from urllib.parse import parse_qsl

import pytest

from tests.support.web import NOT_FOUND, html, links, redirect

FORM = """<form action="/search"><input name="q"></form>
<form method="post" action="/login"><input type="hidden" name="csrf" value="{}"><input name="user">
<input type="password" name="pass"><button name="go" value="1">Sign in</button></form>"""
FIELDS = {"user": "SITE_USER", "pass": "SITE_PASSWORD"}


class Club:
    """A site with a sign-in form, twenty pages for members, and a draft that a public page links to."""

    def __init__(self, site):
        self.site, self.sessions, self.sign_ins = site, {"valid": 10_000}, 0
        self.lifetime, self.greets = 10_000, True
        site.fallback = self._answer

    def _answer(self, request):
        cookies = dict(parse_qsl(request.headers.get("cookie", "").replace("; ", "&")))
        if request.path.startswith("/login"):
            return self._login(request, cookies)
        with self.site.lock:
            self.sessions[cookies.get("sid")] = left = self.sessions.get(cookies.get("sid"), 0) - 1
        menu = '<nav><a href="/profile">Ann</a></nav>' if left > 0 and self.greets else ""
        if request.path == "/":
            return html(menu + links("/members/0", "/draft"))
        if request.path == "/draft":
            return html(menu + "Soon") if left > 0 else NOT_FOUND
        if request.path.startswith(("/members/", "/profile")) and left <= 0:
            return redirect("/login?next=/", headers={"Set-Cookie": "sid=visitor; Path=/"})
        if request.path.startswith("/members/"):
            number = int(request.path.rpartition("/")[2])
            return html(
                menu + links(*(f"/members/{n}" for n in (2 * number + 1, 2 * number + 2) if n < 20), f"/lost{number}")
            )
        return html(menu) if request.path == "/profile" else NOT_FOUND

    def _login(self, request, cookies):
        expected = {"csrf": cookies.get("csrf"), "user": "ann", "pass": "bäume & co", "go": "1"}
        if request.method == "POST" and dict(parse_qsl(request.body.decode())) == expected:
            self.sign_ins += 1
            self.sessions[session := secrets.token_hex(8)] = self.lifetime
            return redirect("/admin/", 303, {"Set-Cookie": f"sid={session}; Path=/"})
        token = secrets.token_hex(8)
        return html(FORM.format(token), "Sign in", headers={"Set-Cookie": f"csrf={token}; Path=/"})

    @property
    def by_form(self):
        return {"target": {"auth": {"form_url": self.site.url("/login"), "form_fields_env": FIELDS}}}


@pytest.fixture
def club(site, monkeypatch):
    monkeypatch.setenv("SITE_USER", "ann")
    monkeypatch.setenv("SITE_PASSWORD", "bäume & co")
    return Club(site)


def with_cookie(value, **settings):
    return {"crawl": {"browser": {"extra_http_headers": {"Cookie": f"sid={value}"}}}, **settings}


@pytest.mark.parametrize("greets", [True, False])
def test_a_cookie_that_works_is_proven_and_a_public_link_to_a_draft_gets_a_warning(site, club, scan, greets):
    club.greets = greets

    scanned = scan(site, **with_cookie("valid"))

    warned = {url for url in scanned.links if "signed_in_only" in scanned[url].warnings}
    assert (scanned.incomplete, len(scanned.broken), warned) == ([], 20, {site.url("/draft"), site.url("/members/0")})


def test_an_expired_cookie_leaves_the_scan_incomplete(site, club, scan):
    assert scan(site, **with_cookie("expired")).incomplete == ["session_lost"]


@pytest.mark.parametrize(("verify", "incomplete"), [(True, ["session_lost"]), (False, [])])
def test_a_cookie_that_changes_nothing_is_not_proven_by_a_page_that_always_differs(site, scan, verify, incomplete):
    site.add(
        "/",
        lambda _: html(
            f"<p>Word of the day: {secrets.token_hex(8).translate(str.maketrans('0123456789', 'ghijklmnop'))}</p>"
        ),
    )

    assert scan(site, **with_cookie("expired", target={"auth": {"verify": verify}})).incomplete == incomplete


@pytest.mark.parametrize("greets", [True, False])
def test_a_session_that_ends_is_noticed(site, club, scan, greets):
    club.greets, club.sessions["valid"] = greets, 15

    assert scan(site, **with_cookie("valid")).incomplete == ["session_lost"]


@pytest.mark.parametrize("greets", [True, False])
@pytest.mark.parametrize("lifetime", [10_000, 25])
def test_a_scan_signs_in_by_form_and_again_when_the_session_ends(site, club, scan, lifetime, greets):
    club.lifetime, club.greets = lifetime, greets

    scanned = scan(site, **club.by_form)

    assert (scanned.incomplete, scanned.unverified, len(scanned.broken)) == ([], {}, 20)
    assert (club.sign_ins > 1, site.hits["/admin/"]) == (lifetime == 25, 0)


def test_a_wrong_password_is_tried_once(site, club, scan, monkeypatch):
    monkeypatch.setenv("SITE_PASSWORD", "wrong")

    [gap] = scan(site, **club.by_form).stats.incomplete

    assert "could not sign in" in gap.message
    assert [request.method for request in site.requests].count("POST") == 1


def test_a_wrong_field_is_named_with_the_right_ones(site, club, run_blink):
    done = run_blink("scan", site.url(), "--login-url", site.url("/login"), "--login-field", "name=SITE_USER")

    assert "no form with the field name. Its fields are pass, q, user." in done.stdout


def test_the_password_goes_to_no_other_host(site, other, club, scan):
    site.page("/login", FORM.replace('"/login"', other.url("/login")))

    assert (scan(site, **club.by_form).incomplete, other.requests) == (["session_lost"], [])


def test_the_browser_has_the_session(site, club, run_blink):
    flags = [
        "--login-url",
        site.url("/login"),
        "--login-field",
        "user=SITE_USER",
        "--login-field",
        "pass=SITE_PASSWORD",
    ]

    done = run_blink("scan", site.url(), *flags, "--render", "always", "--max-pages", 3, "--format", "json")

    from_browser = [request for request in site.requests if "Chrome" in request.headers["user-agent"]]
    assert {"sid=" in request.headers.get("cookie", "") for request in from_browser} == {True}
    assert (json.loads(done.stdout)["summary"]["pages_rendered"] > 1, "bäume" in done.stdout + done.stderr) == (
        True,
        False,
    )


def test_a_job_keeps_its_alerts_and_warnings_through_a_check_a_retest_and_a_wrong_password(monitor, club, monkeypatch):
    club.site.fallback = club._answer
    monitor.configure(**club.by_form)
    monitor.crawl()
    alerts = monitor.alerts()

    monitor.check()
    assert monitor.retest(club.site.url("/lost7")).startswith("Still broken")
    assert monitor.look(lambda results: results.warned) == 2
    monkeypatch.setenv("SITE_PASSWORD", "wrong")
    monitor.crawl()
    monitor.check()

    assert (len(alerts), monitor.alerts()) == (20, alerts)
