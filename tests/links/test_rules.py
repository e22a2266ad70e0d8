"""The pure rules, as tables."""

import tracemalloc

import pytest
from ada_url import URL
from hypothesis import given, settings
from hypothesis import strategies as st

from blink.errors import BlinkError
from blink.links import urls
from blink.links.addresses import AddressPolicy
from blink.links.fragments import Anchors, has_anchor
from blink.links.response import HttpResult
from blink.links.rules import LinkRules
from blink.links.suggestions import nearest


@pytest.mark.parametrize(
    ("address", "for_a_public_site", "for_a_private_site"),
    [
        ("93.184.215.14", True, True),
        ("127.0.0.1", False, True),
        ("0.0.0.0", False, True),
        ("10.1.2.3", False, True),
        ("100.64.0.1", False, True),
        ("::1", False, True),
        ("::ffff:10.0.0.1", False, True),
        ("64:ff9b::a00:1", False, True),
        ("169.254.169.254", False, False),
        ("::ffff:169.254.169.254", False, False),
        ("fe80::1%eth0", False, False),
        ("fd00:ec2::254", False, False),
    ],
)
def test_which_addresses_may_be_reached(address, for_a_public_site, for_a_private_site):
    policy = AddressPolicy()
    assert policy.permits("a.test", address) == for_a_public_site
    policy.site_is_private = True
    assert policy.permits("a.test", address) == for_a_private_site


def test_an_allowed_range_or_name_lifts_the_guard():
    policy = AddressPolicy(["10.0.0.0/8", "Wiki.Test"])

    assert [policy.permits(*pair) for pair in [("a", "10.2.3.4"), ("wiki.test", "::1"), ("a", "::1")]] == [
        True,
        True,
        False,
    ]
    with pytest.raises(BlinkError, match="neither a host name nor a range"):
        AddressPolicy(["10.0.0.0/99"])


@pytest.mark.parametrize(
    ("page", "anchor", "found"),
    [
        ("https://github.com/a/b", "Usage", True),
        ("https://github.com/a/b", "readme", True),
        ("https://github.com/a/b", "missing", False),
        ("https://github.com/a/b/blob/main/x.py", "L10-L20", True),
        ("https://github.com/a/b/issues/1", "issuecomment-123", True),
        ("https://a.test/issues/1", "issuecomment-123", False),
        ("https://a.test/", "L10", False),
        ("https://a.test/", "!/route", True),
    ],
)
def test_the_ways_of_big_hosts(page, anchor, found):
    assert has_anchor(page, anchor, {"user-content-usage"}, scripted=True) == found


@pytest.mark.parametrize(
    ("address", "well_formed"),
    [
        ("ann@a.org?subject=Hi", True),
        ("ann+x@b.a.org,%20bo@a.org", True),
        ("Ann%20%3Cann@a.org%3E", True),
        ("?subject=Look", True),
        ("", False),
        ("ann", False),
        ("ann@a", False),
        ("ann@@a.org", False),
        ("mailto:ann@a.org", False),
    ],
)
def test_mail_addresses(address, well_formed):
    assert (not LinkRules().skip(f"mailto:{address}").finding.warnings) == well_formed


@pytest.mark.parametrize(
    ("value", "seconds"), [("3", 3), ("Wed, 21 Oct 2015 07:28:00 GMT", 0), ("soon", None), ("-1", None)]
)
def test_retry_after(value, seconds):
    assert HttpResult("", 429, {"retry-after": value}).retry_after == seconds


NAMES = st.text(st.characters(exclude_characters="\0"), min_size=1, max_size=4)


@settings(derandomize=True)
@given(st.frozensets(NAMES, min_size=1), NAMES)
def test_packed_anchors_behave_as_a_set(names, name):
    assert (set(Anchors(names)), name in Anchors(names)) == (names, name in names)


def test_many_anchors_are_all_kept_in_little_more_than_their_length():
    tracemalloc.start()
    anchors = Anchors({f"section-{number}" for number in range(28_000)})
    size = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()

    assert size < 500_000
    assert len(set(anchors)) == 28_000
    assert [number for number in range(-5, 28_005) if f"section-{number}" in anchors] == list(range(28_000))


HREFS = st.lists(st.sampled_from(["/", "?", "#", ".", "..", " ", "\t", "a", "é", "http:", "https://", "x:", "\\", "%"]))


@settings(derandomize=True, max_examples=1000)
@given(HREFS.map("".join), st.sampled_from(["http://a.test/", "https://a.test/d/p?q=/r#f", "file:///d/p"]))
def test_resolving_many_at_once_changes_no_result(href, base):
    assert urls.resolve_all([href], base) == [urls.resolve(href, base) or href.strip()]


@settings(derandomize=True)
@given(st.sampled_from(["a.test", "u:p@a.test:81", "[::1]:8080", "BÜCHER.test"]), st.text("/?#@:.%é\\ ab", max_size=12))
def test_the_quick_parts_agree_with_the_standards_parser(authority, rest):
    url = urls.resolve(f"https://{authority}/{rest}")
    parsed = URL(url)

    assert (urls.origin_of(url), urls.path_of(url), urls.query_of(url)) == (
        parsed.origin,
        parsed.pathname,
        parsed.search[1:],
    )
    assert urls.host_of(url) == parsed.hostname.strip("[]")


@pytest.mark.parametrize(
    ("wanted", "guess"), [("index-19", None), ("idnex-1", "index-1"), ("INDEX-1", "index-1"), ("index-01", "index-1")]
)
def test_another_number_is_not_a_misspelling(wanted, guess):
    assert nearest(wanted, ["index-1", "index-18"]) == guess
