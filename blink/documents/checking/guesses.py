"""The file, page or anchor that a broken link most likely means."""

import re
from collections import defaultdict
from collections.abc import Collection
from functools import lru_cache, partial
from typing import NamedTuple

from blink.documents.files.disk import Disk
from blink.documents.files.paths import base_name, extension, joined, parent, without_extension
from blink.documents.generators.site import Site
from blink.documents.generators.targets import Link, Missing
from blink.links.suggestions import Names

_MAX_CANDIDATES = 5000  # among more names, a guess is slow and likely to be chance
_MIN_SLIP_SIMILARITY = 82  # percent: one wrong letter in six
_LETTERS_FOR_EACH_SLIP, _MAX_SLIPS = 4, 2  # in a shorter name, another letter makes another word
_PAGE_ENDING = re.compile(r"(?:/(?:_?index|README))?(?:\.(?:html?|mdx?|markdown|rst))?/?$")


class Guess(NamedTuple):
    name: str
    is_clear: bool = False  # it is a slip of a letter or two, and no other name is as near
    is_elsewhere: bool = False  # it only has the same name


class Candidates:
    """The names that a wrong one may be meant as. They are sorted once, for any number of guesses."""

    def __init__(self, names: Collection[str], for_fixing: bool) -> None:
        """Sort the names. Only `for_fixing` can a guess be clear, since that takes a look at every name."""
        self._all = list(names) if len(names) <= _MAX_CANDIDATES else []
        self._names, self._lowered = Names(self._all), [name.lower() for name in self._all if for_fixing]

    def closest(self, wanted: str) -> Guess | None:
        from rapidfuzz import process
        from rapidfuzz.distance import OSA

        if (name := self._names.nearest(wanted)) is None:
            return None
        slips = min(len(wanted) // _LETTERS_FOR_EACH_SLIP, _MAX_SLIPS)
        near = process.extract(wanted.lower(), self._lowered, scorer=OSA.distance, score_cutoff=slips, limit=2)
        is_alone = [self._all[index] for _, _, index in near] == [name]
        return Guess(name, is_alone and re.findall(r"\d+", wanted) == re.findall(r"\d+", name))


def is_slip(wanted: str, guess: Guess | None) -> bool:
    """Return whether a name is so near its guess that it can hardly be meant as another name."""
    return guess is not None and similarity(wanted, guess.name) >= _MIN_SLIP_SIMILARITY


def similarity(one: str, other: str) -> float:
    from rapidfuzz import fuzz

    return fuzz.ratio(one, other)


def page_key(name: str) -> str:
    """Return what the address of a page and the path of its source have in common."""
    return _PAGE_ENDING.sub("", name, count=1)


class Guesses:
    """Looks for what is near a missing target."""

    def __init__(self, disk: Disk, for_fixing: bool) -> None:
        self._disk = disk
        self._candidates = partial(Candidates, for_fixing=for_fixing)
        self._of_anchors = lru_cache(maxsize=64)(self._anchor_candidates)
        self._files: dict[str, Guess | None] = {}
        self._stems: dict[tuple[str, str], tuple[dict[str, str], Candidates]] = {}
        self._page_names: dict[tuple[Site, str], Candidates] = {}
        self._labels: dict[tuple[Site, bool], Candidates] = {}
        self._addresses: dict[Site, dict[str, dict[str, str]]] = {}
        self._namesakes: dict[Site, dict[str, list[str]]] = {}

    def file(self, path: str) -> Guess | None:
        """Return a neighbour with nearly that name, or the same file in a folder with nearly that name."""
        if path not in self._files:
            self._files[path] = self._near(path)
        return self._files[path]

    def _near(self, path: str) -> Guess | None:
        folder, name = parent(path), base_name(path)
        while folder and not self._disk.is_folder(folder):
            folder, name = parent(folder), base_name(folder)
        rest = path[len(folder) + len(name) + 1 :]
        stems, candidates = self._stems_in(folder, extension(name))
        if not (guess := candidates.closest(without_extension(name))):
            return None
        found = f"{folder}/{stems[guess.name]}{rest}"
        if rest and not (self._disk.is_file(found) or self._disk.is_folder(found)):
            return None
        return Guess(found, guess.is_clear and extension(name) in ("", extension(stems[guess.name])))

    def _stems_in(self, folder: str, preferred: str) -> tuple[dict[str, str], Candidates]:
        """Return a folder's names by their stems. A shared extension would make any two short names look alike."""
        if (folder, preferred) not in self._stems:
            names = sorted(
                self._disk.names(folder), key=lambda name: (extension(name) == preferred, name.endswith(".md"))
            )
            stems = {without_extension(name): name for name in names}
            self._stems[folder, preferred] = stems, self._candidates(stems)
        return self._stems[folder, preferred]

    def anchor(self, name: str, anchors: frozenset[str]) -> Guess | None:
        return self._of_anchors(anchors).closest(name)

    def _anchor_candidates(self, anchors: frozenset[str]) -> Candidates:
        return self._candidates({anchor.removeprefix("user-content-") for anchor in anchors})

    def label(self, site: Site, name: str, may_be_page: bool) -> Guess | None:
        """Return a label of the site, or the name of one of its pages."""
        if (site, may_be_page) not in self._labels:
            pages = (base_name(page_key(path)) for path in site.pages if may_be_page)
            self._labels[site, may_be_page] = self._candidates({*site.labels, *pages})
        return self._labels[site, may_be_page].closest(name)

    def in_site(self, site: Site, link: Link, missing: Missing) -> Guess | None:
        """Return the source file of the page or asset that a site's broken link most likely means."""
        if missing.space == "address":
            # The right file, linked in a way that the generator does not rewrite.
            as_source = joined(parent(link.page), link.path)
            if path := self._disk.first_file(as_source, *(page_key(as_source) + ending for ending in site.EXTENSIONS)):
                return Guess(path, is_clear=not link.path.startswith("/"))
            key = page_key(missing.name)
            neighbours = self.pages_beside(site, key)
            if (site, parent(key)) not in self._page_names:
                self._page_names[site, parent(key)] = self._candidates(neighbours)
            if guess := self._page_names[site, parent(key)].closest(base_name(key)):
                return guess._replace(name=neighbours[guess.name])
            folders = (*(folder for _, folder in site.static), site.home) if extension(key) else ()
            if asset := next(filter(None, (self.file(joined(folder, missing.name)) for folder in folders)), None):
                return asset
            namesake = self._namesake(site, key)
            if namesake and is_slip(key, Guess(page_key(site.pages.get(namesake.name, "")))):
                return Guess(namesake.name)  # in a folder with nearly that name
            return namesake
        return self.file(missing.name) or self._namesake(site, page_key(missing.name))

    def pages_beside(self, site: Site, key: str) -> dict[str, str]:
        """Return the pages in the same folder of the built site, by name."""
        if site not in self._addresses:
            self._addresses[site] = defaultdict(dict)
            for path, address in site.pages.items():
                self._addresses[site][parent(page_key(address))][base_name(page_key(address))] = path
        return self._addresses[site].get(parent(key), {})

    def _namesake(self, site: Site, key: str) -> Guess | None:
        if site not in self._namesakes:
            self._namesakes[site] = defaultdict(list)
            for path in site.files:
                self._namesakes[site][base_name(page_key(path)).lower()].append(path)
        paths = self._namesakes[site].get(base_name(key).lower(), [])
        if not paths or not base_name(key):
            return None
        return Guess(max(paths, key=lambda path: similarity(key, page_key(path))), is_elsewhere=True)
