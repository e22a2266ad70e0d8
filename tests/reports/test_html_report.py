"""The HTML report of a real scan, in a browser."""

from playwright.sync_api import expect

from tests.support.chromium import in_chromium
from tests.support.web import links


def test_the_filter_knows_every_page_and_outlasts_back(site, run_blink, tmp_path):
    pages = [f"/page-{number:02}" for number in range(25)]
    for path in pages:
        site.page(path, links("/gone-everywhere"))
    site.page("/", links(*pages, "/gone-once"))
    run_blink("scan", site.url(), "--output", report := tmp_path / "links.html")

    def visit(page):
        page.set_viewport_size({"width": 360, "height": 700})
        page.goto(report.as_uri())
        shown, gone = page.locator("tbody tr:visible td:nth-child(3) > a"), site.url("/gone-everywhere")
        page.get_by_role("button", name="Found in").click()
        expect(shown).to_have_text([site.url("/gone-once"), gone])
        assert page.locator("table").bounding_box()["width"] <= 360
        page.fill("#search", "page-24")
        expect(page.get_by_text(f"Also in {site.url('/page-24')}")).to_be_visible()
        page.get_by_role("link", name=site.url("/page-00")).click()
        page.go_back()
        expect(shown).to_have_text([gone])
        page.reload()
        page.fill("#search", "GÖNE")
        expect(shown).to_have_text([site.url("/gone-once"), gone])
        expect(page.get_by_text("26 pages, ")).to_be_visible()  # and not the two addresses that failed

    assert [error for error in in_chromium(visit) if "404" not in error] == []  # the site has no icon
