"""The site generators that blink knows, and how each is recognised."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from blink.documents.generators.site import Site

# How the name of each generator's configuration, or of its folder, starts.
# Where one folder holds two, the first has the files that both would take.
CONFIG_PREFIXES = {
    "mkdocs": ("mkdocs.y",),
    "docusaurus": ("docusaurus.config.",),
    "starlight": ("astro.config.",),
    "vitepress": (".vitepress",),
    "mdbook": ("book.toml",),
    "hugo": ("hugo.", "config"),
    "sphinx": ("conf.py",),
    "antora": ("antora.yml",),
    "quarto": ("_quarto.y",),
    "mintlify": ("docs.json", "mint.json"),
    "jekyll": ("_config.",),
}
# The files that have one publisher, even where there is no configuration.
BY_EXTENSION = dict.fromkeys((".adoc", ".asciidoc", ".asc"), "asciidoctor") | {".qmd": "quarto"}


def load_generator(name: str) -> "type[Site]":
    """Import a generator only where there is a sign of it: all of them would add a fifth to a short run."""
    kind: type[Site]
    match name:
        case "mkdocs":
            from blink.documents.generators.mkdocs import MkDocs as kind
        case "docusaurus":
            from blink.documents.generators.docusaurus import Docusaurus as kind
        case "starlight":
            from blink.documents.generators.starlight import Starlight as kind
        case "vitepress":
            from blink.documents.generators.vitepress import VitePress as kind
        case "mdbook":
            from blink.documents.generators.mdbook import MdBook as kind
        case "hugo":
            from blink.documents.generators.hugo import Hugo as kind
        case "sphinx":
            from blink.documents.generators.sphinx import Sphinx as kind
        case "jekyll":
            from blink.documents.generators.jekyll import Jekyll as kind
        case "antora":
            from blink.documents.generators.asciidoctor import Antora as kind
        case "asciidoctor":
            from blink.documents.generators.asciidoctor import Asciidoctor as kind
        case "quarto":
            from blink.documents.generators.quarto import Quarto as kind
        case "mintlify":
            from blink.documents.generators.mintlify import Mintlify as kind
    return kind
