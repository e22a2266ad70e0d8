"""blink as a Scrapy project: its settings, feeds, stats and commands, and a user's own components."""

import json
import re

import pytest

from tests.support.web import Answer, html, links, redirect

COMPONENTS = """
import json, pathlib
from scrapy import Request
from scrapy.exceptions import DropItem, IgnoreRequest

class DropAll:
    def open_spider(self):
        self.file = pathlib.Path(__file__).with_name("seen.jl").open("x")
    def process_item(self, item):
        print(json.dumps(item), file=self.file)
        raise DropItem
    def close_spider(self):
        self.file.close()

class Tag:
    def process_request(self, request):
        request.headers["X-Tag"] = "mine"

class Refuse:
    def process_request(self, request):
        if request.url.endswith("/1"):
            raise IgnoreRequest
        if request.url.endswith("/2"):
            return Request(request.url + "0")

class Rewrite:
    def process_response(self, request, response):
        return response.replace(body=response.body.replace(b"/old", b"/new"))

class NoItems:
    async def process_spider_output(self, response, result):
        async for output in result:
            if isinstance(output, Request):
                yield output
"""


@pytest.fixture
def job(job_folder, site):
    job_folder.write(site.url())
    (job_folder.folder / "mine.py").write_text(COMPONENTS)
    return job_folder


def chain(site, length):
    site.page("/", links("/1"))
    for number in range(1, length):
        site.page(f"/{number}", links(f"/{number + 1}") if number < length - 1 else "The end")


def pages_requested(site):
    """Without the addresses that blink makes up, to see what the site does with those."""
    return [path for path in site.hits if not re.fullmatch(r"/(robots\.txt|sitemap\.xml|x?\d{9})", path)]


def read_lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def test_the_user_agent_and_delay_hold_in_both_spiders(job, site, other):
    site.page("/", links(site.page("/a"), *(other.page(f"/{number}") for number in range(3))))

    settings = ("USER_AGENT=mine", "DOWNLOAD_DELAY=0.3", "DOWNLOAD_DELAY_JITTER=0")
    done = job.scrapy("crawl", "site", *(f"--set={setting}" for setting in settings))

    assert done.returncode == 0, done.stderr
    for host in (site, other):
        assert {request.headers["user-agent"] for request in host.requests} == {"mine"}
        assert host.requests[-1].time - host.requests[0].time > 0.2 * (len(host.requests) - 1)


@pytest.mark.parametrize("limit", [1, 20])
def test_requests_per_domain_lowers_and_raises_the_limit(job, site, limit):
    slow = Answer(200, html().body, delay=0.02 if limit == 1 else 1)
    site.page("/", links(*(site.add(f"/{number}", slow) for number in range(30))))

    job.scrapy("crawl", "site", "-s", f"CONCURRENT_REQUESTS_PER_DOMAIN={limit}")

    assert site.most_open == limit


@pytest.mark.parametrize("setting", ["CLOSESPIDER_PAGECOUNT=3", "DEPTH_LIMIT=2"])
def test_a_limit_stops_the_crawl_and_says_so(job, site, setting):
    chain(site, 10)

    done = job.scrapy("crawl", "site", "-s", setting, "-O", job.folder / "items.jl")

    assert (done.returncode, pages_requested(site)) == (0, ["/", "/1", "/2"]), done.stderr
    assert "'blink/incomplete/cap': 1" in done.stderr
    unchecked = [item["url"] for item in read_lines(job.folder / "items.jl") if item["reason"] == "not_checked"]
    assert unchecked == [site.url("/3")]


def test_a_feed_holds_every_page_and_verdict_and_no_secret(job, site, other):
    site.page("/", links("/gone", other.page("/fine"), other.url("/lost?access_token=hunter2hunter2")))

    done = job.scrapy("crawl", "site", "-O", job.folder / "items.jl")

    found = {(item["type"], item["url"]): item["verdict"] for item in read_lines(job.folder / "items.jl")}
    assert found == {
        ("page", site.url()): "ok",
        ("page", site.url("/gone")): "broken",
        ("link", site.url()): "ok",
        ("link", site.url("/gone")): "broken",
        ("link", other.url("/fine")): "ok",
        ("link", other.url("/lost?access_token=***")): "broken",
    }
    assert "'blink/broken': 2" in done.stderr
    assert "hunter2" not in done.stderr + (job.folder / "items.jl").read_text()


