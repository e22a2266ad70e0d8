"""A same-page link whose click a script handles is a button. Nothing is clicked to find that out."""

import pytest

from tests.support.web import PROSE

FOLD = "e => { e.preventDefault(); fetch('/clicked'); c.hidden = !c.hidden }"
PAGE = (
    f'{PROSE}<a href="#no1" id="t" class="fold">Columns</a><div id="c" hidden>x</div>'
    '<a href="#gone">Gone</a> <a href="#c">There</a>'
)


@pytest.mark.parametrize(
    "script",
    [
        f"t.addEventListener('click', {FOLD})",
        f"document.addEventListener('click', e => e.target.closest('.fold') && ({FOLD})(e))",
    ],
    ids=["its own", "delegated"],
)
def test_a_handler_makes_a_button_of_its_link_alone(site, scan, script):
    site.page("/", f"{PAGE}<script>{script}</script>")

    assert scan(site).faults == {site.url("/#gone"): "missing_fragment"}
    assert not site.hits["/clicked"]


def test_a_handler_in_the_markup_needs_no_browser(site, scan):
    site.page("/", PAGE.replace('id="t"', 'onclick="fold(); return false"'))

    assert scan(site, crawl={"render_mode": "never"}).faults == {site.url("/#gone"): "missing_fragment"}


def test_a_handler_that_all_links_have_or_that_scrolls_hides_nothing(site, scan):
    script = (
        "for (const a of document.links) a.addEventListener('click', e => { e.preventDefault(); glide(e) });"
        "t.onclick = e => document.querySelector(t.hash).scrollIntoView()"
    )
    site.page("/", f"{PAGE}<script>{script}</script>")

    assert set(scan(site).faults) == {site.url("/#gone"), site.url("/#no1")}
