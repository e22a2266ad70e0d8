import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from blink.extract import thinning
from blink.extract.html import HtmlPage
from blink.extract.positions import html_positions

URL = "http://site.test/"
CELLS = [
    "<a href=/plain>a <b>bold</b> link</a>",
    '<a href="/a<b>c" name=named title="<td id=in-title>">x</a>',
    "<span title='a > b id=no' ID = 'caf&eacute;' id=second>é</span>",
    "<b data-id=no id=bare>1 < 2</b>",
    '<span style="background: URL(/back.png)" id="styled">x</span>',
    "<td background=/cell.png>x",
    "<!-- <td id=commented><a href=/commented> -->",
    "<script>write('<td id=scripted>')</script>",
    "<textarea><b id=typed></textarea>",
    "<template><b id=unused></b></template>",
    "<table id=inner><tr><td\nid=wrapped><img src=/i.png></table>",
]


def table(cells, rows):
    filler = "<tr><td><b>a</b> <span>b</span></td></tr>\n" * rows
    return f"<title>T</title><table>{filler}<tr><td>{'</td><td>'.join(cells)}</td></tr></table><footer>end".encode()


def facts(body):
    page = HtmlPage(body, URL)
    lines = {url: source.line for url, source in html_positions(body, URL, page.links).items()}
    return lines, page.anchors, page.text


@settings(derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(CELLS), max_size=6))
def test_a_thinned_page_has_the_same_links_lines_anchors_and_words(cells):
    body = table(cells, rows=30)
    whole = facts(body)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(thinning, "MAX_TAGS", 10)
        patch.setattr(thinning, "_MAX_OF_ONE_NAME", 10)
        assert thinning.thinned(body)[0] != body
        assert facts(body) == whole


def test_the_tree_of_a_huge_table_holds_its_links_and_not_its_cells():
    page = HtmlPage(table(["<a href=/last>x</a><b id=end></b>"], rows=70_000), URL)

    assert (list(page.links), page.anchors) == ([f"{URL}last"], {"end"})
    assert [node.tag for node in page.tree.css("body *")] == ["a", "footer"]


def test_a_large_page_below_the_limit_is_left_alone():
    body = table([], rows=60_000)

    assert thinning.thinned(body) == (body, "")
