"""The links that GitHub takes out of a repository's files, such as `../../issues`."""

import posixpath
import re
from functools import cache
from pathlib import Path
from urllib.parse import quote

from blink.documents.files.paths import parent, repository_of
from blink.documents.generators.targets import OffSite
from blink.links.urls import resolve

# What a repository has on GitHub beside its files.
_TABS = re.compile(
    r"actions|activity|archive|attestations|blame|blob|branches|commits?|community|compare|contributors|deployments"
    r"|discussions|edit|find|forks?|generate|graphs|issues|labels|milestones?|network|new|packages|pkgs|projects|pulls?"
    r"|pulse|raw|releases|search|security|settings|stargazers|subscription|tags|tree|watchers|wiki|workflows|"
)
_REMOTE = re.compile(r"(?im)^\s*url\s*=\s*\S*?\bgithub\.com[:/]+([\w.-]+/[\w.-]+?)(?:\.git)?/?\s*$")
_FILE_DEPTH = 2  # a file is shown at OWNER/NAME/blob/BRANCH/PATH


def beyond_the_files(href: str, file: str) -> OffSite | None:
    """Return where a link leads on GitHub, if it climbs out of the files into the pages around them."""
    if "../" not in href or not (top := repository_of(parent(file))):
        return None
    page = Path(file).relative_to(top).as_posix()
    path = re.split("[?#]", href)[0]
    segments = posixpath.normpath(posixpath.join("" if path[0] == "/" else posixpath.dirname(page), path.lstrip("/")))
    climbs = segments.split("/").count("..")
    first = "".join(segments.split("/")[climbs : climbs + 1])
    name = github_name(top)
    is_tab = climbs == _FILE_DEPTH and _TABS.fullmatch(first)
    is_neighbour = name and climbs in (_FILE_DEPTH + 1, _FILE_DEPTH + 2) and not re.search(r"\.\w{2,4}$", segments)
    if not is_tab and not is_neighbour:
        return None
    return OffSite(
        name and (resolve(segments + href[len(path) :], f"https://github.com/{quote(name)}/blob/HEAD/") or "")
    )


@cache
def github_name(top: str) -> str:
    """Return `owner/name` of the repository's first remote on GitHub."""
    try:
        folder = Path(top, ".git")
        if folder.is_file():  # a worktree or a submodule
            folder = Path(top, folder.read_text(errors="replace").removeprefix("gitdir:").strip())
            if (folder / "commondir").is_file():
                folder /= (folder / "commondir").read_text(errors="replace").strip()
        found = _REMOTE.search((folder / "config").read_text(errors="replace"))
    except (OSError, ValueError):
        return ""
    return found[1] if found else ""
