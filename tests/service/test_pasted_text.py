"""What is made of each pasted line."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from blink.service.pasted_text import read_pasted

S = "http://127.0.0.2:81"


@pytest.mark.parametrize(
    ("text", "readings"),
    [
        (f"{S}/wiki/Apple_Inc.", {"/wiki/Apple_Inc.": None}),
        (f"Please check these:\n{S}/wiki/Yahoo!", {"/wiki/Yahoo!": None}),
        (f"{S}/my file.pdf", {"/my file.pdf": None}),
        (f"{S}/ok is the page", {"/ok": "/ok is the page"}),
        (f"{S}/ok,Home", {"/ok,Home": "/ok"}),
        (f"{S}/ok;Our home", {"/ok": "/ok;Our home"}),
        (f"{S}/ok\tHome", {"/ok": None}),
        (f"Do have a look at\n{S}/ok!", {"/ok!": "/ok"}),
        (f"See {S}/ok.", {"/ok": None}),
        (f"{S}/a,{S}/b {S}/c", {"/a": None, "/b": None, "/c": None}),
        (f'<a href="{S}/a-very-long-title">{S}/a-very...</a>', {"/a-very-long-title": None}),
        (f'<p><a href="{S}/long">\n{S}/lo</a> {S}/b</p>', {"/long": None, "/b": None}),
        (f"<style>body{{background:url({S}/bg.png)}}</style>", {"/bg.png": None}),
    ],
)
def test_an_address_ends_where_it_seems_to(text, readings):
    pasted = read_pasted(text)
    assert {url: pasted.alternatives.get(url) for url in pasted.urls} == {
        S + path: other and S + other for path, other in readings.items()
    }
    assert not [each for each in pasted.unchecked if each.is_address]


@pytest.mark.parametrize(
    "written",
    ["127.0.0.2:81/no", "htp://a.test/no", "http:/a.test/no", "http//a.test/no", f"{S}4120/no", "//a.test/no"],
)
@pytest.mark.parametrize("around", ["{}", f"See {S}/ok and {{}} too", '<a href="{}">x</a>'])
def test_a_mistyped_address_is_named(written, around):
    pasted = read_pasted(f"{S}/ok\n\n{around.format(written)}")
    assert pasted.urls == [f"{S}/ok"]
    assert [(each.line, each.text) for each in pasted.unchecked if each.is_address] == [(3, written)]


def test_what_is_no_mistake_gets_a_reason_too():
    text = f'{S}/ok\n{S}/ok\nHis/her notes, e.g. 1.5 of them\n<a href="mailto:a@b.test">x</a> <a href="/no">y</a>'
    assert [(each.line, each.reason, each.is_address) for each in read_pasted(text).unchecked] == [
        (2, "It repeats line 1.", False),
        (3, "It has no link.", False),
        (4, "It leads to no other web page.", False),
        (4, "It names no site. Paste the whole address.", True),
    ]


@settings(derandomize=True, max_examples=200)
@given(st.lists(st.sampled_from([S, "/a", "\n", "\n", " ", ",", "<a href='", "'>", "</a>", "url(", ")", "x", "---"])))
def test_each_line_gives_a_link_or_a_reason(pieces):
    lines = "".join(pieces).split("\n")
    pasted = read_pasted("\n".join(lines))
    silent = {n for n, line in enumerate(lines, 1) if line.strip()} - {each.line for each in pasted.unchecked}
    assert len(silent) <= len(pasted.urls)
