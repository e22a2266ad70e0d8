"""Quarto: its cross-references, and links between its documents."""

import re
from functools import cached_property

from blink.documents.config.settings import Settings
from blink.documents.files.paths import at_and_above, base_name, extension, is_within, joined, parent, without_extension
from blink.documents.formats.markdown import FRONT_MATTER, read_markdown, without_code
from blink.documents.formats.markup import INCLUDE, GeneratedAnchors, Lines, Markup, RawLink, blanked
from blink.documents.formats.notebook import read_notebook
from blink.documents.formats.slugs import SLUG_RULES
from blink.documents.generators.site import Site
from blink.documents.generators.targets import Found, Link, Missing, Target

_KINDS = "sec|fig|tbl|lst|eq|thm|lem|cor|prp|cnj|def|exm|exr|sol|rem|alg|tip|nte|wrn|imp|cau"
_REFERENCE = re.compile(rf"(?<![\w\\/.@])@((?i:{_KINDS})-\w(?:[\w-]|[.:](?=\w))*)(?<!-)")
_CELL_LABEL = re.compile(
    r"""(?:#|//|%%|--)\| *(?:lst-)?label: *\\?["']?([\w.:-]+)|^ *`{3,}\{\w+[ ,]+(?:label *= *["'])?([\w.-]+)""", re.M
)
_ATTRIBUTE_ID = re.compile(r"\{[^{}\n#]*#([\w.:-]+)[^{}]*\}")
_INCLUDE = re.compile(r"""(?<!\{)\{\{< *(include|embed) +["']?([^\s"'#>]+)(?:#(\S+))?""")
_WRITES_MARKDOWN = re.compile(r"""(?:output|results) *[:=] *["']?asis""")
_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
_CROSS_REFERENCE = "cross-reference"
_OTHER_OUTPUTS = (".pdf", ".epub", ".docx", ".pptx")
_FILE_KEYS = frozenset(("chapters", "appendices", "part", "href", "file", "contents", "left", "right", "menu"))


