"""A webmaster's whole job, in a browser."""

import threading

from playwright.sync_api import expect

from tests.support.chromium import in_chromium
from tests.support.serving import until
from tests.support.smtp import text_of
from tests.support.web import html, links


def test_from_an_empty_folder_to_a_link_mailed_assigned_and_fixed(serve, jobs_root, site, smtp, tmp_path):
    released = threading.Event()
    site.page("/", links("/prices", "/slow"))
    site.page("/prices", '<a href="/old-list">Price list</a>')
    site.add("/slow", lambda _: released.wait(60) and html())
    jobs_root.rmdir()
    server = serve(**smtp.variables)
    (views := tmp_path / "Seiten.csv").write_text("Page;Views\r\n/prices;1.234\r\n", encoding="utf-8-sig")

    def visit(page):
        page.goto(server.url())
        page.get_by_label("The site's address").fill(site.url().removeprefix("http://"))
        page.get_by_label("Send broken links to").fill("ada@example.org")
        page.get_by_role("button", name="Add and crawl").dblclick()
        expect(page.locator("#so-far")).to_contain_text("/old-list", timeout=15_000)
        released.set()
        assert "/old-list" in text_of(until(lambda: smtp.to("ada@example.org"))[0])

        page.get_by_role("link", name="Settings").click()
        page.get_by_label("Links to leave out").fill("/old-")
        expect(page.get_by_text("Covers 1 link, 1 of them broken.")).to_be_visible()
        page.get_by_label("Links to leave out").fill("")
        page.get_by_label("Page views").set_input_files(views)
        page.get_by_label("Time zone").fill("Mars")
        page.get_by_label("Name", exact=True).fill("The shop")
        page.keyboard.press("Enter")
        expect(page.get_by_label("Time zone")).to_be_focused()
        page.get_by_label("Time zone").fill("berlin")
        page.get_by_role("button", name="Save").click()
        expect(page.get_by_role("heading", name="The shop")).to_be_visible()
        expect(page.get_by_label("Name", exact=True)).to_have_value("The shop")

        page.get_by_role("link", name="Links", exact=True).click()
        expect(page.get_by_role("row").filter(has_text="/old-list")).to_contain_text("1,234")
        page.get_by_role("link", name="/old-list").click()
        page.get_by_label("Assign to").fill("bob@example.org")
        page.get_by_role("button", name="Assign").click()
        assert "/old-list" in text_of(until(lambda: smtp.to("bob@example.org"))[0])

        site.page("/prices", "The prices are on request.")
        page.get_by_role("link", name="Mine").click()
        page.get_by_role("link", name="/old-list").click()
        page.get_by_role("button", name="Retest").click()
        expect(page.get_by_text("No page holds this link any more.").first).to_be_visible()
        page.get_by_role("link", name="Links", exact=True).click()
        page.get_by_role("link", name="Fixed 1").click()
        expect(page.locator("td.third")).to_have_text(["/old-list"])

    [refused_time_zone] = in_chromium(visit)
    assert "400" in refused_time_zone
    assert len(list(jobs_root.glob("*.job.json"))) == 1
