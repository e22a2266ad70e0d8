"""Jobs run through the commands, against a site on loopback."""

import json
import random
import signal
import sqlite3
import subprocess
import sys
import zlib
from contextlib import closing
from pathlib import Path

import pytest

import blink
from blink.job import paths
from tests.support.serving import until
from tests.support.stores import History
from tests.support.web import PROSE, Answer, hang, html, links

SETTINGS = {"crawl": {"render_mode": "never"}, "link_check": {"implementation": "http"}}


class ChangingSite:
    """A host whose pages answer conditional requests."""

    def __init__(self, host):
        self.origin, self.pages, self.answers = host.url(""), {}, []
        self.routes, host.fallback = host.routes, self._answer

    def page(self, path, *hrefs, text="Nothing much."):
        self.pages[path] = html(f"<p>{text}</p>{links(*hrefs)}", title=path).body

    def _answer(self, request):
        body = self.pages.get(request.path, "")
        etag = f'"{zlib.crc32(body.encode())}"'
        status = 404 if not body else 304 if request.headers.get("if-none-match") == etag else 200
        self.answers.append((request.path, status))
        return Answer(status, body if status == 200 else "", {"ETag": etag})


@pytest.fixture
def site(web):
    return ChangingSite(web.host())


@pytest.fixture
def elsewhere(web):
    return ChangingSite(web.host())


@pytest.fixture
def job(site, tmp_path, capsys):
    history = History(tmp_path, capsys, target={"base_url": site.origin}, **SETTINGS)
    yield history
    history.store.database.close()


def start(job, command):
    program, *words = command.split()
    target = ["-a", f"job={job.path}"] if program == "scrapy" else [job.path]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen(
        [sys.executable, "-m", program, *words, *target], cwd=Path(blink.__file__).parents[1], **pipes
    )


def run(job, command, status=0):
    process = start(job, command)
    out, err = process.communicate()
    assert (process.returncode, "Traceback" in err) == (status, False), err
    return out + err


def listed(job, site, command, *options, key="url", value=None):
    rows = {row[key].removeprefix(site.origin): row.get(value) for row in job.json(command, *options)}
    return rows if value else sorted(rows)


def failures(job, site):
    return listed(job, site, "check show", "--only-failed", key="target_url", value="reason")


@pytest.fixture
def crawled(either_database, job, site, elsewhere):
    """A job that has crawled and checked a site with one broken external link, `/rotten`."""
    kept, dropped, rotten = (f"{elsewhere.origin}/{name}" for name in ("kept", "dropped", "rotten"))
    elsewhere.page("/kept"), elsewhere.page("/dropped")
    site.page("/", "/a", "/b", "/story")
    site.page("/a", kept, rotten), site.page("/b", dropped), site.page("/story", text="Once upon a time")
    assert "Link-check complete: link_check_run_id=1, based_on_crawl_run_id=1," in run(job, "scrapy crawl site")
    assert failures(job, site) == {rotten: "not_found"}
    site.answers.clear(), elsewhere.answers.clear()
    return job


def test_a_crawl_shows_the_pages_links_and_text_that_changed(crawled, site, elsewhere):
    del site.pages["/b"]
    site.page("/story", "/c", text="A wholly different tale, of lighthouses"), site.page("/c")
    elsewhere.page("/rotten")

    run(crawled, "blink crawl run --check")

    changes = listed(crawled, site, "jobs pages-diff", "--change", "all", value="change")
    assert changes == {"/c": "appeared", "/b": "disappeared"}
    assert crawled.column("target_url", "jobs external-links-diff", "--change", "all") == [
        f"{elsewhere.origin}/dropped"
    ]
    assert listed(crawled, site, "jobs pages-content-metrics", "--only-significant") == ["/story"]
    assert failures(crawled, site) == {"/b": "not_found"}


def test_unchanged_pages_are_not_sent_again_and_the_cache_is_used_only_on_request(crawled, site, elsewhere):
    run(crawled, "blink crawl run --check --use-cache")
    assert {("/", 304), ("/a", 304)} <= set(site.answers)
    assert [path for path, _ in elsewhere.answers] == ["/rotten"]

    del elsewhere.pages["/kept"]
    assert f"broken: {elsewhere.origin}/kept (not_found" in run(crawled, "blink crawl run --check")


def test_a_check_requests_the_external_links_that_a_crawl_left(crawled, site, elsewhere):
    del elsewhere.pages["/kept"]
    assert run(crawled, "blink crawl run").splitlines()[-1].startswith("Crawl run complete: run_id=2, pages_visited=4,")
    assert elsewhere.answers == []

    assert f"broken: {elsewhere.origin}/kept (not_found" in run(crawled, "blink check run")
    assert crawled.column("first_source", "check show", "--search", "kept") == [f"{site.origin}/a line 3"]


def test_the_shell_rechecks_one_page(crawled, site):
    assert run(crawled, f"blink check page --url {site.origin}/a", status=1) == "0 links fixed, 1 broken.\n"
    site.page("/a")
    assert run(crawled, f"blink check page --url {site.origin}/a") == "1 link fixed, 0 broken.\n"
    assert "has no such page" in run(crawled, f"blink check page --url {site.origin}/nowhere", status=2)


