"""The work list by page."""

import csv
import io
import re

import pytest

from blink.extract.edit_links import edit_url
from blink.extract.html import HtmlPage

FOOTER = '<footer><a href="/imprint">Imprint</a></footer>'


@pytest.fixture
def crawled(monitor, site):
    site.page("/", f'<main><a href="/bees/">Bees</a> <a href="/honey">Honey</a></main>{FOOTER}', title="Home")
    links = '<a href="/honney">=Café, well-known</a> <a href="/gone">Gone</a>'
    site.page("/bees/", f'<main>{links} <a href="/bees/?do=edit">Edit this page</a></main>{FOOTER}', title="Bees & co")
    site.page("/bees/?do=edit")
    site.page("/honey", f'<main><a href="/gone">Also gone</a></main>{FOOTER}', title="Honey")
    monitor.crawl()
    return monitor


def rows_of(monitor, *options):
    out = monitor.run("export work-list", *options)[1]
    assert out.startswith("\ufeff")
    return list(csv.DictReader(io.StringIO(out[1:])))


def test_a_row_for_each_page_and_link_but_one_for_a_footer(either_database, crawled, site):
    rows = rows_of(crawled)

    assert [(row["Page title"], row["Link text"], row["Where"]) for row in rows] == [
        ("Bees & co", "Gone", ""),
        ("Bees & co", "'=Café, well-known", ""),
        ("Home", "Imprint", "In the footer of 3 pages"),
        ("Honey", "Also gone", ""),
    ]
    assert rows[1]["Suggestion"] == site.url("/honey")
    assert rows[1]["Show"] == site.url("/bees/#:~:text=%3DCaf%C3%A9%2C%20well%2Dknown")
    assert [row["Edit"] for row in rows[1:3]] == [site.url("/bees/?do=edit"), ""]


def test_owners_ignores_and_the_jobs_pattern(crawled, site):
    crawled.configure(editing={"edit_url": "https://cms.test/{stem}.md?at={path}"})
    crawled.act("ignore", site.url("/gone"))
    crawled.act("claim", site.url("/honney"))

    assert len(rows_of(crawled)) == 2
    assert [row["Edit"] for row in rows_of(crawled, "--owner", "Ann")] == ["https://cms.test/bees.md?at=bees/"]


def test_on_the_dashboard(crawled, serve):
    server, path = serve("--no-scheduler"), "/dashboard/results/site/fix"
    page = server.get(f"{path}?q=BEES").text

    assert all(text in page for text in ("1 page to fix", "Bees &amp; co", "Edit page", "#:~:text=Gone"))
    assert server.get(re.search(r'"([^"]+)"\s+title="See all its links', page)[1]).status == 200
    assert server.get(f"{path}.csv").text == crawled.run("export work-list")[1]


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        ('<body class="single postid-12">', "https://a.test/wp-admin/post.php?post=12&action=edit"),
        (
            '<link rel="EditURI" href="/wp/xmlrpc.php?rsd"><body class="page page-id-7">',
            "https://a.test/wp/wp-admin/post.php?post=7&action=edit",
        ),
        ('<a href="https://git.test/edit/main/x.md" title="Edit this page"></a>', "https://git.test/edit/main/x.md"),
        ('<a href="https://git.test/blob/main/x.rst"> Edit on GitHub</a>', "https://git.test/blob/main/x.rst"),
        ('<a href="/editorial">Editorial</a> <a href="/edit-photos">Edit your photos</a>', ""),
        ('<a href="javascript:edit()">Edit</a>', ""),
    ],
)
def test_a_pages_own_editor(markup, expected):
    assert edit_url(HtmlPage(markup.encode(), "https://a.test/post/")) == expected
