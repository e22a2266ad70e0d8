"""Tool views are sampled, and pages that only look like them are read."""

import random
import time
from dataclasses import replace

import pytest

from tests.support.web import NOT_FOUND, Answer, file, html, links

NOINDEX = '<meta name="robots" content="noindex">'


def words(seed):
    chance = random.Random(seed)
    return " ".join("".join(chance.choices("abcdefghij", k=6)) for _ in range(30))


def blog(site, view_link, view):
    """Twenty posts, each with a link to a view of itself. `view` makes that from the post's address and text."""
    posts = []
    for number in range(20):
        path = f"/post-{number}/"
        posts.append(site.page(path, f"<p>{words(number)}</p>{view_link}"))
        for query in ("?replytocom=5", "?show=card", "?part=two"):
            site.add(path + query, view(site.url(path), words(number)))
    site.page("/", links(*posts))


def copy_of(url, text):
    return html(f"<p>{text}</p>", head=f'<link rel="canonical" href="{url}">')


@pytest.mark.parametrize(
    ("link", "view"),
    [
        ('<a href="?replytocom=5">Reply</a>', lambda *_: html("A form")),
        ('<a rel="nofollow" href="?show=card">Card</a>', lambda *_: html("A card", head=NOINDEX)),
        ('<a href="?show=card"></a>', copy_of),
    ],
    ids=["a known parameter", "nofollow and noindex", "a canonical link and the same words"],
)
def test_views_are_sampled_and_are_no_pages(site, scan, link, view):
    blog(site, link, view)

    scanned = scan(site)

    assert (scanned.stats.pages, list(scanned.skipped.values())) == (21, ["tool_view"] * 17)
    assert sum(hits for path, hits in site.hits.items() if "?" in path) == 3


@pytest.mark.parametrize("rel", ["", "nofollow"])
def test_a_parameter_that_leads_to_new_words_is_followed_on_every_page(site, scan, rel):
    link = f'<a rel="{rel}" href="?part=two">More</a>'
    blog(site, link, lambda url, text: html(f"<p>{words(text)}</p>" + links(url + "gone.pdf")))

    assert len(scan(site).broken) == 20


def test_one_broken_sample_has_all_of_its_kind_checked(site, scan):
    blog(site, '<a href="?replytocom=5">Reply</a>', lambda *_: html("A form"))
    for number in (0, 14):
        site.add(f"/post-{number}/?replytocom=5", NOT_FOUND)

    scanned = scan(site)

    assert (len(scanned.broken), scanned.skipped, scanned.stats.pages) == (2, {}, 21)


def test_feeds_are_sampled_and_short_links_and_beacons_are_no_links(site, scan):
    for number in range(20):
        feed = site.add(f"/p{number}/feed/", file("application/rss+xml"))
        head = (
            f'<link rel="alternate" type="application/rss+xml" href="{feed}"><link rel="shortlink" href="/?p={number}">'
        )
        site.page(f"/p{number}/", f'<img src="/task?{number}" width="2" height="1">', head=head)
    site.page("/", links(*(f"/p{number}/" for number in range(20))))

    scanned = scan(site)

    assert (len(scanned.skipped), scanned.faults, [path for path in site.hits if "?" in path]) == (17, {}, [])


@pytest.mark.parametrize("seed", range(3))
def test_a_wiki_gives_the_same_result_in_any_order_of_responses(site, scan, seed):
    chance = random.Random(seed)

    def wiki(request):
        time.sleep(chance.random() / 100)
        name, _, tool = request.path.removeprefix("/w?id=").partition("&")
        if tool or not name.isdigit():
            return html("Tools") if tool else NOT_FOUND
        children = [
            f"/w?id=n{child}".replace("n", "") for child in (2 * int(name) + 1, 2 * int(name) + 2) if child < 30
        ]
        tools = [f"/w?id={name}&do=t{number}" for number in range(8)]
        return html(f"<p>{words(name)}</p>" + links(*tools, *children, f"/lost-{name}.pdf"))

    site.fallback = wiki
    site.page("/", links("/w?id=0"))

    assert len(scan(site).broken) == 30


@pytest.mark.parametrize(
    "query", ["assessment=algebra-{}", "session=closing-keynote-{}", "sid={}", "session=2024-spring-{}"]
)
def test_ordinary_parameters_are_no_session_ids(site, scan, query):
    site.page("/", links(site.page(f"/t?{query.format(1)}"), f"/t?{query.format(2)}"))

    assert list(scan(site).broken) == [site.url(f"/t?{query.format(2)}")]


def test_a_job_can_drop_parameters_by_name(site, scan):
    site.page("/", links("/a?utm_source=x&id=1", "/a?id=1&utm_medium=y", "/a?ref=z"))
    site.fallback = lambda request: html() if request.path.startswith("/a") else Answer(404)

    scan(site, crawl={"url_normalization": {"internal": {"drop_parameters": ["utm_*", "ref"]}}})

    assert {path: hits for path, hits in site.hits.items() if path.startswith("/a")} == {"/a?id=1": 1, "/a": 1}


@pytest.mark.parametrize(("start_says", "pages_read"), [("all", 2), ("noindex,nofollow", 42)])
def test_the_filters_of_a_tool_page_are_sampled_unless_the_whole_site_is_hidden(site, scan, start_says, pages_read):
    hidden = '<meta name="robots" content="noindex,nofollow">'
    filters = [site.add(f"/index.php?tool=changes&days={n}", html(words(n), head=hidden)) for n in range(40)]
    site.add("/", html(links("/changes"), head=f'<meta name="robots" content="{start_says}">'))
    site.add("/changes", html(links(*filters) + "<script>document.title = 'Changes'</script>", head=hidden))

    assert scan(site).stats.pages == pages_read


@pytest.mark.parametrize(("title", "broken"), [("Changes", 0), ("No such page", 1)])
def test_a_tools_empty_result_is_not_broken_and_its_dead_link_is(site, scan, title, broken):
    hidden = '<meta name="robots" content="noindex,nofollow">'
    empty = site.add("/index.php?tool=changes&from=2030", replace(html("Nothing", title, head=hidden), status=404))
    site.page("/", links(site.add("/changes", html(links(empty), "Changes", head=hidden))))

    assert len(scan(site).broken) == broken


def test_a_wikis_unwritten_articles_are_broken_and_its_unwritten_talk_pages_are_not(site, scan):
    titles = ["Bees", "Bees:_a_history", "Talk:Bees", "User_talk:Ada", "Diskussion:Bienen", "Category:Bees"]
    urls = [site.url(f"/index.php?title={title}&action=edit&redlink=1") for title in titles]
    site.page("/", links(*urls))

    assert set(scan(site).broken) == set(urls[:2])


@pytest.mark.parametrize(("body_class", "broken"), [("mediawiki ns-special", 0), ("mediawiki ns-0", 1)])
def test_the_links_that_a_wiki_writes_on_its_special_pages_are_not_read(site, scan, body_class, broken):
    page = f'<html><head>{NOINDEX}</head><body class="{body_class}">{links("/lost")}'
    site.page("/", links(site.add("/page", file("text/html", page))))

    assert len(scan(site).broken) == broken


@pytest.mark.parametrize(("body_class", "broken"), [("ns-special mw-special-Whatlinkshere", 0), ("ns-special", 1)])
def test_a_wikis_empty_list_of_backlinks_is_not_broken(site, scan, body_class, broken):
    site.page("/", links("/Special:List"))
    site.add("/Special:List", Answer(404, f'<html><body class="{body_class}">No pages link here.</body></html>'))

    assert len(scan(site).broken) == broken
