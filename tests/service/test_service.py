"""`blink service`, as its clients see it."""

import http.client
import json
import re
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import jsonschema
import pytest
from joserfc import jwt
from joserfc.jwk import ECKey, RSAKey
from playwright.sync_api import expect

from blink.links.verdicts import Reason
from blink.service.settings import read_settings
from blink.service.tokens import Tokens
from tests.support.chromium import in_chromium
from tests.support.scanning import command_environment
from tests.support.web import Answer, file, hang, html, redirect

LOOPBACK = ("--allow-address", "127.0.0.0/8", "--render", "never")


class Client:
    def __init__(self, port):
        self.port = port

    def connect(self):
        return closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=30))

    def call(self, path, body=None, method=None, **headers):
        with self.connect() as connection:
            named = {name.replace("_", "-"): value for name, value in headers.items()}
            connection.request(method or ("GET" if body is None else "POST"), path, body, named)
            response = connection.getresponse()
            response.text = response.read().decode()
            return response

    def get(self, path):
        return json.loads(self.call(path).text)

    def check(self, *urls):
        results = json.loads(self.call("/checkUrls", batch(*urls)).text)["urls"]
        return sorted(results, key=lambda result: int(result["context"]))


def batch(*urls):
    return json.dumps({"urls": [{"url": url, "context": str(number)} for number, url in enumerate(urls)]})


def until(condition):
    deadline = time.monotonic() + 20
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.fixture
def service(tmp_path):
    started = []

    def start(*flags, **variables):
        command = [sys.executable, "-m", "blink", "service", "-s", "-a", "127.0.0.1:0", *map(str, flags)]
        environment = command_environment(tmp_path, HOME=str(tmp_path), **variables)
        started.append(subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=environment))
        line = started[-1].stderr.readline()
        assert "Checking links at" in line, line + started[-1].stderr.read()
        return Client(int(re.search(r":(\d+)/", line)[1]))

    yield start
    for process in started:
        process.terminate()
        assert (process.communicate(timeout=20)[1], process.returncode) == ("", 0)


def test_each_verdict_in_the_protocols_words(web, site, service):
    site.page("/login", '<input type="password">')
    closed = web.host()
    closed.close()
    expected = {
        site.add("/"): ("ok", 200, "ok", None),
        site.url("/lost"): ("broken", 404, "broken", "not_found"),
        site.url("/#nope"): ("broken", 200, "broken", "missing_fragment"),
        site.add("/team", redirect("/login")): ("ok", 200, "unverified", "login_required"),
        site.add("/wall", Answer(403)): ("skipped", 403, "unverified", "forbidden"),
        site.add("/loop", redirect("/loop")): ("broken", 528, "broken", "redirect_loop"),
        web.host().add("/", hang): ("broken", 502, "unverified", "timeout"),
        closed.url(): ("broken", 528, "broken", "connection_failed"),
        "no scheme": ("broken", 528, "broken", "invalid_url"),
        "": ("broken", 528, "broken", "invalid_url"),
        "file:///etc/passwd": ("skipped", 528, "skipped", "unsupported_scheme"),
        "http://WIKI.corp.test:81/": ("skipped", 528, "skipped", "excluded"),
        site.add("/in", redirect("http://a.corp.test/")): ("skipped", 528, "skipped", "excluded"),
    }
    client = service(*LOOPBACK, "--timeoutSeconds", "1", "-b", "*.{corp,lan}.test")

    results = client.check(*expected)

    assert {r["url"]: (r["status"], r["http_status"], r["verdict"], r["reason"]) for r in results} == expected
    assert results[1]["error"] == f"404 status on url '{site.url('/lost')}'"
    schema = client.get("/openapi.json")["components"]["schemas"]["Result"]
    for result in results:
        jsonschema.validate(result, schema)
    assert client.get("/stats/domains")["DomainStats"][site.address]["BrokenBecause"]["404"] == 1


def test_private_addresses_are_refused_by_default(site, service):
    [result] = service().check(site.add("/"))

    assert (result["status"], site.requests) == ("skipped", [])
    assert "allowedPrivateTargets" in result["error"]


