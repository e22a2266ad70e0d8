"""Tell whether a page shows the same as an address that cannot exist. It needs no word of any language."""

import re
from collections import Counter
from functools import lru_cache
from hashlib import sha256
from typing import NamedTuple
from urllib.parse import unquote

from blink.links.urls import as_path, fragment_of, is_route, origin_of, path_of, without_fragment

_IS_WORD = re.compile(r"[^\d%]*").fullmatch
_MAX_FOLDERS = 3


class MadeUp(NamedTuple):
    """Addresses that cannot exist, below `folder`."""

    folder: str
    shape: str = "x"  # `x` stands for a name, and `0` for a number

    @lru_cache(maxsize=256)  # noqa: B019 (each page is compared with the same few)
    def name(self, which: int) -> str:
        """Return digits that are the same in each run, so that what the browser showed can be remembered."""
        return str(10**8 + int.from_bytes(sha256(f"{self}{which}".encode()).digest()[:8]) % (9 * 10**8))

    @lru_cache(maxsize=256)  # noqa: B019
    def url(self, which: int) -> str:
        name = self.name(which)
        return self.folder + re.sub(r"(?<![^/])[x0]", lambda kind: f"x{name}" if kind[0] == "x" else name, self.shape)


def made_up_for(url: str, top: str) -> tuple[MadeUp, MadeUp]:
    """Return made-up addresses at the top of the site or app, and of the same shape as `url`.

    Only leading words are kept: many sites go by a number in the path, and ignore the name after it.
    """
    if is_route(url):
        route = fragment_of(url).partition("?")[0]
        path = route.removeprefix("!").removeprefix("/")
        root = top = f"{without_fragment(url)}#{route.removesuffix(path)}"
    else:
        root, path = origin_of(url) + "/", path_of(url)[1:]
    *folders, name = path.rstrip("/").split("/")
    kept = min(_MAX_FOLDERS, next((n for n, folder in enumerate(folders) if not _IS_WORD(folder)), len(folders)))
    shape = "/".join("0" if segment.partition(".")[0].isdigit() else "x" for segment in (*folders[kept:], name))
    ending = found[0] if (found := re.search(r"(?:/|\.[a-z]{2,5})$", path)) else ""
    return MadeUp(top), MadeUp(root + "".join(f"{folder}/" for folder in folders[:kept]), shape + ending)


def difference(page: Counter[str], url: str, made_up: Counter[str], name: str, ignores_name: bool) -> list[list[str]]:
    """Return the tokens that only the page has, and those that only the made-up one has, less echoes of the address.

    The page's bare name may be its title, so it is taken for an echo only with `ignores_name`.
    """
    own = re.escape(unquote(path_of(as_path(url))).rstrip("/").rpartition("/")[2])
    # A link below the address leads on, as no error page does.
    is_echo = re.compile(rf"{'' if ignores_name else '/'}{own}/?(?![\w/?])").search
    more, fewer = list((page - made_up).elements()), list((made_up - page).elements())
    echoes = [token for token in more if is_echo(unquote(token))][: sum(name in token for token in fewer)]
    return [[token for token in more if token not in echoes], [token for token in fewer if name not in token]]
