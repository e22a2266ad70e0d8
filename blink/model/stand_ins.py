"""Tell a stand-in page, such as a PHP error with status 200, from an edit. It goes by links and size, not by words."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from blink.links.scope import looks_like_page
from blink.links.urls import is_home, is_web, same_site, without_fragment
from blink.model.pages import Region, Source

_SHRUNK_TO = 1 / 4  # of its bytes. An edit leaves the site's template, which is most of a page
_STRAY_LINKS = 2  # into the site, such as to a contact page or to a web server's manual
_LINKS_OF_A_SMALL_EDIT = 2  # on a page with no title, by which to know it again
_LINKS_OF_A_MENU = 2
_TEMPLATE = (Region.NAVIGATION, Region.HEADER, Region.FOOTER)


class LastRead(NamedTuple):
    """What the state has of a page that was read before."""

    size: int | None  # of its HTML, if that is known
    links: Mapping[str, Source]
    failure: str  # the message of its latest request, if that failed
    is_stale: bool
    is_one_of_many: bool  # the site is down, or several pages fail in the same way

    @property
    def title(self) -> str:
        return next((source.title for source in self.links.values()), "")


class KnownSite(Protocol):
    """What earlier runs read of a site. URLs are redacted."""

    is_crawl: bool  # only a crawl confirms what an earlier run doubted

    @property
    def sizes(self) -> Mapping[str, int | None]:
        """The size of each page that has links, and that no person has confirmed as changed."""

    def last_read(self, url: str) -> LastRead | None:
        """Return what the page was like when it was last read. This blocks on the database."""

    def is_asset(self, url: str) -> bool:
        """Return whether a page loads the address as an image, a script or the like. This blocks on the database."""

    def was_broken(self, url: str) -> bool: ...


@dataclass(frozen=True, slots=True)
class SmallPage:
    """A response with few links."""

    url: str
    size: int
    title: str
    text: str | None  # None if it has more than an error page has
    links: frozenset[str]

    @property
    def is_blank(self) -> bool:
        return self.text == "" and not self.links

    @property
    def ways_on(self) -> int:
        """The count of its links to other pages of its site, but for the home page."""
        addresses = {without_fragment(link) for link in self.links if is_web(link) and same_site(link, self.url)}
        return sum(looks_like_page(url) and not is_home(url) for url in addresses - {self.url})

    def has_shrunk_from(self, size: int | None) -> bool:
        return size is not None and self.size < size * _SHRUNK_TO

    def is_almost_nothing(self, earlier_size: int | None) -> bool:
        if self.has_shrunk_from(earlier_size):
            return self.ways_on <= _STRAY_LINKS
        return self.text is not None and not self.ways_on


def is_stand_in(page: SmallPage, known: LastRead) -> bool:
    """Return whether a page has lost its links, and looks neither like itself nor like the rest of its site."""
    lost = [source for url, source in known.links.items() if url not in page.links]
    if not lost or not page.is_almost_nothing(known.size):
        return False
    # An error page may load the site's styles, and link to its home page.
    hyperlinks = [url for url, source in known.links.items() if source.element == "a" and not is_home(url)]
    if hyperlinks and 2 * len(page.links.intersection(hyperlinks)) >= len(hyperlinks):
        return False
    has_lost_menu = sum(source.region in _TEMPLATE for source in lost) >= _LINKS_OF_A_MENU
    if page.is_blank or page.title != known.title or has_lost_menu:
        return True
    return not page.title and (len(lost) > _LINKS_OF_A_SMALL_EDIT or page.size > (known.size or page.size))


def is_confirmed(page: SmallPage, known: LastRead, message: str) -> bool:
    """Return whether to believe a stand-in, because an earlier run gave the same `message` about the page.

    An error often outlasts a day, so a page that is blank or has lost its title is believed only once it is stale.
    """
    if known.failure != message or known.is_one_of_many:
        return False
    return known.is_stale or (not page.is_blank and bool(page.title or not known.title))
