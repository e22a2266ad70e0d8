"""Whether a link is for reading is told from its markup, in any language."""

import pytest

from blink.extract.html import HtmlPage
from blink.links.actions import Mark


def mark_of(markup, signed_in=True):
    """The mark of the link whose address has `zz` in it."""
    marks = HtmlPage(markup.encode(), "http://site.test/here", signed_in=signed_in).outline.marks
    return next((mark for url, mark in marks if "zz" in url), Mark(0)) & ~Mark.TOOL


def rows(row, count=3):
    return "".join(row.format(n=n, name=name) for n, name in enumerate(["Spaten", "Harke", "Topf"][:count], 1))


READING = [
    '<div><h1>Bienen</h1><p><a href="/w?id=kasten">Kästen</a> <a href="/w?id=zz">Protokoll</a></p></div>',
    '<a href="/zz/2024/spring">Frühling</a>',
    '<a href="/zz?idx=4">Protokoll</a>',
    '<p>Siehe <a href="/zz/17/spring">den Bericht</a>.</p>',
    '<p>Der Bericht für dieses Jahr steht <a href="/zz.php?id=4">hier</a></p>',
    '<div>Gestern <h2><a href="/zz/17/spring">Frühling</a></h2></div>',
    '<nav><a href="/zz/7/issues">Tickets</a></nav>',
    '<nav><ul class="dropdown-menu"><li><a class="dropdown-item" href="/zz/team">Team</a></ul></nav>',
    '<div><h3>Papiere</h3><ul><li><a href="/zz?id=1">Eins</a></li></ul></div>',
    '<ul class="pagination"><li>Seite 1<li><a class="btn" href="?zz=2">›</a></ul>',
    '<a class="btn" href="/zz.pdf"><i class="icon"></i></a>',
    "<table>" + rows('<tr><td>{n}<td>Fehler<td><a href="/zz/{n}">{name}</a>') + "</table>",
    "<table>" + rows('<tr><td><a href="/zz/{n}/{name}">{name}</a><td>Gestern') + "</table>",
    "<ul>" + rows('<li><a href="/zz.php?action=archive&year=202{n}">202{n}</a>') + "</ul>",
    '<a href="/zz/1">Delete key</a><a href="/zz/2">Shift key</a><a href="/zz/3">Escape key</a>',
    '<a href="/zz/sql-delete.html">DELETE</a>',
    '<a class="btn" href="/zz/5">Mehr</a><h2><a href="/zz/5#top">Titel</a></h2>',
]
CONTROLS = [
    '<div><h3>Bestellung 5</h3><p><a href="/zz.php?id=5">Erstatten</a></p></div>',
    '<iframe src="/zz/7/zap"></iframe>',
    '<ul class="dropdown-menu"><li><a class="dropdown-item" href="/zz/2/use_for_delivery/">Deliver here</a></ul>',
    '<table><tr><td>Spade<td><a class="btn" href="/zz/k1/rows/1/shift-to/k2/">Other list</a></table>',
    '<table><tr><td>Spade<td><a href="/zz.php?id=5">Erstatten</a></table>',
    '<table><tr><td>Spade<td><a href="/zz/spade/weg">Weg damit</a></table>',
    '<a href="/zz.php?id=5" title="Elimina"><i class="fa fa-bin"></i></a>',
    '<a href="/zz">✕</a>',
    '<a role="button" href="/zz/alles-gelesen">Alles gelesen</a>',
    '<a href="/zz/7/zap">Zap</a>',
    '<a href="/zz" rel="nofollow">Kündigen</a>',
    '<div>Bestellung 5 <a href="/zz.php?id=5">Erstatten</a></div>',
    '<div><a href="/p/5">Spaten</a> <a href="/zz.php?id=5">Hierher liefern</a></div>',
    rows('<div><h3>{name}</h3><ul><li><a href="/zz?w={name}">Wählen</a></ul></div>'),
    rows('<p>Die Bestellung {name} ist offen. <a href="/zz.php?id={n}">Bezahlt</a>.</p>'),
    "<table>" + rows('<tr><td>{name}<td><a href="/zz.php?id={n}">Nach {name} liefern</a>') + "</table>",
]
ACTIONS = [
    '<a class="dropdown-item" href="/zz/topic/bees-23/delete/">Delete topic</a>',
    '<a href="/zz" data-method="DELETE">x</a>',
    '<a href="/zz" data-turbo-confirm="Sure?">x</a>',
    '<a href="/zz" onclick="return confirm(\'Sure?\')">x</a>',
    '<a href="/zz.php?id=5" title="Delete"><i class="fa"></i></a>',
    '<a href="/zz.php?id=5"><i class="fa fa-trash"></i></a>',
    '<a href="/zz/5"><img src="/icons/delete.gif"></a>',
    '<a href="/zz-product/5">Delete</a>',
    '<a href="/zz/5">Add to cart</a>',
    '<table><tr><td>5<td><a href="/zz/5/mark-as-paid">Bezahlt</a></table>',
    "<ul>" + rows('<li><a href="/zz/{n}">Delete {name}</a>') + "</ul>",
]


@pytest.mark.parametrize("markup", READING)
def test_a_link_for_reading(markup):
    assert (mark_of(markup) < Mark.UNCLEAR, mark_of(markup, signed_in=False)) == (True, 0)


@pytest.mark.parametrize("markup", CONTROLS)
def test_a_control_is_marked_when_there_are_credentials(markup):
    assert (mark_of(markup) in (Mark.UNCLEAR, Mark.RECORD_CONTROL), mark_of(markup, signed_in=False)) == (True, 0)


@pytest.mark.parametrize("markup", ACTIONS)
def test_a_link_that_plainly_acts_is_marked_for_everyone(markup):
    assert mark_of(markup) is mark_of(markup, signed_in=False) is Mark.ACTION


def test_signing_out_is_known_by_its_label():
    assert mark_of('<a href="/zz">Log out</a>') is Mark.SIGN_OUT