def test_one_request_serves_duplicates_callers_at_once_and_the_cache(site, service):
    url = site.add("/", Answer(delay=0.5))
    client = service(*LOOPBACK)

    with ThreadPoolExecutor() as pool:
        responses = list(pool.map(lambda _: client.check(url, f" {url} "), range(4)))
    [cached] = client.check(url)

    assert [result["url"] for result in responses[0]] == [url, f" {url} "]
    assert (site.hits["/"], cached["elapsed_ms"]) == (1, responses[0][0]["elapsed_ms"])
    assert client.get("/stats").items() >= {"IncomingRequests": 5, "OutgoingRequests": 1, "LinkChecksOk": 1}.items()


def test_failures_are_kept_for_their_own_time(site, service):
    client = service(*LOOPBACK, LCS_RETRYFAILEDAFTER="200ms")
    client.check(site.add("/"), site.url("/later"))
    site.add("/later")
    time.sleep(0.3)

    assert [result["status"] for result in client.check(site.url("/"), site.url("/later"))] == ["ok", "ok"]
    assert site.hits["/"] == 1


def test_the_cache_is_bounded(site, service):
    site.fallback = html()
    client = service(*LOOPBACK, "--cacheMaxSize", "3000")

    for number in [*range(10), 0, 9]:
        client.check(site.url(f"/{number}"))

    assert (site.hits["/0"], site.hits["/9"]) == (2, 1)


def test_a_stream_sends_each_result_at_once_and_a_caller_who_leaves_leaves_no_work(site, other, service):
    other.fallback = hang
    client = service(*LOOPBACK)
    with client.connect() as connection:
        connection.request("POST", "/checkUrls/stream", batch(*(other.url(f"/{n}") for n in range(50)), site.add("/")))
        with connection.getresponse() as response:
            assert json.loads(response.readline())["url"] == site.url("/")
            until(lambda: other.open)

    until(lambda: client.get("/stats")["LinkChecksDropped"] == 50 and not other.open)
    assert len(other.requests) <= 10


def test_bad_requests_are_refused_with_their_cause(service):
    client = service("-m", "2", "--maxRequestBytes", "200000")
    refusals = {
        "{": (400, "Could not parse json"),
        "[" * 100_000: (400, "Could not parse json"),
        "[]": (400, "Could not parse json"),
        '{"urls": [{"url": 1}]}': (400, "Could not parse json"),
        '{"urls": "x"}': (400, "Could not parse json"),
        "{}": (400, "No URLs in request body"),
        batch("a", "b", "c"): (413, "Number of URLs in request limit exceeded"),
        " " * 5_000_000: (413, "The request body is larger"),
    }

    for body, (status, text) in refusals.items():
        response = client.call("/checkUrls", body, Content_Type="multipart/form-data")
        assert (response.status, response.text[: len(text)]) == (status, text)
    assert client.call("/checkUrls", iter([b" " * 100_000] * 5)).status == 413
    assert [client.call(path).status for path in ("/checkUrls", "/nope", "/livez", "/readyz", "/")] == [
        404,
        404,
        200,
        200,
        200,
    ]


def test_an_announced_giant_is_refused_before_it_is_sent(service):
    with socket.create_connection(("127.0.0.1", service().port)) as wire:
        wire.sendall(b"POST /checkUrls HTTP/1.1\r\nHost: a\r\nContent-Length: 99999999999\r\n\r\n")

        assert wire.recv(100).startswith(b"HTTP/1.1 413")


def test_the_rate_limit_believes_only_a_trusted_proxy(service):
    def statuses(client):
        return [client.call("/checkUrls", batch("a"), X_Forwarded_For=f"192.0.2.{n}").status for n in range(3)]

    assert statuses(service("--IPRateLimit", "2-h")) == [200, 200, 429]
    assert statuses(service("--IPRateLimit", "2-h", "--trusted-proxy", "127.0.0.1")) == [200, 200, 200]


def test_cors(service):
    client = service(LCS_CORSORIGINS="http://a.test http://b.test")

    preflight = client.call("/checkUrls", method="OPTIONS", Origin="http://b.test")

    assert (preflight.status, preflight.getheader("Access-Control-Allow-Origin")) == (204, "http://b.test")
    assert "Content-Type" in preflight.getheader("Access-Control-Allow-Headers")
    origins = ("http://a.test", "http://c.test", f"http://127.0.0.1:{client.port}")
    assert [client.call("/version", Origin=origin).status for origin in origins] == [200, 403, 200]


