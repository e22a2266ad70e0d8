"""Learns how addresses lead to files: where `/` is, and from where a relative link starts."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

from blink.documents.files.disk import Disk
from blink.documents.files.paths import extension, is_within, joined, parent
from blink.documents.generators.targets import Link
from blink.documents.inference.file_index import (
    SOURCES,
    Change,
    FileIndex,
    bare,
    bare_address,
    changes,
    is_page_address,
    key_of,
)

MIN_LINKS = 3  # fewer can agree by chance
_LANGUAGE = r"[a-z]{2}(?:[-_][A-Za-z]{2,4})?"
_IN_LANGUAGE = re.compile(rf"/{_LANGUAGE}(/.*)")
_MAX_VOTERS = 300
_MAX_MOUNTS = 12
_CANDIDATES = 8  # the mounts with the most votes, which are then tried on every link
_MIN_SHARE = 0.05  # of the relative links, for a way of writing them


class Mount(NamedTuple):
    """The addresses under a prefix name the files in a folder."""

    prefix: str  # with a slash at each end
    folder: str

    def place(self, address: str) -> str:
        """Return the path that an address names, or "" if it is not under the prefix."""
        return joined(self.folder, address[len(self.prefix) :]) if f"{address}/".startswith(self.prefix) else ""


def is_page_link(link: Link) -> bool:
    return is_page_address(link.path) or extension(link.path) in SOURCES


class Addresses:
    """The rules that explain the most links of one site."""

    def __init__(self, disk: Disk, index: FileIndex, folder: str, minimum: int, own: Mapping[str, str]) -> None:
        """A rule must explain a `minimum` of links. `own` has the page of each address that front matter gives."""
        self._disk, self._index, self._folder, self._minimum, self._own = disk, index, folder, minimum, own
        self.roots: list[Mount] = []
        self.public: list[Mount] = []
        self.starts: list[str] = []
        self.changes = Change.CASE | Change.ORDER
        self.falls_back = False  # a page that a language lacks is served in the first one
        self._files: dict[tuple[str, str], str] = {}
        self._settled: dict[tuple[str, str], list[str]] | None = None  # what links lead to, once the rules stand
        self._starts: dict[str, Callable[[Link], Iterator[str]]] = {
            "start at the page's own address": lambda link: iter([joined(bare(link.page), link.path)]),
            "start beside the page's own address": lambda link: iter([joined(parent(bare(link.page)), link.path)]),
            "start at the root": self._from_root,
            "start at any folder above": self._from_above,
            "name a file in any folder": self._from_anywhere,
        }

    def learn(self, links: Sequence[Link]) -> None:
        rooted = list({link.path: link for link in links if link.path.startswith("/")}.values())
        self._add_mounts(self.roots, [link.path for link in rooted if is_page_link(link)])
        self._add_mounts(self.public, [link.path for link in rooted if not is_page_link(link) and not self.find(link)])
        lost = [link for link in rooted if not self.find(link)]
        self.falls_back = True
        self.falls_back = sum(bool(self.find(link)) for link in lost) >= self._minimum
        relative = [link for link in links if link.path and not link.path.startswith("/")]
        self._add_starts(relative)
        self._settle_changes([*rooted, *relative])

    def find(self, link: Link) -> str:
        """Return the file or folder that a link leads to, or ""."""
        return next(self._candidates(link) if self._settled is None else iter(self.find_all(link)), "")

    def find_all(self, link: Link) -> list[str]:
        assert self._settled is not None
        key = link.page if self.starts and link.path[0] != "/" else parent(link.page), link.path
        if key not in self._settled:
            self._settled[key] = list(dict.fromkeys(self._candidates(link)))
        return self._settled[key]

    def _candidates(self, link: Link) -> Iterator[str]:
        for place in self.places(link):
            if found := self._file(place, link.path):
                yield found
        if link.path.startswith("/") and self._own:
            addresses = (
                link.path,
                *(link.path[len(root.prefix) - 1 :] for root in self.roots if root.place(link.path)),
            )
            yield from filter(None, (self._own.get(bare_address(address)) for address in addresses))

    def places(self, link: Link) -> Iterator[str]:
        """Yield the paths that a link may name, the likeliest first."""
        if not link.path.startswith("/"):
            yield joined(parent(link.page), link.path)
            for name in self.starts:
                yield from self._starts[name](link)
            return
        for mount in self.roots + self.public if is_page_link(link) else self.public + self.roots:
            if place := mount.place(link.path):
                yield place
                yield from filter(None, [_beside(place, mount.folder, link.page)])
        if self.falls_back and (found := _IN_LANGUAGE.fullmatch(link.path)):
            for mount in self.roots:
                yield from filter(None, (mount.place(found[1]), mount.place(f"/en{found[1]}")))

    def _file(self, place: str, address: str) -> str:
        if (place, address) not in self._files:
            self._files[place, address] = self._look_up(place, address)
        return self._files[place, address]

    def _look_up(self, place: str, address: str) -> str:
        if self._disk.is_file(place):
            return place
        for path in self._index.at(place):
            if bare(path) == place or changes(address, path)[0] in self.changes:
                return path
        return self._own.get(bare_address(place)) or (place if self._disk.is_folder(place) else "")

    def _add_mounts(self, mounts: list[Mount], addresses: list[str]) -> None:
        """Take the mount that explains the most addresses, and again for the rest."""
        reached: set[str] = set()
        for mount in list(mounts):
            addresses = self._without(self._explained(mount, addresses), addresses, reached)
        refused: set[Mount] = set()
        while addresses and len(mounts) + len(refused) < _MAX_MOUNTS:
            voters = addresses[:: len(addresses) // _MAX_VOTERS + 1]
            votes = Counter(Mount(*found) for address in voters for found in set(self._index.mounts_for(address)))
            ranked = sorted(votes.keys() - refused, key=lambda mount: (-votes[mount], self._remoteness(mount)))
            tried = {mount: self._explained(mount, addresses) for mount in ranked[:_CANDIDATES]}
            best = min(tried, key=lambda mount: (-len(tried[mount]), self._remoteness(mount)), default=None)
            if best is None or len(tried[best]) < self._needed_for(best, len(addresses), is_first=not mounts):
                return
            # Pages have one address. If other links reach them by another, these links are out of date.
            if 2 * sum(parent(bare(path)) in reached for path in tried[best].values()) > len(tried[best]):
                refused.add(best)
            else:
                mounts.append(best)
                addresses = self._without(tried[best], addresses, reached)

    def _needed_for(self, mount: Mount, unexplained: int, is_first: bool) -> float:
        """Return how many addresses a mount must explain. The more it takes for granted, the more."""
        if is_first and mount.prefix == "/":
            return max(self._minimum, min(MIN_LINKS, unexplained / 2))
        is_near = is_within(mount.folder, self._folder)
        return max(self._minimum, 2) if is_first or is_near else max(MIN_LINKS, unexplained / 2)

    @staticmethod
    def _without(explained: dict[str, str], addresses: list[str], reached: set[str]) -> list[str]:
        reached.update(parent(bare(path)) for path in explained.values())
        return [address for address in addresses if address not in explained]

    def _explained(self, mount: Mount, addresses: list[str]) -> dict[str, str]:
        found = ((address, self._file(place, address)) for address in addresses if (place := mount.place(address)))
        return {address: path for address, path in found if path}

    def _remoteness(self, mount: Mount) -> tuple[int, bool, int, str]:
        return len(mount.prefix), not is_within(mount.folder, self._folder), mount.folder.count("/"), mount.folder

    def _add_starts(self, links: list[Link]) -> None:
        needed, lost = max(self._minimum, _MIN_SHARE * len(links)), [link for link in links if not self.find(link)]
        while lost and len(self.starts) < len(self._starts):
            explained = {
                name: {link for link in lost if any(self._file(place, link.path) for place in start(link))}
                for name, start in self._starts.items()
                if name not in self.starts
            }
            best = max(explained, key=lambda name: len(explained[name]))
            # The last two explain a link into the wrong folder too, so one or two links are no evidence.
            if len(explained[best]) < (max(needed, MIN_LINKS) if " any " in best else needed):
                return
            self.starts.append(best)
            lost = [link for link in lost if link not in explained[best]]

    def _from_root(self, link: Link) -> Iterator[str]:
        address = joined("/", link.path)
        yield from filter(None, (mount.place(address) for mount in self.roots + self.public))
        yield joined(self._folder, address)

    def _from_above(self, link: Link) -> Iterator[str]:
        folder = parent(link.page)
        while folder and is_within(folder := parent(folder), self._folder):
            yield joined(folder, link.path)

    def _from_anywhere(self, link: Link) -> Iterator[str]:
        if not link.path.startswith("."):
            paths = self._index.named(bare(link.path))
            yield from (path for path in paths if is_within(path, self._folder) and _is_written_as(link.path, path))

    def _settle_changes(self, links: list[Link]) -> None:
        """Keep the changes that more links make than do not."""
        seen = [changes(link.path, path) for link in links if is_page_address(link.path) and (path := self.find(link))]
        self.changes = Change.NONE
        for change in Change:
            if sum(change in made for made, _ in seen) > sum(change in kept for _, kept in seen):
                self.changes |= change
        self._files.clear()
        self._settled = {}


def _is_written_as(address: str, path: str) -> bool:
    return is_page_address(address) or key_of(path).endswith(key_of(f"/{address}"))


def _beside(place: str, folder: str, page: str) -> str:
    """Return a path in the language or version of a page, if the page lies in a folder like the mount's."""
    if is_within(page, folder):
        return ""
    ours, theirs = place.split("/"), page.split("/")
    at = next((at for at, pair in enumerate(zip(ours, theirs, strict=False)) if pair[0] != pair[1]), 0)
    twin = "/".join([*ours[:at], theirs[at], *ours[at + 1 : folder.count("/") + 1]])
    is_alike = re.fullmatch(rf"{_LANGUAGE}|.*\d.*", theirs[at])
    return twin + place[len(folder) :] if is_alike and is_within(page, twin) else ""
