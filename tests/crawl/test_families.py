"""A family of addresses is left unread only after samples of it have brought nothing."""

import itertools
import json
import random
import re
import secrets
import time
from datetime import date, timedelta

import pytest

from blink.crawl import families
from blink.links.families import family_of
from tests.support.web import NOT_FOUND, Answer, file, html, links, redirect

NOINDEX = '<meta name="robots" content="noindex,nofollow">'


def words(seed):
    chance = random.Random(seed)
    return " ".join("".join(chance.choices("abcdefghij", k=6)) for _ in range(30))


def unread(scanned):
    return {family.family: family.addresses for family in scanned.stats.unread}


def answers_everything(site, page):
    site.fallback = page
    site.routes |= {"/robots.txt": NOT_FOUND, "/sitemap.xml": NOT_FOUND}


def blog(site, view_link, view):
    """Forty posts, each with a link to a view of itself. `view` makes that from the post's number and text."""
    for number in range(40):
        site.page(f"/post-{number}/", f"<p>{words(number)}</p>{view_link}" + links("/lost") * (number == 0))
        for query in ("?replytocom=5", "?zeige=karte", "feed/"):
            site.add(f"/post-{number}/{query}", view(number, words(number)))
    site.page("/", links(*(f"/post-{number}/" for number in range(40))))


def copy_of(number, text):
    return html(f"<p>{text}</p>" + links("/lost") * (number == 0))


@pytest.mark.parametrize(
    ("link", "view", "family"),
    [
        ('<a href="?replytocom=5">Reply</a>', lambda *_: html("Write your answer here"), "/*/?replytocom=*"),
        ('<a href="?zeige=karte">Karte</a>', copy_of, "/*/?zeige=karte"),
        ('<a href="?zeige=karte">Karte</a>', lambda *_: redirect("/login?next=/"), "/*/?zeige=karte"),
        (
            '<link rel="alternate" type="application/rss+xml" href="feed/">',
            lambda _, text: file("application/rss+xml", f"<rss><title>{text}</title></rss>"),
            "/*/feed/",
        ),
    ],
    ids=["a form", "a copy", "a tool for editors", "a feed"],
)
def test_views_that_bring_nothing_are_sampled_and_listed(site, scan, link, view, family):
    blog(site, link, view)
    site.page("/login?next=/", '<input type="password">')

    scanned = scan(site)

    assert (list(unread(scanned)), set(scanned.skipped.values()), scanned.incomplete) == ([family], {"tool_view"}, [])
    assert len(site.requests) < 58
    assert (scanned.faults.keys(), scanned.links[site.url("/lost")].source_count) == ({site.url("/lost")}, 1)


@pytest.mark.parametrize("rel", ["", "nofollow"])
@pytest.mark.parametrize(
    "view",
    [lambda n, _: html(links(f"/gone-{n}.pdf")), lambda n, text: html(words(text) + links("/gone.pdf") * (n == 7))],
    ids=["links", "text"],
)
def test_views_that_bring_something_are_read_whole(site, scan, rel, view):
    blog(site, f'<a rel="{rel}" href="?zeige=karte">More</a>', view)

    scanned = scan(site)

    assert (scanned.stats.pages_read, scanned.skipped) == (81, {})
    assert len(scanned.broken) in (2, 41)


def test_one_broken_sample_has_more_of_its_family_checked(site, scan):
    blog(site, '<a href="?replytocom=5">Reply</a>', lambda n, _: NOT_FOUND if n % 2 else html("A form"))

    assert len(scan(site).broken) == 21


def test_a_view_that_is_the_only_way_to_other_text_is_read_whole(site, scan):
    blog(site, '<a href="?zeige=karte">History</a>', lambda *_: html(links("?rev=1")))
    for number in range(40):
        site.page(f"/post-{number}/?rev=1", words(100 + number) + links("/old") * (number == 7))

    assert site.url("/old") in scan(site).broken


