"""A site goes through random edits, troubles, exclusions and wrong clocks, and blink is held to the truth."""

import csv
import gzip
import io
import os
import random
import re
from datetime import timedelta
from itertools import count

import pytest
from selectolax.lexbor import LexborHTMLParser

from tests.support.monitoring import MAINTENANCE
from tests.support.web import NOT_FOUND, Answer, drop, html

SEEDS = range(int(os.environ.get("BLINK_TEST_SEEDS", "6")))
STEPS = 18
JOB, API = "/dashboard/results/site", "/api/results/jobs/site"
SITEMAP = "sitemap"
RUNS = ["good", "exclusion", "crawl", "crawl", "crawl", "check", "interrupted", "capped", "retest", "retest", "recheck"]
# A page that the test makes fail in several runs is truly broken then, so it must stay within its tolerance.
PATIENT = {
    "link_check": {
        "tolerance": {"by_category": {name: {"min_consecutive_failures": 99} for name in ("server", "connection")}}
    }
}


def reachable(edges, excluded=()):
    """Return all that the start page and the sitemap lead to, without passing an excluded page."""
    found, waiting = set(), ["/", SITEMAP]
    while waiting:
        if (node := waiting.pop()) not in found:
            found.add(node)
            waiting += [target for source, target in edges if source == node and node not in excluded]
    return found - {SITEMAP}


