"""Adding, changing and deleting jobs, and inviting users, on the dashboard and through the API."""

import html
import json
import re
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import quote

import pytest

from tests.support.serving import SIGN_IN, until
from tests.support.settings import API, PAGE, change, form_of, send
from tests.support.stores import SITE
from tests.support.web import links
from tests.web.conftest import AWAY

USERS = "/dashboard/admin/users"
WRITTEN = {
    "meta": {"name": "Café"},
    "target": {"base_url": "http://127.0.0.1:9/", "auth": {"basic_env": "SITE_LOGIN"}},
    "crawl": {"max_depth": 3},
    "notifications": {"destinations": [{"type": "webhook", "url_env": "HOOK"}]},
}


@pytest.fixture
def job_file(jobs_root):
    (path := jobs_root / "site.job.json").write_text(json.dumps(WRITTEN))
    return path


def test_a_save_changes_only_what_was_edited_and_is_recorded(job_file, serve):
    job_file.chmod(0o640)
    ada = serve("--no-scheduler", **SIGN_IN).user("ada@example.org", site="job_admin")
    ada.post(PAGE, **form_of(ada))
    assert job_file.read_text() == json.dumps(WRITTEN)

    typed = {
        "schedule.crawl.expression": "0 3 * * MON",
        "link_check.exclude": "/private/\r\n\r\n https://a.test/?p=1 ",
        "recipients": "Ada <ada@example.org>; bob@example.org",
    }
    assert ada.post(PAGE, **form_of(ada) | typed).status == 302
    assert json.loads(job_file.read_text()) == WRITTEN | {
        "schedule": {"crawl": {"expression": "0 3 * * MON", "mode": "cron"}},
        "link_check": {"exclude": ["/private/", r"https://a.test/\?p=1"]},
        "notifications": {
            "enabled": True,
            "destinations": [
                {"type": "webhook", "url_env": "HOOK", "enabled": False},
                {"type": "email", "to": ["ada@example.org", "bob@example.org"]},
            ],
        },
    }
    assert job_file.stat().st_mode & 0o777 == 0o640
    [recorded] = ada.json(f"{API}/changes")["changes"]
    assert (recorded["by"], recorded["via"]) == ("ada@example.org", "dashboard")
    assert recorded["settings"]["schedule.crawl.expression"] == {"old": "24h", "new": "0 3 * * MON"}
    assert change(ada, {"recipients": []})[1]["settings"]["recipients"] == []


def test_mistakes_stand_beside_their_fields_and_nothing_typed_is_lost(job_file, serve):
    server = serve("--no-scheduler")
    wrong = {"schedule.timezone": "Mars", "link_check.exclude": "(", "recipients": "ada", "meta.name": ""}
    page = server.post(PAGE, **form_of(server) | wrong | {"meta.description": "<b>kept"})
    assert page.status == 400
    assert set(re.findall(r'name="([\w.]+)"[^>]* aria-invalid', page.text)) == set(wrong)
    assert 'value="&lt;b&gt;kept"' in page.text
    assert json.loads(job_file.read_text()) == WRITTEN


def test_a_save_keeps_what_others_changed_and_names_a_clash(job_file, serve):
    server = serve("--no-scheduler")
    stale, version = form_of(server), server.json(API)["version"]
    with ThreadPoolExecutor(4) as threads:
        bodies = [{"version": version, "settings": {"meta.name": f"Theirs {n}"}} for n in range(4)]
        statuses = threads.map(lambda body: send(server.client(), API, body)[0], bodies)
    assert sorted(statuses) == [200, 409, 409, 409]
    page = server.post(PAGE, **stale | {"meta.name": "Mine", "meta.description": "Also mine"})
    assert (page.status, 'value="Mine"' in page.text, "changed this to Theirs" in page.text) == (409, True, True)
    assert "mine" not in job_file.read_text().lower()
    assert server.post(PAGE, **stale | {"meta.description": "Also mine"}).status == 302
    assert re.search('"Theirs .*"Also mine"', job_file.read_text(), re.DOTALL)


def test_a_job_admin_cannot_reach_beyond_the_listed_keys(job_file, serve):
    server = serve("--no-scheduler", **SIGN_IN)
    ada, admin = server.user("ada@example.org", site="job_admin"), server.user("root@example.org", admin=True)
    unlisted = {
        "target.auth.basic_env": "HOME",
        "target.allowed_domains": ["else.test"],
        "link_check.allow_addresses": ["127.0.0.0/8"],
        "traffic.file": "other.csv",
        "meta": {"job_id": "other"},
        "recipients": [{"type": "webhook"}],
        "meta.enabled": "no",
    }
    status, answer = change(ada, unlisted)
    assert (status, set(answer["mistakes"])) == (400, set(unlisted))
    moved = {"target.base_url": "http://127.0.0.2:9/"}
    assert [change(ada, each)[0] for each in (moved, {"target.follow_subdomains": True})] == [403, 403]
    ada.post(PAGE, **form_of(ada) | moved)
    assert json.loads(job_file.read_text()) == WRITTEN
    assert change(admin, moved)[1]["settings"].items() >= moved.items()