@pytest.mark.parametrize(
    ("flags", "claims", "is_accepted"),
    [
        ({}, {"iss": "any"}, True),
        ({}, {"aud": "billing"}, False),
        ({"jwtAudience": "links"}, {"aud": "links"}, True),
        ({"jwtAudience": "links"}, {"aud": ["billing", "links"]}, True),
        ({"jwtAudience": "links"}, {"aud": "links-admin"}, False),
        ({"jwtAudience": "links"}, {}, False),
        ({"jwtIssuer": "https://sso.test"}, {"iss": "https://sso.test"}, True),
        ({"jwtIssuer": "https://sso.test"}, {"iss": "https://else.test"}, False),
        ({"jwtIssuer": "https://sso.test"}, {}, False),
    ],
)
def test_a_token_must_be_meant_for_the_service(tmp_path, flags, claims, is_accepted):
    (tmp_path / "public.pem").write_bytes((key := ECKey.generate_key("P-256")).as_pem(private=False))
    tokens = Tokens(read_settings(None, {"pubKeyFile": f"{tmp_path}/public.pem", "signingAlgorithm": "ES256", **flags}))
    token = jwt.encode({"alg": "ES256"}, {"exp": int(time.time()) + 600, **claims}, key)

    assert tokens.accepts(f"Bearer {token}") == is_accepted


@pytest.mark.parametrize("source", ["file", "key set"])
def test_tokens(site, service, tmp_path, source):
    key, stranger = (RSAKey.generate_key(2048, {"kid": "one"}) for _ in range(2))
    (tmp_path / "public.pem").write_bytes(key.as_pem(private=False))
    keys = site.add("/keys", file("application/json", json.dumps({"keys": [key.as_dict(private=False)]})))
    where = ("--pubKeyFile", tmp_path / "public.pem") if source == "file" else ("--jwksUrl", keys)
    client = service("--useJWTValidation", *where)

    def status(signer, **claims):
        token = jwt.encode({"alg": "RS384", "kid": "one"}, claims, signer, ["RS384"])
        return client.call("/stats", Authorization=f"Bearer {token}").status

    soon = int(time.time()) + 600
    assert [status(key, exp=soon), status(key, exp=1), status(key), status(stranger, exp=soon)] == [200, 401, 401, 401]
    assert json.loads(client.call("/checkUrls", batch("a")).text)["code"] == 401
    assert client.call("/livez").status == 200


def test_body_patterns_and_tracing_from_the_file(site, service, tmp_path):
    (tmp_path / ".link-checker-service.toml").write_text(
        "\ufeffSearchForBodyPatterns = true\r\n[HTTPClient]\nenableRequestTracing = true\nuserAgent = 'mine/1'\n"
        "[[bodyPatterns]]\nname = 'bees'\nregex = '[[:alpha:]]+ bees'\n"
        "[[bodyPatterns]]\nname = 'lost'\nregex = 'Not Found'"
    )

    found, lost = service(*LOOPBACK).check(site.add("/"), site.url("/lost"))

    assert (found["body_patterns_found"], lost["body_patterns_found"]) == (["bees"], ["lost"])
    assert (found["remote_addr"], site.requests[0].headers["user-agent"]) == (f"{site.address}:{site.port}", "mine/1")


def test_plugins_are_tried_in_turn(web, site, service):
    first, second = web.host(), web.host()
    second.add(site.url("/only-by-pac"))
    script = f"function FindProxyForURL(url, host) {{ return 'PROXY {second.address}:{second.port}; DIRECT' }}"
    plugins = "urlcheck,urlcheck-noproxy,urlcheck-pac"
    client = service(
        *LOOPBACK, "-p", plugins, "--proxy", first.url(), "--pacScriptURL", web.host().add("/", Answer(200, script))
    )

    direct, by_pac = client.check(site.add("/direct"), site.url("/only-by-pac"))

    assert [step["code"] for step in direct["check_trace"]] == [404, 200]
    assert [(step["name"], step["code"]) for step in by_pac["check_trace"]][1:] == [
        ("urlcheck-noproxy", 404),
        ("urlcheck-pac", 200),
    ]


