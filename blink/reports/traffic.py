"""Page views and visitors' 404s, from an analytics export."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from itertools import filterfalse, islice
from pathlib import Path
from typing import NamedTuple
from unicodedata import normalize
from urllib.parse import unquote

from ada_url import URL

from blink.errors import BlinkError
from blink.job.model import Job
from blink.links.redact import redact
from blink.links.scope import looks_like_listing
from blink.reports.traffic_rows import Row, read_rows

_TOP_PAGES = 100
_CAMPAIGN_PARAMETER = re.compile(r"(utm_\w+|mtm_\w+|pk_\w+|gclid|fbclid|msclkid|mc_[ce]id|_ga|_gl)=")
_MATOMO_404_TITLE = re.compile(r"404 ?/ ?URL = (?P<target>.+?)(?: ?/ ?From = ?(?P<referrer>.*))?")
_INDEX = re.compile(r"/index(?:\.html?|\.php)?$")  # Matomo calls a folder's own page `index`
_NOT_FOUND_TITLE = re.compile(r"(?i)^(error )?404\b|\bpage not found\b|^not found\b")


class _Base(NamedTuple):
    """The parts of the site's URL that each row needs. A `URL` works them out anew each time."""

    protocol: str
    host: str
    origin: str


class NotFound(NamedTuple):
    """The visitors who got a 404 at one address, coming from one page."""

    target: str
    referrer: str  # empty for visitors who came directly
    views: int


@dataclass
class Traffic:
    """Page views and visitors' 404s. An empty one stands for no traffic file."""

    views: dict[str, int] = field(default_factory=dict)  # by absolute URL
    not_found: list[NotFound] = field(default_factory=list)  # one for each target and referrer
    note: str = ""  # for the user, if the export seems to be cut short

    def __bool__(self) -> bool:
        return bool(self.views or self.not_found)

    def views_of(self, page: str) -> int:
        """Return a crawled page's views. Use it in place of `views`, as an export may spell the URL another way."""
        return self._views_by_key.get(page_key(page), 0) if self.views else 0

    def total_views(self, pages: Iterable[str]) -> int:
        if not self.views:
            return 0
        return sum(self._views_by_key.get(key, 0) for key in set(map(page_key, pages)))

    def visitors_to(self, target: str) -> list[NotFound]:
        return self._not_found_by_target.get(redact(target), []) if self.not_found else []

    def pages_to_list(self, target: str, pages: Iterable[str], limit: int) -> list[str]:
        """Return `limit` of the pages that hold a link, and any from which visitors followed it to a 404.

        The busiest come first, but if some must be left out, those that look like listings are.
        """
        busiest = sorted(pages, key=self.views_of, reverse=True) if self.views else list(pages)
        if len(busiest) > limit:
            others = list(islice(filterfalse(looks_like_listing, busiest), limit))
            # A link that is in more posts than that is in the template, and any page will do.
            busiest = busiest if len(others) == limit > 1 else list(dict.fromkeys([*others, *busiest]))
        referrers = {page_key(row.referrer) for row in self.visitors_to(target)}
        return busiest[:limit] + [page for page in busiest[limit:] if referrers and page_key(page) in referrers]

    @cached_property
    def _views_by_key(self) -> Counter[str]:
        totals: Counter[str] = Counter()
        for url, views in self.views.items():
            totals[page_key(url)] += views
        return totals

    @cached_property
    def _not_found_by_target(self) -> dict[str, list[NotFound]]:
        rows = defaultdict(list)
        for row in self.not_found:
            rows[redact(row.target)].append(row)
        return rows


def page_key(url: str) -> str:
    """Normalize what analytics tools spell differently: the scheme, `www.`, a last slash, `index.html`."""
    address, _, query = redact(url).partition("#")[0].partition("?")
    address = address.partition("://")[2].removeprefix("www.") or address
    return normalize("NFC", unquote(f"{_INDEX.sub('', address).rstrip('/')}?{query}"))


def read_traffic(path: str | Path, base_url: str) -> Traffic:
    """Read an analytics export. Its paths are taken to be on `base_url`'s host."""
    parsed = URL(base_url)
    base = _Base(parsed.protocol, parsed.host, parsed.origin)
    views: dict[int, Counter[str]] = defaultdict(Counter)
    not_found: dict[int, Counter[tuple[str, str]]] = defaultdict(Counter)
    rows = 0
    for row in read_rows(Path(path)):
        rows += 1
        written, referrer = _page_and_referrer(row.cells)
        if url := _absolute(written, base, row.cells.get("host", "")):
            if referrer is None:
                views[row.rank][url] += _count(row, path)
            else:
                not_found[row.rank][url, redact(_absolute(referrer, base, bare_host=True))] += _count(row, path)
    if not views and not not_found:
        raise BlinkError(f"{path}: no row has a page and its views. Export a report by page path or URL, not by title.")
    # A whole report lists its pages again, by entries and exits. Only the tables with the best measure count.
    traffic = _moved_to(base, views[min(views, default=0)], not_found[min(not_found, default=0)])
    if rows == _TOP_PAGES:
        traffic.note = (
            f"{Path(path).name} has exactly {_TOP_PAGES} rows, where Plausible's and Matomo's dashboards cut an export "
            "off. Other pages count as having no views: export all rows."
        )
    return traffic


