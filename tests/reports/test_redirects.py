"""Exported redirects, loaded into real web servers."""

import csv
import io
import shutil
import socket
import subprocess
from contextlib import contextmanager, suppress
from dataclasses import replace
from urllib.parse import unquote, urlsplit

import pytest

from blink.runs.moves.decisions import accept_guesses, set_pair
from tests.support.serving import Client, until
from tests.support.stores import NOT_FOUND, SITE, History

MOVES = {
    "/gide.html": "/guide.html",
    "/caf%C3%A9%20men": "/caf%C3%A9%20menu",
    "/a%22;%7D%20return%20500;%23%5C": "/b%22;$host$1%251",
    "/$uri$%7Bx%7D(.*)/:id": "/price%3F/:splat",
    "/s/x(1),@me+a=b;c": "/guide.html",
}
WITH_QUERIES = {"/guide.html?id=3&a=%22$x": "/caf%C3%A9%20menu", "/to-query": "/guide.html?id=4#top"}
UNFIT = ["/line%0Abreak", "/a//b", "/guide.html?id=3", "/no-idea"]
NGINX = """daemon off; master_process off; pid {0}/pid; error_log stderr; events {{}}
http {{ access_log off; client_body_temp_path {0}; proxy_temp_path {0}; fastcgi_temp_path {0};
uwsgi_temp_path {0}; scgi_temp_path {0}; server {{ listen 127.0.0.1:{1}; include {0}/rules; root {0}; }} }}"""
APACHE = """LoadModule mpm_prefork_module /usr/lib/apache2/modules/mod_mpm_prefork.so
LoadModule authz_core_module /usr/lib/apache2/modules/mod_authz_core.so
LoadModule rewrite_module /usr/lib/apache2/modules/mod_rewrite.so
ServerName localhost\nListen 127.0.0.1:{1}\nPidFile {0}/pid\nErrorLog {0}/log\nDocumentRoot {0}\nInclude {0}/rules"""


@pytest.fixture
def moved(jobs_root, capsys):
    history = History(jobs_root, capsys)
    suggested = MOVES | WITH_QUERIES | dict.fromkeys([*UNFIT[:3], "/gide.html#top"], "/guide.html")
    findings = {old: replace(NOT_FOUND, suggestion=SITE + new) for old, new in suggested.items()}
    history.crawl(
        {"/": [*suggested, *MOVES.values(), *WITH_QUERIES.values(), "/no-idea"]}, findings | {"/no-idea": NOT_FOUND}
    )
    with history.store.write() as db:
        accept_guesses(history.job, db, [*MOVES, *UNFIT[:2], *WITH_QUERIES], "Ann\\")
        set_pair(history.job, db, "/to-query", WITH_QUERIES["/to-query"], "Ann")
    yield history
    history.store.database.close()


@contextmanager
def web_server(command, configuration, folder):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        client = Client(probe.getsockname()[1])
    (folder / "conf").write_text(configuration.format(folder, client.port))

    def responds():
        assert process.poll() is None, "the server refused its configuration"
        with suppress(ConnectionError):
            return client.get("/")

    process = subprocess.Popen([*command, folder / "conf"], start_new_session=True)
    try:
        until(responds)
        yield client
    finally:
        process.terminate()
        process.wait()


@pytest.mark.parametrize(
    ("name", "command", "configuration"),
    [("nginx", ["nginx", "-e", "stderr", "-c"], NGINX), ("apache", ["apache2", "-X", "-f"], APACHE)],
    ids=["nginx", "apache"],
)
def test_a_server_redirects_just_the_dead_addresses(moved, tmp_path, name, command, configuration):
    if not (program := shutil.which(command[0]) or shutil.which(command[0], path="/usr/sbin")):
        pytest.skip(f"{command[0]} is not installed")
    assert moved.run("export redirects", "--format", name, "-o", tmp_path / "rules")[0] == 0
    (tmp_path / "rules").write_text((tmp_path / "rules").read_text() * 2)  # two exports may name one address

    with web_server([program, *command[1:]], configuration, tmp_path) as client:
        for old, new in MOVES.items():
            response = client.get(f"{old}?from=mail")
            target = urlsplit(response.headers["Location"] or "")
            assert (response.status, unquote(target.path), target.query) == (301, unquote(new), "from=mail"), old
        for old, new in WITH_QUERIES.items():
            assert client.get(old).headers["Location"].endswith(f"{client.port}{new}"), old
        for path in ("/gideXhtml", "/gide.html/more", "/x/gide.html", "/guide.html", *UNFIT):
            assert client.get(path).status in (403, 404), path


def test_the_redirects_file_has_paths_as_browsers_send_them_and_no_placeholder(moved):
    _, out, err = moved.run("export redirects", "--format", "_redirects")
    rules = dict(line.split(" ")[:2] for line in out.splitlines() if not line.startswith("#"))

    assert set(rules) == {*MOVES, "/to-query"} - {"/$uri$%7Bx%7D(.*)/:id"}
    assert not {"*", ":"} & set("".join([*rules, *rules.values()]))
    assert all(note in err for note in ("cannot express: 4", "left out: 1", "with no redirect: 1"))


def test_the_dashboard_has_the_same_files(moved, serve):
    server, page = serve("--no-scheduler"), "/dashboard/results/site/redirects"
    rows = list(csv.reader(io.StringIO(server.get(f"{page}/download?format=csv").text)))

    assert all([SITE + old, SITE + new, "301", "confirmed"] in [row[:4] for row in rows] for old, new in MOVES.items())
    assert server.get(f"{page}/download?format=nginx").text == moved.run("export redirects")[1]
    assert server.get(f"{page}/download?format=iis").status == 400
    assert "The nginx file leaves out 2 redirects" in server.get(page).text


def test_a_dead_route_is_no_redirect_of_its_app(jobs_root, capsys):
    history = History(jobs_root, capsys)
    history.crawl({"/": ["/app#/gone", "/apps"]}, {"/app#/gone": replace(NOT_FOUND, suggestion=f"{SITE}/apps")})

    assert history.json("redirects list") == []
    history.store.database.close()


def test_apache_answers_304_for_a_page_that_it_compressed(job_folder, tmp_path):
    if not (program := shutil.which("apache2") or shutil.which("apache2", path="/usr/sbin")):
        pytest.skip("apache2 is not installed")
    modules = (f"LoadModule {name}_module /usr/lib/apache2/modules/mod_{name}.so" for name in ("deflate", "filter"))
    (tmp_path / "rules").write_text("\n".join([*modules, "SetOutputFilter DEFLATE", "ForceType text/html"]))
    (tmp_path / "a.html").write_text("<p>Bees</p>" * 100)
    log = 'CustomLog {0}/access "%U %s"\n'

    with web_server([program, "-X", "-f"], log + APACHE, tmp_path) as client:
        job_folder.write(f"http://127.0.0.1:{client.port}/a.html", crawl={"concurrency": 1})
        job_folder.crawl()
        job_folder.crawl()

    assert [line for line in (tmp_path / "access").read_text().splitlines() if "a.html" in line][-1] == "/a.html 304"