def test_an_exclusion_shows_what_it_would_cover(recorded, serve):
    recorded()
    server = serve("--no-scheduler")
    assert "exclude_host_of=" in server.get(f"/dashboard/results/site/link?url={AWAY}/old").text
    page = html.unescape(server.get(f"{PAGE}?exclude_host_of={AWAY}/old").text)
    assert r"^https?://away\.test/" in page
    assert "Covers 5 links, 2 of them broken." in page
    assert server.json(API)["settings"]["link_check.exclude"] == []
    docs, invalid = server.json(f"{API}/exclusions?pattern=/docs/&pattern={quote('(')}")["exclusions"]
    assert (docs["examples"], bool(invalid["error"])) == ([f"{SITE}/docs/a", f"{SITE}/docs/b"], True)


def test_a_site_is_added_and_an_exclusion_takes_effect(serve, site, jobs_root):
    site.page("/", links("/gone"))
    server = serve("--no-scheduler")
    for typed in ("not a site", "ftp://127.0.0.1/", "http://ada:secret@127.0.0.1/"):
        assert "aria-invalid" in server.post("/dashboard/admin/add-site", **{"target.base_url": typed}).text
    status, added = send(server, "/api/admin/jobs", {"settings": {"target.base_url": site.url()}})
    job = f"/api/results/jobs/{added['job_id']}"
    assert (status, send(server, "/api/admin/jobs", {"settings": {"target.base_url": site.url()}})[0]) == (201, 400)
    until(lambda: server.json(f"{job}/links")["total"] == 1)
    until(lambda: not any(task["runtime"]["running"] for task in server.json("/api/schedule")["tasks"]))
    body = {"version": added["version"], "settings": {"link_check.exclude": ["/gone"]}}
    version = send(server, f"{job}/settings", body)[1]["version"]
    until(lambda: server.json(f"{job}/links")["total"] == 0)

    assert send(server, f"{job}/settings/delete", {"version": added["version"]})[0] == 409
    assert send(server, f"{job}/settings/delete", {"version": version})[0] == 200
    assert (server.get(f"{job}/links").status, len(list(jobs_root.glob(".blink/deleted/*/*.job.json")))) == (404, 1)
    again = send(server, "/api/admin/jobs", {"settings": {"target.base_url": site.url(), "meta.enabled": False}})[1]
    assert again["job_id"] == f"{added['job_id']}-2"


@pytest.mark.parametrize(("encoding", "separator"), [("utf-8-sig", ";"), ("utf-16", "\t")])
def test_a_traffic_file_is_uploaded_as_a_spreadsheet_saves_it(recorded, serve, jobs_root, encoding, separator):
    recorded()
    server = serve("--no-scheduler")

    def upload(content, query=""):
        return send(server, f"{API}/traffic?version={server.json(API)['version']}{query}", content)

    status, answer = upload(b"no table here")
    assert (status, "/tmp" in answer["mistakes"]["traffic.file"]) == (400, False)
    rows = f"Page{separator}Views\r\n/docs/a{separator}4321\r\n" + f"/{'elsewhere' * 12}{separator}1\r\n" * 11_000
    assert upload(rows.encode(encoding))[0] == 200
    assert "4,321" in server.get("/dashboard/results/site/latest").text
    assert upload(b"", "&remove=1")[1]["has_traffic"] is False
    assert list(jobs_root.glob("data/site/traffic-*")) == []
    assert send(server, API, b" " * 1_000_001)[0] == 413


def test_an_admin_invites_a_user_and_sets_their_roles(job_file, serve, run_blink, jobs_root):
    server = serve("--no-scheduler", **SIGN_IN)
    admin = server.user("root@example.org", admin=True)
    assert admin.post(USERS, email="bob", role="").status == 400
    admin.post(USERS, email="Bob@example.org", role="watcher", job="site")
    token = re.search(rf"{server.url()}/auth/set-password\?token=(\w+)", admin.get(USERS).text)[1]
    bob = server.client()
    bob.post("/auth/set-password", token=token, password="a long enough password")
    assert [bob.get(path).status for path in ("/dashboard/results/site", PAGE, USERS)] == [200, 403, 403]

    def act(number, **fields):
        seen = re.search(r'name="seen" value="(\w+)"', admin.get(f"{USERS}/{number}").text)[1]
        return admin.post(f"{USERS}/{number}", **{"seen": seen} | fields).status

    act(2, action="save", **{"role:site": "job_admin"})
    assert bob.get(PAGE).status == 200
    assert act(2, action="disable", seen="stale") == 409
    act(2, action="disable")
    assert bob.get(PAGE).status == 302
    assert [act(1, action="save"), act(1, action="disable"), act(1, action="delete", confirmed=1)] == [302, 400, 400]
    assert admin.get(USERS).status == 200
    assert server.url("/auth/") in run_blink("user", "add", "eve@example.org", "--jobs-root", jobs_root).stdout