class World:
    """The site, the truth about it, and what blink has had the chance to learn. Links are paths; `/x…` is external."""

    def __init__(self, monitor, chance, clock):
        self.monitor, self.site, self.chance, self.clock = monitor, monitor.site, chance, clock
        self.excluded = set()
        self._numbers = count()
        self.pages, self.working = {"/": []}, set()
        self.site.sitemap = []
        for _ in range(8):
            self.add_page()
            self.add_link()
        self.lasting_edges = set()  # there at the last good crawl, and ever since
        self.alerts = {}

    @property
    def edges(self):
        held = {(page, link) for page, links in self.pages.items() for link in links}
        return held | {(SITEMAP, page) for page in self.site.sitemap}

    def works(self, link):
        return link in self.pages or link in self.working

    def _some_page(self, but=()):
        return self.chance.choice([page for page in self.pages if page not in but] or [None])

    def _some_link(self):
        return self.chance.choice(sorted(self.edges))

    def add_page(self):
        parent = self.site.sitemap if self.chance.random() < 0.2 else self.pages[self._some_page()]
        parent.append(page := f"/page{next(self._numbers)}")
        self.pages[page] = []

    def add_link(self):
        fresh = [f"/x{next(self._numbers)}", f"/x{next(self._numbers)}", f"/missing{next(self._numbers)}"]
        self.working.add(fresh[0])
        self.pages[self._some_page()].append(self.chance.choice([*fresh, fresh[1], self._some_link()[1]]))

    def remove_link(self):
        holder, link = self._some_link()
        held = self.site.sitemap if holder == SITEMAP else self.pages[holder]
        held[:] = [each for each in held if each != link]

    def break_or_mend(self):
        _, link = self._some_link()
        if link.startswith("/x"):
            self.working ^= {link}
        elif link not in self.pages:
            self.pages[link] = []
        elif link != "/":
            del self.pages[link]

    def edit(self):
        for _ in range(self.chance.randrange(4)):
            self.chance.choice([self.add_page, self.add_link, self.remove_link, *[self.break_or_mend] * 2])()
            self.lasting_edges &= self.edges
        self.site.pages = {page: list(map(self.url, links)) for page, links in self.pages.items()}
        self.monitor.other.routes = dict.fromkeys(self.working, html())

    def url(self, link):
        return (self.monitor.other if link.startswith("/x") else self.site).url(link)

    def good_crawl(self):
        self.monitor.crawl()
        self.lasting_edges = self.edges
        truth = {link: "ok" if self.works(link) else "broken" for link in reachable(self.edges, self.excluded)}
        truth |= dict.fromkeys(self.excluded & truth.keys(), "skipped")
        assert self.monitor.verdicts() == truth
        assert self.monitor.pages() == (truth.keys() & self.pages.keys()) - self.excluded
        assert self.monitor.alerts().keys() == {link for link in truth if truth[link] == "broken"}

    def configure(self, **crawl):
        patterns = [f"{link}$" for link in sorted(self.excluded)]
        self.monitor.configure(crawl=crawl, link_check={**PATIENT["link_check"], "exclude": patterns})

    def change_exclusions(self):
        """Exclude another link, or none, and crawl. What that closes is never called fixed."""
        self.excluded = {self._some_link()[1]} - {"/"} if self.chance.random() < 0.7 else set()
        self.configure()
        still_there = reachable(self.lasting_edges)
        self.good_crawl()
        for alert in self.monitor.json("alerts list", "--state", "resolved"):
            link = self.monitor.path_of(alert["url"])
            if link in self.alerts and link in still_there and not self.works(link):
                assert alert["closed_as"] == "excluded"

    def random_text(self):
        letters = self.chance.choice(["abcdefghijklmnop", "абвгдежзиклмноп", "あいうえおかきくけこ"])
        words = ("".join(self.chance.choices(letters, k=5)) for _ in range(self.chance.randint(2, 30)))
        return " ".join(words)

    def stand_in(self):
        text, title = self.random_text(), self.random_text()[:20]
        scripted = html(f"<script>var a</script><h1>{text}</h1>", title)
        return self.chance.choice([Answer(200, ""), Answer(200, f"<b>{text}</b>"), html(text, title), scripted])

    def cut_body(self, path):
        page = html(f"<p>{self.random_text() * 20}</p>", path).body.encode()
        return Answer(200, (packed := gzip.compress(page))[: len(packed) // 2], {"Content-Encoding": "gzip"})

    def start_trouble(self):
        chance = self.chance
        some_pages = chance.sample(sorted(self.pages), min(2, len(self.pages)))
        match chance.choice(["outage", "outage", "failures", "stand-ins", "cut bodies", "section", "cached home"]):
            case "outage":
                answer = chance.choice([html(status=502), html(status=403), NOT_FOUND, MAINTENANCE, self.stand_in()])
                self.site.fail(answer, after=chance.choice([0, 4, 7]))
            case "failures":
                answer = chance.choice([html(status=500), html(status=403), drop])
                self.site.fail(answer, chance.sample([*self.pages, "/sitemap.xml"], 2))
            case "stand-ins":
                self.site.fail(self.stand_in(), some_pages)
            case "cut bodies":
                self.site.fail(self.cut_body(some_pages[0]), some_pages[:1])
            case "section":
                self.site.fail(html(status=403), sorted(reachable({("/", some_pages[0]), *self.edges_below()}) - {"/"}))
            case "cached home":
                answer = chance.choice([html(status=502), self.stand_in()])
                self.site.fault = lambda request: None if request.path == "/" else answer

    def edges_below(self):
        return {(source, target) for source, target in self.edges if source not in ("/", SITEMAP)}

    def step(self):
        """Run something, most often while the site is in trouble."""
        monitor, chance = self.monitor, self.chance
        self.clock.error = timedelta(days=chance.choice([0, 0, 0, 0, 1, 3, -3]))
        run = chance.choice(RUNS)
        if run in ("good", "exclusion"):
            self.good_crawl() if run == "good" else self.change_exclusions()
            return
        if chance.random() < 0.6:
            self.start_trouble()
        if run == "check":
            monitor.check()
        elif run == "retest" and self.alerts:
            monitor.retest(self.url(chance.choice(sorted(self.alerts))))
        elif run == "recheck":
            monitor.recheck(self._some_page())
        else:
            self.configure(max_pages_per_run=3 if run == "capped" else 0)
            monitor.crawl(
                check=chance.random() < 0.5, stop_after=chance.randint(1, 8) if run == "interrupted" else None
            )
            self.configure()
        self.site.recover()

    def check_alerts(self):
        before, self.alerts = self.alerts, self.monitor.alerts()
        closed = {link for link in before if before[link] != self.alerts.get(link)}
        opened = self.alerts.keys() - before.keys()
        lasting = reachable(self.lasting_edges, self.excluded) - self.excluded
        assert {link for link in closed & lasting if not self.works(link)} == set()
        assert set(filter(self.works, opened)) == set()


def broken_counts(monitor, server):
    """Return the count of broken links as each view gives it."""

    def figure(path, selector):
        node = LexborHTMLParser(server.get(path).text).css_first(selector)
        return int(re.search(r"\d+", node.text())[0]) if node else 0

    crawl = server.json(f"{API}/runs?task_type=crawl")["runs"][0]["run_id"]
    return {
        "jobs": figure("/dashboard", "td[data-label=Broken]"),
        "summary": figure(JOB, ".stat b"),
        "links": figure(f"{JOB}/latest", ".chips .count"),
        "tree": figure(f"{JOB}/latest/structure", "h2 .badge.bad"),
        "csv": len(list(csv.DictReader(io.StringIO(server.get(f"{JOB}/latest/links.csv").text[1:])))),
        "api jobs": server.json("/api/results/jobs")["jobs"][0]["broken_links"],
        "api state": server.json(f"{API}/state")["links"]["broken"],
        "api links": server.json(f"{API}/links")["total"],
        "api crawl": sum(link["verdict"] == "broken" for link in server.json(f"{API}/runs/{crawl}")["failed_links"]),
        "metrics": float(re.search(r'verdict="broken"} (\S+)', server.get("/metrics").text)[1]),
        "report": monitor.json("check show", "--format", "report-json")["summary"]["broken"],
        "shell": len(monitor.broken()),
    }


@pytest.mark.parametrize("seed", SEEDS)
def test_alerts_and_every_view_follow_the_truth(monitor, serve, clock, seed):
    monitor.configure(**PATIENT)
    world, server = World(monitor, random.Random(seed), clock), serve("--no-scheduler")
    for step in [world.good_crawl, *[world.step] * STEPS, world.good_crawl]:
        world.edit()
        step()
        world.check_alerts()
        counts = broken_counts(monitor, server)
        assert len(set(counts.values())) == 1, counts
        assert world.alerts.keys() <= monitor.broken()
