"""Links to other sites: where a dead one's page went, and a working one whose page has been replaced."""

import json
from datetime import timedelta

import pytest

from tests.support.articles import article, edited, prose, publish
from tests.support.slack import notifications
from tests.support.web import Answer, file, html, redirect

CASINO = article("Best slots", site="Casino")


@pytest.fixture
def job(monitor, site, other):
    def link_to(*paths):
        publish(site, {}, links=map(other.url, paths))
        monitor.crawl()

    def links():
        report = json.loads(monitor.run("check show", "--format", "report-json", "--all")[1])
        return {monitor.path_of(link["url"]): link for link in report["links"] if not link["internal"]}

    def suggestions():
        return {path: monitor.path_of(link["suggestion"]) for path, link in links().items() if link["suggestion"]}

    monitor.link_to, monitor.links, monitor.suggestions = link_to, links, suggestions
    return monitor


@pytest.mark.parametrize("listing", [{"sitemap": True, "contents": False}, {}], ids=["sitemap", "parent"])
def test_a_dead_link_gets_the_page_with_its_text_and_is_not_searched_for_daily(job, other, clock, listing):
    others = {f"/docs/{prose(n, 1)}": prose(n, 2) for n in range(30)}
    publish(other, others | {"/old/wax": "Making wax", "/old/sale": "Sale"})
    job.link_to("/old/wax#top", "/old/sale")
    publish(other, others | {"/docs/making-wax": "Making wax", "/docs/wax": "Wax moths"}, **listing)
    other.hits.clear()
    job.crawl()

    assert job.suggestions() == {"/old/wax#top": "/docs/making-wax#top"}
    assert other.hits.total() <= 2 + 2 * 5
    other.hits.clear()
    clock.error += timedelta(days=2)
    job.check()
    assert (set(other.hits), len(job.suggestions())) == ({"/old/wax", "/old/sale"}, 1)


def test_the_redirects_of_other_links_show_where_to_look(either_database, job, other):
    publish(other, {"/v1/a.html": "Wax", "/v1/b.html": "Honey"})
    job.link_to("/v1/a.html", "/v1/b.html")
    publish(other, {"/docs/a/": "Wax", "/docs/b/": "Honey", "/v1/a.html": redirect("/docs/a/", 301)}, contents=False)
    job.crawl()

    assert job.suggestions()["/v1/b.html"] == "/docs/b/"


def test_a_section_is_found_through_its_own_page(job, other):
    pages = {"/guides/a": "Wax", "/guides/b": "Honey"}
    publish(other, pages)
    job.link_to(*pages)
    hub = article("Learn", '<a href="a">Wax</a> <a href="b">Honey</a>')
    publish(other, {"/learn/": hub, "/learn/a": "Wax", "/learn/b": "Honey"}, contents=False, links=["/learn/"])
    job.crawl()

    assert job.suggestions() == {"/guides/a": "/learn/a", "/guides/b": "/learn/b"}


def test_a_namesake_or_a_sibling_is_not_suggested(job, other):
    s, x = (article(f"Model {m} recall", f"{prose('form', 200)} {m}") for m in "SX")
    publish(other, {"/recalls/model-s": s, "/guides/faq": "FAQ"})
    job.link_to("/recalls/model-s", "/guides/faq")
    publish(other, {"/recalls/model-x": x, "/shop/faq": article("FAQ", prose("shop"))}, sitemap=True)
    job.crawl()

    assert (job.suggestions(), other.hits["/recalls/model-x"], other.hits["/shop/faq"]) == ({}, 1, 1)


def test_the_search_obeys_robots_txt_at_each_hop(job, other):
    publish(other, {"/old/wax": "Wax", "/old/honey": "Honey"})
    job.link_to("/old/wax", "/old/honey")
    closed = {"/private/wax": "Wax", "/private/h": "Honey", "/honey": redirect("/private/h", 301)}
    publish(other, closed | {"/robots.txt": file("text/plain", "User-agent: *\nDisallow: /private/")}, sitemap=True)
    job.crawl()

    assert (job.suggestions(), other.hits["/honey"]) == ({}, 1)
    assert not [path for path in other.hits if path.startswith("/private/")]


