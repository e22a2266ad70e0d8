"""The report for someone who does not sign in."""

import json
import re
from datetime import UTC, date, datetime, timedelta
from io import BytesIO
from zoneinfo import ZoneInfo

import pytest
from PIL import Image
from playwright.sync_api import expect
from pypdf import PdfReader

from blink.alerts.report_mail import next_mail_after
from blink.download.browser.programs import chromium_on_path
from blink.errors import BlinkError, Refusal
from blink.reports.periodic.content import period_report
from blink.reports.periodic.period import period_named
from blink.reports.periodic.render import overview, render
from blink.reports.periodic.team import Team, logo_from
from blink.store.periodic_reports import ReportSettings, save_report_settings
from blink.util.clock import now
from tests.support.chromium import in_chromium
from tests.support.serving import SIGN_IN, until
from tests.support.settings import form_of
from tests.support.smtp import text_of
from tests.support.web import Answer

PAGE, TEAM = "/dashboard/results/site/report", "/dashboard/admin/team"
needs_chromium = pytest.mark.skipif(not chromium_on_path(), reason="Chromium is not installed")


def report_of(monitor, name="last-30-days"):
    with monitor.store.read() as db:
        return period_report(monitor.job, db, period_named(monitor.job, name))


def written(monitor):
    return render("article.html", report_of(monitor), Team())


def picture(size=(1200, 300)):
    Image.new("RGB", size, "teal").save(content := BytesIO(), "PNG")
    return content.getvalue()


@pytest.fixture
def worked(monitor, clock):
    """Four links were broken 40 days ago, and two broke since. Two are fixed, one excluded, one ignored."""

    def crawl(days_ago, *dead):
        clock.error = -timedelta(days=days_ago)
        monitor.site.pages = {"/": ["/news"], "/news": ["/", *dead]}
        monitor.crawl()

    crawl(40, "/old", "/mended", "/meant", "/archive/x")
    crawl(20, "/old", "/meant", "/archive/x", "/brief")
    crawl(18, "/old", "/meant", "/archive/x")
    monitor.configure(link_check={"exclude": ["/archive/"]})
    crawl(0, "/old", "/meant", "/archive/x", "/new")
    monitor.act("ignore", monitor.site.url("/meant"))
    monitor.act("claim", monitor.site.url("/old"))
    return monitor


def test_the_figures_add_up_and_outlast_a_purge(either_database, worked):
    for has_runs in (True, False):
        report = report_of(worked)
        figures = report.at_start, report.found, report.fixed, report.excluded, report.left, report.ignored
        assert (figures, report.lacks_runs) == ((3, 2, 2, 1, 2, 1), not has_runs)
        assert report.coverage[:3] == (2, 4, 2)
        assert [count for _, count in report.trend] == [3] * 11 + [2] * 19
        fixed = {worked.path_of(link.url): round(link.fixed_after / timedelta(days=1)) for link in report.fixed_links}
        assert (fixed, overview(report)[-1]) == ({"/brief": 2, "/mended": 20}, "A fix typically took 11 days.")
        assert [worked.path_of(link.url) for link in report.left_links] == ["/old", "/new"]
        assert (
            worked.run("jobs purge", "--task-type", "crawl", "--run-id", 3, "--and-older", "--yes")[0] == 0
            or not has_runs
        )
    assert "Ann" not in written(worked) and "/meant" not in written(worked)


def test_an_earlier_period_is_told_as_it_ended(worked):
    def days(first, last):
        return report_of(worked, f"{now().date() - timedelta(first)}..{now().date() - timedelta(last)}")

    report = days(45, 19)
    assert (report.at_start, report.trend[0][1], report.days_checked, report.coverage.pages) == (None, None, 2, 2)
    assert overview(report) == [
        "3 links were broken at the end of the period.",
        "4 links were found broken, and 1 was fixed.",
        "A fix typically took 20 days.",
    ]
    assert {link.fixed_after for link in report.left_links} == {None}
    assert "was not checked in this period" in overview(days(10, 5))[-1]
    assert overview(days(60, 50))[0] == "There are no results for this period."


def test_a_site_that_is_down_or_unread_is_not_called_clean(monitor):
    monitor.site.pages = {"/": []}
    for answer, said in [(503, "no results"), (0, "No link is broken"), (503, "No link is known to be broken")]:
        monitor.site.fail(Answer(answer) if answer else None)
        monitor.crawl()
        assert said in overview(report_of(monitor))[0]


