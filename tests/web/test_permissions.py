"""Who may call each route."""

import json
import re

import pytest

from blink.store.server.users import Role
from tests.support.serving import SIGN_IN
from tests.support.stores import SITE

OPEN = re.compile(r"/$|/health$|/static/|/auth/|/shared/|/notifications/slack/")


def every_route():
    """With a path that names the job `site`."""
    from blink.web.app import ROUTES

    values = {"job_id": "site", "shown": "crawls", "name": "render-1.png"}
    return [
        (route, re.sub(r"<(?:[^>]*:)?(\w+)>", lambda found: values.get(found[1], "1"), route.path)) for route in ROUTES
    ]


def test_the_whole_route_table_as_a_stranger_and_as_a_user_of_another_job(recorded, serve, jobs_root):
    recorded(meta={"name": "Secret project"})
    (jobs_root / "other.job.json").write_text(json.dumps({"target": {"base_url": "https://other.test"}}))
    (jobs_root / "secret.job.json").write_text("{")
    server = serve("--no-scheduler", **SIGN_IN)
    outsider, watcher = server.user("out@example.org", other="job_admin"), server.user("w@example.org", site="watcher")
    admin = server.user("admin@example.org", admin=True)
    for route, path in every_route():
        if OPEN.match(path):
            assert not re.search("(?i)secret project", server.call(route.method, path).text)
            continue

        def ask(client, route=route, path=path):
            return client.get(path) if route.method == "GET" else client.post(path)

        stranger = ask(server)
        if path.startswith("/dashboard"):
            assert (stranger.status, stranger.headers["Location"][:11]) == (302, "/auth/login"), path
        else:
            assert (stranger.status, json.loads(stranger.text)["error"]) == (401, "authentication_required"), path
        response = ask(outsider)
        assert (response.status == 403) == ("/site" in path or "/admin/" in path), path
        assert not re.search(rf'(?i)secret|{SITE}|"site"|results/site', response.text), path
        if isinstance(route.access, Role):
            assert (ask(watcher).status == 403) == (route.method == "POST" or "/settings" in path), path
        if route.method == "POST":
            assert admin.post(path, csrf_token="wrong").status == 403, path
    assert outsider.get("/dashboard/results/no-such-job").status == 403
    assert admin.get("/dashboard/results/no-such-job").status == 404
    assert "script-src 'self'" in admin.get("/dashboard").headers["Content-Security-Policy"]


FROM_AFAR = [{"Host": "rebound.example"}, {"Host": "127.0.0.1.example"}, {"X_Forwarded_For": "127.0.0.1"}]


def test_with_no_sign_in_only_local_requests_are_served(serve):
    server = serve("--no-scheduler")
    for host in ("localhost:8080", "127.0.0.1", "[::1]:8080"):
        assert server.get("/dashboard", Host=host).status == 200
    for headers in FROM_AFAR:
        for route, path in every_route():
            if not OPEN.match(path):
                assert server.call(route.method, path, **headers).status == 403, path
        assert server.get("/health", **headers).status == 200
    assert "/evil" not in server.get("/", X_Forwarded_Prefix="/evil").headers["Location"]
    assert server.stop() == 0


def test_a_malformed_request_is_refused_without_a_traceback(serve):
    server = serve("--no-scheduler")
    assert [server.get("/health", Host=host).status for host in ("a..b", "\xff")] == [400, 400]
    assert [server.get(path).status for path in ("/%ff", "/auth/login?" + "a=1&" * 300, "/dashboard/")] == [
        400,
        400,
        200,
    ]


def test_a_public_dashboard_is_read_only_from_afar(serve, jobs_root, site):
    site.page("/")
    (jobs_root / "site.job.json").write_text(json.dumps({"target": {"base_url": site.url()}}))
    server, start = serve("--no-scheduler", "--public-dashboard"), "/api/results/jobs/site/runs"
    visitor = server.client(Host="blink.example")
    assert "Run now" not in visitor.get("/dashboard/results/site").text
    assert visitor.get(start).status == 200
    assert visitor.post(start).status == 403
    assert server.call("POST", start, Content_Type="text/plain").status == 403
    assert server.call("POST", start, Content_Type="application/json", Sec_Fetch_Site="cross-site").status == 403
    assert server.call("POST", start, Content_Type="application/json").status == 202


@pytest.mark.parametrize(
    ("flags", "variables", "said"),
    [
        ((), {"BLINK_AUTH_PASSWORD": "1"}, "BLINK_SESSION_SECRET"),
        ((), {"BLINK_AUTH_PASSWORD": "ture"}, "must be 1, true"),
        ((), {**SIGN_IN, "BLINK_AUTH_GOOGLE": "on"}, "BLINK_GOOGLE_CLIENT_ID"),
        (("--base-path", "/a b"), {}, "a base path looks like"),
        (("--trusted-proxy", "nginx"), {}, "an address or a range"),
        (("--env-file", "missing.env"), {}, "cannot read it"),
    ],
)
def test_a_bad_setting_stops_the_start(run_blink, jobs_root, flags, variables, said):
    ended = run_blink("serve", "--port", 0, "--jobs-root", jobs_root, *flags, **variables)
    assert (ended.returncode, said in ended.stderr, "Traceback" in ended.stderr) == (2, True, False)
