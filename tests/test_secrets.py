"""A secret in a link is used for the request, and shown or stored nowhere."""

import json
import logging
import subprocess
import sys
from pathlib import Path
from urllib.parse import quote

import pytest
from sqlalchemy import select

import blink
from blink.job import paths
from blink.reports.writers import FORMATS
from blink.store.tables import metadata
from blink.util.compression import decompress
from blink.util.log_records import RedactedRecord
from tests.support.alerts import Alerting
from tests.support.slack import THREADED, notifications
from tests.support.stores import NOT_FOUND, SERVER_ERROR
from tests.support.web import PROSE, Answer, file, html, links, redirect

SECRET = "hunter2"
GOOD, BAD = f"{SECRET}good", f"{SECRET}bad"
OFFLINE = {"allow_addresses": ["127.0.0.0/8"], "render": "never", "cache": False}


@pytest.fixture
def leaky(site, other):
    """A site with secrets wherever a URL can be. Returns its broken links, as they must be shown."""
    other.add(f"/twin?api_key={GOOD}"), other.add(f"/fine?access_token={GOOD}"), other.add("/plain")
    signed = other.add(f"/file?X-Amz-Signature={GOOD}")
    nested = other.url(f"/gone?next={quote(f'/a?token={BAD}&b=1', safe='')}")
    hrefs = [
        *(other.url(f"/twin?api_key={key}") for key in (GOOD, BAD, f"{GOOD}#top")),
        other.url(f"/fine?access_token={GOOD}"),
        other.add("/download", redirect(signed, 301)),
        other.add("/moved", redirect(nested)),
        other.url(f"/plain#access_token={BAD}"),
        other.url("/login").replace("://", f"://ann:{BAD}@"),
        f"/inner?a=1&amp;token={GOOD}",
        f"/lost?token={BAD}",
    ]
    site.page("/", f"<article>{PROSE}<p>See {hrefs[1]} for more. {links(*hrefs)}</p></article>")
    site.page(f"/inner?a=1&token={GOOD}", PROSE + links("/missing"))
    site.add(f"/lost?token={BAD}", html(links(f"/?token={BAD}"), status=404))
    outside = ("/twin?api_key=***", "/moved", "/plain#access_token=***")
    inside = ("/lost?token=***", "/missing")
    return {*map(other.url, outside), *map(site.url, inside), other.url("/login").replace("://", "://***@")}


def files_with_secret(folder):
    return [path for path in folder.rglob("*") if path.is_file() and SECRET.encode() in path.read_bytes()]


def rows_with_secret(store):
    with store.database.read() as connection:
        rows = [(table.name, row) for table in metadata.sorted_tables for row in connection.execute(select(table))]
    cells = ((name, decompress(cell) if isinstance(cell, bytes) else cell) for name, row in rows for cell in row)
    return {name for name, cell in cells if SECRET in str(cell)}


def broken_in(report):
    return {link["url"] for link in json.loads(report)["links"] if link["verdict"] == "broken"}


def test_a_scan_checks_the_real_links_and_shows_no_secret(leaky, site, other, run_blink, tmp_path):
    result = run_blink("scan", site.url(), "--render=never", "--all", "--format=json", "--markdown-dir=pages")

    assert broken_in(result.stdout) == leaky
    twins = [link for link in json.loads(result.stdout)["links"] if link["url"] == other.url("/twin?api_key=***")]
    assert [link["verdict"] for link in twins] == ["broken", "ok"]
    assert SECRET not in result.stdout + result.stderr
    assert len(list(run_blink.folder.rglob("*.md"))) == 2
    assert other.url("/download") in (tmp_path / "cache/blink/verdicts.json").read_text()
    assert not files_with_secret(tmp_path)


@pytest.mark.parametrize("name", FORMATS)
def test_no_report_format_shows_a_secret(folder, name):
    folder.write({"a.md": f"[a](b.md?token={BAD}) <htps://ann:{BAD}@a.test/> <https://a.test/?api_key={GOOD}>"})

    result = folder.offline("--all", "--format", name)

    assert (result.returncode, "a.test" in result.stdout, SECRET in result.stdout + result.stderr) == (1, True, False)