class Quarto(Site):
    """A link may name a page's source or its output. A book's chapters share their labels."""

    NAME = "Quarto"
    CONFIG_NAMES = ("_quarto.yml", "_quarto.yaml")
    EXTENSIONS = (".qmd", ".md", ".rmd", ".ipynb")
    FOOTNOTE_IDS = ("fn{}", "fnref{}", "footnotes")
    GENERATED = (
        r"/(?:404\.html|sitemap\.xml|search\.json|listings\.json|.*\.xml|site_libs/.*|.*_files/.*|.*-preview\.html)"
    )

    def _configure(self, settings: Settings) -> None:
        self.content, self.static = [self.folder], [("/", self.folder)]
        self.slug_rule = SLUG_RULES["pandoc"]
        self.templates = [joined(self.folder, settings["project"]["output-dir"].text("_site"))] if self.config else []
        self.templates = [folder for folder in self.templates if folder != self.folder]
        if settings["project"]["pre-render"]:
            self.page_makers.append("A pre-render script")
        self._is_book = bool(settings["book"])

    def owns(self, path: str) -> bool:
        return super().owns(path) and (bool(self.config) or extension(path) == ".qmd")

    def is_published(self, path: str) -> bool:
        is_hidden = "/_" in f"/{self._relative(path)}" or base_name(path).lower().startswith("readme.")
        return not (self.config and is_hidden)

    def is_also_read_on_forge(self, path: str) -> bool:
        return not self.config

    def is_only_read_on_forge(self, path: str) -> bool:
        return base_name(path).lower().startswith("readme.")

    def read(self, path: str, text: str) -> Markup:
        markup = read_notebook(text) if extension(path) == ".ipynb" else read_markdown(text)
        markup.labels.update("".join(groups) for groups in _CELL_LABEL.findall(text))
        markup.labels.update(_ATTRIBUTE_ID.findall(text))
        markup.anchors |= markup.labels | {"refs", "title-block-header"}
        markup.generated.append(GeneratedAnchors("A citation, a tab or a cell", r"^(?:ref|tabset)-|^cb\d"))
        if self.front_matter(path)["listing"] or self._has_folder_listing(path) or _WRITES_MARKDOWN.search(text):
            markup.generated.append(GeneratedAnchors("A listing or a cell"))
        if "@" in text or "{{<" in text:
            prose = _COMMENT.sub(blanked, without_code(FRONT_MATTER.sub(blanked, text)))
            lines = Lines(prose)
            for found in _REFERENCE.finditer(prose) if extension(path) != ".ipynb" else ():
                name = found[1][0].lower() + found[1][1:]  # `@Fig-a` starts a sentence
                markup.links.append(RawLink(found[1], lines.at(found.start()), element=_CROSS_REFERENCE, inner=name))
            for found in _INCLUDE.finditer(prose):
                link = RawLink(found[2], lines.at(found.start()), element=INCLUDE)
                (markup.include if found[1] == "include" else markup.links.append)(link)
                markup.labels.update(filter(None, [found[3]]))
        return markup

    def _has_folder_listing(self, path: str) -> bool:
        folders = (folder for folder in at_and_above(parent(path)) if is_within(folder, self.folder))
        return any(
            re.search(r"(?m)^(?:listing|filters):", self.disk.text(f"{folder}/_metadata.yml")) for folder in folders
        )

    def config_links(self) -> list[RawLink]:
        named = (leaf for section in ("book", "website") for leaf in self.settings[section].leaves())
        return [
            RawLink(str(name), getattr(name, "line", 1), element="nav")
            for key, name in named
            if key in _FILE_KEYS and extension(name) in self.EXTENSIONS and not re.search(r"[*\n(]", name)
        ]

    def address_of(self, path: str) -> str:
        front = self.front_matter(path)
        name = front["format"]["html"]["output-file"].text(front["output-file"].text(base_name(path)))
        return joined(f"/{parent(self._relative(path))}", f"{without_extension(name)}.html")

    def aliases(self) -> list[tuple[str, str]]:
        return [
            (joined("/" if old.startswith("/") else parent(address), old), address)
            for path, address in self.pages.items()
            for old in self.front_matter(path)["aliases"].texts()
        ]

    @cached_property
    def labels(self) -> dict[str, str]:
        return {
            label: page
            for page, markup in self.outlines.whole(self.pages).items()
            for label in markup.labels
            if _REFERENCE.match(f"@{label}")
        }

    def resolve(self, link: Link) -> Target:
        if link.element == _CROSS_REFERENCE:
            return self._labelled(link)
        if link.element == "nav":
            return self.any_file(joined(self.folder, link.path))
        path = joined(self.folder if link.path.startswith("/") else parent(link.page), link.path)
        if link.path and (link.element == INCLUDE or extension(path) in self.EXTENSIONS):
            return self.any_file(path)
        is_output = extension(path) in _OTHER_OUTPUTS and self.disk.is_file(f"{without_extension(path)}.qmd")
        if is_output and not self.disk.is_file(path):
            return Missing(path, made_by="Another output format")
        if link.element == "image" and not extension(path):  # for which each output format has its own extension
            return self.any_file(*(path + ending for ending in ("", ".png", ".svg", ".pdf", ".jpg")))
        if not link.path and self._is_book and link.fragment in self.labels:
            return Found(self.labels[link.fragment])
        return self.follow(link)

    def _labelled(self, link: Link) -> Target:
        own = self.outlines.page(link.page).labels
        # A cell with several figures numbers them.
        for name in (link.path, re.sub(r"-\d+$", "", link.path)):
            if page := link.page if name in own else self.labels.get(name) if self._is_book else None:
                return Found(page, name if name in self.outlines.anchors(page) else "")
        is_written = link.path in self.disk.text(link.page).replace(f"@{link.path}", "").replace(
            f"@{link.path.capitalize()}", ""
        )
        return Missing(link.path, "label", maybe_made_by="A code cell" if is_written else "")