@pytest.mark.parametrize("head", ["", NOINDEX])
@pytest.mark.parametrize(
    "address",
    [
        "/board.php?idx={}",
        "/index.php?action=info&id={}",
        "/members/doc.php?id={}&lang=en",
        "/index.php?action=archive&year={}",
        "/events.php?event=bird-watch-{}",
        "/article.php?sid=202401051200{:02}",
        "/programme?session=1b4e28ba-2fa1-11d2-883f-0016d3cca4{:02}",
    ],
)
def test_a_list_of_pages_is_read_whole_even_if_they_say_little(site, scan, address, head):
    pages = [site.page(address.format(n), f"Post {n}" + links("/lost") * (n == 17), head=head) for n in range(40)]
    site.page("/", links(site.page(address.partition("?")[0], links(*pages, address.format(40)), head=head)), head=head)

    scanned = scan(site)

    assert (scanned.broken.keys(), scanned.skipped) == ({site.url("/lost"), site.url(address.format(40))}, {})


def test_a_pager_with_a_sort_order_is_followed_to_its_end(site, scan):
    for page in range(1, 16):
        products = [site.page(f"/p/{page}-{n}", links(f"/lost-{page}")) for n in range(3)]
        pager = links(f"/shop?page={page + 1}&sort=name") * (page < 15)
        site.page("/shop" if page == 1 else f"/shop?page={page}&sort=name", links(*products) + pager)
    site.page("/", links("/shop"))

    assert len(scan(site).broken) == 15


def test_a_gallery_is_followed_for_its_images(site, scan):
    address = "/photo.php?album=1&n={}&size=l&lang=en".format
    for n in range(300):
        site.page(address(n), f'<img src="/image.php?id={n}">' + links(address(min(n + 1, 299))))
        site.add(f"/image.php?id={n}", NOT_FOUND if n == 250 else file("image/png"))
    site.page("/", links(address(0)))

    assert list(scan(site).broken) == [site.url("/image.php?id=250")]


def test_the_allowance_is_the_familys_and_not_each_lists(site, scan):
    def category(request):
        return html(
            f"<p>{words(request.path.partition('?')[0])}</p>" + links(request.path + "?&"["?" in request.path] + "f=1")
        )

    answers_everything(site, category)
    site.page("/", links(*(f"/{name}" for name in ("spades", "rakes", "hoes", "pots", "seeds"))))

    assert (list(unread(scan(site))), len(site.requests) <= 20) == (["/*?f=*"], True)


def calendar(request):
    day = date.fromisoformat(request.path[-10:]) if "=" in request.path else date(2024, 1, 1)
    return html(f"<h1>{day:%A %B}</h1>" + links(*(f"/x?date={day + timedelta(step)}" for step in (-1, 1, 30))))


def months_and_days(request):
    number = int(request.path.rpartition("/")[2] or 0)
    return html(links(f"/month/{number + 1}" if "day" in request.path else f"/the/day/{number}"))


def filters(request):
    chosen = set(re.findall(r"(\w+)=on", request.path))
    options = ("".join(pair) for pair in itertools.product("abcd", repeat=2))
    combinations = ("/x?" + "&".join(f"{name}=on" for name in sorted(chosen | {more})) for more in options)
    return html(f"<p>{len(chosen)} chosen</p>" + links(*combinations))


def filters_with_a_feed(request):
    query = request.path.partition("?")[2]
    return (
        file("text/xml", "<feed/>")
        if "feed" in request.path
        else html(filters(request).body + links(f"/feed?{query}&v=1"))
    )


TRAPS = {
    "filters with a feed": (filters_with_a_feed, 220),
    "calendar": (calendar, 300),
    "two kinds of page": (months_and_days, 500),
    "filters": (filters, 120),
    "session id": (lambda _: html(links(f"/x?PHPSESSID=1{secrets.token_hex(8)}")), 250),
    "letters": (lambda _: html(links(f"/x?visit={words(random.random())[:6]}")), 300),
    "repeats": (lambda _: html(links("more/")), 20),
    "nesting": (lambda _: html(links(*(f"{name}/" for name in "abcde"))), 2000),
    "paging": (lambda request: html(links(f"/x?page={1 + int(request.path.partition('=')[2] or 0)}")), 250),
    "cache busters": (
        lambda r: (
            file("image/png") if r.path[1:2] == "a" else html(f'<img src="/a.png?{time.time()}">' + links("more/"))
        ),
        40,
    ),
}