def test_check_prints_one_result(site, run_blink):
    done = run_blink("service", "check", site.url("/lost"), *LOOPBACK)

    assert (done.returncode, json.loads(done.stdout)["Status"], json.loads(done.stdout)["Code"]) == (0, "Broken", 404)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--IPRateLimit", "fast"], "IPRateLimit: expected"),
        (["--retryFailedAfter", "soon"], "--retryFailedAfter: expected a duration"),
        (["-b", "[a"], "not a valid glob"),
        (["-p", "urlcheck-pac"], "needs pacScriptURL"),
        (["--useJWTValidation"], "cannot read public.cer"),
        (["--config", "typo.toml"], "Did you mean corsOrigins?"),
        (["-a", "127.0.0.1:99999"], "cannot listen"),
    ],
)
def test_a_bad_setting_stops_the_start(run_blink, flags, message):
    (run_blink.folder / "typo.toml").write_text("corsOrigin = []")

    done = run_blink("service", *flags)

    assert (done.returncode, message in done.stderr, "Traceback" in done.stderr) == (2, True, False)


def test_an_action_link_is_not_requested_unless_it_is_allowed(service, site):
    client = service(*LOOPBACK, "--allow-action", "*/2/delete")

    results = client.check(site.add("/item/1/delete"), site.add("/item/2/delete"))

    assert ([result["reason"] for result in results], list(site.hits)) == (["action_link", None], ["/item/2/delete"])


def test_a_secret_comes_back_only_in_the_callers_own_url(site, service):
    client = service(*LOOPBACK)
    good, bad = site.add("/?token=hunter2"), site.url("/?token=hunter2b").replace("://", "://ann:hunter2@")

    results = client.check(good, bad)

    assert [(result.pop("url"), result["status"]) for result in results] == [(good, "ok"), (bad, "broken")]
    assert "hunter2" not in str([results, client.get("/stats"), client.get("/stats/domains")])


def test_the_page_shows_the_age_of_a_cached_result(site, service):
    port, url = service("--allow-address", site.address).port, site.page("/")

    def visit(page):
        page.goto(f"http://127.0.0.1:{port}/")
        page.locator("#urls").fill(url)
        page.get_by_role("button", name="Check").click()
        expect(page.locator("td").last).to_have_text("just now")
        page.wait_for_timeout(3000)
        page.get_by_role("button", name="Check").click()
        expect(page.locator("td").last).to_have_text(re.compile(r"\d+ s ago \(cached\)"))

    assert (in_chromium(visit), site.hits["/"]) == ([], 1)


def test_the_page_finds_links_in_any_text_and_says_why(site, other, service):
    port = service(*LOOPBACK).port
    a, b, c, d, e = (site.page(f"/{name}") for name in "abcde")
    other.page("/login", '<form><input type="password"></form>', title="Sign in")
    members = other.add("/members", redirect("/login"))
    text = f"Hello,\n[one]({a}), '{b}'\n<p><a href='{c}'>three</a></p>\n\n{d},{e}, {members}."

    def visit(page):
        page.goto(f"http://127.0.0.1:{port}/")
        page.locator("#urls").fill(text)
        page.get_by_role("button", name="Check").click()
        expect(page.locator("#progress")).to_have_text("6 of 6 checked, 0 broken")
        assert sorted(page.locator("td:nth-child(2)").all_inner_texts()) == [a, b, c, d, e, members]
        expect(page.get_by_role("row").filter(has_text=members)).to_contain_text(Reason.LOGIN_REQUIRED.sentence)

    assert in_chromium(visit) == []


def test_the_page_accounts_for_each_line_and_checks_again_without_the_cache(site, service):
    port, ok, dying = service(*LOOPBACK).port, site.page("/ok"), site.page("/wiki/Apple_Inc.")

    def visit(page):
        page.set_viewport_size({"width": 360, "height": 700})
        page.goto(f"http://127.0.0.1:{port}/")
        page.locator("#urls").fill(f"My links\n{dying}\n{ok},Home\nhtp://{site.address}/nope")
        page.get_by_role("button", name="Check").click()
        expect(page.locator("#progress")).to_have_text("2 of 2 checked, 0 broken, 1 not understood")
        assert sorted(page.locator("td:nth-child(2)").all_inner_texts()) == [f"htp://{site.address}/nope", ok, dying]
        expect(page.locator("details")).to_contain_text("Line 1, “My links”: It has no link.")
        assert page.locator("td:nth-child(2)").first.bounding_box()["width"] > 300

        site.page("/wiki/Apple_Inc.", status=404)
        for button in ("Request all again", "Check"):
            page.get_by_role("button", name=button).click()
            expect(page.locator("#progress")).to_contain_text("2 of 2 checked, 1 broken")
        expect(page.get_by_role("row").filter(has_text=dying)).to_contain_text(Reason.NOT_FOUND.sentence)

    assert in_chromium(visit) == []
