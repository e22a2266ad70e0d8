"""Forms act once, on the state that their user saw, and say what they did."""

import json
import re
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import quote

from playwright.sync_api import expect

from blink.reports.wording import readable
from tests.support.chromium import in_chromium
from tests.support.serving import PASSWORD, SIGN_IN, until
from tests.support.web import links

PAGE, API = "/dashboard/results/site/alerts", "/api/results/jobs/site/alerts"
A, B, C = (f"https://else.test/{name}" for name in "abc")


def ticks(client):
    return re.findall(r'name="alert" value="([\w:]+)"', client.get(PAGE).text)


def test_a_form_that_is_sent_twice_acts_once(serve):
    ada = serve("--no-scheduler", **SIGN_IN).user("ada@example.org")
    with ThreadPoolExecutor(2) as threads:
        list(threads.map(lambda _: ada.post("/dashboard/account/tokens", name="ci", form_id="one"), range(2)))
    pages = [ada.get("/dashboard/account").text for _ in range(2)]
    assert [(page.count(">Revoke<"), 'id="token"' in page) for page in pages] == [(1, True), (1, False)]


def test_a_stale_list_takes_no_colleagues_alert(watched, serve):
    watched.breaks(A, B, C)
    server = serve("--no-scheduler", **SIGN_IN)
    ada, bob = server.user("ada@x.test", site="solver"), server.user("bob@x.test", site="solver")
    seen = ticks(bob)
    number, version = seen[0].split(":")
    ada.post(f"{PAGE}/{number}", action="claim", seen=version)
    bob.post(f"{PAGE}/{number}", action="claim", seen=version)
    assert f"Left 1 alert that changed meanwhile: {A} – Claimed by ada@x.test" in bob.get(PAGE).text
    bob.post(PAGE, action="resolve", alert=seen)
    assert "Resolved 2 alerts. Left 1 alert" in bob.get(PAGE).text
    assert sorted(watched.states().values()) == ["claimed", "resolved", "resolved"]


def test_all_of_a_long_list_is_acted_on_at_once(watched, serve):
    watched.breaks(A, *(f"{B}/{number}" for number in range(60)))
    server = serve("--no-scheduler")
    whole = re.search(r'name="all" value="(.+?)"', server.get(f"{PAGE}?q=test/b").text)[1]
    watched.breaks(A, *(f"{B}/{number}" for number in range(61)))
    server.post(PAGE, action="ignore", all=whole)
    assert [url for url, state in watched.states().items() if state != "ignored"] == [A, f"{B}/60"]


def test_lengths_and_who_acted(watched, serve):
    watched.breaks(A, B)
    server = serve("--no-scheduler")
    refused = ("x", "12h,"), ("0", "more than 0"), ("0 days", "more than 0")
    for length, said in (("2w", "on hold until"), ("12h", "on hold until"), ("365d", "90 days at most"), *refused):
        server.post(f"{PAGE}/1", action="on_hold", length=length)
        assert said in re.search(r'(?s)id="flash".*?</div>', server.get(PAGE).text)[0]
    body = json.dumps({"action": "claim", "ids": [1, 2, 9]})
    assert json.loads(server.call("POST", API, body, Content_Type="application/json").text)["unchanged"] == [9]
    assert '"api"' in json.dumps(server.json(f"{API}/2")["events"][-1])


def test_an_address_is_decoded_only_where_that_is_safe():
    assert readable("/caf%C3%A9/%E6%97%A5%E6%9C%AC") == "/café/日本"
    for kept in ("/a%2Fb%20c", "/%E2%80%AEfdp.exe", "/a%E2%88%95b", "/%E3%85%A4", "/%E9"):
        assert readable(kept) == kept


def crawled(server, jobs_root, site):
    (jobs_root / "site.job.json").write_text(json.dumps({"target": {"base_url": site.url()}}))
    ada = server.user("ada@example.org", password=PASSWORD, site="job_admin")
    ada.post("/dashboard/results/site/run")
    until(lambda: ada.json(API)["total"])
    return ada