@pytest.mark.parametrize(("page", "most"), TRAPS.values(), ids=TRAPS)
def test_a_series_that_brings_nothing_is_cut_off_and_the_run_is_complete(site, scan, page, most):
    answers_everything(site, page)

    scanned = scan(site)

    assert (bool(unread(scanned)), scanned.incomplete, scanned.faults) == (True, [], {})
    assert len(site.requests) < most


def test_an_authors_link_into_a_series_that_is_cut_off_is_checked(site, scan):
    answers_everything(site, lambda request: NOT_FOUND if request.path.endswith("1999-01-01") else calendar(request))
    site.page("/", links("/x?date=2024-01-01", site.page("/news", links("/x?date=1999-01-01"))))

    assert list(scan(site).broken) == [site.url("/x?date=1999-01-01")]


@pytest.mark.parametrize("width", [1, 3])
def test_an_endless_series_whose_pages_all_differ_ends_as_incomplete(site, scan, monkeypatch, width):
    def maze(request):
        ways = (f"/{name}/{name[::-1]}" for name in words(request.path).split()[:width])
        return html(f"<p>{words('text' + request.path)}</p>" + links(*ways))

    monkeypatch.setattr(families, "MIN_MEMBERS_TO_PROBE", 200)
    answers_everything(site, maze)

    scanned = scan(site)

    assert (scanned.incomplete, set(scanned.skipped.values())) == (["endless"], {"crawl_trap"})


@pytest.mark.parametrize(("max_depth", "incomplete", "broken"), [(5000, [], 1), (300, ["endless"], 0)])
def test_a_long_series_with_an_end_is_read_up_to_the_limit(site, scan, monkeypatch, max_depth, incomplete, broken):
    monkeypatch.setattr(families, "MIN_MEMBERS_TO_PROBE", 200)
    monkeypatch.setattr(families, "MAX_DEPTH", max_depth)
    site.page("/", links("/n/0"))
    for n in range(500):
        site.page(f"/n/{n}", words(n) + links(f"/n/{n + 1}"))

    scanned = scan(site)

    assert (scanned.incomplete, len(scanned.broken)) == (incomplete, broken)


def test_a_numbered_series_that_says_little_is_read_whole_if_the_site_refuses_a_made_up_member(site, scan):
    site.page("/", links("/list?sort=new&page=1"))
    for number in range(1, 401):
        site.page(f"/list?sort=new&page={number}", links(f"?sort=new&page={number + 1}"))

    scanned = scan(site)

    assert (scanned.broken, scanned.skipped) == ({site.url("/list?sort=new&page=401"): "not_found"}, {})


def test_the_routes_of_an_app_are_judged_by_what_its_scripts_draw(site, scan, monkeypatch):
    monkeypatch.setattr(families, "FREE_SERIES", 1)
    monkeypatch.setattr(families, "SERIES_SAMPLE", 2)
    draw = f"""const n = Number(location.pathname.slice(1)), texts = {[words(n) for n in range(9)]};
        app.innerHTML = `<p>${{texts[n]}}</p><a href="/${{n < 8 ? n + 1 : 'lost.pdf'}}">on</a>`"""
    answers_everything(site, html(f'<div id="app"></div><script>{draw}</script>'))
    site.add("/lost.pdf", NOT_FOUND)

    assert list(scan(site).broken) == [site.url("/lost.pdf")]


def test_an_empty_result_that_only_idle_views_link_to_is_not_broken(site, scan):
    answers_everything(
        site, lambda request: html("<h1>Nothing was found</h1>" if "folder" in request.path else "Files")
    )
    blog(site, '<a href="?zeige=karte">Files</a>', lambda *_: html(links("?zeige=karte&folder=own")))
    site.add("/lost", NOT_FOUND)

    assert scan(site).faults.keys() == {site.url("/lost")}


