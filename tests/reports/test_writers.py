import csv
import io
import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from xml.etree import ElementTree

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from junitparser import Error, Failure, JUnitXml
from playwright.sync_api import sync_playwright
from sarif_pydantic import Sarif

from blink.errors import BlinkError
from blink.links.verdicts import Reason
from blink.model.pages import Source
from blink.reports import writers
from blink.reports.writers import text
from tests.support.reports import SITE, link, report_of, varied_report


def in_a_file():
    broken = link("docs/gone.md", site="")
    broken.is_local = True
    broken.sources = [Source("docs/a, b.md", 7, "gone.md", "Gone", "a")]
    return report_of(broken, subject="docs")


def test_text_tells_the_whole_story(shown):
    status, out = shown(varied_report())

    assert status == 1
    assert out.index("other.example/gone") < out.index("guide#setup") < out.index("shop.example") < out.index("/old")
    for phrase in (
        'https://example.org/ line 41  "Read on"',
        "and 4,996 more",
        "2  /calendar/*  https://example.org/calendar/2098",
        "1 by crawl.ignore.path_contains:/drafts/",
        "https://example.org/lonely",
        "8 distinct links: 2 ok, 2 broken, 1 unverified, 3 skipped.",
    ):
        assert phrase in out
    assert "/fine" not in out
    assert "\x1b" not in out
    assert "\x1b[31m" in text.write(varied_report(), colour=True)


def test_json_has_the_documented_shape(shown):
    report = json.loads(shown(varied_report(), "--format", "json", "--all", "--max-sources", "2")[1])
    links = {item["url"]: item for item in report["links"]}

    assert report["summary"].items() >= {"pages": 12, "links": 8, "broken": 2, "complete": True}.items()
    assert links[f"{SITE}fine"]["final_url"] == f"{SITE}fine"
    assert links[f"{SITE}old"]["warnings"] == ["permanent_redirect"]
    assert links[f"{SITE}old"]["redirects"] == [{"status": 301, "url": f"{SITE}new/"}]
    assert links[f"{SITE}old"]["sources"] == [
        {"page": SITE, "line": 41, "href": "old", "text": "Read on", "element": "a"}
    ]
    footer = links["https://other.example/gone"]
    assert (footer["source_count"], len(footer["sources"]), footer["priority"]) == (5000, 2, "high")


@pytest.mark.parametrize("name", sorted(writers.FORMATS.keys() - {"csv"}))
def test_an_incomplete_run_says_so(shown, name):
    status, out = shown(report_of(gap="interrupted"), "--format", name)

    assert status == 2
    assert "It stopped early." in out


def test_csv_holds_no_formula(shown):
    [row] = csv.DictReader(io.StringIO(shown(report_of(link("a", text="=1+1")), "--format", "csv")[1]))

    assert (row["url"], row["text"], row["line"], row["fails"]) == (f"{SITE}a", "'=1+1", "41", "true")


def test_markdown_keeps_page_text_as_text(shown):
    out = shown(report_of(link("a", text="`x` <img> @all")), "--format", "markdown")[1]

    assert '- In <https://example.org/> line 41 `` "`x` <img> @all" ``' in out


def test_a_junit_reader_counts_what_fails_the_run(shown):
    report = varied_report()
    report.stats.mark_incomplete("robots", "robots.txt forbids it.")
    shown(report, "--output", "links.xml")

    [suite] = JUnitXml.fromfile("links.xml")

    assert (suite.tests, suite.failures, suite.errors, suite.skipped) == (8, 2, 1, 4)
    assert [type(case.result[0]) for case in list(suite)[:3]] == [Error, Failure, Failure]


def test_a_sarif_reader_finds_the_file_and_line(shown):
    shown(in_a_file(), "--output", "links.sarif.json")

    [result] = Sarif.model_validate_json(Path("links.sarif.json").read_text()).runs[0].results

    place = result.locations[0].physical_location
    assert (result.rule_id, place.artifact_location.uri, place.region.start_line) == (
        "not_found",
        "docs/a%2C%20b.md",
        7,
    )


def test_sarif_of_a_site_is_what_code_scanning_accepts(shown):
    report = report_of(link("gone", pages=("a?b", "c"), site="http://localhost:8000/"))

    [run] = json.loads(shown(report, "--format", "sarif")[1])["runs"]

    [result] = run["results"]
    assert result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"] == "localhost%3A8000/a%3Fb"
    assert result["message"]["text"].endswith("Also in [http://localhost:8000/c line 41](1).")
    assert list(result["partialFingerprints"]) == ["primaryLocationLineHash"]
    assert "Correct the link" in run["tool"]["driver"]["rules"][0]["fullDescription"]["text"]


