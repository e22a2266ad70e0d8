"""What the pages and the API say of a job's runs."""

import csv
import io
import json
from urllib.parse import quote

from hypothesis import given, settings
from hypothesis import strategies as st
from prometheus_client.parser import text_string_to_metric_families
from selectolax.lexbor import LexborHTMLParser

from blink.store.queries.page_links import PageRow
from blink.web.site_tree import site_tree
from blink.web.text_diff import text_diff
from tests.support.stores import NOT_FOUND, OK, SITE, History

JOB, RUNS, AWAY = "/dashboard/results/site", "/api/results/jobs/site/runs", "https://away.test"


def texts(server, path, selector):
    response = server.get(path)
    assert response.status == 200, path
    return [" ".join(node.text(separator=" ").split()) for node in LexborHTMLParser(response.text).css(selector)]


def listed(server, query, run="/latest"):
    return [url.removeprefix(f"{AWAY}/") for url in texts(server, f"{JOB}{run}?{query}", "td.third a")]


def test_links_are_ranked_compared_and_filtered(either_database, recorded, serve):
    recorded()
    server = serve("--no-scheduler")
    views = {
        "": ["old", "new"],
        "order=asc": ["new", "old"],
        "sort=url": ["new", "old"],
        "show=new": ["new"],
        "show=still": ["old"],
        "show=mended&sort=url": ["mended", "removed"],
        "show=unverified": ["shy"],
        "show=warnings": ["moved"],
        "show=all&q=MENDED": ["mended"],
        "q=%25%00": [],
        "include_status=503,410": ["new"],
        "include_status=503&include_status=404&exclude_category=server": ["old"],
        "include_status=404&exclude_status=404": [],
        "show=all&include_category=client&sort=status": ["shy", "old"],
        "show=nonsense&sort=nonsense&page=99": ["old", "new"],
    }
    assert {query: listed(server, query) for query in views} == views
    assert texts(server, JOB, ".stat b") == ["2", "1", "1", "2", "1", "8"]
    assert texts(server, JOB, "td.lead") == [f"/docs/a line 2 · “To {AWAY}/old”", f"/docs/a line 3 · “To {AWAY}/new”"]
    assert texts(server, f"{JOB}/latest/pages", "td.third") == ["/docs/a", "/", "/docs/b"]
    assert texts(server, f"{JOB}/latest/structure?path=/docs", ".leaf") == ["a 2 broken", "b 1 broken"]
    assert texts(server, f"{JOB}/latest/changes", "td.lead") == ["/docs/b", "/docs/a"]
    assert texts(server, f"{JOB}/latest/page?url={SITE}/docs/a", "del, ins") == ["sleep", "huddle"]
    link = f"{JOB}/link?url={AWAY}/old"
    assert texts(server, link, ".steps li")[1] == f"301 {AWAY}/end"
    assert f"{AWAY}/better" in texts(server, link, "dd")
    assert "No page holds this link" in server.get(f"{JOB}/link?url={AWAY}/removed").text
    rows = csv.DictReader(io.StringIO(server.get(f"{JOB}/latest/links.csv?exclude_status=503").text[1:]))
    assert [(row["url"], row["source_count"], row["line"]) for row in rows] == [(f"{AWAY}/old", "3", "2")]