def test_no_secret_and_no_private_page_is_named(monitor, monkeypatch):
    draft, signed = "/draft?token=Zx81kQp0aLm3Nv7bT2", "/file?token=Hs72jdK01mQpa8Xw3z"
    monitor.site.pages = {"/": [draft, signed, "/<b>"], draft: ["/plans"]}
    monitor.crawl()
    assert report_of(monitor).left == 3
    assert ("/file?token=***<" in written(monitor), re.findall("draft|plans|Xw3z", written(monitor))) == (True, [])

    monkeypatch.setenv("LOGIN", "ann:bees")
    monitor.configure(target={"auth": {"basic_env": "LOGIN", "verify": False}})
    assert "/file" not in written(monitor)
    monitor.crawl()
    monitor.configure()  # what was read with the login is still in the store
    assert "/file" not in written(monitor) and "names no link" in written(monitor)
    with monitor.store.write() as db:
        save_report_settings(db, ReportSettings("always", [], None))
    assert "/file" in written(monitor)


def test_periods_are_days_of_the_jobs_time_zone(monitor, clock):
    monitor.configure(schedule={"timezone": "Asia/Tokyo"})
    clock.error = datetime(2028, 2, 29, 16, tzinfo=UTC) - now()
    assert period_named(monitor.job, "last-month").title == "February 2028"
    assert period_named(monitor.job, "2028-02-20..2099-01-01").last == date(2028, 3, 1)
    for wrong in ("soon", "2028-02-20..", "2028-02-20..2028-02-19", "2020-01-01..2028-01-01", "0001-01-01..0001-01-02"):
        with pytest.raises(Refusal):
            period_named(monitor.job, wrong)
    first, second = (datetime(2028, month, 1, 8, tzinfo=ZoneInfo("Asia/Tokyo")) for month in (3, 4))
    assert (next_mail_after(monitor.job, now()), next_mail_after(monitor.job, first)) == (first, second)


def test_a_logo_is_a_picture_of_a_fit_size():
    assert len(logo_from(picture((4000, 1000)))) < 5000
    assert logo_from(b'\xef\xbb\xbf<svg xmlns="http://www.w3.org/2000/svg"/>').startswith("data:image/svg+xml;")
    for wrong in (b"", b"<html></html>", b"%PDF-1.4", picture()[:200]):
        with pytest.raises(BlinkError):
            logo_from(wrong)


def test_a_link_opens_one_report_until_it_is_revoked(either_database, worked, serve, jobs_root):
    (jobs_root / "other.job.json").write_text(json.dumps({"target": {"base_url": worked.site.url()}}))
    server = serve("--no-scheduler", **SIGN_IN)
    ada = server.user("ada@example.org", site="job_admin")
    ada.post(f"{PAGE}/links?period=last-month", label="The client")
    path = re.search(r'id="token">http://[^/]*([^<]*)', ada.get(PAGE).text)[1].replace("&amp;", "&")
    token = path.rpartition("=")[2]
    shown = server.get(f"{path}&period=last-90-days").text
    assert period_named(worked.job, "last-month").title in shown
    assert not re.search("/dashboard|ada@|The client", shown)
    assert token not in ada.get(PAGE).text + server.log
    wrong = [path.replace("site=site", f"site={name}") for name in ("other", "none")] + [path[:-1], path[: -len(token)]]
    assert {(each.status, each.text) for each in map(server.get, wrong)} == {(404, server.get(wrong[0]).text)}
    worked.configure(target={"base_url": "https://another-client.test/"})
    assert server.get(path).status == 404
    worked.configure()
    assert server.get(path).status == 200
    ada.post(f"{PAGE}/links/1/revoke")
    assert [server.get(each).status for each in (path, path.replace("?", ".pdf?"))] == [404, 404]


