"""Find the page that each lost page has become. Every search for a moved page ends here."""

from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from enum import StrEnum
from heapq import nlargest
from itertools import compress, repeat
from operator import eq, le, or_
from typing import NamedTuple

from blink.links.fingerprints import BINS, Fingerprint, overlap, words_in
from blink.links.rewrites import Rewrite, path_words, slug_words, split_address

_MOST_VOTED = 4
_FEW_NAMESAKES, _MAX_NAMESAKES = 2, 24
_STEM = 4  # letters: "deploy" and "deployment" are one word
_MIN_TEXT = 8  # pairs of words. Less is no evidence by itself
_MOST, _STRONG, _FAIR, _SOME = 0.7, 0.5, 0.15, 0.1  # shares of text
_CLEAR_LEAD = 0.05


class Confidence(StrEnum):
    """How sure blink is of a pair."""

    CERTAIN = "certain"  # the text is the same, or nearly
    LIKELY = "likely"  # the text has been edited, and no other page fits as well
    GUESS = "guess"  # only the address or the title is alike


class Page(NamedTuple):
    url: str
    fingerprint: Fingerprint


class LostPage(NamedTuple):
    """A dead address, or a link to a missing anchor, and what is known of the page that was there."""

    url: str
    fingerprint: Fingerprint | None = None
    link_text: str = ""


class Match(NamedTuple):
    target: str
    confidence: Confidence
    evidence: str  # a sentence with nothing in it from a page
    share: float = 1  # of the text that is the same

    @property
    def is_confirmed(self) -> bool:
        return self.confidence is not Confidence.GUESS


class _Pair(NamedTuple):
    """What a lost page has in common with a candidate. Shares are from 0 to 1."""

    candidate: int  # its index
    text: float
    own_text: float  # the same, with little weight on what other pages of the site said too
    is_copy: bool
    name: float
    slug: float
    path: float
    is_sibling: bool  # the names differ as those of a series do
    is_renumbered: bool  # the names have other numbers, as the notes of two releases do
    is_in_same_folder: bool
    follows_others: bool = False  # other pages moved between the same folders
    is_folder: bool = False  # they are the folders between which other pages moved, which counts as one name
    support: float = 0  # how many did, against the commonest way

    @property
    def plain_score(self) -> float:
        labels = 0.25 * self.name + 0.2 * self.slug + 0.1 * self.path
        return (self.text + self.own_text) / 2 + 0.1 * self.is_copy + labels

    @property
    def score(self) -> float:
        return self.plain_score + 0.05 * (self.follows_others + self.support)


class _Shortlist(NamedTuple):
    pairs: list[_Pair]  # the best first
    neighbour: float = 0  # the most text that the lost page shares with one that stayed
    copy: _Pair | None = None  # the one page that stayed and has the same text and title


def match_pages(
    lost: Sequence[Page], found: Sequence[Page], stayed: Sequence[Page] = (), known: Iterable[tuple[str, str]] = ()
) -> dict[str, Match]:
    """Return the best match of each lost page that has one, by its URL.

    `stayed` are pages that were there beside the lost ones. They show which text is only the site's template, and
    are a match only as copies. `known` are the old and new addresses of other pages that have moved.
    """
    pages = [*found, *stayed]
    if not (lost and pages):
        return {}
    index = _Index(lost, pages, stayed)
    shortlists = [_shortlist(_without_archived(page, index.pairs(n), pages), len(found)) for n, page in enumerate(lost)]
    del index  # it takes more memory than all that follows
    claims: dict[int, list[tuple[float, int]]] = defaultdict(list)  # on each candidate, with the claimant's digest
    confirmed = {}
    for page, shortlist in zip(lost, shortlists, strict=True):
        if shortlist.pairs and _confidence(page, shortlist, 0) is not Confidence.GUESS:
            best = shortlist.pairs[0]
            confirmed[page.url] = pages[best.candidate].url
            claims[best.candidate] = nlargest(2, {*claims[best.candidate], (best.plain_score, page.fingerprint.digest)})
    others, matches = _OtherMoves(confirmed, known), {}
    for page, shortlist in zip(lost, shortlists, strict=True):
        pairs = _ranked(others.added_to(pair, page.url, pages[pair.candidate].url) for pair in shortlist.pairs)
        if chosen := _choose(page, shortlist._replace(pairs=pairs), claims):
            pair, confidence = chosen
            matches[page.url] = Match(pages[pair.candidate].url, confidence, _evidence(pair), pair.text)
    return matches


