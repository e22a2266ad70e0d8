"""Fingerprints and the matcher, on what they must find and what they must leave alone."""

import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from blink.extract.fingerprint import PageContent, fingerprint_of
from blink.links.fingerprints import Fingerprint, resemblance
from blink.links.matching import Page, match_pages
from blink.links.replacement import is_replaced
from blink.links.rewrites import Rewrite
from tests.support.articles import article, edited, prose

HOST = "https://site.test"
FORM = prose("the same form for every recall", 200)


def page(path, title, text=None, **options):
    return Page(HOST + path, fingerprint_of(article(title, text, **options).body.encode()))


def recall(path, model):
    return page(path, f"Model {model} recall", f"{FORM} It concerns model {model}.")


def confirmed(lost, found, stayed=()):
    matches = match_pages(lost, found, stayed).items()
    return {url.removeprefix(HOST): each.target.removeprefix(HOST) for url, each in matches if each.is_confirmed}


@pytest.mark.parametrize("seed", range(3))
def test_pages_are_found_by_their_text_whatever_they_are_called(seed):
    texts = [prose(f"{seed} {n}", random.Random(n).randint(30, 900)) for n in range(120)]
    lost = [page(f"/{prose(n, 1)}{n}", prose(f"a{n}", 2), text) for n, text in enumerate(texts[:100])]
    found = [page(f"/p/{n}", prose(f"b{n}", 3), edited(texts[n], 0.2, n)) for n in range(20, 120)]

    assert confirmed(lost, found) == {lost[n].url.removeprefix(HOST): f"/p/{n}" for n in range(20, 100)}


@pytest.mark.parametrize(
    ("title", "path", "share", "confidence"),
    [
        ("Honey", "/p/1", 0, "certain"),
        ("Harvest", "/learn/harvest", 0.3, "likely"),
        ("Harvest", "/learn/harvest", 0.8, "likely"),
        ("Harvest", "/learn/harvest", 1, "guess"),
        ("Honey", "/p/1", 0.8, None),
    ],
)
def test_the_less_text_is_left_the_more_else_must_agree(title, path, share, confidence):
    text = prose(1, 400)
    found = match_pages([page("/guides/harvest", "Harvest", text)], [page(path, title, edited(text, share))])

    assert [match.confidence for match in found.values()] == ([confidence] if confidence else [])


def test_a_page_of_the_same_series_is_no_match():
    lost, others = [recall("/recalls/model-s", "S")], [recall(f"/recalls/model-{name}", name) for name in "YZ"]

    assert confirmed(lost, [recall("/recalls/model-x", "X")]) == {}
    assert confirmed(lost, [recall("/safety/model-x", "X")]) == {}
    assert confirmed(lost, [], others) == {}
    assert confirmed(lost, [page("/recalls/van", "Van", f"{FORM} It concerns the van.")], others) == {}


@pytest.mark.parametrize(
    ("old", "new", "shared"),
    [
        (("/releases/1.8.12", "Release 1.8.12"), ("/releases/1.9.5", "Release 1.9.5"), 0.95),
        (("/intro/tutorial6", "Your first app, part 6"), ("/manual/start", "Your first app, part 1"), 0.3),
        (("/releases/1.1.2", "Release 1.1.2"), ("/releases/1.2.2", "Release 1.2.2"), 0.95),
        (("/sql-delete", "DELETE"), ("/sql-update", "UPDATE"), 0.6),
        (("/storage-fsm", "Free Space Map"), ("/storage-vm", "Visibility Map"), 0.3),
    ],
)
def test_a_deleted_page_does_not_go_to_a_related_one(old, new, shared):
    assert confirmed([page(*old, FORM)], [page(*new, edited(FORM, 1 - shared))]) == {}


def test_pages_of_one_template_do_not_all_go_to_a_new_one():
    lost = [page(f"/{name}", name, f"{FORM} {name}") for name in ("Oak", "Elm", "Ash")]

    assert confirmed(lost, [page("/birch", "Birch", f"{FORM} Birch")]) == {}
    assert confirmed(lost, [page("/p/1", "Oak", f"{FORM} Oak")]) == {"/Oak": "/p/1"}


def test_a_series_that_moves_keeps_its_pages_apart():
    lost = [recall(f"/recalls/{name}", name) for name in "ABCDEF"]
    found = [recall(f"/p/{n}", name) for n, name in enumerate("ABCDE")]

    assert confirmed(lost, found) == {f"/recalls/{name}": f"/p/{n}" for n, name in enumerate("ABCDE")}


def test_a_deleted_translation_does_not_go_to_a_new_one():
    def translated(language):
        return page(f"/{language}/i18n", "i18n", f"{prose(language, 200)} {prose('code', 100)}")

    assert confirmed([translated("it")], [translated("de")], [translated("en")]) == {}


