"""Search, exports and counts say what the site holds."""

import csv
import io
import json
import threading
from urllib.parse import quote

import pytest
from playwright.sync_api import expect

from blink.util.folding import fold
from tests.support.chromium import in_chromium
from tests.support.serving import until
from tests.support.web import Answer, file, html, links
from tests.web.test_dashboard import JOB, texts

API = "/api/results/jobs/site"


def start(serve, jobs_root, site):
    crawl = {"render_mode": "never", "observability": {"save_failure_screenshot": False}}
    (jobs_root / "site.job.json").write_text(json.dumps({"target": {"base_url": site.url()}, "crawl": crawl}))
    return serve("--no-scheduler")


def run_now(server):
    server.call("POST", f"{API}/runs", Content_Type="application/json")
    until(lambda: 'data-live="1"' not in server.get(JOB).text)


def exported(server, path):
    text = server.get(f"{JOB}/{path}").text
    assert text[0] == "\ufeff"
    return list(csv.DictReader(io.StringIO(text[1:])))


@pytest.mark.parametrize(
    ("typed", "written"),
    [("creme", "Crème"), ("eclair", "E\u0301clair"), ("l'ete", "l’été"), ("strasse", "Straße"), ("lodz", "Łódź")],
)
def test_a_search_ignores_accents(typed, written):
    assert fold(typed) == fold(written)


def test_marks_that_make_another_word_still_count():
    assert fold("か") not in fold("が") and fold("하") not in fold("한")


def test_a_row_and_its_export_show_what_matched(either_database, serve, jobs_root, site):
    footer = '\n<footer><a href="/imprint">Imprint</a></footer>'
    team = '\n<a href="/team">Our team</a>\n\n<a href="/team">Meet the keepers</a> <a href="/team">Crème brûlée</a>'
    sheet = '<link rel="stylesheet" href="/a.css">'
    site.page("/", f'{sheet}{links("/café/a", "/café/spring")}<a href="/costs">What it costs</a>{team}{footer}')
    site.page("/caf%C3%A9/a", f'\n\n<a href="/costs">Price list</a>{footer}')
    site.page("/caf%C3%A9/spring", footer)
    site.add("/a.css", file("text/css", b"a{background:url(/no.png)}"))
    site.page("/costs", status=410)
    run_now(server := start(serve, jobs_root, site))

    def found(search):
        shown = texts(server, f"{JOB}/latest?q={quote(search)}", "#links td.lead")
        rows = exported(server, f"latest/links.csv?q={quote(search)}")
        places = [(row["page"].removeprefix(site.url()[:-1]), row["lines"], row["text"]) for row in rows]
        assert [place.replace("footer · ", "") for place in shown] == [
            f"{page.replace('%C3%A9', 'é')} {lines} · “{text}”" for page, lines, text in places
        ]
        assert texts(server, f"{JOB}/alerts?q={quote(search)}", ".matched") == shown
        return shown

    assert found("our team") == ["/ lines 5, 7 · “Our team”"]
    assert found("meet the keepers") == ["/ line 7 · “Meet the keepers”"]
    assert found("creme brulee") == ["/ line 7 · “Crème brûlée”"]
    assert found("price list") == ["/café/a line 5 · “Price list”"]
    assert found("/cafe/spring") == ["/café/spring footer · line 4 · “Imprint”"]
    for query, count in {"include_status=4xx": 4, "include_status=404+410": 4, "exclude_status=4XX": 0}.items():
        assert len(texts(server, f"{JOB}/latest?{query}", "#links td.third")) == count, query
    assert texts(server, f"{JOB}/latest/structure", "summary")[0].startswith("café ")
    chips = texts(server, f"{JOB}/latest/pages", ".chips a")
    assert (chips[:2], chips[-1]) == (["With broken links 3", "Other files with broken links 1"], "All 3")
    [page] = exported(server, "latest/pages.csv?q=cafe/spring")
    assert (page["broken_links"], page["broken_urls"]) == ("1", site.url("/imprint"))
    assert len(exported(server, "fix.csv?q=CAFE/a")) == 1


def test_a_site_that_was_never_read_looks_clean_nowhere(serve, jobs_root, site):
    site.page("/", status=401)
    run_now(server := start(serve, jobs_root, site))
    for tab in ("fix", "latest", "latest/pages", "latest/structure", "latest/changes"):
        assert texts(server, f"{JOB}/{tab}", ".empty h3")[0] == "No page has been read", tab


def test_a_page_that_was_requested_is_no_cache_hit(serve, jobs_root, site):
    page = html(headers={"ETag": '"1"'})
    site.add("/", lambda request: Answer(304) if "if-none-match" in map(str.lower, request.headers) else page)
    server = start(serve, jobs_root, site)
    run_now(server), run_now(server)
    assert "(1 page unchanged), 0 cache hits" in server.get(f"{JOB}/runs/2").text


def test_live_pages_follow_a_run_to_its_end_and_keep_the_focus(serve, jobs_root, site):
    (released := threading.Event()).set()
    site.page("/", links("/slow", "/missing"))
    site.add("/slow", lambda _: released.wait(60) and html())
    run_now(server := start(serve, jobs_root, site))
    released.clear()
    server.call("POST", f"{API}/runs", Content_Type="application/json")

    def visit(page):
        page.goto(server.url(JOB))
        expect(page.get_by_text("Crawl 2 is running")).to_be_visible()
        (tile := page.locator(".stat", has_text="unverified")).focus()
        run = page.context.browser.new_page()
        run.goto(server.url(f"{JOB}/runs/2"))
        expect(run.get_by_text("Crawl 2 is still running")).to_be_visible()
        released.set()
        expect(run.locator("h2 .badge")).to_have_text("finished")
        expect(run.get_by_text("still running")).to_have_count(0)
        expect(page.locator("progress")).to_have_count(0)
        expect(tile).to_be_focused()

    assert in_chromium(visit) == []


def test_a_csv_has_a_byte_order_mark_in_a_file_and_none_in_a_pipe(site, run_blink, tmp_path):
    site.page("/", links("/gone"))
    run_blink("scan", site.url(), "--output", saved := tmp_path / "links.csv")
    assert saved.read_text("utf-8")[:4] == "\ufeffurl"
    assert run_blink("scan", site.url(), "--format", "csv").stdout[:3] == "url"
