"""Settings as a team uses them: two admins, sections, people who leave, mail, and changes that must take effect."""

import html as markup
import json
import re
import threading

import pytest
from playwright.sync_api import expect

from blink.links.rules import LinkRules
from blink.web.exclusions import pattern_from
from tests.support.chromium import in_chromium
from tests.support.serving import PASSWORD, SIGN_IN, until
from tests.support.settings import API, PAGE, change, form_of, send
from tests.support.smtp import text_of
from tests.support.web import html, links

LINKS, MAIL, USERS = "/api/results/jobs/site/links", "/dashboard/admin/mail", "/dashboard/admin/users"


def broken(client):
    return sorted(link["target_url"].split("/", 3)[3] for link in client.json(LINKS)["links"])


def settle(server):
    def is_idle():
        return not any(t["runtime"]["running"] or t["runtime"]["queued"] for t in server.json("/api/schedule")["tasks"])

    until(is_idle)


@pytest.fixture
def job_for(jobs_root):
    def write(url, name="site", **settings):
        (jobs_root / f"{name}.job.json").write_text(json.dumps({"target": {"base_url": url}, **settings}))

    return write


def test_a_clash_and_a_new_sign_in_lose_nobodys_entries(serve, site, job_for):
    job_for(site.url(), meta={"tags": ["old"]})
    server = serve("--no-scheduler", **SIGN_IN)
    ada = server.user("ada@example.org", site="job_admin")
    cookie = server.user("bob@example.org", password=PASSWORD, site="job_admin").cookies["blink_session"]

    def visit(page):
        page.context.add_cookies([{"name": "blink_session", "value": cookie, "url": server.url()}])
        page.goto(server.url(PAGE))
        change(ada, {"meta.name": "Ada's", "meta.tags": ["old", "bees"], "link_check.external": False})
        page.get_by_label("Check links to other sites").dblclick()
        page.get_by_label("Name", exact=True).fill("Bob's")
        page.get_by_label("Tags").fill("honey")
        page.get_by_role("button", name="Save").click()
        expect(page.get_by_text("Meanwhile ada@example.org changed this to Ada's.")).to_be_visible()
        expect(page.get_by_label("Tags")).to_have_value("bees, honey")
        page.get_by_role("button", name="Save").click()
        expect(page.get_by_role("heading", name="Bob's")).to_be_visible()

        page.get_by_label("Description").fill("Typed late")
        page.get_by_label("How often to crawl").select_option(label="Every Monday at…")
        change(ada, {"schedule.timezone": "new york", "meta.tags": ["honey"]})
        page.context.clear_cookies()
        page.get_by_role("button", name="Save").click()
        page.get_by_label("E-mail").fill("bob@example.org")
        page.get_by_label("Password").fill(PASSWORD)
        page.keyboard.press("Enter")
        expect(page.get_by_label("Description")).to_have_value("Typed late")
        page.get_by_role("button", name="Save").click()
        expect(page.get_by_label("Time zone")).to_have_value("America/New_York")

    in_chromium(visit)
    assert (
        ada.json(API)["settings"].items()
        >= {
            "meta.name": "Bob's",
            "meta.description": "Typed late",
            "meta.tags": ["honey"],
            "link_check.external": False,
            "schedule.crawl.expression": "0 7 * * MON",
        }.items()
    )


def test_the_next_run_is_shown_before_a_schedule_is_saved(serve, site, job_for):
    job_for(site.url(), meta={"enabled": False})
    server = serve()
    picked = {"meta.enabled": "1", "schedule.crawl.expression.every": "MON", "schedule.timezone": "berlin"}
    page = server.post(PAGE, **form_of(server) | picked, preview=1).text
    assert "Next crawl: Monday" in page and "at 07:00 (Europe/Berlin)" in page
    assert "Next crawl" not in server.get(PAGE).text


def test_a_change_during_a_crawl_or_a_pause_is_applied_after_it(serve, site, job_for):
    released = threading.Event()
    site.page("/", links("/bücher/weg", "/a.PDF?v=1", "/a.pdf.html", "/slow"))
    site.add("/slow", lambda _: released.wait(60) and html())
    job_for(site.url())
    server = serve("--no-scheduler")
    server.post("/dashboard/results/site/run")
    until(lambda: site.hits["/slow"])
    server.post(PAGE, **form_of(server) | {"link_check.exclude": "/bücher/"})
    assert "When the running crawl has ended" in server.get(PAGE).text
    released.set()
    until(lambda: broken(server) == ["a.PDF?v=1", "a.pdf.html"])
    settle(server)

    change(server, {"meta.enabled": False})
    server.post(PAGE, **form_of(server) | {"link_check.exclude": "/bücher/\n*.pdf"})
    assert "when you resume it" in server.get(PAGE).text
    change(server, {"meta.enabled": True})
    until(lambda: broken(server) == ["a.pdf.html"])


@pytest.mark.parametrize(
    ("typed", "covered", "left"),
    [
        ("/old/*/print", "/old/1/2/print", "/old/print"),
        ("/my docs/", "/my%20docs/a", "/my-docs/a"),
        ("^/shop/", "/shop/a", "/a/shop/"),
        (r"/a.*\.zip$", "/ab.zip", "/ab.zip?x"),
    ],
)
def test_an_exclusion_means_what_it_seems_to(typed, covered, left):

    rules = LinkRules(exclude=(re.compile(pattern_from(typed)),))
    assert [bool(rules.excluded(f"https://a.test{path}")) for path in (covered, left)] == [True, False]


