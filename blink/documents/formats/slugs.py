"""The anchors that publishing tools make of headings."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from typing import NamedTuple
from unicodedata import category, normalize

from blink.documents.formats.markup import Heading

_NOT_PLAIN = re.compile(r"[^a-z0-9_ -]")
_SEPARATORS = re.compile(r"""[\s~`!@#$%^&*()\-_+=[\]{}|\\;:"'“”‘’<>,.?/]+""")
_DROPPED = re.compile("[\u0300-\u036f\x00-\x1f]")
# Symbols that Unicode also counts as letters: those in circles and squares.
_ENCLOSED_LETTER = re.compile("[\u24b6-\u24e9\U0001f130-\U0001f149\U0001f150-\U0001f169\U0001f170-\U0001f189]")


def github_slug(heading: str) -> str:
    def kept(found: re.Match[str]) -> str:
        is_kept = category(found[0]).startswith(("L", "M", "Nd", "Nl", "Pc")) or _ENCLOSED_LETTER.match(found[0])
        return found[0] if is_kept else ""

    return _NOT_PLAIN.sub(kept, heading.lower()).replace(" ", "-")


def ascii_only(text: str) -> str:
    """Return the text without its accents, and without the letters that have no form in ASCII."""
    return normalize("NFKD", text).encode("ascii", "ignore").decode()


def letters_of(text: str) -> str:
    """Return what every slug rule keeps of a heading."""
    return re.sub(r"[\W\d_]", "", ascii_only(text) or text).lower()


def mkdocs_slug(heading: str, separator: str = "-", keeps_unicode: bool = False) -> str:
    words = re.sub(r"[^\w\s-]", "", heading if keeps_unicode else ascii_only(heading)).strip().lower()
    return re.sub(rf"[{re.escape(separator)}\s]+", lambda _: separator, words)


def dashed_slug(heading: str) -> str:
    """Make an anchor as VitePress and VuePress do."""
    words = _SEPARATORS.sub("-", _DROPPED.sub("", normalize("NFKD", heading))).strip("-")
    return re.sub(r"^(?=[0-9])", "_", words).lower()


def docutils_slug(heading: str) -> str:
    from docutils.nodes import make_id

    return make_id(heading)


def _pandoc_slug(heading: str) -> str:
    words = re.sub(r"[^\w\s.-]|-{2,}|\.{3}", "", heading.lower()).split()  # runs become dashes and an ellipsis
    return re.sub(r"^[\W\d_]+", "", "-".join(words)) or "section"


class SlugRule(NamedTuple):
    """How a tool names a heading's anchor."""

    slug: Callable[[str], str]
    separator: str = "-"  # before the number of a repeated heading

    def anchors(self, texts: Iterable[str]) -> list[str]:
        """Return the anchor of each heading of a page."""
        taken = {""} if self.separator == "_" else set()  # Python-Markdown numbers an empty slug from the first
        repeats: Counter[str] = Counter()
        anchors = []
        for text in texts:
            anchor = slug = self.slug(text)
            while anchor in taken:
                repeats[slug] += 1
                anchor = f"{slug}{self.separator}{repeats[slug]}"
            taken.add(anchor)
            anchors.append(anchor)
        return anchors


SLUG_RULES = {"github": SlugRule(github_slug), "mkdocs": SlugRule(mkdocs_slug, "_"), "pandoc": SlugRule(_pandoc_slug)}


def heading_anchors(headings: Iterable[Heading], rule: str) -> set[str]:
    """Return the anchors of a document whose publisher may or may not take `{#id}` for text."""
    texts = (heading.text + heading.attributes if heading.id else heading.text for heading in headings)
    return set(SLUG_RULES[rule].anchors(texts)) - {""}
