"""Credentials, proxies and the address guard."""

import base64
import json

import pytest

from blink.download.cookies import Cookies
from blink.download.credentials import Credentials
from blink.errors import BlinkError
from blink.job.load import job_from
from tests.support.scanning import job_for, wait_for
from tests.support.web import Answer, Host, html, links, redirect

TOKEN = {"crawl": {"browser": {"extra_http_headers": {"Authorization": "Bearer s3cret"}}}}
LOGIN_FORM = html('<input type="password">', "Sign in")


def guarded(answer, sign="Bearer s3cret"):
    return lambda request: answer if sign in str(request.headers) else redirect("/login")


def checked_alone(url, **link_check):
    """With no site, as `blink files` and the service have none."""
    from blink.runs.checker import open_checker

    async def check():
        async with open_checker(job_from({"link_check": link_check})) as checker:
            return (await checker.check(url)).finding

    return wait_for(check())


def test_credentials_stay_with_the_site_across_redirects_and_in_the_browser(site, other, scan):
    other.fallback = html()
    other.add("/script-by-redirect", Answer(200, "", {"Content-Type": "text/javascript"}))
    site.add("/out", redirect(other.url("/by-redirect")))
    site.add("/script", redirect(other.url("/script-by-redirect")))
    site.add("/data", guarded(Answer(200, "/from-data")))
    script = "fetch('/data').then(r => r.text()).then(href => document.body.innerHTML += `<a href=${href}>x</a>`)"
    body = f'<script src="/script"></script><iframe src="/out"></iframe><script>{script}</script>'
    site.add("/", guarded(html(links("/out", other.url("/plain")) + body)))

    scanned = scan(site, **TOKEN)

    assert scanned.faults == {site.url("/from-data"): "not_found"}
    assert any("Chrome" in request.headers["user-agent"] for request in other.requests)
    assert "s3cret" not in str([request.headers for request in other.requests])


def test_a_login_in_the_start_url_is_sent_and_never_reported(site, scan):
    site.add("/", guarded(html(links("/lost")), base64.b64encode(b"ann:p@ss").decode()))

    scanned = scan(site.url().replace("//", "//ann:p%40ss@"))

    assert set(scanned.links) == {site.url(), site.url("/lost")}


def test_a_stored_browser_state_signs_in_and_is_kept_up(site, other, scan, tmp_path):
    def cookie(host, value):
        flags = {"expires": -1, "httpOnly": True, "secure": False, "sameSite": "Lax"}
        return {"name": "sid", "value": value, "domain": host.address, "path": "/", **flags}

    state = tmp_path / "state.json"
    state.write_text(json.dumps({"cookies": [cookie(site, "s3cret"), cookie(other, "theirs")], "origins": []}))
    site.add(
        "/", guarded(html(links(other.add("/")) + "<script>document.cookie = 'theme=dark'</script>"), "sid=s3cret")
    )

    scanned = scan(site, crawl={"browser": {"storage_state_path": str(state), "persist_storage_state": True}})

    assert (scanned.faults, scanned.incomplete) == ({}, [])
    assert "cookie" not in other.requests[0].headers
    assert {entry["value"] for entry in json.loads(state.read_text())["cookies"]} == {"s3cret", "theirs", "dark"}


def test_a_signed_in_crawl_does_not_sign_out(site, scan):
    site.page(
        "/",
        links("/logout", "/index.php?action=sign-out") + '<a href="/bye">Log out</a>' + links(site.add("/catalogout")),
    )

    assert set(scan(site, **TOKEN).skipped.values()) == {"sign_out"}
    assert set(site.hits) == {"/", "/catalogout", "/robots.txt", "/sitemap.xml"}


def test_a_lost_session_is_noticed(site, scan):
    site.add("/login", LOGIN_FORM)
    site.fallback = lambda request: (
        html(links(f"/{len(site.requests)}")) if len(site.requests) < 6 else redirect("/login")
    )

    scanned = scan(site, **TOKEN)

    assert (scanned.incomplete, scanned.broken) == (["session_lost"], {})


