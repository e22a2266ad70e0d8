"""A first crawl that cannot get into its site, and the way on."""

import base64
import html as markup
import json
from urllib.parse import parse_qs

import pytest

from tests.support.serving import SIGN_IN, until
from tests.support.settings import API, PAGE, change, form_of, send
from tests.support.web import PROSE, Answer, file, html, links, redirect

SUMMARY, LINKS = "/dashboard/results/site", "/api/results/jobs/site/links"
SECRET = "hunter2-ü"


@pytest.fixture
def stuck(serve, jobs_root):
    """`stuck(url)` crawls the address, and returns a global admin and the text of the Summary that they see."""

    def start(url):
        (jobs_root / "site.job.json").write_text(json.dumps({"target": {"base_url": url}}))
        admin = serve("--no-scheduler", **SIGN_IN).user("root@example.org", admin=True)
        admin.post(f"{SUMMARY}/run")
        page = until(lambda: 'id="dead-end"' in (text := admin.get(SUMMARY).text) and markup.unescape(text))
        assert "Nothing to fix" not in page
        return admin, page

    return start


def press(admin, **fields):
    """Send the first form of the dead end, and wait for the crawl that finds the site's one broken link."""
    admin.post(f"{PAGE}/change", **form_of(admin, SUMMARY, '#dead-end form[action$="/change"]') | fields)
    return found_by(admin)


def found_by(admin):
    return until(
        lambda: [link["target_url"] for link in admin.json(LINKS)["links"] if link["target_url"].endswith("/gone")]
    )


def test_a_mistyped_address_is_corrected(stuck, site):
    site.page("/docs/", links("/docs/gone"))
    admin, page = stuck(site.url("/dcos/"))
    assert ("finds no site at this address" in page, "The site is down" in page) == (True, False)
    assert press(admin, value=site.url("/docs/")) == [site.url("/docs/gone")]
    assert 'id="dead-end"' not in admin.get(SUMMARY).text


def test_the_address_that_a_site_redirects_to_is_taken(stuck, site, other):
    site.add("/", redirect(other.page("/", links("/gone")), 301))
    admin, page = stuck(site.url())
    assert f'value="{other.url()}">Watch that address' in page
    assert press(admin, value=other.url()) == [other.url("/gone")]


def test_its_owner_crawls_a_site_that_robots_txt_closes(stuck, site):
    site.page("/", links("/gone"))
    site.add("/robots.txt", file("text/plain", "User-agent: *\nDisallow: /"))
    admin, page = stuck(site.url())
    assert ("keeps blink out" in page, "--ignore-robots" in page, site.hits["/"]) == (True, False, 0)
    assert press(admin) == [site.url("/gone")]


def test_a_site_that_is_down_is_tried_again(stuck, site):
    site.fallback = html("Back soon", status=503)
    assert "Try again" in stuck(site.url())[1]


def sign_in_form(request):
    if parse_qs(request.body.decode()) == {"t": ["1"], "who": ["ada"], "pw": [SECRET]}:
        return redirect("/", headers={"Set-Cookie": "session=good"})
    fields = '<input type="hidden" name="t" value="1"><input name="who"><input type="password" name="pw">'
    return html(f'<form method="post"><input name="q"></form><form method="post">{fields}</form>', "Sign in")


@pytest.mark.parametrize(
    "login",
    [
        {"kind": "basic", "name": "ada", "secret": SECRET},
        {"kind": "form", "name": "ada", "secret": SECRET, "form_url": "/login"},
        {"kind": "header", "name": "cookie", "secret": "session=good"},
    ],
    ids=lambda login: login["kind"],
)
def test_a_login_opens_the_site_and_is_never_given_back(stuck, site, other, jobs_root, login):
    basic = "Basic " + base64.b64encode(f"ada:{SECRET}".encode()).decode()
    closed = Answer(401, "", {"WWW-Authenticate": "Basic"}) if login["kind"] == "basic" else redirect("/login")

    def home(request):
        is_known = request.headers.get("authorization") == basic or request.headers.get("cookie") == "session=good"
        return html(PROSE + links("/gone", other.page("/"))) if is_known else closed

    site.add("/", home)
    site.add("/login", sign_in_form)
    admin, page = stuck(site.url())
    assert "Give a login" in page
    assert admin.post(f"{PAGE}/login", **login).status == 302
    assert found_by(admin) == [site.url("/gone")]

    [stored] = [path for path in jobs_root.rglob("*.json*") if json.dumps(login["secret"]) in path.read_text()]
    assert (stored.name, stored.stat().st_mode & 0o077) == ("login.json", 0)
    shown = (admin.get(path).text for path in (PAGE, API, f"{API}/changes", SUMMARY, "/dashboard/admin/runtime"))
    assert not [text for text in shown if "hunter2" in text or "session=good" in text]
    assert admin.json(API)["login"]["by"] == "root@example.org"

    before = len(other.requests)
    assert change(admin, {"target.base_url": other.url()})[1]["login"] is None
    until(lambda: other.requests[before:])
    assert not stored.exists()
    assert not [each for each in other.requests if each.headers.keys() & {"authorization", "cookie"}]


def test_a_login_is_refused_if_it_would_leave_the_site_or_replace_one_unseen(recorded, serve):
    recorded(meta={"enabled": False})
    server, given = serve("--no-scheduler"), {"kind": "form", "name": "ada", "secret": SECRET}
    for wrong in ({"form_url": "https://else.test/login"}, {"name": "a\r\nb"}, {"kind": "x"}, {"secret": 1}):
        assert list(send(server, f"{API}/login", given | wrong)[1]["mistakes"]) == list(wrong)
    stale = form_of(server, PAGE, "#login") | given
    assert [server.post(f"{PAGE}/login", **stale | {"name": name}).status for name in "ab"] == [302, 409]
    assert send(server, f"{API}/login", {"remove": True})[1]["login"] is None
