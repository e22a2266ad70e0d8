"""A mistake is blamed on the page where it can be edited: not on lists that repeat it, nor on old revisions."""

import csv
import io

import pytest

from blink.extract.edit_links import edit_url
from blink.extract.html import HtmlPage
from blink.reports.ranking import prioritize
from blink.reports.traffic import Traffic
from tests.support.web import PROSE, links

TEXT = '<p>Read <a href="/gone.pdf">the plan</a> before you start.</p>'
TEASERS = {
    "flat": '<h2><a href="{url}">{title}</a></h2>{text}',
    "wrapped": '<div><a href="{url}"><h3>{title}</h3></a><div>{text}</div></div>',
    "read more": '<div><h2>{title}</h2>{text}<a href="{url}">Lue lisää</a></div>',
}
NOINDEX = '<meta name="robots" content="noindex,follow,noarchive">'


def blog(site, teaser, text=TEXT):
    posts = {"/p1/": text, "/p2/": PROSE}
    for url, body in posts.items():
        site.page(url, f"<h1>Post {url}</h1>{body}{links('/all/', '/bees/')}")
    listed = "".join(teaser.format(url=url, title=f"Post {url}", text=body) for url, body in reversed(posts.items()))
    for url in ("/all/", "/bees/"):
        site.page(url, f"<h1>Posts</h1>{listed}")
    site.page("/", links("/all/", "/bees/"))


def work_list(monitor):
    rows = csv.DictReader(io.StringIO(monitor.run("export work-list")[1][1:]))
    return sorted(("/" + row["Page"].split("/", 3)[3], row["Link text"]) for row in rows)


@pytest.mark.parametrize("teaser", TEASERS.values(), ids=TEASERS)
def test_a_list_that_repeats_a_post_is_not_blamed(site, scan, monitor, teaser):
    blog(site, teaser)
    site.page("/", links("/all/", "/bees/", "/lost", site.page("/about", links("/lost"))))

    found = scan(site).links
    prioritize(found.values(), Traffic())
    monitor.crawl()

    plan = found[site.url("/gone.pdf")]
    assert [(each.page, each.is_copy) for each in plan.sources][:2] == [
        (site.url("/p1/"), False),
        (site.url("/all/"), True),
    ]
    assert (plan.priority, found[site.url("/lost")].priority) == ("low", "high")
    assert work_list(monitor) == [("/", "link"), ("/about", "link"), ("/p1/", "the plan")]


def test_an_address_without_its_scheme_is_one_finding_on_its_post(site, scan):
    blog(site, TEASERS["flat"], links("www.shop.example/x"))

    assert list(scan(site).broken) == [site.url("/p1/www.shop.example/x")]


def test_a_pages_own_words_and_two_posts_with_one_paragraph_are_each_blamed(site, monitor):
    site.page("/p1/", f"<h1>One</h1>{TEXT}{links('/p2/')}")
    site.page("/p2/", f"<h1>Two</h1>{TEXT}{links('/p1/')}")
    site.page("/", '<h2><a href="/p1/">One</a></h2><p>It is about <a href="/gone.pdf">the plan</a>.</p>')
    monitor.crawl()

    assert [page for page, _ in work_list(monitor)] == ["/", "/p1/", "/p2/"]


def wiki(site, current):
    site.page("/", links("/guide/"))
    site.page("/guide/", (current := PROSE * 3 + current) + links("history"), title="Guide")
    site.page("/guide/history", links("1", "2", "3"))
    site.page("/guide/3", current, title="Guide")  # the latest is indexed
    for revision in ("1", "2"):
        site.page(f"/guide/{revision}", TEXT, title=f"Revision {revision}", head=NOINDEX)


def test_a_link_that_only_old_revisions_hold_is_not_broken(site, scan):
    wiki(site, PROSE)

    assert scan(site).skipped == {site.url("/gone.pdf"): "only_in_history"}
    assert list(scan(site, crawl={"read_families": ["/guide/*"]}).broken) == [site.url("/gone.pdf")]


@pytest.mark.parametrize("run", ["crawl", "retest"])
def test_a_link_is_fixed_when_the_current_page_loses_it(site, monitor, run):
    wiki(site, TEXT)
    monitor.crawl()
    assert work_list(monitor) == [("/guide/", "the plan")]

    wiki(site, PROSE)
    monitor.crawl() if run == "crawl" else monitor.retest(site.url("/gone.pdf"))
    assert monitor.changes()[1] == 1
    monitor.check()

    assert (work_list(monitor), monitor.alerts(), monitor.broken()) == ([], {}, set())