def test_the_links_spider_yields_its_verdicts(job, site, other):
    site.page("/", links(other.url("/lost")))
    job.scrapy("crawl", "site", "-a", "check=false")

    job.scrapy("crawl", "links", "-O", job.folder / "items.json")

    found = {item["url"]: item["reason"] for item in json.loads((job.folder / "items.json").read_text())}
    assert found == {site.url(): None, other.url("/lost"): "not_found"}


@pytest.mark.parametrize(
    ("words", "named"),
    [
        (("crawl", "site", "-s", "AUTOTHROTTLE_ENABLED=1"), "AUTOTHROTTLE_ENABLED"),
        (("crawl", "site", "-s", "JOBDIR=x"), "JOBDIR"),
        (("crawl", "site", "-s", "DOWNLOAD_DELAY=soon"), "DOWNLOAD_DELAY"),
        (("crawl", "links", "-s", "DEPTH_LIMIT=2"), "DEPTH_LIMIT"),
        (("fetch", "{site}", "-s", "HTTPCACHE_ENABLED=1"), "HTTPCACHE_ENABLED"),
    ],
)
def test_a_setting_that_cannot_apply_is_refused_by_name(job, site, words, named):
    done = job.scrapy(*(word.format(site=site.url()) for word in words))

    assert (done.returncode, named in done.stderr, "Traceback" in done.stderr, site.hits) == (2, True, False, {})


def test_a_pipeline_that_drops_every_item_sees_them_all_and_stops_nothing(job, site, other):
    site.page("/", links(other.page("/fine"), *(site.page(f"/{number}") for number in range(200))))

    done = job.scrapy("crawl", "site", "-s", 'ITEM_PIPELINES={"mine.DropAll": 0}')

    assert "Crawl run complete: run_id=1, pages_visited=201" in done.stderr
    assert "Incomplete" not in done.stderr
    assert len(read_lines(job.folder / "seen.jl")) == 201 + 202


def test_a_middleware_sees_every_hop_of_both_spiders(job, site, other):
    site.page("/", links(site.add("/go", redirect("/there")), other.add("/go", redirect("/there"))))

    job.scrapy("crawl", "site", "-s", 'DOWNLOADER_MIDDLEWARES={"mine.Tag": 543}')

    assert (site.hits["/there"], other.hits["/there"]) == (1, 1)
    assert {request.headers.get("x-tag") for request in site.requests + other.requests} == {"mine"}


def test_the_spider_reads_the_response_that_a_middleware_made(job, site):
    site.page("/", links("/old"))

    job.scrapy("crawl", "site", "-s", 'DOWNLOADER_MIDDLEWARES={"mine.Rewrite": 543}')

    assert pages_requested(site) == ["/", "/new"]


@pytest.mark.parametrize(
    "setting", ['DOWNLOADER_MIDDLEWARES={"mine.Refuse": 543}', 'SPIDER_MIDDLEWARES={"mine.NoItems": 543}']
)
def test_a_middleware_that_drops_work_leaves_the_run_incomplete(job, site, other, setting):
    site.page("/", links(*(host.page(f"/{number}") for host in (site, other) for number in range(4))))

    done = job.scrapy("crawl", "site", "-s", setting)

    assert "Incomplete: A middleware dropped" in done.stderr
    assert "Traceback" not in done.stderr


def test_fetch_and_shell_follow_redirects(job, site):
    site.add("/go", redirect(site.page("/there", title="Found it")))

    fetched = job.scrapy("fetch", "--nolog", site.url("/go"))
    shell = job.scrapy("shell", "--nolog", site.url("/go"), "-c", "response.css('title::text').get()")

    assert "<title>Found it</title>" in fetched.stdout
    assert shell.stdout == "Found it\n"


def test_fetch_obeys_robots_txt_and_says_so(job, site):
    site.add("/robots.txt", Answer(200, "User-agent: *\nDisallow: /private"))

    done = job.scrapy("fetch", site.page("/private"))

    assert (site.hits["/private"], "ROBOTSTXT_OBEY=False" in done.stderr) == (0, True)
