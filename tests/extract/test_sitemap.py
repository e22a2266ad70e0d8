from hypothesis import given, settings
from hypothesis import strategies as st

from blink.extract.sitemap import read_sitemap

HERE = "http://a.test/sitemap.xml"
XML = b"""\xef\xbb\xbf
<?xml version="1.0"?><urlset xmlns="urn:s" xmlns:i="urn:i">
<url><loc><![CDATA[http://a.test/a?b&c]]></loc><i:image><i:loc>http://a.test/no.png</i:loc></i:image></url>
<url><loc>/relative</loc></url><url><loc>file:///etc/passwd</loc></url></urlset>"""


def test_only_the_pages_own_addresses_count():
    assert read_sitemap(XML, HERE).pages == ["http://a.test/a?b&c", "http://a.test/relative"]


def test_a_plain_list_is_a_sitemap_too():
    assert read_sitemap(b"http://a.test/a\r\n\r\nhttp://a.test/b\r\n", HERE).pages == [
        "http://a.test/a",
        "http://a.test/b",
    ]


@settings(derandomize=True)
@given(st.integers(0, len(XML)))
def test_a_sitemap_cut_anywhere_gives_what_came_before(length):
    pages = read_sitemap(XML[:length], HERE).pages

    assert pages == read_sitemap(XML, HERE).pages[: len(pages)]
