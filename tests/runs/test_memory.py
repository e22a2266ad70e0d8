"""A run that remembers the last one does less, and gives the same report as a cold one."""

import json
import pickle
import random
import sqlite3
import zlib
from contextlib import closing
from dataclasses import replace

import pytest

from blink.download.browser.browser import Browser
from blink.extract.parser import ParserProcess
from blink.util.compression import compress, decompress
from tests.support.stores import History
from tests.support.web import PROSE, Answer, file, html, links

SCRIPT = """
const link = href => Object.assign(document.body.appendChild(document.createElement("a")), {href, textContent: "x"});
%s.forEach(link);
%s.forEach(id => document.body.appendChild(document.createElement("p")).id = id);
fetch("/menu.json").then(response => response.json()).then(menu => menu.forEach(link));
"""


@pytest.fixture
def served(site):
    """Answers by path, which `site` serves with ETags."""

    class Served(dict):
        log = []  # noqa: RUF012

    def answer(request):
        found = served.get(request.path, Answer(404, ""))
        etag = f'"{zlib.crc32(found.body.encode())}"'
        is_same = found.status == 200 and etag in request.headers.get("if-none-match", "")
        served.log.append((request.path, 304 if is_same else found.status))
        return Answer(304) if is_same else replace(found, headers={**found.headers, "ETag": etag})

    served, site.fallback = Served(), answer
    return served


@pytest.fixture
def loads(monkeypatch):
    """The addresses that the browser has loaded."""
    opened, original = [], Browser.open
    monkeypatch.setattr(Browser, "open", lambda self, url, **more: opened.append(url) or original(self, url, **more))
    return opened


@pytest.fixture
def cached_scan(scan, site, tmp_path):
    def run(**settings):
        return scan(site, options={"cache_path": tmp_path / "cache.json"}, link_check={"cache_hours": 24}, **settings)

    return run


def results(scanned):
    return {
        link.url: (link.finding.reason, link.finding.warnings, link.finding.http_status, link.source_count)
        + ((link.sources,) if link.finding.reason and link.sources[0].line else ())
        for link in scanned.report.links
    }


def edit(served, chance, with_scripts):
    """Write one random part of the site anew."""

    def targets(count):
        return [f"/{chance.randrange(14)}" + chance.choice(["", "", "#a", "#b", "#c"]) for _ in range(count)]

    def ids():
        return chance.sample(["a", "b", "c"], chance.randrange(3))

    path = chance.choice(["/", *(f"/{n}" for n in range(12)), *["/app.js", "/menu.json"] * 3 * with_scripts])
    if path == "/app.js":
        served[path] = file("text/javascript", SCRIPT % (targets(2), ids()))
    elif path == "/menu.json":
        served[path] = file("application/json", json.dumps(targets(2)))
    elif path != "/" and chance.random() < 0.15:
        served[path] = chance.choice([Answer(404, ""), Answer(301, "", {"Location": targets(1)[0]})])
    else:
        anchors = "".join(f"\n<h2 id={name}>Part</h2>" for name in ids())
        script = "<script src=/app.js></script>" * with_scripts
        served[path] = html(PROSE * 30 + anchors + links(*targets(4)) + script, title=path)


@pytest.mark.parametrize(("seed", "with_scripts"), [*((seed, False) for seed in range(8)), (8, True), (9, True)])
def test_a_scan_with_a_memory_reports_what_a_cold_one_does(seed, with_scripts, served, site, scan, cached_scan):
    chance = random.Random(seed)
    for edits in (80, 2, 4):
        for _ in range(edits):
            edit(served, chance, with_scripts)
        settings = {"crawl": {"render_mode": "always"}} if with_scripts else {}  # samples would vary with timing

        assert results(cached_scan(**settings)) == results(scan(site, **settings))
    assert any(status == 304 for _, status in served.log)


@pytest.fixture
def scripted(served):
    served["/"] = html(PROSE * 30 + links("/0", "/1", "/2", "/0#made"))
    for number in range(3):
        served[f"/{number}"] = html(PROSE * 30 + links("/", "/0", "/1") + "<script src=/app.js></script>")
    served["/app.js"] = file("text/javascript", SCRIPT % (["/from-code"], ["made"]))
    served["/menu.json"] = file("application/json", '["/from-data"]')
    return served


def test_no_browser_starts_while_pages_and_scripts_are_the_same(scripted, cached_scan, loads):
    first = cached_scan()
    loads.clear()

    assert results(cached_scan()) == results(first)
    assert (len(first.broken), loads) == (2, [])


@pytest.mark.parametrize(
    ("path", "body", "broken"),
    [
        ("/app.js", SCRIPT % ([], []), {"/from-data", "/0#made"}),
        ("/menu.json", '["/other"]', {"/from-code", "/other"}),
    ],
    ids=["script", "data"],
)
def test_a_changed_script_or_its_data_is_run_again(scripted, site, cached_scan, path, body, broken):
    cached_scan()
    scripted[path] = replace(scripted[path], body=body)

    assert set(cached_scan().broken) == set(map(site.url, broken))


