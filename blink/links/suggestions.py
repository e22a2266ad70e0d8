"""Suggest fixes for broken and redirected links."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence

from blink.links.urls import folder_of, fragment_of, origin_of, path_of, query_of
from blink.links.verdicts import Redirect

_PERMANENT = (301, 308)
_HOST_AS_SEGMENT = re.compile(
    r"/((?:www\.[\w-]+(?:\.[\w-]+)+|[\w-]+(?:\.[\w-]+)*\.(?:com|org|net|edu|gov|io|dev|info|co\.uk|de|fr))(?:/.*)?)$"
)
_EMAIL_AS_SEGMENT = re.compile(r"/([\w.+-]+@[a-z][\w-]*(?:\.[\w-]+)*\.(?!png|jpe?g|svg|gif|webp|html?|js|css)[a-z]+)$")
_NUMBER = re.compile(r"0*([0-9]+)")
_FEW_NAMES = 200
_NEIGHBOURS = 16
_MIN_SIMILARITY = 75  # percent: one wrong letter in four


class Names:
    """Finds the name that was misspelt, at a cost that hardly grows with the number of names.

    A typo leaves the start or the end of a name whole, so it sorts close to that name, forwards or backwards.
    """

    def __init__(self, names: Iterable[str]) -> None:
        self._forwards = sorted(sorted(names), key=str.lower)
        self._backwards = sorted(self._forwards, key=_reversed) if len(self._forwards) > _FEW_NAMES else []

    def nearest(self, wanted: str) -> str | None:
        from rapidfuzz import fuzz, process

        key, near = wanted.lower(), self._forwards
        if self._backwards:
            near = _around(self._forwards, wanted, str.lower) + _around(self._backwards, wanted, _reversed)
        candidates = sorted(set(near))
        alike = process.extract(
            wanted, candidates, scorer=fuzz.ratio, processor=str.lower, score_cutoff=_MIN_SIMILARITY
        )
        return next((name for name, _, _ in alike if not _differ_in_number(key, name.lower())), None)


def _reversed(name: str) -> str:
    return name.lower()[::-1]


def _around(names: list[str], wanted: str, key: Callable[[str], str]) -> list[str]:
    index = bisect_left(names, key(wanted), key=key)
    return names[max(0, index - _NEIGHBOURS) : index + _NEIGHBOURS]


def nearest(wanted: str, candidates: Iterable[str]) -> str | None:
    """Return the candidate that `wanted` is most likely a misspelling of. For many names, keep one `Names`."""
    return Names(candidates).nearest(wanted)


def _differ_in_number(one: str, other: str) -> bool:
    """Return whether two names differ in a number: `note-19` is not a misspelling of `note-1`."""
    return _NUMBER.sub("0", one) == _NUMBER.sub("0", other) and _NUMBER.findall(one) != _NUMBER.findall(other)


def moved_to(redirects: Sequence[Redirect]) -> str | None:
    """Return the target of the permanent redirects with which a chain starts."""
    end = None
    for redirect in redirects:
        if redirect.status not in _PERMANENT:
            break
        end = redirect.url
    return end


def with_fragment(suggestion: str, link: str) -> str:
    """Add the link's fragment to a suggestion that has none, as a browser does across a redirect."""
    fragment = fragment_of(link)
    return f"{suggestion}#{fragment}" if fragment and "#" not in suggestion else suggestion


def lacks_scheme(href: str) -> bool:
    """Return whether an href is a web or e-mail address that was typed without `https://` or `mailto:`."""
    found = _HOST_AS_SEGMENT.match(f"/{href}") if href.startswith("www.") else _EMAIL_AS_SEGMENT.match(f"/{href}")
    return found is not None


def missing_scheme(url: str) -> str | None:
    """Return what was meant by `www.example.org/x` or `me@example.org`, which resolve as paths."""
    if address := _EMAIL_AS_SEGMENT.search(path_of(url)):
        return f"mailto:{address[1]}"
    if host := _HOST_AS_SEGMENT.search(path_of(url)):
        return f"https://{host[1]}" + (f"?{query_of(url)}" if query_of(url) else "")
    return None


class KnownAddresses:
    """The site's working addresses, indexed so that a guess costs the same on any size of site."""

    def __init__(self, urls: Iterable[str]) -> None:
        self._by_folder: dict[str, dict[str, str]] = defaultdict(dict)
        self._by_name: dict[str, list[str]] = defaultdict(list)
        self._stems: dict[tuple[str, str], tuple[dict[str, str], Names, Names]] = {}
        for url in urls:
            if not query_of(url):
                folder, name = self._split(url)
                self._by_name[name].append(url)
                self._by_folder[folder][name] = url

    @staticmethod
    def _split(url: str) -> tuple[str, str]:
        trimmed = origin_of(url) + path_of(url).rstrip("/")
        return origin_of(url) + folder_of(trimmed), path_of(trimmed).rpartition("/")[2]

    def nearest(self, url: str) -> str | None:
        """Return a page in the same folder with nearly that name, or else the only page of that name elsewhere."""
        folder, name = self._split(url)
        stem, dot, extension = name.rpartition(".") if "." in name else (name, "", "")
        neighbours = self._by_folder.get(folder, {})
        if (folder, extension) not in self._stems:
            # A shared extension would make any two short names look alike.
            stems = {other.removesuffix(dot + extension): address for other, address in neighbours.items()}
            self._stems[folder, extension] = stems, Names(stems), Names(neighbours.keys() & stems)
        stems, by_stem, by_whole_name = self._stems[folder, extension]
        guess = stems.get(by_stem.nearest(stem) or "/") or neighbours.get(by_whole_name.nearest(name) or "/")
        namesakes = self._by_name.get(name, [])
        guess = guess or (namesakes[0] if len(namesakes) == 1 else None)
        return None if guess == url else guess
