"""Learns how a site's headings become anchors, and which pages get anchors that their sources do not show."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection
from functools import cache
from unicodedata import normalize

from blink.documents.formats.markup import Markup
from blink.documents.formats.slugs import (
    SLUG_RULES,
    SlugRule,
    ascii_only,
    dashed_slug,
    github_slug,
    letters_of,
    mkdocs_slug,
)

_CAPITAL = re.compile(r"(?<=[a-z0-9])(?=[A-Z])")


def _ascii_words(heading: str, dropped: str = "") -> str:
    return "-".join(re.findall(r"[a-z0-9]+", ascii_only(re.sub(dropped, "", heading)).lower()))


def _dashed_in_case(heading: str) -> str:
    unaccented = re.sub("[\u0300-\u036f]", "", normalize("NFD", heading))
    return "-".join(re.findall(r"[^\W_]+", normalize("NFC", unaccented)))


def _without_signs(heading: str) -> str:
    words = re.sub(r"[\s-]+", "-", re.sub(r"[^\w\s-]", "", heading.lower()).strip())
    return re.sub(r"^(?=[0-9])", "_", words)


# Each by the words that the report has for it. Of those that explain as many links, it names the first.
CANDIDATES = {
    "as on GitHub": SLUG_RULES["github"],
    "as in MkDocs": SLUG_RULES["mkdocs"],
    "as in pandoc": SLUG_RULES["pandoc"],
    "as in kramdown": SlugRule(lambda text: re.sub(r"^[\W\d_]+", "", github_slug(text))),
    "with a dash for each sign": SlugRule(dashed_slug),
    "of ASCII words and dashes": SlugRule(_ascii_words),
    "of ASCII words and dashes, less apostrophes": SlugRule(
        lambda text: _ascii_words(text.replace("&", " and "), "['’]")
    ),
    "of ASCII words, split at capitals": SlugRule(lambda text: _ascii_words(_CAPITAL.sub(" ", text), "['’]")),
    "without signs or repeated dashes": SlugRule(_without_signs),
    "with underscores": SlugRule(lambda text: mkdocs_slug(text, "_", keeps_unicode=True), "_"),
    "with their signs": SlugRule(lambda text: "-".join(text.lower().split())),
    "in their own letter case": SlugRule(lambda text: "-".join(re.sub(r"[^\w\s-]", "", text).split())),
    "in their own letter case, with a dash for each sign": SlugRule(_dashed_in_case),
    "as they are written": SlugRule(str),
}
_OWN_ID = re.compile(r"\[#([^\[\]\s]+)\]|\s:id=(\S+)|\{/\*? *#?([^\s*/{]+) *\*?/\}")
_TAG = re.compile(r"\{%[^{}]*%\}|\{\{[^{}]*\}\}|\{docsify-[\w-]+\}")
_EMOJI = re.compile(r":[a-z0-9_+-]+:")
_MIN_FIT = 0.9
_MIN_WORKING = 5
_MAX_CHANCE = 2  # so many lost anchors may all be mistakes


def without_tags(heading: str) -> str:
    return _TAG.sub("", heading).strip() if "{" in heading else heading


def heading_ids(markup: Markup, rules: Collection[SlugRule]) -> set[str]:
    """Return the ids that headings and terms state, and those that any of some rules makes of the others."""
    ids = {"".join(own) for heading in markup.headings for own in _OWN_ID.findall(heading.text)}
    texts = [heading.text for heading in markup.headings if not heading.id and not _OWN_ID.search(heading.text)]
    if not rules:
        return ids
    plain = list(map(without_tags, (*texts, *markup.terms)))
    plain += [_EMOJI.sub("", text).strip() for text in plain if _EMOJI.search(text)]
    return ids.union(*(rule.anchors(plain) for rule in rules))


class AnchorRules:
    """What the links to anchors show. Each is a page and a fragment."""

    def __init__(self, links: Collection[tuple[str, str]], markup_of: Callable[[str], Markup]) -> None:
        @cache
        def anchors(page: str, name: str) -> set[str]:
            return heading_ids(markup_of(page), [CANDIDATES[name]]) | markup_of(page).anchors

        @cache
        def stated(page: str) -> set[str]:
            return heading_ids(markup_of(page), [])

        self._links = links
        # Most links work by any rule. The other rules are tried only on the pages where GitHub's fails.
        odd = {link for link in links if link[1] not in anchors(link[0], "as on GitHub")}
        gains = {name: {link for link in odd if link[1] in anchors(link[0], name)} for name in CANDIDATES}
        scores = {
            name: sum(anchor in anchors(page, name) for page, anchor in links) if gained else len(links) - len(odd)
            for name, gained in gains.items()
            if gained or name == "as on GitHub"
        }
        self.names = [name for name, score in scores.items() if score == max(scores.values())]
        self.gained = set[tuple[str, str]]().union(*(gains[name] for name in self.names))
        self.lost = odd - self.gained
        # GitHub takes a heading's own id for a part of its text.
        self.gained |= {link for link in links if link[1] in stated(link[0])}
        # A lost anchor with the letters of a heading speaks against the rule. One of plain words says nothing for it.
        near = sum(
            letters_of(anchor) in map(letters_of, anchors(page, "as they are written"))
            for page, anchor in self.lost
            if anchor.lower() not in anchors(page, self.names[0])  # which is a slip of the author's
        )
        working = len(links) - len(self.lost)
        self.fit = working >= _MIN_WORKING and near <= _MAX_CHANCE
        if near > _MAX_CHANCE:
            telling = sum(anchor not in anchors(page, "with their signs") for page, anchor in set(links) - self.lost)
            self.fit = telling >= _MIN_FIT * (telling + near)
        self.is_disputed = near > _MAX_CHANCE and not self.fit
        self.are_mostly_lost = len(self.lost) > max(working, _MIN_WORKING)

    def makers(self, placeholders_of: Callable[[str], set[str]]) -> dict[str, str]:
        """Return the pages that may get more anchors, since they or others with their placeholders lack many."""
        lost, every = Counter(page for page, _ in self.lost), Counter(page for page, _ in self._links)
        pages = defaultdict(list)
        for page in every if lost else ():
            for name in placeholders_of(page):
                pages[name].append(page)
        shares = {name: sum(lost[page] for page in on) / sum(every[page] for page in on) for name, on in pages.items()}
        suspects = sorted(
            (name for name in shares if shares[name] > 1 - _MIN_FIT), key=lambda name: (shares[name], name)
        )
        makers = {page: "A step of the build" for page in lost if lost[page] > max(_MAX_CHANCE, every[page] / 2)}
        return makers | {page: f"What takes the place of {name}" for name in suspects for page in pages[name]}
