"""mdBook: its chapters, and how it resolves links."""

import re
from collections.abc import Iterator
from functools import cached_property
from unicodedata import category, combining

from blink.documents.config.settings import Settings
from blink.documents.files.paths import base_name, extension, is_within, joined, parent, without_extension
from blink.documents.formats.markdown import read_markdown
from blink.documents.formats.markup import INCLUDE, GeneratedAnchors, Lines, Markup, RawLink
from blink.documents.formats.slugs import SlugRule
from blink.documents.generators.site import Site
from blink.documents.generators.targets import Found, Link, Missing, OffSite, Target
from blink.links.suggestions import nearest
from blink.links.urls import is_web

_IS_NAME = re.compile(r"[^/]+(?<!\.md)(?<!\.html)").fullmatch  # as `[text](rule.name)`, for a preprocessor to look up
_HELPER = re.compile(r"(?<!\\)\{\{\s*#(\w+)\s+([^\s:{}]*+)[^{}]*+\}\}")
# Preprocessors that are known to add no anchor that a link would name.
_PLAIN_PREPROCESSOR = re.compile(r"links|index|toc|mermaid|katex|alerts|svgbob|plantuml|graphviz|pagetoc|last-changed")


class MdBook(Site):
    """Publishes the chapters that SUMMARY.md lists, and turns `.md` in a link into `.html`."""

    NAME = "mdBook"
    CONFIG_NAMES = ("book.toml",)
    EXTENSIONS = (".md",)
    FOOTNOTE_IDS = ("footnote-{}", "{}")
    GENERATED = r"/(?:(?:404|print|toc)\.html|favicon\.(?:png|svg))"
    SMART_PUNCTUATION = True

    def _configure(self, settings: Settings) -> None:
        self._source = self._folder(settings["book"]["src"], "src", "book.src")
        self._summary = f"{self._source}/SUMMARY.md"
        self.content, self.static = [self._source], [("/", self._source)]
        self.templates = [self._folder(settings["output"]["html"]["theme"], "theme")]
        self.publish_at(settings["output"]["html"]["site-url"].text("/"))
        self.slug_rule = SlugRule(_slug)
        names = (name for name, _ in settings["preprocessor"].items())
        self._preprocessors = [name for name in names if not _PLAIN_PREPROCESSOR.fullmatch(name)]

    @cached_property
    def _chapters(self) -> list[str]:
        links = (Link.of(raw, self._summary) for raw in read_markdown(self.disk.text(self._summary)).links)
        listed = [joined(self._source, link.path) for link in links if link.path]
        # A misspelt entry is one fault. The chapter that it means is still checked, and links to it stay good.
        unlisted = set(filter(self.owns, self.files)).difference(listed)
        return [path if self.disk.is_file(path) else _meant(path, unlisted) for path in listed]

    def is_published(self, path: str) -> bool:
        return path in self._chapters or base_name(path) in ("SUMMARY.md", "404.md") or not self._chapters

    def is_defined(self, label: str) -> bool:
        return bool(self._preprocessors)

    def read(self, path: str, text: str) -> Markup:
        markup, lines = read_markdown(text), Lines(text)
        for helper in _HELPER.finditer(text):
            link = RawLink(helper[2], lines.at(helper.start()), element=INCLUDE)
            if helper[1] == INCLUDE:
                markup.include(link)
            elif helper[1] in ("rustdoc_include", "playground"):
                markup.links.append(link)
            elif helper[1] != "title":
                markup.generated.append(GeneratedAnchors(f"The helper #{helper[1]}"))
        # A preprocessor's anchors seldom look like the slug of a heading.
        unlike_slugs = r"[.:A-Z]|^(?:admonition|listing|r)-"
        markup.generated += (GeneratedAnchors(f"The preprocessor {name}", unlike_slugs) for name in self._preprocessors)
        return markup

    def heading_ids(self, markup: Markup) -> set[str]:
        # Before version 0.5, only ASCII letters were put in lower case.
        older = SlugRule(lambda text: _slug(re.sub("[A-Z]+", lambda word: word[0].lower(), text), lowers=False))
        texts = [heading.text for heading in markup.headings if not heading.id]
        return self._slugs(markup.headings) | set(older.anchors(texts)) | set(map(_slug, markup.terms))

    def address_of(self, path: str) -> str:
        stem = without_extension(self._relative(path))
        return "/" + re.sub(r"(?i)(?:^|(?<=/))readme$", "index", stem) + ".html"

    def aliases(self) -> Iterator[tuple[str, str]]:
        if self._chapters:
            yield "/", self.address_of(self._chapters[0])
        for old, new in self.settings["output"]["html"]["redirect"].items():
            to = new.text()
            if "#" not in old:
                yield joined("/", old), to if is_web(to) or to.startswith("/") else joined(parent(f"/{old}"), to)

    def spellings(self, fragment: str, link: Link) -> tuple[str, ...]:
        moved = self.settings["output"]["html"]["redirect"].items()
        return fragment, *(new.text().partition("#")[2] for old, new in moved if old.endswith(f"#{fragment}"))

    def resolve(self, link: Link) -> Target:
        source = joined(parent(link.page), link.path)
        if link.element == INCLUDE:
            return self.any_file(source)
        if link.page == self._summary and link.path:
            return self.any_file(joined(self._source, link.path))
        is_beyond = link.path.startswith("/") or not is_within(source, self._source)
        if link.path and not link.path.startswith("/") and is_beyond and not self.origin:
            return self._beside_the_book(link, source)
        target = self.follow(link._replace(path=re.sub(r"\.md$", ".html", link.path)))
        if isinstance(target, Found) and target.path == self._summary:
            return Missing(self._summary, message="mdBook makes no page of SUMMARY.md.")
        if not isinstance(target, Missing):
            return target
        if self._preprocessors and link.element == "link" and _IS_NAME(link.path):
            return Missing(source, made_by=f"The preprocessor {self._preprocessors[0]}")
        if base_name(source).lower() == "readme.md" and source in self.pages:
            return Missing(source, message="mdBook publishes README.md as index.html, but links to README.html.")
        return self.source_at(source) if self.owns(source) and not is_beyond else target

    def _beside_the_book(self, link: Link, source: str) -> Target:
        """Resolve a link that climbs out of the book. Books are often published side by side, each in a folder."""
        names_a_source = extension(source) == ".md" and self.disk.is_folder(parent(source))
        is_mistake = names_a_source or self.disk.is_file(source) or link.element in ("image", "img")
        return self.source_at(source) if is_mistake else OffSite("")


def _meant(path: str, unlisted: set[str]) -> str:
    beside = {base_name(other): other for other in unlisted if parent(other) == parent(path)}
    return beside.get(nearest(base_name(path), beside) or "", path)


def _slug(heading: str, lowers: bool = True) -> str:
    words = heading.strip().lower() if lowers else heading.strip()
    return re.sub(r"\s", "-", re.sub(r"[^\w\s-]", _if_vowel_sign, words))


def _if_vowel_sign(sign: re.Match[str]) -> str:
    """Keep the marks that Rust counts as letters, as in the scripts of India. Accents are not among them."""
    return (
        sign[0] if category(sign[0]).startswith("M") and combining(sign[0]) in (0, 103) and sign[0] != "\ufe0f" else ""
    )
