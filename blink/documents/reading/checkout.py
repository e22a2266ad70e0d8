"""The documents of one version of the files, each read as its publisher reads it."""

from collections.abc import Sequence
from pathlib import Path

from blink.documents.files.disk import Disk
from blink.documents.files.paths import parent
from blink.documents.files.walk import OTHER_RST, File, Top
from blink.documents.reading.document import Document, Publishing
from blink.documents.reading.parse import parse_document
from blink.documents.reading.sites import Sites
from blink.model.pages import Source
from blink.util.parallel import parallel_map

_WORTH_SHARING_BYTES = 3_000_000  # below this, more processes cost more than they save
_WORTH_SHARING_FILES = 300
_RST_WEIGHT = 20  # docutils takes that much longer for a byte


class Checkout:
    """Reads documents from a disk, and keeps them."""

    def __init__(self, disk: Disk, publishing: Publishing, top: Top) -> None:
        self.disk, self.publishing, self.top = disk, publishing, top
        self.sites = Sites(disk, publishing)
        self._documents: dict[str, Document] = {}

    def parse(self, file: File, content: bytes) -> Document:
        return parse_document(file, content, self.publishing, self.sites.site_of(file))

    def read(self, file: File) -> Document:
        try:
            return self.parse(file, self.disk.content(file.path))
        except OSError as error:
            return Document(file, problems=[str(error.strerror)])

    def read_all(self, files: Sequence[File]) -> list[Document]:
        sites = [self.sites.site_of(file) for file in files]  # before the workers start, so that they share them
        documents = parallel_map(self.read, files, _is_worth_sharing(files))
        for document, site in zip(documents, sites, strict=True):
            if not site:
                self._documents[document.file.path] = document
            elif document.outline:
                site.outlines.learn(document.file.path, document.outline)
        return documents

    def with_few_unread(self, paths: list[str], limit: int) -> list[str]:
        """Return the paths that are read already, and a sample of the others."""
        unread = [path for path in paths if path not in self._documents]
        sample = set(unread[:: len(unread) // limit + 1])
        return [path for path in paths if path in self._documents or path in sample]

    def plain_documents(self, files: Sequence[File]) -> list[Document]:
        """Return the documents of files that are in no site, each read once."""
        self.read_all([file for file in files if file.path not in self._documents])
        return [self._documents[file.path] for file in files]

    def add_positions(self, wanted: list[tuple[Document, list[str]]]) -> None:
        """Find the line and the text of the `wanted` links of each HTML file."""
        if not wanted:
            return
        from blink.documents.reading.html_files import positions_in

        def find(entry: tuple[Document, list[str]]) -> dict[str, list[Source]]:
            document, urls = entry
            try:
                return positions_in(document, self.disk.content(document.file.path), urls)
            except OSError:  # the file went away during the run, which costs only the line numbers
                return {}

        files = [document.file for document, _ in wanted]
        for (document, _), found in zip(wanted, parallel_map(find, wanted, _is_worth_sharing(files)), strict=True):
            document.positions.update(found)

    def target(self, path: str, root: str) -> Document:
        """Return a file that a link leads to, as a browser or a forge shows it."""
        if path not in self._documents:
            file = File(path, self.top.shown(path), root, parent(path))
            try:
                self._documents[path] = parse_document(file, self.disk.content(path), self.publishing, None)
            except OSError as error:
                self._documents[path] = Document(file, problems=[str(error.strerror)])
        return self._documents[path]


def _is_worth_sharing(files: Sequence[File]) -> bool:
    return len(files) > _WORTH_SHARING_FILES or sum(map(_cost_of, files)) > _WORTH_SHARING_BYTES


def _cost_of(file: File) -> int:
    try:
        return Path(file.path).stat().st_size * (_RST_WEIGHT if file.path.endswith((".rst", *OTHER_RST)) else 1)
    except OSError:
        return 0