def test_a_family_is_in_one_list_at_a_time(serve, site, job_for):
    job_for(site.url())
    server = serve("--no-scheduler")
    for chosen in ("read", "drop"):
        server.post(f"{PAGE}/change", key=f"crawl.{chosen}_families", value="/shop?colour=*")
    saved = server.json(API)["settings"]
    assert (saved["crawl.read_families"], saved["crawl.drop_families"]) == ([], ["/shop?colour=*"])
    assert server.post(f"{PAGE}/change", key="traffic.file", value="/etc/passwd").status == 400


def test_traffic_of_another_site_replaces_nothing(recorded, serve):
    recorded()
    server = serve("--no-scheduler")

    def upload(content):
        return send(server, f"{API}/traffic?version={server.json(API)['version']}", content)[1]

    assert upload(b"Page,Views\n/docs/a,4321\n/docs/b,2\n/other,1\n")["matched_pages"] == 2
    assert "None of the rows" in upload(b"name,visitors\ngoogle.com,500\n")["mistakes"]["traffic.file"]
    assert "picture or a PDF" in upload(b"\x89PNG\r\n\x1a\n\xff")["mistakes"]["traffic.file"]
    assert "4,321" in server.get("/dashboard/results/site/latest").text


def test_the_alerts_and_sections_of_someone_who_leaves_go_to_another(serve, site, job_for, run_blink, jobs_root):
    site.page("/", links("/blog/"))
    site.page("/blog/", links("/gone"))
    job_for(site.url())
    server = serve("--no-scheduler", **SIGN_IN)
    admin = server.user("root@example.org", admin=True)
    ada, bob = (server.user(f"{name}@example.org", site="solver") for name in ("ada", "bob"))
    admin.post("/dashboard/results/site/run")
    until(lambda: broken(admin))
    section = {"assign.1.path": "blog/", "assign.1.to": "nobody@example.org"}
    assert "is not a user with the solver role" in admin.post(PAGE, **form_of(admin) | section).text
    admin.post(PAGE, **form_of(admin) | section | {"assign.1.to": "ada@example.org"})

    def holders():
        owned = [len(each.json("/api/alerts/mine")["alerts"]) for each in (admin, bob)]
        return owned, admin.json(API)["settings"]["editing.assign"]

    until(lambda: ada.json("/api/alerts/mine")["alerts"])
    form = form_of(admin, f"{USERS}/2", "form:has([name=shown])")
    admin.post(f"{USERS}/2", **form | {"action": "save", "role:site": "watcher", "heir": "bob@example.org"})
    assert "their 1 alert and 1 section went to bob@example.org" in admin.get(USERS).text
    assert holders() == ([0, 1], [{"path": "/blog/", "to": "bob@example.org"}])
    said = run_blink("user", "clear-job-role", "bob@example.org", "site", "--jobs-root", jobs_root).stdout
    assert "went to root@example.org" in said
    assert holders() == ([1, 0], [{"path": "/blog/", "to": "root@example.org"}])


def test_two_admins_set_the_roles_of_one_user_among_many_sites(serve, job_for):
    for number in range(210):
        job_for(f"https://{number}.test", f"s{number}")
    server = serve("--no-scheduler", **SIGN_IN)
    admin, _ = server.user("root@example.org", admin=True), server.user("ada@example.org")
    form = form_of(admin, f"{USERS}/2", "form:has([name=shown])") | {"action": "save"}
    roles = ({"role:s1": "solver"}, {"role:s2": "watcher"}, {"role:s1": "watcher"})
    assert [admin.post(f"{USERS}/2", **form | role).status for role in roles] == [302, 302, 409]
    form = form_of(admin, f"{USERS}/2", "form:has([name=shown])")
    assert (form["role:s1"], form["role:s2"]) == ("solver", "watcher")


def test_mail_is_set_up_tested_and_links_back(serve, site, job_for, smtp, monkeypatch, jobs_root):
    for name in smtp.variables:
        monkeypatch.delenv(name)
    site.page("/", links("/gone"))
    job_for(site.url())
    server = serve("--no-scheduler", SSL_CERT_FILE=smtp.variables["SSL_CERT_FILE"])
    assert "you set up mail" in server.get(PAGE).text
    account = {key: smtp.variables[f"BLINK_SMTP_{key.upper()}"] for key in ("host", "port", "user", "password")}
    server.post(MAIL, **form_of(server, MAIL, "#mail") | account | {"password": "wrong"})
    assert "Not sent" in server.post(f"{MAIL}/test", to="ada@example.org").text
    server.post(MAIL, **form_of(server, MAIL, "#mail") | account)
    assert server.post(f"{MAIL}/test", to="ada@example.org").status == 302
    assert "sesame" not in server.get(MAIL).text
    assert (jobs_root / ".blink/mail.json").stat().st_mode & 0o077 == 0
    assert "Give the password" in server.post(MAIL, **form_of(server, MAIL, "#mail") | {"host": "127.0.0.2"}).text

    smtp.refused["typo@example.org"] = "550 No such user"
    change(server, {"recipients": ["typo@example.org", "web@example.org"]})
    page = " ".join(markup.unescape(server.post(f"{PAGE}/test-message").text).split())
    assert page.index("typo@example.org <") < page.index("No such user") < page.index("web@example.org <")
    server.post("/dashboard/results/site/run")
    mail = until(lambda: [mail for mail in smtp.to("web@example.org") if "/gone" in text_of(mail)])[0]
    assert server.url("/dashboard/results/site") in text_of(mail)
    until(lambda: "No such user" in server.get(PAGE).text)
