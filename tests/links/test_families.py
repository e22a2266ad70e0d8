import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from blink.links.families import family_of, is_in_family, record_pattern
from blink.links.urls import resolve

SITE = "https://site.test"


@pytest.mark.parametrize(
    ("holder", "link", "family", "is_view"),
    [
        ("/shop/hats?size=4", "/shop/hats?size=4&colour=red", "/shop/*?colour=red", True),
        ("/shop/hats?page=2&sort=name", "/shop/hats?page=3&sort=name", "/shop/*?page=*", False),
        ("/doku.php?id=bees", "/doku.php?id=bees&do=edit", "/doku.php?do=edit", True),
        ("/doku.php?id=bees", "/doku.php?id=wasps", "/doku.php?id=wasps", False),
        ("/wiki/Bees", "/index.php?title=Bees&action=info", "/index.php?action=info&title=*", True),
        ("/news/spring", "/login?next=%2Fnews%2Fspring", "/login?next=*", True),
        ("/docs/", "/docs/install/", "/docs/*/", False),
        ("/a/more/", "/a/more/more/", "/a/*/*/", True),
        ("/calendar/2024/01", "/calendar/2024/02", "/calendar/*/*", False),
    ],
)
def test_a_link_is_named_by_what_it_changes(holder, link, family, is_view):
    assert family_of(SITE + link, SITE + holder, False, lambda *_: True) == (family, is_view)


@pytest.mark.parametrize(
    "path", ["/shop/hats", "/shop/hats?colour=blue", "/news/hats?colour=red", "/shop/a?xcolour=red"]
)
def test_a_pattern_leaves_other_addresses_alone(path):
    assert not is_in_family(SITE + path, "/shop/*?colour=red")


@pytest.mark.parametrize(
    ("path", "pattern"),
    {
        "/item/7/delete": "/item/*/delete",
        "/w?title=Bees&action=delete": "/w?action=delete&title=*",
        "/w?do=logout": "/w?do=logout",
    }.items(),
)
def test_a_records_pattern_keeps_what_is_done_to_it(path, pattern):
    assert record_pattern(SITE + path) == pattern


def test_a_link_of_another_scheme_is_its_own_pattern():
    assert record_pattern("mailto:ann@site.test") == "mailto:ann@site.test"


ADDRESSES = st.lists(st.sampled_from([*"///??&&==;.-[7*", "shop", "a", "%2F", "é", "2024", "php"])).map(
    lambda parts: resolve(f"{SITE}/{''.join(parts)}")
)


@settings(derandomize=True, max_examples=500)
@given(ADDRESSES, ADDRESSES, st.booleans())
def test_every_address_is_in_the_family_that_a_report_names_for_it(url, holder, is_tool):
    assert is_in_family(url, family_of(url, holder, is_tool, lambda *_: True)[0])
    assert is_in_family(url, record_pattern(url))
