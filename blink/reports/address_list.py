"""Read a list of old addresses: one on each line, a table with the expected ones beside them, or a sitemap."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from blink.errors import BlinkError
from blink.extract.sitemap import read_sitemap
from blink.links.fingerprints import Fingerprint, words_in
from blink.links.redact import redact
from blink.links.urls import is_web, origin_of, resolve, without_fragment
from blink.util.files import decode_text

MAX_BYTES = 50_000_000
_SAMPLE_ROWS = 200
_OLD = frozenset(
    ["old", "source", "from", "original", "previous", "former", "current", "legacy", "before", "existing", "origin"]
)
_NEW = frozenset(["new", "target", "to", "expected", "destination", "dest", "after", "final"])
_EITHER = frozenset(["url", "urls", "uri", "address", "addresses", "path", "page", "link", "loc", "location"])
_HOST = re.compile(r"(?:[\w-]+\.)+(?!(?:s?html?|php|aspx?|jsp|pdf)\b)(?:[a-z]{2,}|\d+(?=[:/]))(?::\d+)?(?:/|$)", re.I)
_BARE_PATH = re.compile(r"[\w%-][^\s/]*(?:/\S*|\.[a-z]{3,5}(?:\?\S*)?)", re.IGNORECASE)
_GAP = re.compile(r"\s+(?:[-=]*>|→)?\s*(?=/|https?://|\d{3}!?\s*$|#)", re.IGNORECASE)

_Rows = list[tuple[int, list[str]]]  # each with its line


class OldPage(NamedTuple):
    """An address from before a relaunch, and what is known of where it should lead."""

    url: str
    expected: str | None = None
    fingerprint: Fingerprint | None = None
    line: int | None = None  # of the list


class AddressList(NamedTuple):
    name: str
    pages: Sequence[OldPage] = ()
    sitemaps: Sequence[str] = ()  # whose pages belong to the list too
    notes: Sequence[str] = ()

    @property
    def origin(self) -> str:
        """The origin that most of its addresses have."""
        return Counter(map(origin_of, [page.url for page in self.pages] or self.sitemaps)).most_common(1)[0][0]


def read_address_list(data: bytes, name: str, site: str = "", last_resort: str = "") -> AddressList:
    """Read a list in any of its forms. Its paths are on `site`, where its other addresses are, or on `last_resort`."""
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise BlinkError(f"{name}: blink reads no workbook. Save the sheet as CSV.")
    text = "" if data.startswith(b"\x1f\x8b") else decode_text(data, name)
    if data and (not text or text.lstrip().startswith(("<?xml", "<urlset", "<sitemapindex", "<!"))):
        sitemap = read_sitemap(text.encode() or data, site or "about:blank")
        if sitemap.partial or not (sitemap.pages or sitemap.sitemaps):
            raise BlinkError(f"{name}: cannot read it as a sitemap: {sitemap.problem or 'it lists no address'}.")
        urls = dict.fromkeys(map(without_fragment, sitemap.pages))
        return AddressList(name, list(map(OldPage, urls)), sitemap.sitemaps)
    try:
        return _from_rows(_rows(text), name, site, last_resort)
    except csv.Error as error:
        raise BlinkError(f"{name}: cannot read it as a table: {error}.") from None


def _is_address(cell: str) -> bool:
    return cell.lower().startswith(("http://", "https://", "/")) or (" " not in cell and bool(_HOST.match(cell)))


def _rows(text: str) -> _Rows:
    """Split the lines by the separator that they use. An address may hold a comma, so a plain list is left whole."""

    def split_by(delimiter: str) -> _Rows:
        reader = csv.reader(io.StringIO(text, newline=None), delimiter=delimiter, skipinitialspace=True)
        rows = [(reader.line_num, [_cleaned(cell) for cell in row]) for row in reader]
        return [(line, cells) for line, cells in rows if any(cells) and not cells[0].startswith("#")]

    for delimiter in (each for each in "\t;,|" if each in text):
        rows = split_by(delimiter)
        sample = [cells for _, cells in rows[:_SAMPLE_ROWS]]
        data = [cells for cells in sample if any(map(_is_address, cells))]
        has_header = any(len(cells) > 1 and _named_columns(cells)[0] is not None for cells in sample)
        if any(sum(map(_is_address, cells)) > 1 for cells in data) or (
            all(len(cells) > 1 for cells in data) and (has_header or (len(data) > 1 and delimiter != ","))
        ):
            return rows
    lines = ((line, _cleaned(each)) for line, each in enumerate(io.StringIO(text, newline=None), 1))
    return [(line, _GAP.split(each)) for line, each in lines if each and not each.startswith("#")]


def _cleaned(cell: str) -> str:
    return cell.strip().rstrip(",;").strip("\"'<>\ufeff\u200b").strip()


def _named_columns(header: Sequence[str]) -> tuple[int | None, int | None]:
    """Return which cells of a header name the old and the expected address."""
    names = [set(words_in(re.sub("(?<=[a-z])(?=[A-Z])", " ", cell))) for cell in header]
    plain = [(n, words) for n, words in enumerate(names) if words and words <= _OLD | _NEW | _EITHER | {"redirect"}]
    old = [n for n, words in plain if words & _OLD] or [n for n, words in plain if words <= _EITHER]
    new = [n for n, words in plain if words & (_NEW | {"redirect"}) and not words & _OLD]
    return next(iter(old), None), next(iter(new), None)


def _columns(above: _Rows, data: _Rows, name: str) -> tuple[int, int | None]:
    """Return the columns of the old and of the expected addresses: by their names, or else by their order."""
    holding = sorted({n for _, cells in data for n, cell in enumerate(cells) if _is_address(cell)})
    named = (_named_columns(cells) for _, cells in reversed(above))
    old, new = next((pair for pair in named if pair != (None, None)), (None, None))
    others = [n for n in holding if n not in (old, new)]
    if old is not None and (new is not None or len(others) != 1):
        return old, new
    if len(holding) > 2 or (old is None and not others):
        raise BlinkError(f"{name}: cannot tell which column has the old addresses. Name the columns old and new.")
    old = others.pop(0) if old is None else old
    return old, next(iter(others), None) if new is None else new


def _is_data(cells: Sequence[str], following: _Rows) -> bool:
    """Return whether a row has an address, and is no title above the header that names the site."""
    has_header_below = any(
        _named_columns(row)[0] is not None and not any(map(_is_address, row)) for _, row in following
    )
    return any(map(_is_address, cells)) and not (has_header_below and sum(map(bool, cells)) == 1)


def _from_rows(rows: _Rows, name: str, site: str, last_resort: str) -> AddressList:
    start = next((n for n, (_, cells) in enumerate(rows) if _is_data(cells, rows[n + 1 : n + 3])), None)
    if start is None:
        raise BlinkError(f"{name}: it lists no address. Write one on each line, as https://example.org/old or /old.")
    old_column, new_column = _columns(rows[:start], rows[start:], name)
    written = (_cell(cells, column) for column in (old_column, new_column) for _, cells in rows[start:])
    site = site or next(filter(is_web, written), last_resort)
    pages, unread = dict[str, OldPage](), list[int]()
    for line, old, new in _pairs(rows[start:], old_column, new_column):
        if old.startswith("/") and not site:
            raise BlinkError(f"{name}: line {line} has only a path. Say which site it is on, with --site URL.")
        url = _url(old, site)
        expected = url and _url(new, url)
        if not url or (new and not expected):
            unread.append(line)
        if url:
            known = pages.setdefault(url := without_fragment(url), OldPage(url, expected, None, line))
            if known.expected and expected and known.expected != expected:
                raise BlinkError(f"{name}: lines {known.line} and {line} expect different pages for {redact(url)}.")
            pages[url] = known._replace(expected=known.expected or expected)
    if not pages:
        raise BlinkError(f"{name}: its column of old addresses has none.")
    lines = ", ".join(map(str, unread[:5])) + (f" and {len(unread) - 5:,} more" if unread[5:] else "")
    notes = [f"In {name}, text that is no address was left out, in line {lines}."] if unread else []
    return AddressList(name, list(pages.values()), notes=notes)


def _pairs(rows: _Rows, old_column: int, new_column: int | None) -> Iterator[tuple[int, str, str]]:
    return ((line, _cell(cells, old_column), _cell(cells, new_column)) for line, cells in rows)


def _cell(cells: Sequence[str], column: int | None) -> str:
    return cells[column] if column is not None and column < len(cells) else ""


def _url(written: str, site: str) -> str | None:
    """Return the URL that a cell means, whether it has a scheme, only a host, or only a path."""
    if not written.lower().startswith(("http://", "https://", "/")):
        if _HOST.match(written):
            written = f"{site.partition(':')[0] or 'https'}://{written}"
        elif _BARE_PATH.fullmatch(written) and written.lower() != "n/a":
            written = f"/{written}"
        else:
            return None
    url = resolve(written, site or "about:blank")
    return url if url and is_web(url) else None
