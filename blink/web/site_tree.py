"""A site's pages as a tree of the parts of their paths."""

from collections.abc import Iterable, Iterator

from blink.store.queries.page_links import PageRow

_MAX_DEPTH = 30


class TreeNode:
    """A folder or a page in the site tree."""

    __slots__ = ("children", "name", "page", "pages", "path")

    def __init__(self, name: str, path: str) -> None:
        self.name, self.path = name, path
        self.page: PageRow | None = None
        self.pages: list[int] = []  # the numbers of all from here down
        self.children: dict[str, TreeNode] = {}

    def __len__(self) -> int:
        return len(self.pages)

    def child(self, name: str) -> "TreeNode":
        if name not in self.children:
            self.children[name] = TreeNode(name, f"{self.path.rstrip('/')}/{name.lstrip('/')}")
        return self.children[name]

    def walk(self) -> Iterator["TreeNode"]:
        yield self
        for child in self.children.values():
            yield from child.walk()

    def find(self, path: str) -> "TreeNode | None":
        return next((node for node in self.walk() if node.path == path), None)


def site_tree(pages: Iterable[PageRow], site: str) -> TreeNode:
    """Build the tree. Pages on another host than the site's go under that host's name."""
    root = TreeNode(site.split("/", 3)[2].rpartition("@")[2], "/")
    for page in pages:
        address, mark, query = page.url.partition("?")
        _, _, origin, *parts = address.split("/", _MAX_DEPTH)
        names = [name for name in (origin if origin != root.name else "", *parts, mark + query) if name]
        node = root
        node.pages.append(page.number)
        for name in names:
            node = node.child(name)
            node.pages.append(page.number)
        while node.page:  # such as /docs and /docs/
            node = node.child("/")
            node.pages.append(page.number)
        node.page = page
    return root