class _OtherMoves:
    """The ways in which pages have moved, which speak for a pair that went the same way."""

    def __init__(self, confirmed: Mapping[str, str], known: Iterable[tuple[str, str]]) -> None:
        self._own = {source: Rewrite.between(source, target) for source, target in confirmed.items()}
        self._counts = Counter([*self._own.values(), *(Rewrite.between(*pair) for pair in known)])
        self._most = max(self._counts.values(), default=1)
        self._folders = {(rewrite.old, rewrite.new) for rewrite in self._counts}

    def added_to(self, pair: _Pair, source: str, target: str) -> _Pair:
        if (split_address(source)[0], split_address(target)[0]) in self._folders:
            return pair._replace(follows_others=True, is_folder=True, is_sibling=False, slug=1)
        rewrite = Rewrite.between(source, target)
        others = self._counts[rewrite] - (rewrite == self._own.get(source))
        if rewrite.changes_nothing or not others:
            return pair
        return pair._replace(follows_others=True, support=others / self._most)


def _choose(
    page: Page, shortlist: _Shortlist, claims: Mapping[int, Sequence[tuple[float, int]]]
) -> tuple[_Pair, Confidence] | None:
    best, confidence = next(iter(shortlist.pairs), None), Confidence.GUESS
    if best:
        by_others = (score for score, digest in claims.get(best.candidate, ()) if digest != page.fingerprint.digest)
        confidence = _confidence(page, shortlist, next(by_others, 0))
    if best and confidence is not Confidence.GUESS:
        return best, confidence
    if shortlist.copy and page.fingerprint.size >= _MIN_TEXT:
        return shortlist.copy, Confidence.LIKELY
    return (best, confidence) if best and max(best.name, best.slug, best.own_text) >= 0.75 else None


def _ranked(pairs: Iterable[_Pair]) -> list[_Pair]:
    return sorted(pairs, key=lambda pair: (-pair.score, pair.candidate))


def _without_archived(page: Page, pairs: Iterable[_Pair], pages: Sequence[Page]) -> list[_Pair]:
    """Leave out `setup-old` if `setup` stands beside it and has some of the text: that is the page, rewritten."""
    pairs = list(pairs)
    heirs = {split_address(pages[p.candidate].url)[0][:-1] for p in pairs if p.slug == 1 and p.own_text >= _SOME}

    def is_archived(url: str) -> bool:
        return split_address(url)[0][:-1] in heirs and set(slug_words(page.url)) < set(slug_words(url))

    return [pair for pair in pairs if pair.slug == 1 or not (heirs and is_archived(pages[pair.candidate].url))]


def _shortlist(pairs: Iterable[_Pair], first_stayed: int) -> _Shortlist:
    ranked = _ranked(pairs)
    stayed = [pair for pair in ranked if pair.candidate >= first_stayed]
    copies = [pair for pair in stayed if pair.is_copy and pair.name == 1]
    found = [pair for pair in ranked if pair.candidate < first_stayed][:_MOST_VOTED]
    if found and max(found[0].name, found[0].slug) == 1:  # only a namesake, such as a translation, casts doubt
        stayed = [pair for pair in stayed if max(pair.name, pair.slug) >= 0.8]
    return _Shortlist(found, max((pair.text for pair in stayed), default=0), copies[0] if len(copies) == 1 else None)