def test_one_closed_area_is_no_lost_session(site, scan):
    site.add("/login", LOGIN_FORM)
    site.page("/", links(site.add("/board", redirect("/login")), site.add("/a", guarded(html()))))

    scanned = scan(site, **TOKEN)

    assert (scanned.incomplete, scanned.faults) == ([], {site.url("/board"): "login_required"})


def test_a_missing_variable_is_named(site):
    from blink.download.credentials import Credentials

    with pytest.raises(BlinkError, match="NO_SUCH_LOGIN is not set"):
        Credentials(job_for(site, target={"auth": {"basic_env": "NO_SUCH_LOGIN"}}))


def test_the_proxy_variables_hold_for_the_checker_and_the_browser(names, site, other, scan, monkeypatch):
    other.add("http://far.test/doc", html("<p>x</p><script>document.querySelector('p').id = 'made'</script>"))
    site.page("/", links("http://far.test/doc#made"))
    monkeypatch.setenv("http_proxy", other.url("").replace("//", "//ann:pw@"))
    monkeypatch.setenv("no_proxy", site.address)

    assert not scan(site).faults
    assert other.hits["http://far.test/doc"] == 2
    assert {request.headers["proxy-authorization"] for request in other.requests} == {"Basic YW5uOnB3"}


def test_a_dead_proxy_blames_no_link(names, site, other, scan, monkeypatch):
    site.page("/", links("http://far.test/"))
    other.close()
    monkeypatch.setenv("http_proxy", other.url(""))
    monkeypatch.setenv("no_proxy", site.address)

    scanned = scan(site)

    assert (scanned.broken, scanned.incomplete) == ({}, ["network_down"])


def test_loopback_is_guarded_by_address_by_name_and_after_a_redirect(names, site, other):
    names.update({"inward.test": other.address, "open.test": site.address})
    site.add("/hop", redirect(other.add("/")))

    assert checked_alone(other.url()).reason == "private_address"
    assert checked_alone(f"http://inward.test:{other.port}/").reason == "private_address"
    assert checked_alone(f"http://open.test:{site.port}/hop", allow_addresses=["open.test"]).reason == "private_address"
    assert not other.requests
    assert checked_alone(other.url(), allow_addresses=["127.0.0.0/8"]).reason is None


def test_the_guard_holds_for_the_browser(site, other):
    inward = other.add("/inward")
    site.add("/hop", redirect(inward))
    site.page("/doc", f'<iframe src="/hop"></iframe><script>fetch("{inward}"); document.body.id = "made"</script>')

    assert checked_alone(site.url("/doc#made"), allow_addresses=[site.address]).reason is None
    assert site.hits["/hop"]
    assert not other.requests


def test_a_staging_copy_is_checked_in_place_of_the_live_site(names, site, scan):
    site.page("/", links("https://live.test/guide", "https://live.test/lost"))
    site.page("/guide", links("https://live.test/#nowhere"))

    scanned = scan(site, link_check={"remap": [{"from_prefix": "https://live.test", "to_prefix": site.url("")}]})

    assert scanned.faults == {"https://live.test/lost": "not_found", "https://live.test/#nowhere": "missing_fragment"}


def test_a_cookie_of_the_site_is_sent_beside_one_whose_name_ends_alike(site, scan):
    site.page("/", links(site.page("/next")), headers={"Set-Cookie": "id=7"})

    scan(
        site,
        crawl={"browser": {"extra_http_headers": {"Cookie": "session_id=abc"}}},
        target={"auth": {"verify": False}},
    )

    assert [seen.headers["cookie"] for seen in site.requests if seen.path == "/next"] == ["session_id=abc; id=7"]