@pytest.mark.parametrize(
    ("edit", "is_rendered"), [("<p>More. <a href=/lost>x</a></p>", False), ("<i data-to=/lost></i>", True)]
)
def test_an_edited_sample_is_rendered_only_if_its_scripts_may_notice(
    served, site, cached_scan, loads, edit, is_rendered
):
    code = "for (const i of document.querySelectorAll('[data-to]')) i.innerHTML = `<a href=${i.dataset.to}>x</a>`"
    served["/"] = html(f"{PROSE * 30}<script>{code}</script>")
    cached_scan()
    loads.clear()
    served["/"] = html(f"{PROSE * 30}{edit}<script>{code}</script>")

    assert (set(cached_scan().broken), bool(loads)) == ({site.url("/lost")}, is_rendered)


def test_a_job_remembers_its_scripts_too(scripted, site, tmp_path, capsys, run_blink):
    job = History(tmp_path, capsys, target={"base_url": site.url()})
    with job.store:
        run_blink("crawl", "run", job.path, "--check")
        scripted.log.clear()
        run_blink("crawl", "run", job.path, "--check", BLINK_BROWSER="/no/such/browser")

        assert job.column("target_url", "check show", "--only-failed") == [
            site.url("/from-code"),
            site.url("/from-data"),
        ]
    assert [status for path, status in scripted.log if path == "/menu.json"] == [304]


def test_known_pages_are_requested_at_once_and_count_only_if_linked(served, site, cached_scan):
    served["/"] = html(PROSE + links("/0"))
    for number in range(8):
        served[f"/{number}"] = html(PROSE + links(f"/{number + 1}"))
    cached_scan()
    served["/0"] = replace(html(PROSE), delay=0.5)
    served.log.clear()

    scanned = cached_scan()

    assert ("/3", 304) in served.log
    assert [link.url for link in scanned.report.links] == [site.url(), site.url("/0")]


@pytest.mark.parametrize("etag", [None, "new at each deploy"])
def test_a_page_with_the_same_body_is_not_parsed_again(site, cached_scan, monkeypatch, etag):
    def deploy(number):
        site.page("/", PROSE * 30 + links("/gone"), headers={"ETag": etag and f'"{number}"'})
        return cached_scan()

    first = deploy(1)
    monkeypatch.setattr(ParserProcess, "parse", None)

    assert results(deploy(2)) == results(first) == results(deploy(2))
    assert [each.headers.get("if-none-match") for each in site.requests if each.path == "/"][-1] == (etag and '"2"')


def test_the_lines_of_an_unchanged_page_are_found_once_for_the_same_links(served, site, cached_scan, monkeypatch):
    served["/"], served["/a"] = html(PROSE + links("/gone", "/a")), html(PROSE)
    first = cached_scan()
    with monkeypatch.context() as patch:
        patch.setattr("blink.runs.scan.positions_in", None)
        assert results(cached_scan()) == results(first)

    del served["/a"]

    assert {url: link.sources[0].line for url, link in cached_scan().links.items() if link.finding.reason} == {
        site.url("/gone"): 3,
        site.url("/a"): 4,
    }


def test_nothing_is_kept_of_a_site_with_credentials(served, cached_scan, tmp_path):
    served["/"] = html(PROSE)

    cached_scan(crawl={"browser": {"extra_http_headers": {"Authorization": "Bearer abc"}}})

    assert not list(tmp_path.rglob("*.blink-cache"))


def test_a_page_with_a_secret_in_a_link_is_not_kept(served, cached_scan, tmp_path):
    served["/"], served["/a"] = html(PROSE + links("/a")), html(PROSE + links("/b?access_token=hunter2hunter2"))

    cached_scan()

    with closing(sqlite3.connect(next(tmp_path.rglob("*.blink-cache")))) as cache:
        kept = b"".join(key + decompress(value) for key, value in cache.execute("SELECT * FROM entries"))
    assert (b"bees" in kept, b"hunter2" in kept) == (True, False)


@pytest.mark.parametrize("damage", ["not a database", "code in a value"])
def test_a_damaged_cache_is_a_cold_one(served, cached_scan, tmp_path, damage):
    served["/"] = html(PROSE + links("/gone"))
    first = cached_scan()
    path = next(tmp_path.rglob("*.blink-cache"))
    if damage == "not a database":
        path.write_bytes(b"rubbish" * 1000)
    else:
        with closing(sqlite3.connect(path)) as cache, cache:
            cache.execute("UPDATE entries SET value = ?", (compress(pickle.dumps(print)),))

    assert results(cached_scan()) == results(first)