def test_a_start_url_stays_out_of_reports_and_errors(site, run_blink):
    start = site.url(f"/?token={BAD}")
    results = [run_blink(*words, "--render=never") for words in (("scan", start), ("health", start))]
    results.append(run_blink("scan", start.replace("http", "ftp")))

    for result in results:
        assert "token=***" in result.stdout + result.stderr
        assert SECRET not in result.stdout + result.stderr


def test_a_baseline_matches_in_clear_and_redacted_and_hides_no_further_link(folder):
    folder.write({"a.md": f"<htps://a.test/?token={BAD}>"})
    redacted = folder.offline("--format=json").stdout
    folder.write({"redacted.json": redacted, "clear.json": redacted.replace("***", BAD)})

    for baseline in ("redacted.json", "clear.json"):
        assert folder.write({"b.md": ""}).offline("--baseline", baseline).returncode == 0
        assert folder.write({"b.md": "<htps://a.test/?token=other>"}).offline("--baseline", baseline).returncode == 1
    mended = folder.write({"a.md": "", "b.md": ""}).offline("--baseline=clear.json", "--format=json")
    assert json.loads(mended.stdout)["mended"] == ["htps://a.test/?token=***"]


def test_fix_writes_neither_a_secret_nor_its_mask(folder, site):
    text = site.add("/download", redirect(site.add(f"/file?X-Amz-Signature={GOOD}"), 301))
    folder.write({"a.md": text})

    for _ in ("from the site", "from the cache"):
        assert folder.online("--fix").returncode == 0
        assert Path("a.md").read_text() == text


def test_an_older_cache_loses_its_secrets(site, other, scan, tmp_path):
    site.page("/", links(other.add("/fine")))
    cached = {"options": {"cache_path": (path := tmp_path / "verdicts.json")}, "link_check": {"cache_hours": 1}}
    scan(site, **cached)
    stored = json.loads(path.read_text())
    stored["verdicts"] |= {f"{key}?token={GOOD}": entry for key, entry in stored["verdicts"].items()}
    path.write_text(json.dumps(stored))

    stats = scan(site, **cached).stats
    assert stats.cache_hits - stats.pages_unchanged == 1
    assert not files_with_secret(tmp_path)


def test_the_archive_is_sent_no_secret(web, other, check, monkeypatch):
    archive = web.host()
    archive.fallback = file("application/json", "{}")
    monkeypatch.setenv("BLINK_ARCHIVE_API", archive.url("/available"))

    check(other.url(f"/lost?token={BAD}"), link_check={"archive": True})

    assert [SECRET in path for path in archive.hits] == [False]


def test_check_urls_keeps_the_callers_url_as_the_key(folder, site):
    good = site.add(f"/?token={GOOD}", redirect(site.add(f"/file?signature={GOOD}")))
    bad = site.url(f"/?token={BAD}")

    result = blink.check_urls([good, bad], **OFFLINE)

    assert [(link.url, link.verdict) for link in result.links] == [(good, "ok"), (bad, "broken")]
    assert result.links[0].final_url == site.url("/file?signature=***")


def test_a_log_record_and_its_traceback_are_redacted():
    url = f"https://a.test/?token={BAD}"
    record = RedactedRecord("any", logging.ERROR, "", 0, "Checking %r failed", (url,), (OSError, OSError(url), None))

    said = logging.Formatter().format(record)

    assert said == "Checking 'https://a.test/?token=***' failed\nOSError: https://a.test/?token=***"


@pytest.fixture
def job(jobs_root, capsys, site, slack, receiver):
    made = Alerting(
        jobs_root,
        capsys,
        target={"base_url": site.url()},
        crawl={"render_mode": "never", "observability": {"save_failure_html": True}},
        link_check={"implementation": "http", "retry_count": 0},
        content={"store_rendered_html": True},
        notifications=notifications(THREADED, {"type": "webhook"}),
    )
    yield made
    made.store.database.close()


def run(job, command):
    program, *words = command.split()
    target = ["-a", f"job={job.path}"] if program == "scrapy" else [job.path]
    checkout = Path(blink.__file__).parents[1]
    done = subprocess.run([sys.executable, "-m", program, *words, *target], cwd=checkout, capture_output=True)
    assert done.returncode == 0, done.stderr
    return (done.stdout + done.stderr).decode()


