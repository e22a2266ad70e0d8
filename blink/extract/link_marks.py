"""Tell from its place in the page whether a link is for reading or is a control. That holds in any language."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import cache, cached_property, lru_cache, reduce
from itertools import islice

import re2
from selectolax.lexbor import LexborHTMLParser, LexborNode

from blink.extract.regions import Regions
from blink.links import actions
from blink.links.actions import Mark
from blink.links.families import record_pattern
from blink.links.scope import looks_like_page
from blink.links.urls import extension_of, path_of, query_of, without_fragment
from blink.model.pages import Region

_METHOD_ATTRIBUTES = ("data-method", "data-turbo-method", "data-ajax-method", "data-request-method")
_CONFIRM_ATTRIBUTES = ("data-confirm", "data-turbo-confirm", "hx-confirm", "hx-post", "hx-put", "hx-patch", "hx-delete")
MARKING_ATTRIBUTES = frozenset((*_METHOD_ATTRIBUTES, *_CONFIRM_ATTRIBUTES, "onclick", "rel"))
_BUTTON = re.compile(r"btn|button", re.IGNORECASE)
_MENU = re.compile(r"dropdown|\bmenuitem|toolbar|(?<![\w-])actions\b", re.IGNORECASE)
_PAGER = re.compile(r"\bpag(?:er|ination|ing)\b|(?<![\w-])(?:next|prev)\b", re.IGNORECASE)
_HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
_INLINE = ("span", "em", "strong", "b", "i", "u", "code", "small", "bdi")
_SENTENCE_ENDS = (".", "!", "?", "。")
_NEAR = 4  # ancestors that say something of a link
_MIN_TITLES = 3
_MIN_SENTENCE_WORDS = 4
_MAX_RECORD_CHARACTERS = 400  # a larger block is a section of the page
_IN_LINK = r"(?:[^<]|<[^/]|</[^a])*"
_LINK_WITH_VERB = re2.compile(rf"(?i)<a\b{_IN_LINK}[^a-z<](?:{'|'.join(actions.ALL_VERBS)}){_IN_LINK}</a>".encode())


def hrefs_with_verbs(body: bytes) -> set[str | None]:
    """Return the links that have a verb anywhere in their markup. Without credentials, only these need a look."""
    found = b"".join(_LINK_WITH_VERB.findall(body))
    return {node.attrs.get("href") for node in LexborHTMLParser(found).tags("a")} if found else set()


class LinkMarks:
    """Marks the hyperlinks of one page, which `links` gives with their addresses if they are needed."""

    def __init__(
        self, links: Callable[[], Sequence[tuple[LexborNode, str]]], regions: Regions, signed_in: bool
    ) -> None:
        self._links, self._regions, self._signed_in = cache(links), regions, signed_in
        self._texts: dict[int, str] = {}

    def of(self, node: LexborNode, url: str) -> Mark:
        attributes, text = node.attributes, self._text(node)
        if _says_it_acts(attributes):
            return Mark.ACTION
        labels = [text] if _has_words(text) else _icon_labels(node)
        if self._signed_in and any(map(_signs_out, labels)):
            return Mark.SIGN_OUT
        tool = Mark.TOOL if "nofollow" in (attributes.get("rel") or "").lower() else Mark(0)
        is_order, has_verb = any(map(actions.label_acts, labels)), actions.may_act(url)
        if _is_file(url) or not (self._signed_in or is_order or has_verb):
            return tool
        mark = self._by_place(node, url, text)
        if _is_order_in_place(mark, url, is_order, has_verb):
            return Mark.ACTION
        # An application says `nofollow` to keep robots from pressing its buttons.
        if is_order or tool or "data-remote" in attributes:
            mark = mark or Mark.UNCLEAR
        return mark | tool if self._signed_in else tool

    def _by_place(self, node: LexborNode, url: str, text: str) -> Mark:
        around = list(islice(_ancestors(node), _NEAR))
        names = [" ".join(each.attrs.get(name) or "" for name in ("class", "role", "rel")) for each in (node, *around)]
        if _PAGER.search(" ".join(names[:4])):
            return Mark(0)
        in_navigation = self._regions.of(node)[0] in (Region.NAVIGATION, Region.HEADER, Region.FOOTER)
        in_menu = bool(_MENU.search(" ".join(names[:4]))) and (_names_record(url) or not in_navigation)
        is_repeated = len(self._labels[_list_pattern(url)][text]) > 1
        in_row = in_menu or any(each.tag == "tr" for each in around)
        if in_menu or not _has_words(text) or _BUTTON.search(names[0]):
            is_of_record = actions.acts_on_record(url) or (
                _names_record(url) and in_row and not node.css_first("img[alt]")
            )
            return Mark.RECORD_CONTROL if is_of_record else Mark.UNCLEAR
        if any(each.tag in _HEADINGS and self._text(each) == text for each in around):
            return Mark.TITLE
        return Mark(0) if in_navigation else self._by_record(node, url, around, is_repeated)

    def _by_record(self, node: LexborNode, url: str, around: list[LexborNode], is_repeated: bool) -> Mark:
        """Mark a text link by the small block, such as a row or a card, in which it stands with other text."""
        text, labels = self._text(node), self._labels[_list_pattern(url)]
        record = self._record_around(text, url, around)
        leads = record is None or self._text(record).startswith(text)
        if len(labels) >= _MIN_TITLES and not is_repeated and _are_titles(labels, leads, url):
            return Mark.TITLE
        stands_alone = record is None or (not is_repeated and self._is_listed_apart(url, around[0], record))
        if not is_repeated and _is_prose(node, around):
            return Mark(0)
        if actions.acts_on_record(url):
            return Mark.UNCLEAR if stands_alone else Mark.RECORD_CONTROL
        if stands_alone or (leads and not is_repeated):
            return Mark(0)
        if any(each.tag == "tr" for each in around):
            return Mark.RECORD_CONTROL if _names_record(url) else Mark.UNCLEAR
        return Mark.UNCLEAR if is_repeated or _names_record(url) else Mark(0)

    def _record_around(self, text: str, url: str, around: list[LexborNode]) -> LexborNode | None:
        """Return the nearest small block that has more than the link's text, and is no plain list of links."""
        blocks = (each for each in around if len(text) < len(self._text(each)) <= _MAX_RECORD_CHARACTERS)
        return next((block for block in blocks if not self._is_plain_list(block, url)), None)

    def _is_listed_apart(self, url: str, parent: LexborNode, record: LexborNode) -> bool:
        """Return whether a link is in a plain list, and no number in its address ties it to the record around it."""
        in_list = parent.tag in ("li", "p") and self._is_plain_list(parent, url)
        return in_list and not _numbers(url) & set(re.findall(r"\d+", self._text(record)))

    def _is_plain_list(self, block: LexborNode, url: str) -> bool:
        """Return whether a block holds nothing but links, of which no other is to the same record as `url`."""
        links = [(node, self._urls.get(node.mem_id, url)) for node in block.css("a")]
        if _has_words(reduce(lambda rest, link: rest.replace(self._text(link[0]), "", 1), links, self._text(block))):
            return False
        others = (
            other for _, other in links if _list_pattern(other) != _list_pattern(url) or actions.acts_on_record(url)
        )
        return not any(other != url and _numbers(url) & _numbers(other) for other in others)

    def _text(self, node: LexborNode) -> str:
        if node.mem_id not in self._texts:
            self._texts[node.mem_id] = " ".join(node.text(separator=" ").split())
        return self._texts[node.mem_id]

    @cached_property
    def _urls(self) -> dict[int, str]:
        return {node.mem_id: url for node, url in self._links()}

    @cached_property
    def _labels(self) -> dict[str, dict[str, set[str]]]:
        """For each pattern of address, the addresses behind each label."""
        found: dict[str, dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
        for node, url in self._links():
            found[_list_pattern(url)][self._text(node)].add(without_fragment(url))
        return found


def _says_it_acts(attributes: dict[str, str | None]) -> bool:
    """Return whether a link's attributes name a method other than GET, or have the visitor confirm it."""
    methods = {(attributes.get(name) or "").lower() for name in _METHOD_ATTRIBUTES} - {"", "get"}
    return bool(methods or attributes.keys() & _CONFIRM_ATTRIBUTES) or "confirm(" in (attributes.get("onclick") or "")


def _signs_out(label: str) -> bool:
    return actions.is_short(label) and bool(actions.SIGN_OUT.search(label))


def _is_file(url: str) -> bool:
    return not query_of(url) and (not looks_like_page(url) or extension_of(url) in actions.STATIC_PAGES)


def _is_order_in_place(place: Mark, url: str, is_order: bool, has_verb: bool) -> bool:
    """Return whether a link's place confirms the order in its label, or the verb in its address."""
    if place is Mark.TITLE:
        return False
    return (is_order and (bool(place) or _names_record(url))) or (place is Mark.RECORD_CONTROL and has_verb)


def _ancestors(node: LexborNode) -> Iterator[LexborNode]:
    while (parent := node.parent) and parent.tag not in ("body", "main", "html"):
        yield (node := parent)


def _has_words(text: str) -> bool:
    return any(map(str.isalnum, text))


def _icon_labels(node: LexborNode) -> list[str]:
    """Return what names a link that has no text: its tooltip, and the classes and files of its icon."""
    parts = [each.attrs for each in node.traverse()]
    files = [(attrs.get("src") or "").rpartition("/")[2].partition(".")[0] for attrs in parts]
    classes = [name for attrs in parts for name in (attrs.get("class") or "").split()]
    names = [attrs.get(name) or "" for attrs in parts for name in ("title", "aria-label", "alt")]
    return names + [word for name in files + classes for word in actions.words_in(name)]


def _is_prose(node: LexborNode, around: list[LexborNode]) -> bool:
    """Return whether a link is part of a sentence."""
    block = next((each for each in around if each.tag not in _INLINE), node.parent)
    own = block.text(deep=False, separator=" ").strip() if block else ""
    is_paragraph = block is not None and block.tag == "p"
    ends_sentence = is_paragraph and own.endswith(_SENTENCE_ENDS)
    return ends_sentence or len(actions.words_in(own)) >= _MIN_SENTENCE_WORDS * (1 if is_paragraph else 2)


def _are_titles(labels: Collection[str], leads: bool, url: str) -> bool:
    """Return whether labels name different things. Those that follow other text may not all start alike."""
    starts_differ = len({label.partition(" ")[0] for label in labels}) > 1 and not actions.acts_on_record(url)
    return (leads or starts_differ) and 2 * sum(map(actions.label_acts, labels)) < len(labels)


def _names_record(url: str) -> bool:
    return bool(query_of(url)) or any(map(actions.IDENTIFIER.fullmatch, actions.segments_of(url)))


def _numbers(url: str) -> set[str]:
    return set(re.findall(r"\d+", path_of(url) + query_of(url)))


@lru_cache(maxsize=4096)  # most of a page's links are on the next page too
def _list_pattern(url: str) -> str:
    return record_pattern(url, names_last=bool(query_of(url)))
