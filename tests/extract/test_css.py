import tinycss2
from hypothesis import given, settings
from hypothesis import strategies as st

from blink.extract.css import css_links


def hrefs(css):
    return [link.href for link in css_links(css)]


def test_every_way_of_naming_a_file():
    css = """@import 'a'; @import url(b);
        p { x: URL( "c d" ), image-set("e" 1x, "f" type("image/png")); y: url(g\\29 h) }"""

    assert hrefs(css) == ["a", "b", "c d", "e", "f", "g)h"]


def test_what_only_looks_like_one():
    css = """@namespace url(no); /* url(no) */
        p { content: "url(no)"; a: url(#own); b: url(data:x); c: url(a.eot?#ie) }"""

    assert hrefs(css) == []


def urls_by_a_full_parser(tokens):
    for token in tokens:
        if token.type == "url":
            yield token.value
        elif token.type == "function" and token.lower_name == "url":
            yield from (argument.value for argument in token.arguments if argument.type == "string")
        else:
            yield from urls_by_a_full_parser(getattr(token, "content", None) or getattr(token, "arguments", ()))


PIECES = [
    "url(a)",
    "url( 'b c' )",
    'url("d\\"e")',
    "url(f\\ g)",
    "/* url(no) ' */",
    '"url(no) /*"',
    "'\\''",
    "myurl(no)",
]


@settings(derandomize=True, deadline=None)
@given(st.lists(st.sampled_from([*PIECES, "{", "}", ";", "\n", " x: "])))
def test_it_agrees_with_a_full_css_parser(pieces):
    css = " ".join(pieces)

    assert hrefs(css) == list(urls_by_a_full_parser(tinycss2.parse_component_value_list(css)))