def _page_and_referrer(cells: dict[str, str]) -> tuple[str, str | None]:
    """Return a row's page and referrer. The referrer is None unless the row is about a 404."""
    page, referrer = cells.get("page", ""), cells.get("referrer", "")
    if cells.get("target"):
        return cells["target"], referrer or page
    if title := _MATOMO_404_TITLE.fullmatch(page):
        return unquote(title["target"]), unquote(title["referrer"] or "")
    if "status" in cells:
        missing = cells["status"].startswith(("404", "410"))
    elif "title" in cells:
        missing = bool(_NOT_FOUND_TITLE.search(cells["title"]))
    else:
        missing = bool(referrer)
    return page, referrer if missing else None


def _absolute(written: str, base: _Base, host: str = "", bare_host: bool = False) -> str:
    """Resolve a cell as a URL, or return "" for one such as `Total` or `(not set)`."""
    first = written.partition("/")[0].lower()
    if not first and written:
        text = f"{base.protocol}//{host or base.host}{written}"
    elif first in ("http:", "https:"):
        text = written
    elif " " in written or not ("/" in written or "." in written):
        return ""
    elif _site(first) == _site(base.host) or ("." in first and (bare_host or "/" in written)):
        text = f"{base.protocol}//{written}"
    else:
        text = f"{base.origin}/{written}"
    try:
        url = URL(text)
    except ValueError:
        return ""
    query = "&".join(pair for pair in url.search[1:].split("&") if not _CAMPAIGN_PARAMETER.match(pair))
    return f"{url.origin}{url.pathname}{'?' if query else ''}{query}"


def _count(row: Row, path: str | Path) -> int:
    """Parse a row's views. They are whole numbers, so a mark before three digits groups thousands in every locale."""
    written = row.cells["views"]
    plain = re.sub(r"[\s'’]", "", written)
    if plain in ("", "-", "–", "—"):
        return 0
    if whole := re.fullmatch(r"([0-9]{1,15}|[0-9]{1,3}(?:[.,][0-9]{2,3}){0,4}[.,][0-9]{3})(?:[.,]00?)?", plain):
        return int(re.sub("[.,]", "", whole[1]))
    if re.fullmatch(r"[0-9](?:[.,][0-9]+)?[eE]\+?[01]?[0-9]", plain):  # a spreadsheet's narrow column
        return round(float(plain.replace(",", ".")))
    if short := re.fullmatch(r"([0-9]{1,3}(?:[.,][0-9]{1,2})?)([kKM])", plain):
        return round(float(short[1].replace(",", ".")) * (1_000_000 if short[2] == "M" else 1000))
    raise BlinkError(f"{path}: {row.location}: expected a whole number of views, not {written[:40]!r}.")


def _site(host: str) -> str:
    return host.removeprefix("www.")


def _moved_to(base: _Base, views: Counter[str], not_found: Counter[tuple[str, str]]) -> Traffic:
    """Move an export that never names the scanned host onto it. It is of the live site, and the scan is of a copy."""
    hosts: Counter[str] = Counter()
    for url, count in [*views.items(), *((target, count) for (target, _), count in not_found.items())]:
        hosts[_site(url.split("/", 3)[2])] += count
    own = _site(base.host) if _site(base.host) in hosts else hosts.most_common(1)[0][0]
    origin = re.compile(rf"^https?://(www\.)?{re.escape(own)}(?=/)")
    moved_views: Counter[str] = Counter()
    for url, count in views.items():
        moved_views[origin.sub(base.origin, url)] += count
    moved_404s: Counter[tuple[str, str]] = Counter()
    for (target, referrer), count in not_found.items():
        moved_404s[origin.sub(base.origin, target), origin.sub(base.origin, referrer)] += count
    return Traffic(dict(moved_views), [NotFound(*pair, count) for pair, count in moved_404s.items()])


def traffic_of(job: Job) -> Traffic:
    """Read the job's analytics export, if it names one."""
    return read_traffic(job.traffic.file, job.target.base_url) if job.traffic.file else Traffic()
