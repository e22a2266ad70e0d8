import json

from blink.cli.url_list import read_url_list
from tests.support.web import file, html, links


def test_one_url_is_probed_and_not_crawled(folder, site):
    result = folder.blink("health", site.page("/", links("/dead")))

    probe = json.loads(result.stdout)
    assert (result.returncode, probe["status"], probe["http_status"], probe["pages_visited"]) == (0, "pass", 200, 1)
    assert "errors" not in probe
    assert not site.hits["/dead"]


def test_a_list_passes_only_if_every_url_does(folder, site, other):
    folder.write({"urls.txt": f"# ours\n{site.add('/up')}\n\n{other.url('/down')}\nnot a url\n"})

    result = folder.blink("scan", "--healthcheck", "--healthcheck-file", "urls.txt", "--basic-auth", "me:secret")

    report = json.loads(result.stdout)
    assert (result.returncode, report["status"]) == (1, "fail")
    assert [probe["status"] for probe in report["results"]] == ["pass", "fail", "fail"]
    assert report["results"][1]["errors"][0]["message"] == "status 404"
    assert not any("authorization" in request.headers for request in site.requests + other.requests)


def test_a_list_of_one_site_gets_its_credentials(folder, site):
    url = site.add("/in", lambda request: html(status=200 if "authorization" in request.headers else 401))

    assert folder.write({"urls.txt": url}).blink("health", "--file=urls.txt", "--basic-auth=me:secret").returncode == 0


def test_a_watch_ends_at_the_first_failure(folder, site):
    url = site.add("/flaky", lambda request: html(status=200 if request.nth < 3 else 404))

    result = folder.blink("health", url, "--interval", "10ms")

    assert result.returncode == 1
    assert [json.loads(line)["status"] for line in result.stdout.splitlines()] == ["pass", "pass", "fail"]


def test_robots_txt_is_obeyed(folder, site):
    site.add("/robots.txt", file("text/plain", "User-agent: *\nDisallow: /"))
    url = site.add("/page")

    assert json.loads(folder.blink("health", url).stdout)["errors"][0]["reason"] == "robots"
    assert not site.hits["/page"]
    assert folder.blink("health", url, "--ignore-robots").returncode == 0


def test_a_list_is_read_as_people_write_it(folder):
    text = '  bees.test/a#b  # ours\r\n\r\n"HTTP://Bees.test/c",\r\n'

    urls = read_url_list(folder.write({"urls.txt": text.encode("utf-16")}).path / "urls.txt")

    assert urls == ["https://bees.test/a#b", "http://bees.test/c"]
