"""A crawl, a second crawl, a later check and a recheck of one unchanged site give the same verdicts and warnings."""

import random

import pytest

from tests.support.jobs import with_etag
from tests.support.tls import signed_by
from tests.support.web import PROSE, Answer, file, html, links, redirect

LOGIN = html('<h1>Sign in</h1><input type="password">', "Sign in")


def random_site(seed, site, other):
    """Fill two hosts with pages and redirects of every kind, linked at random."""
    chance = random.Random(seed)
    site.add("/robots.txt", Answer(200, "User-agent: *\nDisallow: /private"))
    targets = ["/gone", "/private/a", "/p0#top-part", "/p1#lost", other.url("/lost"), "mailto:nobody"]
    for host in (site, other):
        targets += [
            host.add("/login", with_etag(LOGIN)),
            host.add("/odd", with_etag(html("<h1>Page not found</h1>", "Not found"))),
            host.add("/file.pdf", file("application/pdf")),
            host.add("/secret", Answer(403)),
            host.page("/text", '<h2 id="here">Here</h2>') + chance.choice(["#here", "#not-here"]),
        ]
    pages = ["/", *(f"/p{number}" for number in range(6))]
    for number in range(12):
        to = chance.choice(targets + pages)
        to = site.url(to) if to.startswith("/") else to
        moved = redirect(to, chance.choice([301, 302]))
        if chance.random() < 0.3:
            moved = html("", head=f'<meta http-equiv="refresh" content="0; url={to}">')
        targets.append(chance.choice([site, site, other]).add(f"/go{number}", moved))
    for path in pages:
        image = f'<img src="{other.add(f"/{chance.randrange(3)}.png", file("image/png"))}">'
        body = f'<h2 id="top-part">Top</h2>{PROSE}{image}{links(*chance.sample(targets, 8), *pages)}'
        site.add(path, with_etag(html(body)))


@pytest.mark.parametrize("seed", range(5))
def test_every_run_of_an_unchanged_site_agrees(seed, web, other, authority, job_folder):
    site = web.host(signed_by(authority))
    random_site(seed, site, other)
    job_folder.write(site.url(), link_check={"implementation": "http", "cache_hours": 0})

    first, *later = (
        {url: (finding.verdict, finding.reason, set(finding.warnings)) for url, finding in run().items()}
        for run in (job_folder.crawl, job_folder.check, job_folder.crawl)
    )

    assert later == [first, first]
    assert any("mixed_content" in warnings for *_, warnings in first.values())


@pytest.mark.parametrize("seed", range(3))
def test_rechecks_and_retests_of_an_unchanged_site_change_nothing(seed, monitor):
    random_site(seed, monitor.site.host, monitor.other)
    monitor.crawl()
    before = monitor.verdicts(), monitor.alerts()

    for number in range(6):
        assert monitor.recheck(f"/p{number}")[:2] == ("", 0)
    for alert in monitor.json("alerts list"):
        assert monitor.retest(alert["url"]).startswith("Still broken")

    assert (monitor.verdicts(), monitor.alerts()) == before


def test_a_page_that_only_a_redirect_leads_to_is_requested_conditionally(site, job_folder):
    site.page("/", links(site.add("/docs", redirect("/docs/", 301))))
    site.add("/docs/", with_etag(html(links("/gone"))))
    job_folder.write(site.url())
    job_folder.crawl()

    findings = job_folder.crawl()

    assert ["if-none-match" in seen.headers for seen in site.requests if seen.path == "/docs/"] == [False, True]
    assert (findings[site.url("/docs")].warnings, findings[site.url("/gone")].reason) == (
        ("permanent_redirect",),
        "not_found",
    )
