"""The verdict on a link in the HTML of an application, which its bundler serves from folders of its own."""

import re
from functools import cache

from blink.documents.checking.findings import Result, needs_build
from blink.documents.checking.plain_links import PlainLinks
from blink.documents.files.addresses import Resolver, is_local, path_in
from blink.documents.files.disk import Disk
from blink.documents.files.paths import at_and_above, base_name, extension, is_within, parent
from blink.documents.files.walk import File, is_git_ignored
from blink.documents.inference.markers import marker_in
from blink.documents.reading.document import Document

_PROJECT_FILE = re.compile(r"package\.json|.+\.config\.[cm]?[jt]s")
_PUBLIC_FOLDERS = ("public", "static", "src")
_BUNDLED = (".js", ".mjs", ".css", ".wasm", ".webmanifest")


class Applications:
    """Looks again for what is missing from a built site, in case its HTML is a source of a project."""

    def __init__(self, disk: Disk, plain: PlainLinks) -> None:
        self._disk, self._plain = disk, plain
        self._is_project = cache(self._has_project_file)
        self._projects: dict[tuple[str, str], str] = {}

    def check(self, document: Document, href: str, as_built: Result) -> Result:
        file, folder = document.file, parent(document.file.path)
        if not (project := self._project_of(file)) or is_git_ignored(file.path):
            return as_built
        roots = [project, *(f"{project}/{name}" for name in _PUBLIC_FOLDERS)]
        if project != file.start and base_name(file.path) == "index.html":
            roots.append(folder)
        for root in roots:
            url = Resolver(f"{root}/index.html" if document.base else file.path, root, None).url_for(href)
            if is_local(url) and not (there := self._plain.check(document, url, href)).severity:
                return there
        target = path_in(Resolver(file.path, project, None).url_for(href))
        is_entry = folder in roots and folder != file.start
        if is_git_ignored(target) or (is_entry and extension(target) in _BUNDLED):
            return Result(as_built.name, needs_build("The project's build"))
        return as_built._replace(is_clear=as_built.is_clear and not href.startswith("/"))

    def _project_of(self, file: File) -> str:
        """Return the folder of a file's project. One above the named folder does not count: that is a built site."""
        key = parent(file.path), file.start
        if key not in self._projects:
            folders = (folder for folder in at_and_above(key[0]) if is_within(folder, file.start))
            self._projects[key] = next(filter(self._is_project, folders), "")
        return self._projects[key]

    def _has_project_file(self, folder: str) -> bool:
        return any(map(_PROJECT_FILE.fullmatch, self._disk.names(folder))) or bool(marker_in(self._disk, folder))
