import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from blink.links.actions import action_sign, entries_among, is_administration, label_acts, may_act
from blink.links.urls import resolve

SITE = "https://site.test"
ACTIONS = [
    "/item/1/delete",
    "/posts/7/destroy",
    "/delete/7",
    "/delete.php?id=3",
    "/post_delete.php?id=3",
    "/deletePost?id=3",
    "/account/cancel",
    "/unsubscribe?u=1",
    "/unsubscribe/5f0c8e1d2a3b4c5d6e7f",
    "/?add-to-cart=5",
    "/cart/add/5",
    "/vote?id=1&how=up",
    "/list?remove_item=4",
    "/wp-admin/post.php?post=1&action=trash",
    "/doku.php?id=a&do=revert&rev=1",
    "/x?_wpnonce=abc",
    "/x?sectok=abc",
    "/x?csrf_token=abc",
    "/x?sesskey=abc",
    "/index.php?route=checkout/cart/add",
    "/deletecategory.php?id=3",
    "/x?0123456789abcdef0123456789abcdef=1",
    "/notiz/4/l%C3%B6schen",
    "/Posts/7/Delete",
    "/orders/1b4e28ba-2fa1-11d2-883f-0016d3cca427/cancel",
    "/doku.php?do%5Brevert%5D=1",
    "/x?a=1;action=delete",
]
ORDINARY = [
    "/",
    "/reference/delete-a-note/",
    "/reference/delete/",
    "/docs/15/sql-delete.html",
    "/docs/3/delete.html",
    "/api/Map/delete",
    "/search?q=delete",
    "/doku.php?id=delete",
    "/index.php?title=Delete&action=history",
    "/watch?v=abc",
    "/block/7",
    "/2024/01/delete/",
    "/questions/123/delete-file",
    "/t/delete-account/1234",
    "/help/account/cancel",
    "/vote/2024",
    "/cpp/delete?view=msvc-170",
    "/subscribe?utm_source=x",
    "/pay?cancel_url=/x",
    "/event/info?reset=1&id=5",
    "/app.js?nonce=abc",
    "/icons/7/delete.png",
    "/authorize?client_id=a&nonce=b",
    "/doku.php?do=login&sectok=",
    "/shop?mode=clearance",
    "/file?access_token=abc",
    "/delivery/7",
    "/address/7",
    "/cancel-culture",
    "/index.php?action=archive&year=2020",
    "/events.php?event=bird-watch-1",
    "/word/cancel?from=index",
    "/deleted.php?id=3",
]


@pytest.mark.parametrize("path", ACTIONS)
def test_an_action_is_recognised(path):
    assert action_sign(SITE + path)


@pytest.mark.parametrize("path", ORDINARY)
def test_an_ordinary_address_is_left_alone(path):
    assert action_sign(SITE + path) is None


@pytest.mark.parametrize(
    "path",
    [
        *("/", "/members/minutes", "/doku.php?id=a:b", "/list?page=2&sort=date", "/projects/7/issues", "/a.css?cb=3"),
        *("/news/2024/spring", "/questions/7/how-to-keep-bees", "/docs/notes/delete/", "/follow/me"),
        *("/search?q=delete", "/guide/install.html", "/how-to-clear-a-blocked-drain", "/w?seite=Bienen"),
    ],
)
def test_an_address_with_no_command_may_get_the_credentials(path):
    assert not may_act(SITE + path)


@pytest.mark.parametrize(
    "path",
    [
        *("/notes/bees/delete", "/notes/7/mark-read", "/cache/flush", "/run.png?cmd=flush", "/notes?lock=7"),
        *(
            "/index.php?task=article.publish",
            "/Home/DeleteEmployeeRecord/5",
            "/deletecategory/5",
            "/orders/5/mark-as-paid",
        ),
    ],
)
def test_a_verb_forbids_the_credentials(path):
    assert may_act(SITE + path)


@pytest.mark.parametrize(
    ("label", "acts"),
    {
        **dict.fromkeys(["Delete", " delete note ", "Eintrag löschen", "Unsubscribe", "Add to basket"], True),
        **dict.fromkeys(["", "Delete a note in three steps", "Deleted scenes", "Delivery", "Cancel", "Add"], False),
    }.items(),
)
def test_labels(label, acts):
    assert label_acts(label) is acts


def test_a_verb_among_many_other_words_is_an_entry_unless_it_deletes():
    words = "cab cable cake call calm camel camp canal cancel candle delete"
    dictionary = [f"{SITE}/entry/{number}/{word}" for number, word in enumerate(words.split())]
    orders = [f"{SITE}/orders/{number}/{word}" for number in range(20) for word in ("view", "track", "cancel")]

    assert entries_among(dictionary + orders) == set(dictionary[:-1])


@pytest.mark.parametrize(
    ("path", "expected"),
    {
        "/wp-admin/": True,
        "/shop/admin/orders": True,
        "/admin.php": True,
        "/docs/admin/": False,
        "/author/admin/": False,
        "/administering-bees": False,
        "/wp-admin/css/a.css": False,
    }.items(),
)
def test_administration_areas(path, expected):
    assert is_administration(SITE + path) is expected


@settings(derandomize=True, max_examples=300)
@given(st.lists(st.sampled_from([*"/?&=;.%-_[7", "delete", "do", "add", "cart", "docs", "html", "é", "2024"])))
def test_no_address_is_an_error_and_a_fragment_changes_nothing(parts):
    url = resolve(f"{SITE}/{''.join(parts)}")

    assert (action_sign(url), may_act(url)) == (action_sign(f"{url}#/7/delete"), may_act(f"{url}#x?a=1"))
