import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from blink.extract.main_text import main_text, similarity, visible_text

STORY = "The keeper climbed the stairs each night, and lit the lamp for the café's fishermen. " * 5
PAGE = f"<html><body><nav><a href='/'>Menu</a></nav><article><p>{STORY}</p></article></body></html>".encode()


def test_trafilatura_leaves_the_menu_out():
    assert main_text(PAGE, "trafilatura") == STORY.strip()


def test_the_regex_extractor_keeps_all_visible_text():
    page = b"<title>T</title><p>a &lt; <b>b</b>c<!-- x --></p><SCRIPT>1<2</script ><li>1 < 2\n ok<style>never closed"

    assert main_text(page, "regex") == "a < bc\n1 < 2 ok"


@settings(derandomize=True)
@given(st.lists(st.sampled_from(["<", ">", "<p>", "<script>", "</script>", "<!--", "a", " ", "\n", "&#xd800;"])))
def test_any_markup_gives_trimmed_lines(parts):
    text = main_text("".join(parts).encode(), "regex")

    assert all(line and line == line.strip() for line in text.encode().decode().splitlines())


EDITS = [
    "<main><div class=card><span class=price>{}</span></div></main>",
    "<main><section class=hero><p>{}</p></section></main>",
    "<main><article><p>First</p></article><article><p>{}</p></article></main>",
    "<main><article><header><h1>{}</h1></header></article></main>",
    "<main><article><footer>{}</footer><aside>{}</aside></article></main>",
    "<main><h2>{}</h2></main>",
    "<main><ul><li><a href=/x>{}</a></ul></main>",
    "<main><figure><figcaption>{}</figcaption></figure></main>",
    "<div>{}</div>",
    "<table><tr><td>Price<td>{}</table>",
    "<div id=header><main>{}</main></div>",
    "<details><summary>More</summary>{}</details>",
]
NOT_EDITS = [
    "<footer>Built {}</footer>",
    "<div class='wide site-footer'><p>{} visitors</p></div>",
    "<header><nav><a href=/>{}</a></nav></header>",
    "<main><nav>{}</nav></main>",
    "<div role=navigation>{}</div>",
    "<script>nonce = '{}'</script><input type=hidden value={}><!-- {} -->",
]


@pytest.mark.parametrize("part", EDITS + NOT_EDITS)
def test_visible_text_shows_an_edit_unless_it_is_in_the_template(part):
    old, new = (visible_text(f"<p>{STORY}</p>{part.replace('{}', price)}".encode()) for price in ("6.50", "8.90"))

    assert (similarity(old, new, 100_000) < 1) == (part in EDITS)


def test_visible_text_is_the_same_whatever_the_inline_markup():
    assert visible_text(b"<p>See <a href=/>the <b>m</b>ap</a>.</p><p>Next") == "See the map.\nNext"


def test_similarity_ignores_spacing_but_no_change_of_words():
    assert similarity("a  b\nc", "a b c", 1000) == 1
    assert 0.999 < similarity("abcX", "abcY", 3) < 1
    assert similarity("aaaa", "aabb", 1000) == 0.5
