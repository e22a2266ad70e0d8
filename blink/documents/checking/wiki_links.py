"""The verdict on a wiki link, which names a file anywhere in its vault."""

import re
from collections import defaultdict
from dataclasses import replace
from functools import cache, cached_property
from posixpath import commonpath
from unicodedata import normalize

from blink.documents.checking.findings import FOUND, Result, named
from blink.documents.checking.guesses import Candidates
from blink.documents.config.front_matter import FrontMatter
from blink.documents.files.disk import Disk
from blink.documents.files.paths import base_name, extension, joined, parent
from blink.documents.formats.markup import RawLink
from blink.documents.formats.wiki_links import WIKI
from blink.documents.inference.addresses import MIN_LINKS
from blink.documents.inference.sites import InferredSites, Region
from blink.documents.reading.checkout import Checkout
from blink.documents.reading.document import Document
from blink.links.verdicts import Reason


class Vault:
    """The files of a folder by their names, in any letter case."""

    def __init__(self, disk: Disk, folder: str, paths: list[str]) -> None:
        self.folder, self._disk, self._paths = folder, disk, paths
        self._is_github_wiki = folder.endswith(".wiki") or disk.is_file(f"{folder}/_Sidebar.md")
        self._by_name: dict[str, list[tuple[str, str]]] = defaultdict(list)
        for path in paths:
            self._by_name[base_name(key := _key(path))].append((key, path))
        self._found: dict[tuple[str, str], str] = {}

    def target(self, raw: RawLink, page: str) -> str:
        """Return the file that a link names, or "". GitHub's wikis have the name after the bar."""
        name = (raw.text if raw.text and self._is_github_wiki else raw.href).partition("#")[0].strip()
        if not name:
            return page
        if (name, parent(page)) not in self._found:
            self._found[name, parent(page)] = self._nearest(name, page) or self._titles.get(_key(name), "")
        return self._found[name, parent(page)]

    def _nearest(self, name: str, page: str) -> str:
        key = _key(joined(parent(page), name) if name.startswith(("./", "../")) else joined("/", name))
        if self._disk.is_file(beside := joined(parent(page), f"{name}.md")) and "/" not in name:
            return beside
        paths = [path for own, path in self._by_name.get(base_name(key), ()) if own.endswith(key)]
        return min(paths, key=lambda path: (-commonpath([path, page]).count("/"), len(path)), default="")

    @cached_property
    def _titles(self) -> dict[str, str]:
        notes = (path for path in self._paths if extension(path) == ".md")
        return {_key(title): path for path in notes for title in FrontMatter(self._disk.text(path))["title"].texts()}

    @cached_property
    def names(self) -> Candidates:
        return Candidates({base_name(path).removesuffix(".md") for path in self._paths}, for_fixing=False)


class WikiLinks:
    """Checks the links in double brackets: in Obsidian's vaults, and wherever most of them name a file."""

    def __init__(self, checkout: Checkout, inferred: InferredSites) -> None:
        self._checkout, self._inferred = checkout, inferred
        self._vaults: dict[str, Vault] = {}
        self._of_region: dict[Region, Vault | None] = {}
        self._fits = cache(self._most_name_a_file)
        self._headings: dict[str, dict[str, str]] = {}

    def notes(self) -> list[str]:
        folders = sorted({self._checkout.top.shown(vault.folder) for vault in self._of_region.values() if vault})
        return [f"Double brackets are read as wiki links to the files in {folder}." for folder in folders]

    def check(self, document: Document, raw: RawLink) -> Result | None:
        """Return None where double brackets are only text."""
        is_off = self._checkout.publishing.generator != "auto"
        if is_off or not (vault := self._vault_of(self._inferred.region_of(document.file))):
            return None
        shown = self._checkout.top.shown
        name, _, anchor = map(str.strip, raw.href.partition("#"))
        if not (path := vault.target(raw, document.file.path)):
            guess = vault.names.closest(base_name(name))
            finding = FOUND.because(Reason.MISSING_FILE, "No note or file has this name.")
            suggestion = guess and raw.href.replace(name, guess.name, 1)
            return Result(named(shown(joined(vault.folder, name)), anchor), replace(finding, suggestion=suggestion))
        result = Result(named(shown(path), anchor), FOUND, path)
        if not anchor or extension(path) != ".md" or self._has_anchor(path, anchor, document.file.root):
            return result
        guess = Candidates(self._headings.get(path, {}).values(), for_fixing=False).closest(anchor)
        finding = FOUND.because(Reason.MISSING_FRAGMENT, f"The note has no heading or block named {anchor}.")
        return result._replace(finding=replace(finding, suggestion=guess and f"{name}#{guess.name}"))

    def _has_anchor(self, path: str, anchor: str, root: str) -> bool:
        if anchor.startswith("^"):
            return bool(re.search(rf"(?im){re.escape(anchor)}[ \t|]*$", self._checkout.disk.text(path)))
        if path not in self._headings:
            outline = self._checkout.target(path, root).outline
            texts = [*(each.text + each.attributes for each in outline.headings), *outline.anchors] if outline else []
            self._headings[path] = {_words(text): text for text in texts}
        return all(_words(part) in self._headings[path] for part in anchor.split("#") if part)

    def _vault_of(self, region: Region) -> Vault | None:
        if region not in self._of_region:
            whole = region if region.marker else region._replace(folder=region.top)
            if whole.folder not in self._vaults:
                self._vaults[whole.folder] = Vault(self._checkout.disk, whole.folder, self._inferred.paths_in(whole))
            vault = self._vaults[whole.folder]
            is_wiki = (
                (region.marker and region.marker.has_wiki_links)
                or self._fits(vault, region)
                or self._fits(vault, whole)
            )
            self._of_region[region] = vault if is_wiki else None
        return self._of_region[region]

    def _most_name_a_file(self, vault: Vault, region: Region) -> bool:
        links = {
            raw.href.partition("#")[0]: (raw, document.file.path)
            for document in self._inferred.documents_in(region)
            for raw in document.unresolved.values()
            if raw.element == WIKI and not raw.href.startswith("#")
        }
        return len(links) >= MIN_LINKS and sum(bool(vault.target(*link)) for link in links.values()) >= max(
            MIN_LINKS, len(links) / 2
        )


def _key(name: str) -> str:
    return normalize("NFC", name).casefold().removesuffix(".md").replace(" ", "-")


def _words(heading: str) -> str:
    """Return what Obsidian compares of a heading, since a link cannot hold every sign."""
    return "".join(re.findall(r"[^\W_]", normalize("NFC", heading).casefold()))
