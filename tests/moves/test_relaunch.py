"""The relaunch check, from the shell and from the dashboard."""

import gzip
import json
from base64 import b64encode

import pytest

from blink.errors import BlinkError
from blink.reports.address_list import read_address_list
from tests.support.articles import article, prose, publish
from tests.support.serving import SIGN_IN, until
from tests.support.web import Answer, file, redirect

LIVE = "https://site.test"
PAIRS = {f"{LIVE}/a": f"{LIVE}/x", f"{LIVE}/b,c": f"{LIVE}/y"}


@pytest.mark.parametrize(
    "text",
    [
        f'{LIVE}/a,{LIVE}/x\n"{LIVE}/b,c",{LIVE}/y',
        "\ufeffOld URL;New URL\r\n/a;/x\r\n;\r\n/b,c;/y\r\n",
        f"Redirect map\n{LIVE}\n\nNotes\tTo\tFrom\nsee /faq\t/x\t/a\n\t/y\t/b,c\n",
        'sep=,\nsource,target,status\n/a , /x,301\n"/b,c",/y,301\n/a,,\n',
        "Alt;Neu\nsite.test/a;x/../x\nsite.test/b,c;/y",
        "# mine\n/a /x 301\n/b,c  ->  /y # moved\n",
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_table_is_read_however_it_was_saved(text, encoding):
    listed = read_address_list(text.encode(encoding), "list", LIVE)

    assert ({page.url: page.expected for page in listed.pages}, listed.notes) == (PAIRS, [])


@pytest.mark.parametrize(
    "data",
    [
        f"{LIVE}/a\r{LIVE}/b,c#top\r".encode(),
        f"URL\n/b,c\n\n{LIVE}/a\n".encode(),
        f'Address,Views\n{LIVE}/a,3\n"{LIVE}/b,c",4\n'.encode(),
        gzip.compress(
            f"<urlset><url><loc>{LIVE}/a</loc></url><url><loc>{LIVE}/b,c</loc></url></urlset>".encode(), mtime=0
        ),
    ],
)
def test_a_plain_list_expects_nothing(data):
    assert {page.url: page.expected for page in read_address_list(data, "list").pages} == dict.fromkeys(PAIRS)


@pytest.mark.parametrize(
    ("data", "said"),
    [
        (b"", "lists no address"),
        (b"/a\n", "--site URL"),
        (b"PK\x03\x04", "Save the sheet as CSV"),
        (b"<!doctype html><p>Hello", "as a sitemap"),
        (b"http://a.test/a,/b,/c", "Name the columns"),
        (b"http://a.test/a,/b\nhttp://a.test/a,/c", "lines 1 and 2 expect different pages"),
    ],
)
def test_a_list_that_cannot_be_read_says_why(data, said):
    with pytest.raises(BlinkError, match=said):
        read_address_list(data, "list")


def relaunched(host, live=""):
    publish(host, {"/new": "Wax", "/other": "Honey", "/stays": "Frames"})
    host.routes |= {
        "/right": redirect(f"{live}/new", 301),
        "/chain": redirect("/right", 301),
        "/temporary": redirect("/new", 302),
        "/wrong": redirect("/other", 301),
        "/to-front": redirect("/?from=old", 301),
        "/?from=old": host.routes["/"],
        "/wanted-home": redirect("/", 301),
    }


def outcomes(output):
    links = json.loads(output)["links"]
    return {link["url"].rpartition("/")[2]: link["reason"] or " ".join(link["warnings"]) for link in links}


def test_each_fault_of_a_relaunch_on_a_staging_host(run_blink, site):
    relaunched(site, LIVE)
    site.add("/robots.txt", file("text/plain", "User-agent: *\nDisallow: /"))
    gate = f"Basic {b64encode(b'a:b').decode()}"
    pages, site.routes = site.routes, {}
    site.fallback = lambda request: (
        pages.get(request.path, Answer(404)) if request.headers.get("authorization") == gate else Answer(401)
    )
    rows = [f"{LIVE}/{name},/new" for name in ("right", "chain", "temporary", "wrong", "to-front", "dead", "stays")]
    (run_blink.folder / "map.csv").write_text("\n".join([*rows, f"{LIVE}/wanted-home,/"]))
    (run_blink.folder / "views.csv").write_text("page,views\n/wrong,5\n/to-front,900\n/dead,70\n")
    options = ("--staging", site.url(), "--basic-auth", "a:b", "--traffic", "views.csv", "--redirects", "_redirects")

    ended = run_blink("relaunch", "map.csv", *options, "--format", "json")

    assert (ended.returncode, list(outcomes(ended.stdout).items())) == (
        1,
        [
            *(("to-front", "redirected_home"), ("dead", "not_found"), ("wrong", "wrong_page"), ("stays", "wrong_page")),
            *(("chain", "redirect_chain"), ("temporary", "temporary_redirect"), ("right", ""), ("wanted-home", "")),
        ],
    )
    rules = [line for line in (run_blink.folder / "_redirects").read_text().splitlines() if line[0] != "#"]
    assert rules == [f"/{name} /new 301" for name in ("chain", "dead", "stays", "temporary", "to-front", "wrong")]


def test_a_sitemap_needs_no_expected_addresses(run_blink, site, other):
    relaunched(site)
    entries = "".join(f"<url><loc>{site.url(path)}</loc></url>" for path in ("/", "/right", "/stays", "/wanted-home"))
    part = other.add("/pages.xml", file("text/xml", f"<urlset>{entries}</urlset>"))
    index = other.add(
        "/old.xml", file("text/xml", f"<sitemapindex><sitemap><loc>{part}</loc></sitemap></sitemapindex>")
    )

    ended = run_blink("relaunch", index, "--format", "json")

    assert outcomes(ended.stdout) == {"": "", "right": "", "stays": "", "wanted-home": "redirected_home"}
    (run_blink.folder / "good.txt").write_text("/right\n/chain\n")
    assert run_blink("relaunch", "good.txt", "--site", site.url()).returncode == 0
    assert run_blink("relaunch", other.url("/none.xml")).returncode == run_blink("relaunch", "none").returncode == 2


@pytest.fixture
def crawled(monitor, site, other):
    """The job `site` has read the old site, and `other` is the new one."""
    s, x = (article(f"Model {m} recall", f"{prose('form', 200)} {m}") for m in "SX")
    publish(site, {"/a": "Wax", "/b": "Honey", "/c": "Frames", "/d": "Sale", "/e": "Mites", "/s": s, "/x": x})
    monitor.configure(content={"extract_main_text": True})
    monitor.crawl()
    new = {"/wax": "Wax", "/honey": "Honey", "/frames": "Frames", "/e": article("Mites", prose("new")), "/r/s": s}
    publish(other, new | {"/r/x": x}, sitemap=True)
    other.routes |= {
        path: redirect(to, 301) for path, to in {"/a": "/wax", "/b": "/wax", "/s": "/r/x", "/x": "/r/x"}.items()
    }
    return monitor


def test_a_job_knows_what_each_page_said(crawled, run_blink, other):
    ended = run_blink("relaunch", crawled.path, "--staging", other.url(), "--format", "json", "--redirects", "r.csv")

    broken = {"b": "wrong_page", "s": "wrong_page", "c": "not_found", "d": "not_found"}
    assert outcomes(ended.stdout) == dict.fromkeys(("", "a", "e", "x"), "") | broken
    rows = [line.split(",")[:2] for line in (run_blink.folder / "r.csv").read_text().splitlines()[1:]]
    assert [list(map(crawled.path_of, row)) for row in rows] == [["/b", "/honey"], ["/c", "/frames"], ["/s", "/r/s"]]
    assert other.address not in str(rows)


def test_an_address_that_moved_earlier_must_follow_its_page(monitor, run_blink, site, other):
    for path in ("/oldest", "/old"):
        publish(site, {path: "Wax"})
        monitor.crawl()
    publish(other, {"/new": "Wax", "/old": redirect("/new", 301)})

    ended = run_blink("relaunch", monitor.path, "--staging", other.url(), "--redirects", "_redirects")

    assert (ended.returncode, (run_blink.folder / "_redirects").read_text().splitlines()[2:]) == (
        1,
        ["/oldest /new 301"],
    )


def test_the_dashboard_runs_the_check_and_keeps_its_result(either_database, crawled, serve, other):
    server, page = serve("--no-scheduler", **SIGN_IN), "/dashboard/results/site/relaunch"
    admin, solver = server.user("admin@example.org", admin=True), server.user("s@example.org", site="solver")

    assert solver.post(page, staging=other.url()).status == 403
    assert "lists no address" in solver.post(page, addresses="nothing").text
    assert (other.hits, admin.get(f"{page}/report").status) == ({}, 404)

    admin.post(page, staging=other.url())
    until(lambda: "8 old addresses" in solver.get(page).text)
    assert outcomes(solver.get(f"{page}/report?format=json").text)["b"] == "wrong_page"
    assert "/c /frames 301" in solver.get(f"{page}/redirects?format=_redirects").text

    solver.post(page, addresses="/a\n/lost,/b")
    until(lambda: "2 old addresses" in solver.get(page).text)
    assert outcomes(solver.get(f"{page}/report?format=json").text) == {"a": "", "lost": "not_found"}