def test_search_finds_text_pages_statuses_and_decoded_addresses(serve, jobs_root, site):
    site.page("/", links("/blog/post", "/café"))
    site.page("/blog/post", '<a href="/menu">Opening Hours</a>')
    site.page("/menu", status=410)
    ada = crawled(serve("--no-scheduler", **SIGN_IN), jobs_root, site)
    cafe, menu = site.url("/caf%C3%A9"), site.url("/menu")
    expected = {"CAFÉ": [cafe], "caf%C3%A9": [cafe], "404": [cafe], "4xx": [cafe, menu], "hours": [menu]}
    for search, found in (expected | {"/blog/": [menu], "5xx": []}).items():
        listed = ada.json(f"/api/results/jobs/site/links?q={quote(search)}")["links"]
        assert sorted(link["target_url"] for link in listed) == found, search
        assert sorted(alert["url"] for alert in ada.json(f"{API}?q={quote(search)}")["alerts"]) == found, search
    assert ">/café<" in ada.get(PAGE).text


def test_working_through_alerts_in_a_browser(serve, jobs_root, site):
    site.page("/", links(*(f"/gone-{number:02}" for number in range(30))))
    server = serve("--no-scheduler", **SIGN_IN)
    ada = crawled(server, jobs_root, site)

    def sign_in(page):
        page.get_by_label("Password").fill(PASSWORD)
        page.keyboard.press("Enter")

    def visit(page):
        page.goto(server.url(PAGE))
        page.get_by_label("E-mail").fill("ada@example.org")
        page.get_by_label("Password").fill("not the password")
        page.keyboard.press("Enter")
        expect(page.get_by_text("That did not work")).to_be_visible()
        sign_in(page)

        row = page.get_by_role("row").filter(has_text="/gone-20")
        row.get_by_role("button", name="Retest").click()
        expect(row).to_contain_text("Retested")
        assert page.evaluate("scrollY") > 0

        box = row.get_by_role("button", name="Resolve").bounding_box()
        page.mouse.click(box["x"] + 5, box["y"] + 5)
        expect(row).to_have_count(0)
        page.mouse.down(click_count=2)
        page.mouse.up(click_count=2)

        page.get_by_label("Select /gone-00").check()
        page.get_by_label("Select /gone-01").check()
        page.get_by_label("Note").fill("with the agency")
        site.page("/gone-02")
        page.get_by_role("row").filter(has_text="/gone-02").get_by_role("button", name="Retest").click()
        page.get_by_label("Note").focus()
        expect(page.locator("p").filter(has_text="/gone-02")).to_contain_text("fixed")
        expect(page.get_by_label("Note")).to_be_focused()

        page.context.clear_cookies()
        page.locator("#bulk").get_by_role("button", name="Hold").click()
        expect(page.get_by_text("Your session had ended")).to_be_visible()
        page.get_by_label("E-mail").fill("ada@example.org")
        sign_in(page)
        expect(page.get_by_label("Note")).to_have_value("with the agency")
        page.locator("#bulk").get_by_role("button", name="Hold").click()
        expect(page.get_by_text("Put 2 alerts on hold")).to_be_visible()

    assert in_chromium(visit) == []
    assert [ada.json(f"{API}?state={state}")["total"] for state in ("resolved", "on_hold")] == [2, 2]


def test_a_second_click_on_save_and_sign_in_signs_in_too(serve):
    server = serve("--no-scheduler", **SIGN_IN)
    admin, bob = server.user("root@example.org", admin=True), server.client()
    admin.post("/dashboard/admin/users", email="bob@example.org")
    token = re.search(r"token=(\w+)", admin.get("/dashboard/admin/users").text)[1]
    for _ in range(2):
        bob.cookies.pop("blink_session", None)  # a browser drops the first response
        assert bob.post("/auth/set-password", token=token, password=PASSWORD, form_id="one").status == 302
    assert bob.get("/dashboard/account").status == 200


def test_an_old_run_says_so_and_tags_are_shown(recorded, serve):
    recorded(meta={"tags": ["europe"]})
    server = serve("--no-scheduler")
    pages = [server.get(f"/dashboard/results/site/{path}").text for path in ("runs/1/pages", "runs/2/pages", "latest")]
    assert ["This is an old run" in page for page in pages] == [True, False, False]
    assert ">europe<" in server.get("/dashboard").text
