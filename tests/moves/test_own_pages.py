"""A job notices where its site's pages went, and exports redirects that people can correct."""

import csv
import io
import json
from datetime import timedelta

import pytest

from blink.cli.main import main
from blink.runs.text_worker import work_off_some
from tests.support.articles import article, prose, publish
from tests.support.web import Answer, redirect

TOPICS = ["Harvest", "Swarms", "Winter", "Queens", "Mites", "FAQ"]


def section(folder):
    return {f"/{folder}/": article("Guides", " ".join(TOPICS))} | {f"/{folder}/{t.lower()}/": t for t in TOPICS}


@pytest.fixture
def job(monitor, web, monkeypatch, capsys):
    hook = web.host()
    monkeypatch.setenv("HOOK", hook.add("/", Answer()))
    destinations = [{"type": "webhook", "url_env": "HOOK"}]

    def configure(texts=True, **settings):
        notifications = {"enabled": True, "destinations": destinations}
        monitor.configure(notifications=notifications, content={"extract_main_text": texts}, **settings)

    def exported():
        rows = csv.DictReader(io.StringIO(monitor.run("export redirects", "--format", "csv")[1].lstrip("\ufeff")))
        return {monitor.path_of(row["source"]): monitor.path_of(row["target"]) for row in rows}

    def decide(verb, *words):
        return main(["redirects", verb, str(monitor.path), *words]), "".join(capsys.readouterr())

    def notices():
        return [body for request in hook.requests if (body := json.loads(request.body))["type"] == "pages.moved"]

    configure()
    monitor.set, monitor.exported, monitor.decide, monitor.notices = configure, exported, decide, notices
    return monitor


@pytest.mark.parametrize("texts", ["waiting", "extracted", "off"])
def test_a_moved_section_is_one_notice_though_nothing_links_to_it(either_database, job, site, texts):
    job.set(texts != "off")
    publish(site, section("guides") | {"/shop/faq/": article("FAQ", prose("shop")), "/sale": "Sale"})
    job.crawl()
    while texts == "extracted" and work_off_some(job.store, "regex"):
        pass
    publish(site, section("learn") | {"/shop/faq/": article("FAQ", prose("shop"))})
    job.crawl()
    job.crawl()

    assert job.exported() == dict(zip(section("guides"), section("learn"), strict=True))
    assert [each["headline"] for each in job.notices()] == ["7 pages moved from /guides/ to /learn/ with no redirect"]
    assert job.alerts() == {}
    assert {(row["confidence"], row["status"]) for row in job.json("redirects list")} >= {("certain", "dead")}
    assert [row["target"] for row in job.json("redirects list", "--search", "sale")] == [None]


def test_a_deleted_page_and_an_unlinked_one_are_no_news(job, site):
    publish(site, {"/a": "Wax", "/b": "Honey"})
    job.crawl()
    publish(site, {"/c": "Honey", "/d": "Frames"})
    site.add("/b", article("Honey"))
    job.crawl()
    site.hits.clear()

    assert (job.exported(), job.notices(), job.alerts()) == ({}, [], {})
    del site.routes["/b"]
    job.crawl()
    assert (job.exported(), len(job.notices()), site.hits["/a"]) == ({"/b": "/c"}, 1, 0)


def test_only_a_redirect_to_the_page_itself_spares_the_notice(job, site):
    publish(site, {"/a": "Wax", "/b": "Honey"})
    job.crawl()
    publish(site, {"/wax": "Wax", "/honey": "Honey"})
    site.add("/a", redirect("/wax", 301))
    site.add("/b", redirect("/", 301))
    job.crawl()

    assert [page["source"] for each in job.notices() for page in each["pages"]] == [site.url("/b")]


def test_the_export_stays_whole_and_follows_a_page_that_moves_again(job, site):
    for path in ("/a", "/b"):
        publish(site, {path: "Wax"})
        job.crawl()
    site.add("/a", redirect("/b", 301))
    job.crawl()
    assert (job.exported(), job.json("redirects list")[0]["status"]) == ({"/a": "/b"}, "redirects")

    publish(site, {"/c": "Wax"})
    job.crawl()
    assert job.run("jobs purge", "--task-type", "crawl", "--run-id", 1, "--yes")[0] == 0
    assert job.exported() == {"/a": "/c", "/b": "/c"}

    publish(site, {"/a": "Wax"})
    job.crawl()
    assert job.exported() == {"/b": "/a", "/c": "/a"}