@pytest.mark.parametrize("commands", [("scrapy crawl site",), ("blink crawl run --debug", "blink check run")])
def test_a_job_checks_the_real_links_and_keeps_no_secret(commands, leaky, job, other, slack, receiver, serve):
    said = "".join(run(job, command) for command in commands * 2)

    assert set(job.states()) == leaky
    assert other.hits[f"/fine?access_token={GOOD}"] == 2
    assert len(job.json("alerts list", "--state", "all")) == len(leaky)
    assert "api_key=***" in (sent := str([receiver.received, vars(slack)]))
    assert SECRET not in said + sent
    assert list(paths.artifacts_dir(job.job).glob("*.html"))
    assert not rows_with_secret(job.store)
    assert not files_with_secret(job.job.root)
    page = serve("--no-scheduler").get(f"/dashboard/results/site/link?url={quote(other.url(f'/twin?api_key={BAD}'))}")
    assert (page.status, "api_key=***" in page.text, SECRET in page.text) == (200, True, False)


def test_a_crawl_leaves_other_links_to_the_check_and_none_if_checks_are_off(job, site, other):
    site.page("/", links(other.add("/plain"), other.add(f"/?token={GOOD}")))
    run(job, "blink crawl run")
    job.configure(target={"base_url": site.url()}, link_check={"enabled": False})
    run(job, "blink crawl run")

    assert [other.hits["/plain"], other.hits[f"/?token={GOOD}"]] == [0, 1]


def test_one_failed_request_counts_once_however_many_checks_repeat_it(job, site, other):
    site.page("/", links(other.add(f"/?token={GOOD}", Answer(500))))
    for command in ("crawl run", "check run", "check run"):
        run(job, f"blink {command}")
    assert job.states() == {}

    run(job, "blink crawl run"), run(job, "blink check run")
    assert job.states() == {other.url("/?token=***"): "open"}


@pytest.mark.parametrize("order", [1, -1])
def test_the_worst_of_two_links_that_differ_in_a_secret_is_stored(history, order):
    twins = [f"https://a.test/?token={key}" for key in (GOOD, BAD)][::order]
    pages = {f"/p?token={GOOD}": ["/one"], f"/p?token={BAD}": ["/two"], "/p?token=third": SERVER_ERROR}
    findings = dict.fromkeys([f"https://a.test/?token={BAD}", "/one", "/two"], NOT_FOUND)

    history.crawl({"/": [*twins, *pages], **dict(list(pages.items())[::order])}, findings, check=True)

    assert {row["target_url"]: row["source_pages"] for row in history.json("check show", "--only-failed")} == {
        "https://a.test/?token=***": "https://site.test/",
        "https://site.test/p?token=***": "https://site.test/",
        "https://site.test/one": "https://site.test/p?token=***",
        "https://site.test/two": "https://site.test/p?token=***",
    }


def test_an_ignore_rule_may_name_the_link_in_clear(history):
    url = f"https://a.test/?token={BAD}"
    history.run("check ignore add", "--target-url", url)

    history.crawl({"/": [url]}, {url: NOT_FOUND}, check=True)

    assert history.json("check show", "--only-failed") == []
    assert not rows_with_secret(history.store)


def test_links_that_differ_in_a_code_are_alerts_of_their_own(watched):
    products = [f"/product?code=AB12CD34EF56GH0{number}" for number in range(3)]
    watched.breaks(*products, *(f"/reset/{SECRET}aB3dE5fG7hJ{number}" for number in range(3)))

    assert len(states := watched.states()) == 6
    assert set(products) < states.keys()
    assert not rows_with_secret(watched.store)


def test_an_alert_follows_a_link_whose_token_is_renewed(watched, slack):
    watched.breaks(f"/file?token={SECRET}aB3dE5fG7hJ1")
    watched.act("claim", "1")
    watched.breaks(f"/file?token={SECRET}aB3dE5fG7hJ2")

    [(url, state)] = watched.states().items()
    assert (url.startswith("/file?token=***7hJ2~"), state, len(slack.messages)) == (True, "claimed", 1)