def _confidence(page: Page, shortlist: _Shortlist, claim: float) -> Confidence:
    """Judge the first of a page's candidates. `claim` is the best score that another lost page has with it."""
    best, has_text = shortlist.pairs[0], page.fingerprint.size >= _MIN_TEXT
    signs = (best.name >= 0.8) + (best.slug >= 0.8) + best.follows_others
    if _is_in_doubt(shortlist, claim):
        return Confidence.GUESS
    if not has_text:
        return Confidence.LIKELY if _labels_suffice(page, best, signs) else Confidence.GUESS
    if best.own_text >= 0.9 and (signs or best.is_copy):
        return Confidence.CERTAIN
    return Confidence.LIKELY if signs == 3 or best.own_text >= _text_needed(best, signs) else Confidence.GUESS


def _text_needed(best: _Pair, signs: int) -> float:
    """Return the share of text that confirms a pair. The more else agrees, the more may have been rewritten."""
    is_alike = max(best.name, best.slug) >= 0.5
    if not signs:  # related pages share much, and most of all in one folder
        if best.name >= 0.5:
            return _STRONG if best.is_in_same_folder else _FAIR
        return _MOST if best.is_in_same_folder else _STRONG
    return _FAIR / max(best.name + best.slug + best.follows_others, 1) ** 2 if is_alike else _STRONG


def _labels_suffice(page: Page, best: _Pair, signs: int) -> bool:
    """Return whether a page with next to no known text is found by its name. Many pages are called "FAQ"."""
    words = len(words_in(page.fingerprint.name))
    if best.name == 1 and (words > 2 or best.is_copy):
        return True
    return best.name >= 0.5 and signs + best.is_copy >= 2 and (words > 1 or best.path > 0.6 or best.follows_others)


def _is_in_doubt(shortlist: _Shortlist, claim: float) -> bool:
    """Return whether the first candidate may only be a page of the same kind."""
    best, *others = shortlist.pairs
    is_same_page = best.name >= 0.8 and best.text >= _STRONG
    # Among versions of one page, such as those of a manual's releases, any is right.
    rivals = (pair for pair in others if best.score - pair.score < _CLEAR_LEAD and 2 * pair.text >= best.text)
    if any(not (is_same_page and pair.name >= 0.8) for pair in rivals):
        return True
    if best.is_renumbered and not best.is_copy:
        return True
    if is_same_page and not best.is_sibling and claim <= best.plain_score + _FAIR:
        return False
    if shortlist.neighbour > 0.7 * best.text:
        return True
    if best.is_copy:
        return False
    is_contested = claim > best.plain_score - _CLEAR_LEAD
    if best.is_sibling and (best.is_in_same_folder or best.text >= _MOST or is_contested):
        return True
    return is_contested and max(best.name, best.slug) < 1


def _evidence(pair: _Pair) -> str:
    text = "The same text" if pair.is_copy else f"{min(pair.text, 0.99):.0%} of the text is the same"
    address = "the same name in the address" if pair.slug == 1 else "a similar address" if pair.slug >= 0.5 else ""
    facts = [
        text if pair.text else "",
        "the same title" if pair.name == 1 else "a similar title" if pair.name >= 0.5 else "",
        "" if pair.is_folder else address,
        "other pages moved the same way" if pair.follows_others else "",
    ]
    said = "; ".join(filter(None, facts))
    return f"{said[:1].upper()}{said[1:]}."


def stems(words: Iterable[str]) -> frozenset[str]:
    return frozenset(word[:_STEM] if word.isalpha() else word for word in words)


def likeness(one: frozenset[str], other: frozenset[str]) -> float:
    """Return the share of their words that two sets have in common."""
    return 2 * len(one & other) / (len(one) + len(other) or 1)


def _are_siblings(one: Sequence[str], other: Sequence[str]) -> bool:
    """Return whether two names differ in one place, as "Model S recall" and "Model X recall" do."""
    if len(one) != len(other) or len(one) < 2:
        return False
    return sum(stems([mine]) != stems([theirs]) for mine, theirs in zip(one, other, strict=True) if mine != theirs) == 1


def _differ_in_numbers(one: Sequence[str], other: Sequence[str]) -> bool:
    mine, theirs = (list(filter(str.isdigit, words)) for words in (one, other))
    return bool(mine and theirs) and mine != theirs