def test_a_host_that_was_in_trouble_is_searched_again_in_a_few_days(job, other, clock):
    publish(other, {"/old/wax": "Wax"})
    job.link_to("/old/wax")
    publish(other, {"/new/wax": "Wax", "/robots.txt": Answer(500)})
    job.crawl()
    assert (job.suggestions(), other.hits["/new/wax"]) == ({}, 0)

    del other.routes["/robots.txt"]
    clock.error += timedelta(days=5)
    job.crawl()
    assert job.suggestions() == {"/old/wax": "/new/wax"}


def test_a_page_that_the_job_never_saw_is_searched_for_only_on_request(job, other):
    publish(other, {"/docs/making-wax": "Making wax"}, sitemap=True)
    job.link_to("/old/making-wax")
    assert set(other.hits) == {"/old/making-wax"}

    job.configure(link_check={"find_moved": "all"})
    job.crawl()
    assert job.suggestions() == {"/old/making-wax": "/docs/making-wax"}


def test_a_renamed_heading_on_another_site(job, other):
    for names in (("setup", "use"), ("install", "setups")):
        text = "".join(f"<h2 id={name}>{name}</h2><p>{prose(n)}" for n, name in enumerate(names))
        publish(other, {"/guide": article("Guide", text)})
        job.link_to("/guide#setup")

    assert job.suggestions() == {"/guide#setup": "/guide#install"}


def test_scan_and_files_search_by_the_address_and_the_text_of_a_link(run_blink, site, other):
    guide = article("Guide", "<h2 id=s1>Open the lid</h2><h2 id=s2>Close it</h2>")
    pages = {"/p/1": "How to make wax", "/docs/honey-jars": "Honey jars", "/shop/faq": "FAQ", "/guide": guide}
    publish(other, pages, sitemap=True)
    texts = {"/wax": "How to make wax", "/old/honey-jars": "here", "/help/faq": "FAQ", "/guide#lid": "open the lid"}
    site.page("/", "".join(f'<a href="{other.url(path)}">{text}</a>' for path, text in texts.items()))
    (run_blink.folder / "a.md").write_text("\n".join(f"[{text}]({other.url(path)})" for path, text in texts.items()))

    def suggested(*words):
        report = json.loads(run_blink(*words, "--format", "json", "--allow-address", other.address).stdout)
        return {link["url"]: link["suggestion"] for link in report["links"] if link["suggestion"]}

    found = {"/wax": "/p/1", "/old/honey-jars": "/docs/honey-jars", "/guide#lid": "/guide#s1"}
    assert (suggested("scan", site.url()), other.hits["/robots.txt"]) == ({}, 0)
    for command in (("scan", site.url()), ("files", "a.md", "--fix")):
        assert suggested(*command, "--find-moved") == {other.url(old): other.url(new) for old, new in found.items()}
    assert "/old/honey-jars" in (run_blink.folder / "a.md").read_text()


def test_a_replaced_page_has_an_alert_until_a_person_accepts_it(either_database, job, other):
    publish(other, {"/wax": "Wax"})
    job.link_to("/wax", "/wax#top", "/lost")
    other.add("/wax", CASINO)
    job.crawl()
    job.check()

    link = job.links()["/wax"]
    assert (link["verdict"], link["warnings"]) == ("ok", ["content_replaced"])
    assert link["message"] == 'It was "Wax | Hive", and is now "Best slots | Casino".'
    assert set(job.alerts()) == {"/wax", "/wax#top", "/lost"}
    assert job.retest(other.url("/wax")).startswith("Still replaced")
    assert job.run("alerts accept", other.url("/lost"))[0] == 2

    assert job.run("alerts accept", other.url("/wax"))[0] == 0
    assert job.links()["/wax#top"]["warnings"] == []
    job.crawl()
    assert (set(job.alerts()), job.links()["/wax"]["warnings"]) == ({"/lost"}, [])