def test_one_setting_reads_a_family_and_one_drops_it(site, run_blink):
    def report(*flags):
        return json.loads(run_blink("scan", site.url(), "--format", "json", *flags).stdout)

    blog(site, '<a href="?zeige=karte">Karte</a>', lambda *_: html("A map"))
    site.add("/lost")
    [family] = report()["unread"]
    text = run_blink("scan", site.url()).stdout
    read, dropped = (report(flag, family["family"]) for flag in ("--read-family", "--drop-family"))

    assert f"No broken links in what was read. {family['addresses']} addresses were left unread." in text
    assert f"{family['family']}  {family['example']}" in text
    assert (read["summary"]["pages"], read["unread"]) == (82, [])
    assert (dropped["summary"]["pages"], dropped["summary"]["ignored"]) == (42, {"crawl.drop_families": 40})


def test_the_sitemap_has_a_member_read(site, scan):
    blog(site, '<a href="?zeige=karte">Karte</a>', lambda n, _: html(links("/gone") * (n == 7)))
    site.add("/sitemap.xml", file("text/plain", site.url("/post-7/?zeige=karte")))

    assert site.url("/gone") in scan(site).broken


def test_a_job_samples_the_same_members_each_day_and_keeps_what_it_knows(monitor):
    site = monitor.site.host
    blog(site, '<a href="?zeige=karte">Karte</a>', lambda *_: html("A map", headers={"ETag": "1"}))
    sampled = []
    for _ in range(3):
        site.hits.clear()
        monitor.crawl()
        sampled.append({path for path in site.hits if "?" in path})

    assert sampled == [sampled[0]] * 3
    assert (len(sampled[0]), monitor.look(lambda results: results.stale_pages)) == (5, 0)


def test_cloudflares_decoys_are_never_requested(site, scan):
    site.page(
        "/",
        '<a href="/cdn-cgi/content?id=abc" rel="nofollow" aria-hidden="true"></a>'
        + links(site.add("/cdn-cgi/contents")),
    )

    assert (unread(scan(site)), site.hits["/cdn-cgi/content?id=abc"], site.hits["/cdn-cgi/contents"]) == (
        {"/cdn-cgi/content?id=*": 1},
        0,
        1,
    )


def test_short_links_and_beacons_are_no_links(site, scan):
    site.page("/", '<img src="/task?1" width="2" height="1">', head='<link rel="shortlink" href="/?p=1">')

    assert list(scan(site).links) == [site.url()]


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


def test_a_job_can_drop_parameters_by_name(site, scan):
    site.page("/", links("/a?utm_source=x&id=1", "/a?id=1&utm_medium=y", "/a?ref=z"))
    site.fallback = lambda request: html() if request.path.startswith("/a") else Answer(404)

    scan(site, crawl={"url_normalization": {"internal": {"drop_parameters": ["utm_*", "ref"]}}})

    assert {path: hits for path, hits in site.hits.items() if path.startswith("/a")} == {"/a?id=1": 1, "/a": 1}


def test_a_wikis_unwritten_articles_are_broken_and_its_unwritten_talk_pages_are_not(site, scan):
    titles = ["Bees", "Bees:_a_history", "Talk:Bees", "User_talk:Ada", "Diskussion:Bienen", "Category:Bees"]
    urls = [site.url(f"/index.php?title={title}&action=edit&redlink=1") for title in titles]
    site.page("/", links(*urls))

    assert set(scan(site).broken) == set(urls[:2])


@pytest.mark.parametrize(("body_class", "broken"), [("ns-special mw-special-Whatlinkshere", 0), ("ns-special", 1)])
def test_a_wikis_empty_list_of_backlinks_is_not_broken(site, scan, body_class, broken):
    site.page("/", links("/Special:List"))
    site.add("/Special:List", Answer(404, f'<html><body class="{body_class}">No pages link here.</body></html>'))

    assert len(scan(site).broken) == broken


def test_a_longer_number_is_no_view_of_a_shorter_one():
    assert not family_of("https://example.org/11", "https://example.org/1", False, lambda *_: False)[1]
    assert family_of("https://example.org/1/1", "https://example.org/1", False, lambda *_: False)[1]
