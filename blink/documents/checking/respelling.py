"""Writes a link to another target, in the style of the link that it is to replace."""

import posixpath
import re
from collections.abc import Callable, Iterable, Iterator
from urllib.parse import quote

from blink.documents.checking.guesses import page_key, similarity
from blink.documents.files.paths import as_folder, base_name, is_within, parent, without_extension
from blink.documents.generators.site import Site

_NEEDS_ESCAPE = re.compile(r"""[\s%#?()<>"']""")


def path_as_written(address: str) -> str:
    return re.split("[?#]", address.strip())[0]


def respelt(href: str, address: str, paths: Iterable[str], works: Callable[[str], bool]) -> str | None:
    """Return `href` with the path that is most like its own, of those that work. `address` is its part that links."""
    old = path_as_written(address)
    forms = dict.fromkeys(form for path in paths for form in _forms(path) if form)

    def likeness(form: str) -> tuple[bool, bool, float]:
        return (form[0] == "/") == old.startswith("/"), form.endswith("/") == old.endswith("/"), similarity(old, form)

    for form in sorted(forms, key=likeness, reverse=True):
        new = form if " " in old else _NEEDS_ESCAPE.sub(lambda sign: quote(sign[0]), form)
        if new != old and old in href and works(new):
            at = href.rindex(old, 0, len(href) - len(address.strip()) + len(old) if address.strip() in href else None)
            return href[:at] + new + href[at + len(old) :]
    return None


def with_anchor(href: str, old: str, new: str) -> str:
    """Return `href` with another fragment, which inside a generator's tag is not its end."""
    before, mark, after = href.rpartition(f"#{old}")
    anchor = _NEEDS_ESCAPE.sub(lambda sign: quote(sign[0]), new)
    return f"{before}#{anchor}{after}" if mark else f"{href.partition('#')[0]}#{anchor}"


def plain_paths(target: str, file: str, root: str, site_url: str | None) -> Iterator[str]:
    yield posixpath.relpath(target, parent(file) or "/")
    if is_within(target, root):
        inside = target[len(root.rstrip("/")) :]
        yield inside
        if site_url:
            yield from (site_url[:-1] + inside, "/" + site_url.split("/", 3)[3] + inside[1:])


def site_paths(target: str, page: str, site: Site) -> Iterator[str]:
    yield from (posixpath.relpath(target, parent(page)), base_name(target))
    addresses = [site.pages[target]] if target in site.pages else []
    for prefix, folder in (*site.static, *(("/", folder) for folder in (*site.content, site.folder))):
        if is_within(target, folder):
            addresses.append(prefix + target[len(folder) + 1 :])
    start = site.address_of(page)
    for address in addresses:
        yield from (address, address[1:], site.base + address[1:], f"@site{address}")
        yield from (posixpath.relpath(address, folder or "/") for folder in (parent(start), as_folder(page_key(start))))


def _forms(path: str) -> Iterator[str]:
    bare = page_key(f"/{path}")[1:]
    stem = without_extension(path)
    for form in (path, stem, bare, f"{bare}/", f"{stem}.html", f"{stem}.md"):
        yield form
        if not form.startswith((".", "/")):
            yield f"./{form}"
