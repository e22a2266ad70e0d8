"""Pace, dead hosts, and a network that is down."""

import socket
import time
from itertools import pairwise

from tests.support.web import Answer, hang, html, links

NO_BROWSER = {"crawl": {"render_mode": "never"}}


def many(host, count):
    return links(*(host.url(f"/{number}") for number in range(count)))


def test_a_host_never_has_more_than_ten_requests_open(site, other, scan):
    other.fallback = Answer(delay=0.1)
    site.page("/", many(other, 60))

    assert not scan(site).faults
    assert 5 < other.most_open <= 10


def test_a_host_that_limits_its_rate_is_waited_for(site, other, scan):
    served = []

    def limited(request):
        if sum(request.time - at < 1 for at in served) >= 15:
            return Answer(429, headers={"Retry-After": "1"})
        served.append(request.time)
        return html()

    other.fallback = limited
    site.page("/", many(other, 45))

    assert not scan(site).faults
    assert len(other.requests) < 80


def test_retry_after_is_honoured(other, check):
    check(other.add("/a", lambda request: html() if request.nth > 1 else Answer(503, headers={"Retry-After": "1"})))

    assert other.requests[1].time - other.requests[0].time >= 1


def test_a_host_that_wants_an_hours_rest_is_left_alone(site, other, scan):
    other.fallback = Answer(429, headers={"Retry-After": "3600"})
    site.page("/", many(other, 100))

    assert set(scan(site).unverified.values()) == {"rate_limited"}
    assert len(other.requests) <= 20


def test_a_silent_host_is_found_out_once(site, other, scan):
    other.fallback = hang
    site.page("/", many(other, 100))

    assert list(scan(site, timeout=1).unverified.values()) == ["timeout"] * 100
    assert len(other.requests) == 10


def test_pages_that_hang_do_not_condemn_their_host(site, other, scan):
    other.fallback = html()
    for number in range(12):
        other.add(f"/{number}", hang)
    site.page("/", many(other, 30))

    assert set(scan(site, timeout=1).faults) == {other.url(f"/{number}") for number in range(12)}


def test_a_host_that_refuses_connections_is_found_out_once(site, other, scan):
    other.close()
    site.page("/", many(other, 300))

    scanned = scan(site)

    assert list(scanned.broken.values()) == ["connection_failed"] * 300
    assert scanned.stats.requests < 150


def test_a_host_rule_sets_pace_headers_and_accepted_statuses(web, site, other, scan, monkeypatch):
    monkeypatch.setenv("FORGE_TOKEN", "Bearer t0ken")
    third = web.host()
    other.fallback = Answer(403)
    site.page("/", many(other, 4) + links(third.add("/")))
    rule = {
        "match": other.address,
        "headers_env": {"Authorization": "FORGE_TOKEN"},
        "requests_per_second": 5,
        "accept_status": [403],
    }

    scanned = scan(site, link_check={"hosts": [rule]}, **NO_BROWSER)

    assert not scanned.faults
    assert {request.headers["authorization"] for request in other.requests} == {"Bearer t0ken"}
    assert "authorization" not in third.requests[0].headers
    assert other.requests[-1].time - other.requests[0].time > 0.45


def test_requests_per_minute_covers_robots_txt_too(site, scan):
    site.page("/", links(site.add("/a")))
    started = time.monotonic()

    scan(site, crawl={"requests_per_minute": 300})

    assert sorted(request.path for request in site.requests)[:4] == ["/", "/a", "/robots.txt", "/sitemap.xml"]
    assert site.requests[-1].time - started >= 0.6
    assert all(before.time < after.time for before, after in pairwise(site.requests))


def test_a_name_that_does_not_exist_is_broken(names, check):
    assert check("http://lapsed.test/").reason == "dns_failure"


def test_no_link_is_blamed_when_the_resolver_is_down(names, site, scan):
    names.update({"one.test": socket.EAI_AGAIN, "two.test": socket.EAI_AGAIN})
    site.page("/", links("http://one.test/", "http://two.test/"))

    scanned = scan(site)

    assert (scanned.broken, scanned.incomplete) == ({}, ["network_down"])


def test_no_link_is_blamed_when_every_name_fails(names, site, scan):
    site.page("/", links(*(f"http://host{number}.test/" for number in range(6))))

    scanned = scan(site)

    assert (scanned.broken, scanned.incomplete) == ({}, ["network_down"])


def test_dead_names_are_blamed_while_another_host_answers(names, site, other, scan):
    site.page("/", links(other.add("/"), *(f"http://host{number}.test/" for number in range(6))))

    scanned = scan(site)

    assert (len(scanned.broken), scanned.incomplete) == (6, [])


def test_a_run_that_reaches_its_time_limit_still_blames_no_link_for_the_network(site, scan, names):
    site.page("/", links(site.add("/slow", hang), *(f"http://host{number}.test/" for number in range(6))))

    scanned = scan(site, timeout=60, crawl={"max_runtime_seconds": 5})

    assert (scanned.broken, scanned.incomplete) == ({}, ["cap", "network_down"])