def test_the_api(either_database, recorded, serve):
    recorded()
    server = serve("--no-scheduler")
    jobs = server.json("/api/results/jobs")
    assert (jobs["jobs"][0]["broken_links"], jobs["jobs"][0]["latest_run"]["pages_visited"]) == (2, 3)
    assert jobs["task_rows"][1]["latest_run"]["failed_total"] == 3
    assert [run["run_id"] for run in server.json(RUNS)["runs"]] == [2, 2, 1, 1]
    detail = server.json(f"{RUNS}/2?task_type=link_check&exclude_status=403,503")
    assert [(link["target_url"], len(link["source_pages"])) for link in detail["failed_links"]] == [(f"{AWAY}/old", 3)]
    assert detail["failed_overview"]["per_run_category_counts"] == {"2": {"client": 2, "server": 1}, "1": {"client": 3}}
    assert detail["filters"]["include_status"] == ["403", "404", "503"]
    assert detail["job_totals"] == {"pages_total": 3, "external_links_total": 6}
    tree = server.json(f"{RUNS}/2/structure?external_mode=failed")
    assert (tree["nodes"]["external_count"], tree["nodes"]["failed_count"], tree["leaf_count"]) == (7, 5, 5)
    assert "sleep" in server.json(f"{RUNS}/1/page-main-text?url={SITE}/docs/a")["main_text"]
    errors = {
        f"{RUNS}?task_type=x": (400, "invalid_task_type"),
        f"{RUNS}/1?task_type=all": (400, "invalid_task_type"),
        f"{RUNS}/1/page-main-text": (400, "missing_url"),
        f"{RUNS}/3": (404, "run_not_found"),
        f"{RUNS}/{'9' * 30}": (404, "not_found"),
        "/api/results/jobs/other/runs": (404, "job_not_found"),
    }
    assert {path: ((got := server.get(path)).status, json.loads(got.text)["error"]) for path in errors} == errors
    families = {family.name: family.samples for family in text_string_to_metric_families(server.get("/metrics").text)}
    assert {s.labels["verdict"]: s.value for s in families["blink_links"]} == {
        "broken": 2,
        "unverified": 1,
        "skipped": 0,
    }


def test_no_link_of_the_dashboard_is_broken(recorded, serve):
    recorded()
    server, seen, waiting = serve("--no-scheduler"), set(), ["/dashboard"]
    while waiting:
        response = server.get(path := waiting.pop())
        assert response.status == 200, path
        for node in LexborHTMLParser(response.body).css("a, img") if "html" in response.headers["Content-Type"] else ():
            target = (node.attributes.get("href") or node.attributes["src"]).partition("#")[0]
            if target.startswith("/") and target not in seen and "sort=" not in target:
                seen.add(target)
                waiting.append(target)
    assert len(seen) > 100


def test_what_a_run_did_not_reach_is_not_fixed(recorded, serve):
    history, server = recorded(), serve("--no-scheduler")
    history.check({f"{AWAY}/new": OK}, gap="cap")
    assert listed(server, "") == ["old"]
    assert listed(server, "show=mended&task_type=link_check", "/runs/3") == ["new"]
    history.crawl({"/": [f"{AWAY}/old"]})
    assert listed(server, "") == ["old"], "a crawl alone must not make the site look healthy"


def test_page_views_decide_what_to_fix_first(recorded, serve, jobs_root):
    (jobs_root / "views.csv").write_text("page,views\n/busy,900\n/,1\n")
    history = recorded(traffic={"file": str(jobs_root / "views.csv")})
    rare, common = f"{AWAY}/rare", f"{AWAY}/common"
    site = {"/": ["/busy", "/quiet", common], "/quiet": [common], "/busy": [rare]}
    history.crawl(site, {rare: NOT_FOUND, common: NOT_FOUND}, check=True)
    server = serve("--no-scheduler")
    assert listed(server, "") == ["rare", "common"]
    (jobs_root / "views.csv").unlink()
    assert listed(server, "") == ["common", "rare"]
    assert "without page views" in server.get(JOB).text


def test_crawled_text_stays_text_and_long_lists_are_paged(recorded, serve):
    script, markup = "javascript:alert(1)", f"{AWAY}/<img src=x>"
    links = [script, markup, "=1+1", *(f"{AWAY}/{number}" for number in range(60))]
    recorded().crawl({"/": links}, dict.fromkeys(links, NOT_FOUND), check=True)
    server = serve("--no-scheduler")
    assert [len(listed(server, f"page={page}")) for page in (1, 2)] == [50, 13]
    for path in ("/latest", f"/link?url={script}", f"/link?url={quote(markup)}", "/latest/logs"):
        assert not texts(server, JOB + path, "main img, main a[href^=javascript], pre b")
    assert "\n'=1+1," in server.get(f"{JOB}/latest/links.csv").text
    for path in ("/artifacts/render-1.html", f"/latest/page-source?url={SITE}/"):
        headers = server.get(JOB + path).headers
        assert (headers["Content-Type"], headers["X-Content-Type-Options"]) == ("text/plain; charset=utf-8", "nosniff")
    for path in ("/artifacts/..%2Fdb%2Fsite.sqlite3", "/reports/other.json", "/logs/1999-01-01"):
        assert server.get(JOB + path).status == 404