def test_a_rule_stays_while_its_target_works_and_goes_when_that_is_deleted(job, site):
    for path in ("/a", "/b"):
        publish(site, {path: "Wax"})
        job.crawl()
    publish(site, {"/b": "Wax"}, contents=False)
    job.crawl()
    assert job.exported() == {"/a": "/b"}

    publish(site, {}, links=["/b"])
    job.crawl()
    assert job.exported() == {}


def test_a_link_to_a_moved_page_gets_it_as_its_suggestion(job, site):
    publish(site, {"/guide": "Wax", "/guides": "Frames"})
    job.crawl()
    publish(site, {"/p/7": "Wax", "/guides": "Frames"}, links=["/guide"])
    job.crawl()
    first, rows = job.json("alerts list"), job.rows()["verdicts"]
    job.crawl()

    assert [alert["suggestion"] for alert in first + job.json("alerts list")] == [site.url("/p/7")] * 2
    assert job.rows()["verdicts"] == rows


def test_a_page_that_comes_back_later_elsewhere_has_moved(job, site, clock):
    for pages in ({"/a": "Wax"}, {"/x": "Frames"}, {"/x": "Frames", "/b": "Wax"}):
        publish(site, pages)
        job.crawl()
        clock.error += timedelta(days=7)

    assert (job.exported(), len(job.notices())) == ({"/a": "/b"}, 1)


def test_an_outage_moves_nothing(job, site):
    publish(site, section("guides"))
    job.crawl()
    site.routes, site.fallback = {}, Answer(503)
    job.crawl()

    assert (job.json("redirects list"), job.notices()) == ([], [])


def test_a_guess_is_exported_only_once_it_is_accepted(either_database, job, site):
    form = prose("form", 200)
    recalls = {f"/recalls/model-{m}": article(f"Model {m} recall", f"{form} {m}") for m in "sx"}
    publish(site, recalls | {"/guide": "Wax"}, links=["/gide"])
    job.crawl()
    del recalls["/recalls/model-s"]
    publish(site, recalls | {"/guide": "Wax"}, links=["/gide", "/recalls/model-s"])
    job.crawl()
    assert (job.exported(), job.notices()) == ({}, [])
    assert [row["confidence"] for row in job.json("redirects list")] == ["guess", "guess"]

    assert job.decide("accept", "/gide")[0] == job.decide("drop", "/recalls/model-s")[0] == 0
    assert job.decide("set", "/never-seen", "https://shop.test/a?b=1#c")[0] == 0
    job.crawl()

    assert job.exported() == {"/gide": "/guide", "/never-seen": "https://shop.test/a?b=1#c"}
    assert {alert["suggestion"] for alert in job.json("alerts list")} == {site.url("/guide"), None}


def test_a_correction_outlasts_later_runs_and_a_wrong_one_is_refused(job, site):
    for pages in ({"/a": "Wax"}, {"/b": "Wax", "/c": "Candles"}):
        publish(site, pages)
        job.crawl()
    job.decide("set", "/a", "/c")
    job.crawl()

    for words, said in [
        (("set", "/c", "/a"), "lead back to itself"),
        (("set", "https://elsewhere.test/", "/a"), "is not on this site"),
        (("set", "a page", "/a"), "is no address"),
        (("accept", "/a"), "no guess for"),
    ]:
        status, output = job.decide(*words)
        assert (status, said in output) == (2, True)
    assert job.exported() == {"/a": "/c"}


@pytest.mark.parametrize("texts", [True, False])
def test_a_renamed_heading_is_found_by_the_text_below_it(job, site, texts):
    def guide(*headings):
        return article("Guide", "".join(f"<h2 id={name}>{name}</h2><p>{prose(n)}" for n, name in enumerate(headings)))

    job.set(texts)
    for headings in (("setup", "use"), ("install", "setups")):
        publish(site, {"/guide": guide(*headings)}, links=["/guide#setup"])
        job.crawl()

    assert [alert["suggestion"] for alert in job.json("alerts list")] == [site.url("/guide#install")]


def test_the_dashboard_shows_the_pairs_and_takes_corrections(job, site, serve):
    for pages in ({"/a": "Wax", "/gone": "Sale"}, {"/b": "Wax"}):
        publish(site, pages)
        job.crawl()
    server, page = serve("--no-scheduler"), "/dashboard/results/site/redirects"

    assert "1 page has moved with no redirect" in server.get("/dashboard/results/site").text
    assert "The same text; the same title" in server.get(page).text
    assert "/gone" in server.get(f"{page}?show=unpaired").text
    server.post(page, action="set", source="/gone", target="/b")
    server.post(page, action="drop", source=site.url("/a"))
    server.post(page, action="set", source="/b", target="/gone")
    assert "Nothing was saved" in server.get(page).text
    assert job.exported() == {"/gone": "/b"}