class _Index:
    """Finds a few candidates for each lost page, at a cost that does not grow with the number of pages."""

    def __init__(self, lost: Sequence[Page], pages: Sequence[Page], stayed: Sequence[Page]) -> None:
        self._lost, self._pages = lost, pages
        self._namesakes: dict[int, tuple[int, ...]] = {}
        for number, page in enumerate(pages):
            for key in _keys(page):
                if len(holders := self._namesakes.get(key, ())) <= _MAX_NAMESAKES:
                    self._namesakes[key] = (*holders, number)
        self._votes = array("i", [-1]) * (len(lost) * BINS)  # for each bin of each lost page, a page that agrees
        self._holders = array("H", [0]) * (len(lost) * BINS)  # and how many of the old site's pages did
        old, new = (array("H", b"".join(each.sketch for _, each in some)) for some in (lost, pages))
        distinct = array("H", b"".join({each.sketch for _, each in (*lost, *stayed)}))  # copies make no template
        # So many pages may share a value by a quotation, or by chance.
        self._few = 2 + 2 * len(distinct) / BINS / 0xFFFF
        for index in range(BINS):
            values, column = old[index::BINS], new[index::BINS]
            # Of the pages that share a value, the last gets the vote. Each bin starts elsewhere, so all get some.
            start = index * len(pages) // BINS
            voted = dict(zip(column[start:], range(start, len(pages)), strict=True))
            voted.update(zip(column[:start], range(start), strict=True))
            voted.pop(0, None)
            self._votes[index::BINS] = array("i", map(voted.get, values, repeat(-1)))
            self._holders[index::BINS] = array(
                "H", map(min, map(Counter(distinct[index::BINS]).__getitem__, values), repeat(0xFFFF))
            )

    def pairs(self, number: int) -> Iterator[_Pair]:
        url, old = page = self._lost[number]
        row = slice(number * BINS, (number + 1) * BINS)
        bins, votes, holders = old.bins, self._votes[row], self._holders[row]
        rare = Counter(compress(votes, map(le, holders, repeat(self._few))))
        del rare[-1]
        voted = (rare or Counter(vote for vote in votes if vote >= 0)).most_common(_MOST_VOTED)
        candidates = {candidate for candidate, count in voted if 8 * count > voted[0][1]}
        for key in _keys(page):
            if len(namesakes := self._namesakes.get(key, ())) <= _MAX_NAMESAKES:
                candidates.update(namesakes)
        words = words_in(old.name)
        name, slug, path = stems(words), stems(slug_words(url)), stems(path_words(url))
        is_common = len(self._namesakes.get(hash(" ".join(words)), ())) > _FEW_NAMESAKES  # it may be the site's name
        for candidate in candidates:
            new_url, new = self._pages[candidate]
            new_bins, new_words = new.bins, words_in(new.name)
            shared = list(compress(compress(holders, bins), compress(map(eq, bins, new_bins), bins)))
            differing = BINS - list(map(or_, bins, new_bins)).count(0) - len(shared)
            weight = sum(1 if count <= self._few else self._few / count for count in shared)
            same_slug = likeness(slug, stems(slug_words(new_url)))
            yield _Pair(
                candidate,
                text=overlap(len(shared) / (len(shared) + differing or 1), old, new),
                own_text=overlap(weight / (weight + differing or 1), old, new),
                is_copy=old.size > 0 and old.digest == new.digest,
                name=likeness(name, stems(new_words)) * (1 if same_slug == 1 or not is_common else 0.4),
                slug=same_slug,
                path=likeness(path, stems(path_words(new_url))),
                is_sibling=same_slug < 1 and _are_siblings(words, new_words),
                is_renumbered=_differ_in_numbers(words, new_words) and slug_words(url) != slug_words(new_url),
                is_in_same_folder=split_address(url)[0][:-1] == split_address(new_url)[0][:-1],
            )


def _keys(page: Page) -> list[int]:
    """Return what makes another page a candidate, whatever their sketches say."""
    name, slug = " ".join(words_in(page.fingerprint.name)), "-".join(slug_words(page.url))
    return [hash(key) for key in (name, slug, page.fingerprint.digest) if key]