def test_sarif_keeps_the_failures_within_githubs_limit(shown, monkeypatch):
    monkeypatch.setattr("blink.reports.writers.sarif.MAX_RESULTS", 2)
    report = report_of(link("wall", Reason.BOT_WALL), link("a"), link("b"))

    [run] = json.loads(shown(report, "--format", "sarif")[1])["runs"]

    assert [result["level"] for result in run["results"]] == ["error", "error"]
    assert "Only 2 of 3 results" in str(run["invocations"])


def test_the_summary_is_appended_beside_any_format(shown):
    Path("summary.md").write_text("Earlier step\n")

    assert shown(in_a_file(), "--format=github", "--summary=summary.md")[1].startswith("::error")
    assert Path("summary.md").read_text().startswith("Earlier step\n# Links of `docs`")


def test_a_file_is_named_with_its_line(shown):
    assert "docs/a, b.md:7" in shown(in_a_file())[1]
    assert shown(in_a_file(), "--format", "github")[1].startswith(
        "::error file=docs/a%2C b.md,line=7,title=Broken link (not_found)::docs/a, b.md:7: gone.md%0AThe server"
    )


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.text(st.sampled_from("\x00\x1b\x07\r\n\x9b\u202e\ud800\uffff<>&\"'%:a "), min_size=1))
def test_no_text_from_a_page_breaks_a_format(written):
    report = report_of(link(written, text=written))
    report.links[0].fails = True

    assert not set(writers.write(report, "text")) & set("\x00\x1b\x07\r\x9b\u202e\ud800")
    assert len(writers.write(report, "github").splitlines()) == 5
    assert ElementTree.fromstring(writers.write(report, "junit")).get("failures") == "1"
    assert json.loads(writers.write(report, "json"))["links"][0]["sources"][0]["text"] == written


def test_the_html_report_filters_and_sorts_in_a_browser(shown):
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium")
    report = varied_report()
    report.links[0].sources[0] = Source(SITE, 1, "", "<img src=x>", "a")
    shown(report, "--output", "links.html")

    def use(playwright):
        page = playwright.chromium.launch(executable_path=chromium).new_page()
        page.goto(Path("links.html").resolve().as_uri())
        links = page.locator("tbody tr:visible td:nth-child(3) > a")
        page.select_option("#verdict", "broken")
        page.click("th:has-text('Link')")
        assert links.all_inner_texts() == [f"{SITE}guide#setup", "https://other.example/gone"]
        page.fill("#search", "NOT_FOUND")
        assert links.all_inner_texts() == ["https://other.example/gone"]
        assert page.locator("img").count() == 0

    def in_a_thread():
        with sync_playwright() as playwright:
            use(playwright)

    # Playwright's blocking API cannot share a thread with the reactor's loop.
    with ThreadPoolExecutor(1) as pool:
        pool.submit(in_a_thread).result()


def test_a_template_gets_the_json_report(shown):
    Path("mine.html.j2").write_text("{{ summary.broken }} {{ links[0].sources[0].text }}")

    assert shown(report_of(link("a", text="<b>")), "--template", "mine.html.j2") == (1, "1 &lt;b&gt;")


def test_a_template_that_fails_loses_no_finding(shown, capsys):
    Path("mine.j2").write_text("\n{{ summery.broken }}")

    with pytest.raises(BlinkError, match=r"mine\.j2: line 2: 'summery' is undefined"):
        shown(report_of(link("a")), "--template", "mine.j2")

    assert f"{SITE}a" in capsys.readouterr().out


@pytest.mark.parametrize(("most", "listed"), [("2", 2), ("0", 30)])
def test_max_sources_holds_for_the_anchors_of_one_dead_page(shown, most, listed):
    report = report_of(*(link(f"gone#{number}", pages=[f"p{number}"]) for number in range(30)))

    assert shown(report, "--max-sources", most)[1].count(" line 41") == listed


def test_a_template_cannot_hide_that_the_run_is_incomplete(shown, monkeypatch):
    Path("mine.txt").write_text("{{ summary.broken }}")
    monkeypatch.setattr("sys.stderr", errors := io.StringIO())

    assert shown(report_of(gap="interrupted"), "--template", "mine.txt") == (2, "0")
    assert errors.getvalue() == "Incomplete: It stopped early.\n"