def test_two_people_keep_each_others_changes(monitor, serve):
    server = serve("--no-scheduler", **SIGN_IN)
    ada, bob = (server.user(f"{name}@example.org", admin=True) for name in ("ada", "bob"))
    old, team = form_of(bob, PAGE, "#report-settings"), form_of(bob, TEAM, "#team")
    ada.post(
        f"{PAGE}/settings", **form_of(ada, PAGE, "#report-settings") | {"recipients": "a@x.test", "naming": "never"}
    )
    send = form_of(ada, PAGE, "#send")
    clash = bob.post(f"{PAGE}/settings", **old | {"naming": "always"})
    assert (clash.status, "Someone else has chosen “Give only the figures”" in clash.text) == (409, True)
    assert "“nobody” is not an e-mail address" in bob.post(f"{PAGE}/settings", **old | {"recipients": "nobody"}).text
    bob.post(f"{PAGE}/settings", **old | {"recipients": '"Lee, B" <B@x.test>; c@x.test'})
    saved = form_of(ada, PAGE, "#report-settings")
    assert (saved["recipients"].split(), saved["naming"]) == (["a@x.test", "b@x.test", "c@x.test"], "never")
    ada.post(f"{PAGE}/send", **send)
    assert "Nothing was sent" in ada.get(PAGE).text

    ada.post(TEAM, **form_of(ada, TEAM, "#team") | {"name": "Bees & Co"})
    assert [bob.post(TEAM, **team | {"name": name}).status for name in ("", "Wasps")] == [302, 409]
    assert "Bees &amp; Co" in bob.get(PAGE).text


@pytest.mark.parametrize("browser", [pytest.param({}, marks=needs_chromium), {"BLINK_BROWSER": "/no/such/browser"}])
def test_last_months_report_is_mailed_once(worked, serve, smtp, browser):
    with worked.store.write() as db:
        save_report_settings(db, ReportSettings("public", ["no@x.test", "client@x.test"], now() - timedelta(days=70)))
    smtp.refused["no@x.test"] = "550 No such user"
    server = serve("--no-scheduler", **smtp.variables, **browser)
    [mail], title = until(lambda: smtp.to("client@x.test")), period_named(worked.job, "last-month").title
    [attached] = mail.iter_attachments()
    content = attached.get_content()
    assert title in mail["Subject"]
    assert title in (content if browser else PdfReader(BytesIO(content)).pages[0].extract_text())
    assert title in server.get(re.search(r"/shared/\S+", text_of(mail))[0]).text
    assert "550 No such user" in server.get(PAGE).text
    assert server.get(f"{PAGE}.pdf").status == 503 if browser else attached.get_filename().endswith(".pdf")
    server.stop()

    server = serve("--no-scheduler", **smtp.variables, BLINK_BROWSER="/no/such/browser")
    server.post(f"{PAGE}/send?period=last-90-days", **form_of(server, PAGE, "#send"))
    until(lambda: len(smtp.to("client@x.test")) > 1)
    assert [title in subject.split(", ") for subject in smtp.subjects("client@x.test")] == [True, False]


def test_branding_sharing_and_printing_in_a_browser(worked, serve):
    server = serve("--no-scheduler")

    def visit(page):
        page.set_viewport_size({"width": 360, "height": 700})
        page.goto(server.url(PAGE))
        page.get_by_role("link", name="Add your team's name and logo").click()
        page.get_by_label("The team's name").fill("Bees <&> Co")
        page.get_by_label("Logo").set_input_files({"name": "logo.png", "mimeType": "image/png", "buffer": picture()})
        page.get_by_role("button", name="Save").click()
        expect(page.get_by_alt_text("The present logo")).to_be_visible()

        page.goto(server.url(PAGE))
        page.emulate_media(media="print")
        assert page.locator("body").inner_text() == page.locator("article").inner_text()
        page.emulate_media(media="screen")
        page.evaluate("() => { window.print = () => document.title = 'printed' }")
        page.get_by_role("button", name="Print").click()
        expect(page).to_have_title("printed")
        page.get_by_role("button", name="Make a link").click()
        url = page.locator("#token").inner_text()
        assert page.evaluate("document.documentElement.scrollWidth") <= 360

        page.goto(url)
        expect(page.get_by_text("2 links are broken.").first).to_be_visible()
        assert page.evaluate("[document.images[0].naturalWidth, document.documentElement.scrollWidth]") == [600, 360]
        with page.expect_download() as download:
            page.get_by_role("link", name="Download PDF").click()
        first = PdfReader(download.value.path()).pages[0]
        assert ("Bees <&> Co" in first.extract_text(), len(first.images)) == (True, 1)

    assert in_chromium(visit) == []