@pytest.mark.parametrize("blow", [signal.SIGKILL, signal.SIGINT])
def test_a_stopped_crawl_resumes_and_a_second_one_is_refused(job, site, blow):
    site.page("/", "/a", "/slow"), site.page("/a", "/missing.png"), site.page("/slow", "/last"), site.page("/last")
    site.routes["/slow"] = hang
    first = start(job, "blink crawl run")
    until(lambda: len(job.json("jobs pages")) == 2)
    assert "crawl 1 of this job is still running" in run(job, "blink crawl run", status=2)
    first.send_signal(blow)
    first.communicate()  # its writer holds standard error open, and so has ended too
    assert job.column("status", "jobs history") == ["interrupted"]

    site.routes.clear(), site.answers.clear()
    assert "run_id=1, pages_visited=4," in run(job, "blink crawl run --resume")

    assert not {"/", "/a"} & set(dict(site.answers))
    assert listed(job, site, "jobs pages-content-metrics") == ["/", "/a", "/last", "/slow"]
    assert failures(job, site) == {"/missing.png": "not_found"}


def test_kills_at_random_moments_lose_nothing(job, site):
    for number in range(300):
        site.page(f"/{number or ''}", *(f"/{next_one}" for next_one in range(number + 1, min(number + 4, 300))))
    for answers in random.Random(1).sample(range(20, 200), 2):
        process, goal = start(job, "blink crawl run --check --resume"), len(site.answers) + answers
        until(lambda: len(site.answers) >= goal or process.poll() is not None)  # noqa: B023
        process.kill()
        process.communicate()
    run(job, "blink crawl run --check --resume")

    assert len(job.json("jobs pages-content-metrics", "--limit", 0)) == 300
    with closing(sqlite3.connect(job.store.database.path)) as file:
        assert file.execute("PRAGMA integrity_check").fetchall() == [("ok",)]


def test_a_limited_check_asks_about_external_links_first(job, site, elsewhere):
    assert "No crawl of this job has finished" in run(job, "blink check run")
    site.page("/", "/a", "mailto:a@b.test", f"{elsewhere.origin}/gone"), site.page("/a")
    assert "Progress: pages_visited=2," in run(job, "blink crawl explore --progress-every 2")

    assert "checked=1, passed=0, failed=1," in run(job, "scrapy crawl links -a limit=1")
    assert len(job.json("check show")) == 4
    assert "takes no -a limt" in run(job, "scrapy crawl links -a limt=1", status=2)


def test_a_404_that_only_visitors_met_is_reported(job, site, tmp_path):
    site.page("/")
    (tmp_path / "visits.csv").write_text("target,referrer,views\n/moved,https://blog.test/,40\n")
    run(job, f"blink crawl run --traffic {tmp_path / 'visits.csv'}")

    report = json.loads(job.run("check show", "--format", "report-json", "--traffic", tmp_path / "visits.csv")[1])
    assert [(link["url"], link["sources"][0]["page"]) for link in report["links"]] == [
        (f"{site.origin}/moved", "https://blog.test/")
    ]


def test_no_login_is_stored_or_logged(job, site, elsewhere):
    secret = elsewhere.origin.replace("://", "://ann:hunter2@") + "/gone"
    site.page("/", secret, text=f"See {secret}")
    target = {"base_url": site.origin.replace("://", "://bob:hunter2@")}
    job.configure(target=target, content={"store_rendered_html": True}, **SETTINGS)

    said = "".join(run(job, f"blink {command}") for command in ("crawl run --check", "crawl run --check", "check run"))

    assert failures(job, site) == {secret.replace("ann:hunter2", "***"): "not_found"}
    said += (
        job.run("jobs page-text", "--url", f"{site.origin}/", "--html")[1] + job.run("check show", "--format", "csv")[1]
    )
    assert "hunter2" not in said
    assert not [file for file in paths.data_dir(job.job).rglob("*.*") if b"hunter2" in file.read_bytes()]


@pytest.mark.parametrize("second_time", ["another page is the sample", "the browser is gone"])
def test_links_from_scripts_do_not_disappear_from_an_unchanged_page(site, tmp_path, capsys, monkeypatch, second_time):
    job = History(tmp_path, capsys, target={"base_url": site.origin})
    script = "<script>if (location.pathname == '/a') document.write('<a href=/added>x</a>')</script>"
    site.pages["/a"] = site.pages["/b"] = html(PROSE * 5 + links("/", "/a") + script).body
    site.page("/added")
    site.page("/", "/a")
    run(job, "blink crawl run")
    if second_time == "the browser is gone":
        monkeypatch.setenv("BLINK_BROWSER", "/no/such/browser")
    else:
        site.page("/", "/b")
    run(job, "blink crawl run")

    assert ("/a", 304) in site.answers
    assert job.json("jobs pages-diff", "--change", "disappeared") == []
    job.store.database.close()
