"""Choose which of a host's addresses to request in search of a lost page. Only its content can confirm one."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from heapq import nlargest
from math import log
from zlib import crc32

from blink.links.fingerprints import words_in
from blink.links.matching import likeness, stems
from blink.links.rewrites import Rewrite, path_words, slug_words
from blink.links.urls import path_of

_MAX_HOLDERS = 2000  # a word in more addresses than this tells none apart
_MAX_SCORED = 100
_MAX_REWRITES = 20
_MIN_SCORE = 0.15


class Candidates:
    """The addresses that a host lists, with the words in their names and in the links to them."""

    def __init__(self) -> None:
        self.listed: dict[str, set[frozenset[str]]] = {}
        self._holders: dict[str, set[str]] = defaultdict(set)
        self._rewrites: list[tuple[Rewrite, float]] = []

    def add(self, links: Mapping[str, str]) -> None:
        """Take addresses, each with the text of a link to it or ""."""
        for url, text in links.items():
            labels = self.listed.setdefault(url, set())
            for label in {stems(slug_words(url)), stems(words_in(text))} - labels - {frozenset()}:
                labels.add(label)
                for word in label:
                    self._holders[word].add(url)

    def learn(self, moves: Iterable[tuple[str, str, float]]) -> None:
        """Take the old and new addresses of all the pages that are known to have moved, each with a weight."""
        weights: dict[Rewrite, float] = defaultdict(float)
        for source, target, weight in moves:
            weights[Rewrite.between(source, target)] += weight
        self._rewrites = nlargest(_MAX_REWRITES, weights.items(), key=lambda item: item[1])

    def scores(self, url: str, names: Iterable[str], is_whole: bool) -> dict[str, float]:
        """Return the likely addresses of a lost page with their scores, the likeliest first.

        `names` are its heading and the texts of links to it. With `is_whole`, the host has listed all its pages.
        """
        wanted = {stems(slug_words(url)), *(stems(words_in(name)) for name in names)} - {frozenset()}
        weights = {word: log(2 + len(self.listed) / len(self._holders[word])) for word in self._known(wanted)}
        votes: dict[str, float] = defaultdict(float)
        for word, weight in weights.items():
            for holder in self._holders[word] if len(self._holders[word]) <= _MAX_HOLDERS else ():
                votes[holder] += weight
        predicted, folders = self._expected(url, is_whole)
        path = stems(path_words(url))

        def score(other: str) -> float:
            labels = self.listed.get(other, ())
            alike = [max((likeness(label, each) for label in labels), default=0) for each in wanted]
            rarity = votes.get(other, 0) / (sum(weights.values()) or 1)
            words = 0.4 * max(alike, default=0) + 0.2 * sum(alike) / (len(alike) or 1) + 0.3 * rarity
            near = max((weight for folder, weight in folders.items() if other.startswith(folder)), default=0)
            return words + 0.2 * likeness(path, stems(path_words(other))) + 0.4 * near + 0.6 * predicted.get(other, 0)

        # Each page breaks ties in its own way, so that among a site's translations some hit the right one early.
        def order(other: str) -> int:
            return crc32(f"{path_of(url)} {path_of(other)}".encode())

        voted = nlargest(_MAX_SCORED, votes, key=lambda other: (votes[other], order(other)))
        scored = sorted(((score(other), order(other), other) for other in {*voted, *predicted}), reverse=True)
        return {other: points for points, _, other in scored if points >= _MIN_SCORE}

    def _expected(self, url: str, is_whole: bool) -> tuple[dict[str, float], dict[str, float]]:
        """Return the addresses and the folders to which other moves point, each with a weight of up to 1."""
        addresses, folders = dict[str, float](), dict[str, float]()
        for rule, weight in self._rewrites:
            share = weight / self._rewrites[0][1]
            if (new := rule.apply(url)) and (new in self.listed or not is_whole):
                addresses.setdefault(new, max(share, 0.3))
            if rule.old != rule.new and len(rule.new) > 1:
                folders.setdefault("/".join(rule.new) + "/", share)
        return addresses, folders

    def _known(self, labels: Iterable[frozenset[str]]) -> list[str]:
        return sorted({word for label in labels for word in label if word in self._holders})
