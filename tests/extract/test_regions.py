"""One mistake is one finding, on the page and in the region where it can be fixed."""

import pytest

from blink.extract.html import HtmlPage
from blink.extract.positions import html_positions
from blink.reports.ranking import prioritize
from blink.reports.traffic import Traffic
from tests.support.web import Answer, file, html, links

HERE, LINK = "https://site.test/blog/", '<a href="/x">x</a>'


@pytest.mark.parametrize(
    ("markup", "region"),
    [
        ("<p>{}</p>", "content"),
        ("<header>{}</header>", "header"),
        ("<header><nav>{}</nav></header>", "navigation"),
        ('<div role="navigation">{}</div>', "navigation"),
        ('<div id="footer">{}</div>', "footer"),
        ("<article><header>{}</header></article>", "content"),
        ("<main><article><footer>{}</footer></article></main>", "content"),
        ("<main><aside>{}</aside></main>", "content"),
        ('<main><div id="comments"><article><footer>{}</footer></article></div></main>', "comment"),
        ('<div class="no-sidebar has-comments">{}</div>', "content"),
    ],
)
def test_a_link_has_its_region(markup, region):
    [source] = html_positions(
        f"<title> The  blog </title>{markup.format(LINK)}".encode(), HERE, ["https://site.test/x"]
    ).values()

    assert (source.region, source.title, source.is_copy) == (region, "The blog", False)


def blog(site, content, post='<article><h2><a href="/2024/notes/">Notes</a></h2>{}</article>'):
    lists = [site.page(path, post.format(content)) for path in ("/a/", "/b/c/")]
    site.page("/2024/notes/", f"<article><h1>Notes</h1>{content}</article>")
    site.page("/", post.format(content) + links(*lists))


def test_the_post_is_named_before_the_lists_that_repeat_it(site, scan):
    blog(site, links("/gone"))
    link = scan(site).links[site.url("/gone")]

    prioritize([link], Traffic())

    assert (link.sources[0].page, link.source_count, link.template_region) == (site.url("/2024/notes/"), 4, None)


@pytest.mark.parametrize("tag", ["article", "div"])
@pytest.mark.parametrize("href", ["www.shop.example/x", "desk@shop.example"])
def test_an_address_with_no_scheme_is_one_finding(site, scan, href, tag):
    blog(site, links(href), f'<{tag}><h2><a href="/2024/notes/">Notes</a></h2>{{}}</{tag}>')

    assert list(scan(site).broken) == [site.url(f"/2024/notes/{href}")]


def test_a_mistake_in_the_template_is_one_finding_and_says_so(site, scan):
    for path in ("/", "/a/", "/b/c/"):
        site.page(path, f"{links('/a/', '/b/c/')}<footer>{links('www.shop.example')}</footer>")

    scanned = scan(site)

    assert [scanned.links[url].template_region for url in scanned.broken] == ["footer"]


def test_a_folder_that_is_named_like_a_host_is_left_alone():
    assert list(HtmlPage(links("www.mirror.example/").encode(), HERE).links) == [HERE + "www.mirror.example/"]


@pytest.mark.parametrize("lost", [Answer(404), Answer(400), html()], ids=["404", "400", "a page"])
def test_the_sizes_of_a_lost_image_are_one_finding_and_other_files_are_not(site, scan, lost):
    site.fallback = lost
    site.add("/there.jpg", file("image/jpeg"))
    images = '<picture><source srcset="/a.webp"><img src="/a.jpg" srcset="/a.jpg 1x, /a-2.jpg 2x"></picture>'
    site.page("/", images + '<img src="/there.jpg" srcset="/b-1.jpg 1x, /b-2.jpg 2x">')

    scanned = scan(site)

    assert list(scanned.broken) == [site.url("/a.jpg"), site.url("/a.webp"), site.url("/b-1.jpg")]
    assert list(scanned.skipped.values()) == ["same_mistake"] * 2


def test_an_empty_href_is_warned_of_unless_it_is_a_button(site, scan):
    site.page("/", '<a href="">Our rules</a>' + links(site.page("/app", '<a href="" data-toggle="tab">Open</a>')))

    link = scan(site).links['href=""']

    assert (link.finding.warnings, [source.text for source in link.sources]) == (("empty_href",), ["Our rules"])


@pytest.mark.parametrize("filler", ["<svg>" + '<path d="M1 2L3 4"/>' * 9000 + "</svg>", "<div><b>" * 30_000])
def test_no_large_or_deep_markup_hides_the_media_after_it(filler):
    page = HtmlPage(f'{filler}<main><video src="/a.mp4"></video><object data="/b.pdf"></object>'.encode(), HERE)

    assert list(page.links) == ["https://site.test/a.mp4", "https://site.test/b.pdf"]