def test_revisions_and_their_comparisons_on_a_wiki_that_is_not_indexed(site, scan):
    hidden, back = '<meta name="ROBOTS" content="NOINDEX, NOFOLLOW">', links("/guide")
    site.page("/", back)
    site.page("/guide", PROSE + links("?action=diff&version=2"), title="Guide", head=hidden)
    site.page("/guide?action=diff&version=2", back + links("?version=1#L1"), title="Guide (diff)", head=hidden)
    site.page("/guide?version=1", back + TEXT, title="Guide", head=hidden)

    assert scan(site).skipped == dict.fromkeys(map(site.url, ["/guide?version=1#L1", "/gone.pdf"]), "only_in_history")


def test_other_pages_that_are_not_indexed_are_blamed(site, scan):
    site.page("/", links("/topic/", "/thanks", "/draft/"))
    site.page("/topic/", PROSE + links("?page=2", "7"))
    site.page("/draft/", links("history"), head=NOINDEX)
    site.page("/draft/history", links("1"), head=NOINDEX)
    pages = ("/topic/?page=2", "/topic/7", "/thanks", "/draft/1")
    for number, path in enumerate(pages):
        site.page(path, f"<p>Words of its own.</p>{links(f'/{number}.pdf')}", head=NOINDEX)

    assert len(scan(site).broken) == len(pages)


def test_marked_copies_are_checked_and_followed_but_not_blamed(site, scan):
    site.page("/", links("/print/a", "/print/gone"))
    site.page("/print/a", links("/old.pdf", "/both.pdf", site.page("/post", links("/both.pdf"))))

    scanned = scan(site, crawl={"copy_families": ["/print/*"]})

    assert set(scanned.broken) == {site.url("/print/gone"), site.url("/both.pdf")}
    assert scanned.skipped == {site.url("/old.pdf"): "only_in_copies"}
    assert [source.is_copy for source in scanned.links[site.url("/both.pdf")].sources] == [False, True]


def test_a_link_or_image_with_no_address_is_on_the_work_list(site, scan, monitor):
    site.page("/", '<h1>Shop</h1>\n<p>See <a>our prices</a>\n<img alt=""></p>')
    monitor.crawl()

    found = {
        url: (link.finding.warnings, link.sources[0].line) for url, link in scan(site).links.items() if link.sources
    }

    assert found == {"<a>our prices</a>": (("no_address",), 4), '<img alt="">': (("no_address",), 5)}
    assert work_list(monitor) == [("/", ""), ("/", "our prices")]


@pytest.mark.parametrize(
    ("markup", "is_mistake"),
    [
        ('<p>See <a class="missing wiki">Prices?</a></p>', True),
        (f"<ul><li><a>Price list</a></li><li>{links('/a')}</li></ul>", True),
        (f'<div>{PROSE}<img alt="Hive" src=""></div>', True),
        ('<p><a name="top">Top</a> <a id="end">End</a> <a></a></p>', False),
        ('<p><img alt="" data-src="/a.jpg"> <img class="lazyload" alt=""> <img alt="" srcset="/a.jpg 1x"></p>', False),
        ('<p><picture><source srcset="/a.webp"><img alt=""></picture></p>', False),
        ('<div class="lightbox"><img alt=""></div><div hidden><p><img alt=""></p></div>', False),
        ("<nav><p><a>Products</a></p></nav><ul><li><a>One</a><li><a>Two</a></ul>", False),
        (f"<ul><li><a>Products</a><ul><li>{links('/a')}</ul></ul><p>Page <a>2</a></p>", False),
        ('<p>Click <a onclick="go()">here</a> <a role="button">now</a> <a data-open="x">or here</a></p>', False),
        ('<p>Click <a class="more">here</a></p><script>$(".more").click(go)</script>', False),
    ],
)
def test_what_counts_as_having_no_address(markup, is_mistake):
    assert bool(HtmlPage(markup.encode(), "https://site.test/").without_address) is is_mistake


SIDEBAR = '<div id="sidebar"><a href="sidebar/edit">Edit</a></div>'


@pytest.mark.parametrize(
    ("markup", "editor"),
    [
        (f'{SIDEBAR}<div id="content"><a href="Guide/edit">Muokkaa</a></div>', "Guide/edit"),
        (
            f'{SIDEBAR}<nav><a href="index.php?title=Guide&action=edit">Edit</a></nav>',
            "index.php?title=Guide&action=edit",
        ),
        (f'{SIDEBAR}<footer><a href="edit/4">Edit this page</a></footer>', "edit/4"),
        (SIDEBAR, None),
    ],
)
def test_the_editor_is_the_pages_own(markup, editor):
    found = edit_url(HtmlPage(markup.encode(), "https://site.test/wiki/Guide"))

    assert found == (f"https://site.test/wiki/{editor}" if editor else "")


def test_an_edit_link_that_a_script_adds_counts(site, scan):
    bar = "<a href='/admin/pages/4/edit/'>Edit this page</a>"
    site.page("/", f'{TEXT}<script>document.body.insertAdjacentHTML("beforeend", "{bar}")</script>')

    assert scan(site).links[site.url("/gone.pdf")].sources[0].edit_url == site.url("/admin/pages/4/edit/")