def test_the_alert_closes_when_the_old_page_is_back(job, other, web):
    publish(other, {"/wax": "Wax"})
    job.link_to("/wax")
    other.add("/wax", redirect(web.host().add("/slots", CASINO), 301))
    job.crawl()
    assert (set(job.alerts()), job.suggestions()) == ({"/wax"}, {})

    publish(other, {"/wax": "Wax"})
    job.retest(other.url("/wax"))
    assert job.alerts() == {}


def test_a_dead_link_that_comes_back_as_something_else_is_announced_again(job, other, slack):
    job.configure(notifications=notifications())
    for pages in ({"/wax": "Wax"}, {}):
        publish(other, pages)
        job.link_to("/wax")
    job.act("ignore", other.url("/wax"))
    other.add("/wax", CASINO)
    job.crawl()

    assert job.alerts() == {"/wax": (1, "open")}
    assert all(text in repr(slack.messages) for text in ("Replaced page", "Best slots", "'accept'", "something else"))


def test_mail_lists_replaced_pages_apart_whether_the_alert_is_new_or_not(job, other, smtp):
    job.configure(notifications={"enabled": True, "destinations": [{"type": "email", "to": ["bob@example.org"]}]})
    publish(other, {"/wax": "Wax", "/honey": "Honey"})
    job.link_to("/wax", "/honey")
    publish(other, {})
    other.add("/wax", CASINO)
    job.crawl()
    other.add("/honey", article("Poker tonight", site="Casino"))
    job.crawl()

    subjects = ["[site] 1 new broken link, 1 link to a replaced page", "[site] 1 link to a replaced page"]
    assert smtp.subjects("bob@example.org") == subjects


def test_slack_and_an_assignment_call_no_link_to_a_replaced_page_broken(job, other, slack, smtp):
    job.configure(notifications=notifications(max_blinks_per_run=1))
    pages = {"/wax": "Wax", "/honey": "Honey", "/frames": "Frames"}
    publish(other, pages)
    job.link_to(*pages)
    for path in pages:
        other.add(path, article(f"Best slots {prose(path, 1)}", site="Casino"))
    job.crawl()
    job.run("alerts assign", other.url("/wax"), "--to", "bob@example.org")

    assert ("2 more links" in repr(slack.messages), "broken link" in repr(slack.messages)) == (True, False)
    assert smtp.subjects("bob@example.org") == ["[site] 1 link assigned to you"]


def test_what_only_stands_before_a_page_or_changes_it_raises_nothing(job, other):
    consent = f"<p>We and our partners use cookies. Manage your cookie consent. {prose(5, 60)}</p><button>OK</button>"
    text = prose("Wax", 400)
    changes = {
        "/consent": html(consent, "Before you continue"),
        "/check": html("<p>One moment, please.</p>", "Wait"),
        "/shell": html("<div id=app></div><script src=/app.js></script>", "App"),
        "/edited": article("Beeswax", edited(text, 0.6)),
        "/redesigned": html(f"<div>{prose('menu')}</div><div>{text}</div>", "Bee Ltd"),
    }
    publish(other, dict.fromkeys(changes, article("Wax", text)))
    job.link_to(*changes)
    other.routes |= changes
    job.crawl()
    assert job.alerts() == {}

    other.routes |= dict.fromkeys(changes, CASINO)  # the page itself is still remembered
    job.crawl()
    assert set(job.alerts()) == set(changes)


def test_the_fingerprint_goes_with_the_link(job, other):
    publish(other, {"/wax": "Wax", "/honey": "Honey"})
    job.link_to("/wax", "/honey")
    before = job.rows()["fingerprints"]
    job.link_to("/wax")

    assert job.rows()["fingerprints"] == before - 1
