"""The anchors of a site's pages, with those of the files that they include."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import cached_property
from typing import ClassVar, Protocol

from blink.documents.files.disk import Disk
from blink.documents.files.paths import extension, is_within
from blink.documents.formats.markdown import defined_labels
from blink.documents.formats.markup import GeneratedAnchors, Markup
from blink.documents.formats.slugs import letters_of
from blink.documents.generators.targets import Found, Link, Target
from blink.util.parallel import parallel_map

# Other files are included as code.
_TEXT = (".md", ".markdown", ".mdx", ".qmd", ".rst", ".adoc", ".asciidoc", ".asc", ".txt", ".inc", ".html", "")
_LITERAL_ID = re.compile(r"""\b(?:id|name)\s*=\s*["']([^"'{}<>$\s]+)["']""")
_TEMPLATES = (".html", ".htm", ".astro", ".vue", ".js", ".jsx", ".tsx", ".hbs")
_WORTH_SHARING_FILES = 60  # below this, more processes cost more than they save


class Sources(Protocol):
    """The part of a `Site` from which its outlines are made."""

    FOOTNOTE_IDS: ClassVar[tuple[str, ...]]
    disk: Disk
    top: str
    templates: list[str]
    has_own_slugs: bool

    @property
    def pages(self) -> dict[str, str]: ...
    def read(self, path: str, text: str) -> Markup: ...
    def resolve(self, link: Link) -> Target: ...
    def heading_ids(self, markup: Markup) -> set[str]: ...
    def is_defined(self, label: str) -> bool: ...


class Outlines:
    """Reads each file of a site once, and tells what its page holds."""

    def __init__(self, site: Sources) -> None:
        self._site = site
        self._markups: dict[str, Markup] = {}
        self._pages: dict[str, Markup] = {}
        self._anchors: dict[str, frozenset[str]] = {}

    def learn(self, path: str, markup: Markup) -> None:
        """Store the markup of a file that was read for its links, so that it is not read again for its anchors."""
        self._markups[path] = markup

    def whole(self, pages: Collection[str]) -> dict[str, Markup]:
        """Return the markup of each page with its includes. Many unread files are read in parallel."""
        unread = [path for path in pages if path not in self._markups]
        self._markups |= zip(unread, parallel_map(self._read, unread, len(unread) > _WORTH_SHARING_FILES), strict=True)
        return {path: self.page(path) for path in pages}

    def page(self, path: str) -> Markup:
        """Return a file's markup, merged with that of every file that it includes."""
        if path not in self._pages:
            own, *included = map(self._markup, self.parts(path))
            self._pages[path] = Markup() if included else own
            for part in (own, *included) if included else ():
                self._pages[path].merge(part, int)
        return self._pages[path]

    def parts(self, path: str) -> list[str]:
        """Return a file's path, then those of the files that it includes at any depth."""
        parts = [path]
        for part in parts:
            parts += dict.fromkeys(file for file in self._included_in(part, path) if file not in parts)
        return parts

    def anchors(self, path: str) -> frozenset[str]:
        if path not in self._anchors:
            markup = self.page(path)
            notes = [*map(str.lower, markup.footnotes), *markup.footnotes, *range(1, len(markup.footnotes) + 1)]
            of_notes = {pattern.format(note) for pattern in self._site.FOOTNOTE_IDS for note in notes}
            self._anchors[path] = frozenset(markup.anchors | self._site.heading_ids(markup) | of_notes)
        return self._anchors[path]

    def makers(self, path: str, anchor: str) -> list[GeneratedAnchors]:
        """Return what may give a page an anchor that its source does not show, the most specific first."""
        page, own_rule = self.page(path), "The site's own slug rule"
        found = [maker for maker in page.generated if re.search(maker.pattern, anchor)]
        texts = [heading.text for heading in page.headings if not heading.id] if self._site.has_own_slugs else []
        if letters_of(anchor) in map(letters_of, texts):
            found.append(GeneratedAnchors(own_rule, re.escape(anchor)))
        elif not all(map(str.isascii, texts)):  # which the rule may transliterate
            found.append(GeneratedAnchors(own_rule))
        return sorted(found, key=lambda maker: not maker.pattern)

    def defines(self, path: str, label: str) -> bool:
        """Return whether a page, or a file that it includes, defines the label of a reference."""
        texts = map(self._site.disk.text, self.parts(path))
        found = (
            label.casefold() in defined_labels(text) or f"_{label}:" in text.lower().replace("`", "") for text in texts
        )
        return self._site.is_defined(label) or any(found)

    @cached_property
    def includers(self) -> dict[str, list[str]]:
        """The pages that include each file."""
        found = defaultdict(list)
        for page in self.whole(self._site.pages):
            for part in self.parts(page)[1:]:
                found[part].append(page)
        return dict(found)

    @cached_property
    def template_anchors(self) -> frozenset[str]:
        """The ids that the site's own templates may put on any page."""
        disk = self._site.disk
        paths = (path for folder in self._site.templates for path in disk.walk(folder) if extension(path) in _TEMPLATES)
        return frozenset(name for path in paths for name in _LITERAL_ID.findall(disk.text(path)))

    def _included_in(self, part: str, page: str) -> Iterator[str]:
        for raw in self._markup(part).includes:
            targets = (self._site.resolve(Link.of(raw, start)) for start in dict.fromkeys((part, page)))
            path = next((target.path for target in targets if isinstance(target, Found)), None)
            if path and extension(path) in _TEXT and is_within(path, self._site.top):
                yield path

    def _markup(self, path: str) -> Markup:
        if path not in self._markups:
            self._markups[path] = self._read(path)
        return self._markups[path]

    def _read(self, path: str) -> Markup:
        try:
            return replace(self._site.read(path, self._site.disk.text(path)), links=[])
        except RecursionError:
            return Markup(problems=["it is nested too deeply"])
