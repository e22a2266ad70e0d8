"""Each list of words that blink guesses by: what it is for, and innocent input that it must leave alone."""

import pytest

from blink.documents.formats.bare_urls import bare_url
from blink.extract.css import css_links
from blink.extract.edit_links import edit_url
from blink.extract.html import HtmlPage
from blink.extract.script_code import may_add_links
from blink.links.challenges import is_challenge, is_login_page, is_login_url
from blink.links.fragments import has_anchor
from blink.links.response import HttpResult
from blink.links.scope import looks_like_listing, looks_like_page
from blink.links.soft404 import has_dead_words, suspect
from blink.links.suggestions import missing_scheme
from blink.links.urls import is_home
from blink.reports.traffic import read_traffic

SITE = "https://bees.test"


def table(caught, innocent):
    return pytest.mark.parametrize(
        ("text", "is_caught"), [*((text, True) for text in caught), *((text, False) for text in innocent)]
    )


def page(title, body="<p>Bees.</p>"):
    return HtmlPage(f"<title>{title}</title><body>{body}</body>".encode(), f"{SITE}/page")


@table(
    ["Page not found", "Error 404", "Seite nicht gefunden", "This domain is for sale", "Buy this domain"],
    [
        *("Lost and found", "Room 4040", "The Peugeot 4045", "Not for sale", "Foundations", "Existing customers"),
        *("Public domain books for sale", "Parked cars", "Nothing but honey", "Missing pages of history"),
        *("Find a beekeeper", "Now available", "Eminent domain", "Domain-driven design"),
    ],
)
def test_the_words_of_a_dead_page(text, is_caught):
    assert has_dead_words(text) == is_caught


@table(
    ["/404", "/errors/404.html", "/page-not-found", "/error?from=x"],
    ["/terrorism", "/mirrors", "/room-4041", "/errors-of-youth", "/found", "/trial-and-terror", "/a404b"],
)
def test_the_address_of_an_error_page(text, is_caught):
    assert bool(suspect(f"{SITE}/old/page", SITE + text, None)) == is_caught


@table(
    ["/login", "/users/sign_in", "/oauth2/authorize", "/sso/start", "/sessions/new"],
    ["/authors/ada", "/blogin", "/lessons", "/design-in-practice", "/catalog-index", "/sessions/2024", "/authority"],
)
def test_the_address_of_a_sign_in_page(text, is_caught):
    assert is_login_url(SITE + text) == is_caught


@table(
    ["Sign in", "Log in to Bees"],
    ["Design in practice", "Blog index", "Signs of spring", "Authors", "Catalog in print"],
)
def test_the_title_of_a_sign_in_page(text, is_caught):
    shown = page(text, '<input type="password">')

    assert is_login_page(f"{SITE}/old", f"{SITE}/new", shown) == is_caught


@table(
    ["Just a moment...", "Are you a robot?", "Verify you are human"],
    ["A moment in time", "Attention to detail", "Human resources", "Robots in the hive", "Check your browser history"],
)
def test_the_words_of_a_bot_wall(text, is_caught):
    assert is_challenge(HttpResult(f"{SITE}/page", status=403), page(text)) == is_caught


@table(
    ["/tag/bees/", "/category/news/", "/blog/page/2/", "/2024/05/", "/?paged=2", "/"],
    ["/vintage/bees/", "/tagline/", "/research/hives/", "/2024/05/swarm/", "/homepage/2/", "/post?items=2", "/?p=12"],
)
def test_the_address_of_a_listing(text, is_caught):
    assert looks_like_listing(SITE + text) == is_caught


@table(["/", "/index.html", "/de/", "/en-GB/home"], ["/homework", "/indexes", "/defaults", "/faq", "/de/bienen"])
def test_the_address_of_a_home_page(text, is_caught):
    assert is_home(SITE + text) == is_caught


@table(
    ["/a.png", "/app.mjs", "/a.PDF"],
    ["/png", "/node.jsx-guide", "/a.zip/about", "/v1.2", "/site.mapping", "/a.php?f=b.png"],
)
def test_the_extension_of_a_file_that_is_no_page(text, is_caught):
    assert (not looks_like_page(SITE + text)) == is_caught


@table(
    ["/blog/www.wax.test/a", "/blog/wax.com", "/blog/ada@wax.org"],
    ["/docs/node.js", "/docs/file.io.html", "/logo@2x.png", "/v1.2/notes", "/wwwhat", "/hive.community", "/@ada"],
)
def test_an_address_that_lacks_its_scheme(text, is_caught):
    assert bool(missing_scheme(SITE + text)) == is_caught


@table(
    ["https://github.com/a/b/issues/1#issuecomment-5", "https://github.com/a/b/blob/main/c.py#L10"],
    [
        f"{SITE}/a#issuecomment-5",
        f"{SITE}/blob/a#L10",
        "https://github.com/a/b#different-bees",
        "https://notgithub.com/a/blob/b#L1",
    ],
)
def test_an_anchor_that_a_forge_adds_late(text, is_caught):
    url, _, anchor = text.partition("#")

    assert has_anchor(url, anchor, (), scripted=False) == is_caught


@table(
    ["Edit this page", "Edit on GitHub"],
    ["Editorial", "Credit", "Edit your photos", "Improve your honey", "Suggestions"],
)
def test_the_text_of_an_edit_link(text, is_caught):
    assert bool(edit_url(page("Bees", f'<a href="https://git.test/edit/a">{text}</a>'))) == is_caught


@table(
    ["fetch('/menu')", "a.href = next"],
    ["prefetched = true", "important = 1", "evaluate(score)", "menu.classList.toggle('open')"],
)
def test_a_script_that_may_add_links(text, is_caught):
    assert may_add_links(text) == is_caught


@table(["font.eot", "fix.htc?1"], ["peot.png", "eot/font.woff", "a.eot.png"])
def test_a_file_that_only_an_old_browser_loads(text, is_caught):
    assert (not list(css_links(f"a {{ src: url({text}) }}"))) == is_caught


@table([f"{SITE}/{{id}}", f"{SITE}/$NAME", f"{SITE}/.../a"], [f"{SITE}/a$b", f"{SITE}/a...b", f"{SITE}/a*b"])
def test_an_address_with_a_placeholder(text, is_caught):
    assert (bare_url(text) is None) == is_caught


@table(["404", "Page not found | Bees"], ["Room 404", "4040 ways to keep bees", "Lost and not found", "Found"])
def test_the_title_of_a_404_in_an_analytics_export(text, is_caught, tmp_path):
    (file := tmp_path / "views.csv").write_text(f"Page path,Page title,Views\n/a,{text},5\n")

    assert bool(read_traffic(file, SITE).not_found) == is_caught


@table(["utm_source=a", "gclid=1"], ["autumn=1", "pkg=1", "_gallery=1", "q=utm_source"])
def test_a_parameter_that_only_names_a_campaign(text, is_caught, tmp_path):
    (file := tmp_path / "views.csv").write_text(f"Page path,Views\n/a?{text},5\n")

    assert (list(read_traffic(file, SITE).views) == [f"{SITE}/a"]) == is_caught