def test_a_page_that_was_rewritten_goes_before_its_archived_copy():
    text = prose(1, 400)
    found = [page("/use/setup", "Setup", edited(text, 0.7)), page("/use/setup-v1", "Setup (old)", text)]

    assert confirmed([page("/guide/setup", "Setup", text)], found) == {"/guide/setup": "/use/setup"}


def test_text_without_spaces_is_compared_too():
    text = "".join(map(chr, random.Random(1).choices(range(0x4E00, 0x5E00), k=600)))

    assert confirmed([page("/a", "甲", text)], [page("/b", "乙", f"新{text[40:]}")]) == {"/a": "/b"}


def test_a_new_design_leaves_the_fingerprint_alone():
    plain = fingerprint_of(f"<title>Hive</title><h1>Wax</h1><p>{prose(1)}</p>".encode())
    banner = f"<div role=dialog>{prose(2)}</div><nav>{prose(3)}</nav><script>{prose(4)}</script>"
    framed = page("/", "Wax", prose(1), site="Bees", extra=banner).fingerprint

    assert (framed.name, framed.digest, resemblance(plain, framed)) == ("Wax", plain.digest, 1)
    assert len(framed.packed()) < 320


@pytest.mark.parametrize(
    "heading",
    [
        "<h2 id=use>Use</h2>",
        "<h2><a name=use></a>Use</h2>",
        "<div id=use><div class=titlepage><div><h2>Use</h2></div></div>",
        "<section id=s-use><span id=use></span><h2>Use</h2>",
        "<a id=use></a>\n<h2>Use</h2>",
        "<section id=use><span id=older></span><h2>Use<a href=#use>¶</a></h2>",
        "<div><h2>Use</h2><a id=user-content-use href=#use></a></div>",
    ],
)
def test_a_heading_has_its_anchor_wherever_a_generator_puts_it(heading):
    assert PageContent(f"<p>Before</p>{heading}<p>Open the lid.</p>".encode()).by_anchor["use"] == "Open the lid."


@pytest.mark.parametrize(
    "html",
    [
        "<title>Wax — Hive 3.2</title><h1><a href=../index.html>Hive 3.2</a></h1><h1>Wax<a href=#wax>¶</a></h1>",
        "<title>Wax | Hive</title><h1>Hive</h1><h2>Wax</h2>",
        "<title>Hive: all about it</title><h1>Wax</h1>",
        "<title>Wax - Hive</title><h1><a href=/>Hive</a></h1>",
    ],
)
def test_a_page_is_not_named_after_its_site(html):
    assert PageContent(html.encode()).name == "Wax"


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(st.text() | st.sampled_from(["<h1>", "<h2 id=a>", "</h2>", "<main>", "<title>", "\ue000", "\ue001"])))
def test_any_page_has_a_fingerprint_that_can_be_stored(parts):
    fingerprint = fingerprint_of("".join(parts).encode())

    assert Fingerprint.unpacked(fingerprint.packed()) == fingerprint


@pytest.mark.parametrize(
    ("old", "new", "other", "expected"),
    [
        ("/docs/a.html", "/guide/a/", "/docs/x/b.html", "/guide/x/b/"),
        ("/a", "/en/a", "/b/c", "/en/b/c"),
        ("/docs/old-name", "/guide/new-name", "/docs/b", "/guide/b"),
        ("/docs/a", "/guide/a", "/blog/b", None),
        ("/docs/a", "/docs/b", "/docs/c", None),
    ],
)
def test_one_move_predicts_another(old, new, other, expected):
    assert Rewrite.between(HOST + old, HOST + new).apply(HOST + other) == (expected and HOST + expected)


HEADLINES = ["".join(f"<a href=/{n}>{prose(f'{day} {n}', 8)}</a> " for n in range(20)) for day in range(2)]


@pytest.mark.parametrize(
    ("path", "before", "after", "replaced"),
    [
        ("/wax", ("Wax", None, "Hive"), ("Best slots", None, "Casino"), True),
        ("/", ("Welcome", None, "Hive"), ("Best slots", None, "Casino"), True),
        ("/", ("Home", prose(1), "Hive"), ("Home", prose(2), "Casino"), True),
        ("/wax", ("Wax", None, "Hive"), ("Cheap pills", None, "Hive"), True),
        ("/wax", ("Wax", prose(1), "Hive"), ("Wax", prose(2), "Hive"), False),
        ("/wax", ("Wax", prose(1), "Hive"), ("Candles", edited(prose(1), 0.5), "Bee Ltd"), False),
        ("/", ("Storm hits", None, "Daily"), ("Vote ends", None, "Daily"), False),
        ("/today", ("Storm hits", None, "Daily"), ("Vote ends", None, "Daily"), False),
        ("/storm", ("Storm hits", HEADLINES[0], "Daily"), ("Vote ends", HEADLINES[1], "Daily"), False),
    ],
)
def test_only_another_subject_is_a_replacement(path, before, after, replaced):
    old, new = (page(path, title, text, site=site).fingerprint for title, text, site in (before, after))

    assert is_replaced(HOST + path, old, new) is replaced