def test_jobs_that_are_new_invalid_or_damaged_hide_no_other(serve, jobs_root, capsys):
    server = serve("--no-scheduler")
    assert "Add and crawl" in server.get("/dashboard").text
    for name in ("fresh", "damaged"):
        (jobs_root / f"{name}.job.json").write_text(json.dumps({"target": {"base_url": SITE}}))
    (jobs_root / "data/damaged/db").mkdir(parents=True)
    (jobs_root / "data/damaged/db/damaged.sqlite3").write_text("not a database" * 100)
    (jobs_root / "bad.job.json").write_text("{")
    assert texts(server, "/dashboard/results", "td .badge") == ["unreadable", "no run yet"]
    assert "bad.job.json is invalid" in server.get("/dashboard/schedule").text
    (jobs_root / "bad.job.json").write_text('{"target": {}}')
    assert texts(server, "/dashboard/schedule", ".notice .prose")[0].startswith("- target.base_url: is required")
    assert texts(server, "/dashboard/results/fresh/latest/pages", ".empty h3") == ["No run has finished yet"]
    assert not (jobs_root / "data/fresh").exists()
    history = History(jobs_root, capsys, "fresh")
    with history.store:
        history.crawl({"/": []}, check=True)
    assert texts(server, "/dashboard/results", "td .badge") == ["unreadable", "healthy"]


@settings(derandomize=True)
@given(st.text("ab \n", max_size=40), st.text("ab \n", max_size=40))
def test_a_diff_holds_both_texts(old, new):
    pieces = text_diff(old, new).pieces
    for text, left_out in ((old, "ins"), (new, "del")):
        assert [word for kind, words in pieces if kind != left_out for word in words.split()] == text.split()


def test_a_diff_of_japanese_marks_characters():
    pieces = text_diff("営業時間は九時からです。", "営業時間は十時からです。").pieces

    assert pieces == [("same", "営業時間は"), ("del", "九"), ("ins", "十"), ("same", "時からです。")]


def test_a_diff_finds_an_edit_at_the_end_of_a_long_text():
    diff = text_diff("word " * 50_000 + "open", "word " * 50_000 + "closed")

    assert (diff.pieces[-2:], diff.is_cut) == ([("del", "open"), ("ins", "closed")], False)


@settings(derandomize=True)
@given(st.sets(st.text("ab/?", max_size=80)))
def test_a_tree_holds_each_page_once(paths):
    pages = [PageRow(number, f"{SITE}/{path}", 0, 200, True, False) for number, path in enumerate(paths)]
    assert sorted(node.page for node in site_tree(pages, SITE).walk() if node.page) == pages


def test_a_damaged_row_hides_no_other_job(recorded, serve, jobs_root):
    with recorded().store.write() as db:
        db.connection.exec_driver_sql("UPDATE runs SET tally = '{torn'")
    (jobs_root / "fresh.job.json").write_text(json.dumps({"target": {"base_url": SITE}}))
    server = serve("--no-scheduler")
    assert [job["state"] for job in server.json("/api/results/jobs")["jobs"]] == ["no run yet", "unreadable"]
    assert server.get("/dashboard/results/site").status == 503


def test_a_database_that_cannot_be_looked_for_hides_no_other_job(recorded, serve, jobs_root):
    recorded()
    (jobs_root / "walled.job.json").write_text(json.dumps({"target": {"base_url": SITE}}))
    (jobs_root / "data" / "walled").symlink_to("x" * 300)  # fails even for root, as a closed folder does for others
    jobs = serve("--no-scheduler").json("/api/results/jobs")["jobs"]
    assert [job["state"] for job in jobs] == ["broken links", "unreadable"]


def test_a_link_is_shown_on_its_post_and_not_on_the_pages_that_list_it(jobs_root, capsys, serve):
    lost, history = f"{AWAY}/lost", History(jobs_root, capsys)
    history.crawl(
        {"/": ["/tag/bees/", lost], "/tag/bees/": ["/swarm/", lost], "/swarm/": [lost]}, {lost: NOT_FOUND}, check=True
    )

    [found_on] = texts(serve("--no-scheduler"), JOB, "td.lead")

    assert found_on.startswith("/swarm/ ")
