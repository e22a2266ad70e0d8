"""Tell what a page's scripts may do, without running them."""

import re
from functools import cached_property, lru_cache
from hashlib import blake2b

from selectolax.lexbor import LexborHTMLParser, LexborNode

from blink.extract.script_code import REDIRECT, may_add_links, possible_anchors

_RUNNABLE = re.compile(r"|module|(?:text|application)/(?:x-)?(?:java|ecma)script", re.IGNORECASE)
# The closing quote is optional, or a string that is cut off would be read again from each quote in it.
_LITERAL = re.compile(r""""(?:[^"\\\n]++|\\.)*+"?|'(?:[^'\\\n]++|\\.)*+'?|\d+""")
_WRITES_LINKS = re.compile(r"innerHTML|insertAdjacent|createElement|document\.write|\.href\s*=|setAttribute|\.html\(")
_ADDRESS_LITERAL = re.compile(r"""["'](?:https?:|\.{0,2}/)[^"'\s]|\.html?["'#]|href""")
_ID_IN_MARKUP = re.compile(r"\s(?:id|name)=")
_DIGITS = re.compile(r"\d+")
_CONTENT_HASH = re.compile(r"[^/]*[.-](?=[\w-]*\d)[\w-]{8,}(?:\.\w+)?\.m?js$")
_MAX_INLINE_LENGTH = 20_000
_PLACEHOLDER = ":empty:is(div,nav,ul,ol,main,section,aside,footer,header,tbody)"
_MAX_REDIRECT_SCRIPT = 5000  # characters; a longer script sets `location` in a handler, not as the page loads
_CODE_READ, _CODE_COMPARED = 4000, 300  # the start of a script tells its template: with its strings, and without


class Scripts:
    """The scripts of one page."""

    def __init__(self, tree: LexborHTMLParser, elements: list[LexborNode]) -> None:
        self._tree = tree
        self.files: list[str] = []
        self._inline: list[str] = []
        self._data: list[str] = []
        self._elements = elements
        for node in elements:
            kind = (node.attrs.get("type") or "").strip()
            if not _RUNNABLE.fullmatch(kind):
                self._data += [node.text()] if kind.lower() == "application/json" else []
            elif source := node.attrs.get("src"):
                self.files.append(source)
            elif code := node.text().strip():
                self._inline.append(code)
        if tree.body and (code := tree.body.attrs.get("onload") or ""):
            self._inline.append(code)

    @property
    def present(self) -> bool:
        return bool(self.files or self._inline)

    def mention(self, word: str) -> bool:
        return any(word in code for code in self._inline)

    def select(self, class_name: str) -> bool:
        """Return whether inline code names a class, in a selector or as a string."""
        return self.mention(class_name) and any(
            re.search(rf"""[.'"]{re.escape(class_name)}(?![\w/-])""", code) for code in self._inline
        )

    @property
    def may_redirect(self) -> bool:
        return any(
            REDIRECT.search(code) for code in self._inline if len(code) < _MAX_REDIRECT_SCRIPT and "location" in code
        )

    @property
    def inline_may_add_links(self) -> bool:
        return any(len(code) > _MAX_INLINE_LENGTH or may_add_links(code) for code in self._inline)

    @property
    def inline_may_add_anchors(self) -> bool:
        """Whether inline code could make an id, or the page holds markup with one for scripts to put in."""
        if any(len(code) > _MAX_INLINE_LENGTH or possible_anchors(code) != frozenset() for code in self._inline):
            return True
        return any(_ID_IN_MARKUP.search(node.text()) for node in (*self._elements, *self._tree.tags("textarea")))

    def leave_no_gap(self, gap: re.Pattern[str]) -> bool:
        """Return whether the page has main content, with no empty container and nothing that matches `gap`."""
        main = self._tree.css_first("main")
        return main is not None and not main.css_first(_PLACEHOLDER) and not gap.search(main.html or "")

    @cached_property
    def _placeholders(self) -> set[str]:
        """The names of the empty containers, in which a shared script may put something on this page alone."""
        found = ((node.tag, node.attributes) for node in self._tree.css(_PLACEHOLDER))
        return {
            f"{tag}#{attributes.get('id')}.{attributes.get('class')}{[n for n in attributes if n.startswith('data-')]}"
            for tag, attributes in found
        }

    @property
    def has_placeholder(self) -> bool:
        return bool(self._placeholders)

    @property
    def template(self) -> str:
        """A hash that is equal for pages whose scripts are likely to do the same. Empty for a page with none."""
        if not self.present:
            return ""
        traits = {*map(_file_trait, self.files), *(_code_trait(code[:_CODE_READ]) for code in self._inline)}
        traits.add(f"inline{self.inline_may_add_links}")
        traits |= {_DIGITS.sub("", name) for name in self._placeholders}
        traits |= {f"data{bool(_ADDRESS_LITERAL.search(data))}" for data in self._data}
        return blake2b("\n".join(sorted(traits)).encode(), digest_size=8).hexdigest()


@lru_cache(maxsize=256)
def _file_trait(source: str) -> str:
    # A bundler gives each page files of its own, named by a hash of their content.
    return _CONTENT_HASH.sub("", source.partition("?")[0].lstrip("./"))


@lru_cache(maxsize=256)
def _code_trait(code: str) -> str:
    # Strings in a script are mostly data about its page, unless the script builds markup out of them.
    holds_address = bool(_WRITES_LINKS.search(code) and _ADDRESS_LITERAL.search(code))
    return f"{_LITERAL.sub('', code)[:_CODE_COMPARED]}{holds_address}"