@pytest.mark.parametrize(
    ("match", "url", "is_sent"),
    [
        ("forge.test", "https://forge.test/a", True),
        ("forge.test", "http://forge.test/a", False),
        ("http://forge.test", "http://forge.test/a", True),
        ("127.0.0.*", "http://127.0.0.2/a", True),
    ],
)
def test_a_host_rules_credentials_go_unencrypted_only_if_the_rule_says_so(match, url, is_sent):
    rule = {"match": match, "headers": {"Authorization": "Bearer s3cret", "Accept": "text/html"}}

    headers = Credentials(job_from({"link_check": {"hosts": [rule]}})).private_headers(url)

    assert headers == {"Accept": "text/html", **({"Authorization": "Bearer s3cret"} if is_sent else {})}


@pytest.mark.parametrize("cookie", ['a="x y"', r'a="a\073b"', "nameless", 'a={"b":[1,2]}', "a=b=c==", "a[b]=1", "a=é"])
def test_a_cookie_goes_back_as_it_was_set(other, check, cookie):
    def gate(request):
        sent = request.headers.get("cookie", "").encode("latin-1").decode()
        return html() if sent == cookie else redirect("/gate", headers={"Set-Cookie": f"{cookie}; Path=/; HttpOnly"})

    assert check(other.add("/gate", gate), crawl={"render_mode": "never"}).reason is None


@pytest.mark.parametrize(
    ("header", "url", "is_sent"),
    [
        ("a=1", "https://www.shop.test/cart/x", True),
        ("a=1", "https://www.shop.test/", False),
        ("a=1; Path=/", "https://img.www.shop.test/", False),
        ("a=1; Path=/; Domain=shop.test", "https://img.shop.test/", True),
        ("a=1; Path=/; Domain=else.test", "https://else.test/", False),
        ("a=1; Path=/; Secure", "http://www.shop.test/", False),
        ("a=1; Path=/; Max-Age=0", "https://www.shop.test/", False),
        ("a=\udcff; Path=/", "https://www.shop.test/", False),
    ],
)
def test_a_cookie_goes_only_where_it_was_set_for(header, url, is_sent):
    (jar := Cookies()).keep("https://www.shop.test/cart/add", [header])

    assert jar.header(url) == "a=1" * is_sent


def test_the_sites_cookies_stay_with_its_port(site, scan, tmp_path):
    beside = Host(site.address)
    state = tmp_path / "state.json"
    state.write_text(json.dumps({"cookies": [{"name": "sid", "value": "s3cret", "domain": site.address}]}))
    page = html(links(beside.add("/plain"), site.add("/out", redirect(beside.add("/by-redirect")))))
    site.add("/", guarded(Answer(200, page.body, {"Set-Cookie": "more=s3cret"}), "sid=s3cret"))

    scan(site, crawl={"render_mode": "never", "browser": {"storage_state_path": str(state)}})
    beside.close()

    assert {"/plain", "/by-redirect"} <= set(beside.hits)
    assert "s3cret" not in str([request.headers for request in beside.requests])


@pytest.mark.parametrize(
    ("entry", "direct", "proxied"),
    [
        ("10.0.0.0/8", "10.2.3.4:8080", "11.0.0.1"),
        ("*.corp.example", "wiki.corp.example", "notcorp.example"),
        ("::1", "[::1]:8080", "[::2]"),
        ("a.test, .b.test", "www.b.test", "ab.test"),
    ],
)
def test_no_proxy_takes_ranges_and_wildcards(monkeypatch, entry, direct, proxied):
    monkeypatch.setenv("no_proxy", entry)
    credentials = Credentials(job_from({}), proxy="proxy.test:3128")

    assert credentials.proxy_for(f"http://{direct}/") is None
    assert credentials.proxy_for(f"http://{proxied}/") == "http://proxy.test:3128"


def test_a_contact_is_added_to_the_user_agent(site, scan, monkeypatch):
    monkeypatch.setenv("BLINK_CONTACT", "web@example.org")
    scan(site.add("/"))

    assert all(request.headers["user-agent"].endswith(") (+web@example.org)") for request in site.requests)
