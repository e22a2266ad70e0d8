"""The anchors that publishing tools make of headings."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from unicodedata import category, normalize


def _github(heading: str) -> str:
    def kept(sign: re.Match[str]) -> str:
        return sign[0] if category(sign[0]).startswith(("M", "Pc")) else ""

    return re.sub(r"[^\w -]", kept, heading.lower()).replace(" ", "-")


def _mkdocs(heading: str) -> str:
    plain = normalize("NFKD", heading).encode("ascii", "ignore").decode()
    return re.sub(r"[-\s]+", "-", re.sub(r"[^\w\s-]", "", plain).strip().lower())


def _pandoc(heading: str) -> str:
    words = re.sub(r"[^\w\s.-]|-{2,}|\.{3}", "", heading.lower()).split()  # runs become dashes and an ellipsis
    return re.sub(r"^[\W\d_]+", "", "-".join(words)) or "section"


# Each rule, with what stands before the number of a repeated heading.
SLUG_RULES: dict[str, tuple[Callable[[str], str], str]] = {
    "github": (_github, "-"),
    "mkdocs": (_mkdocs, "_"),
    "pandoc": (_pandoc, "-"),
}


def heading_anchors(headings: Iterable[str], rule: str) -> set[str]:
    slug_of, separator = SLUG_RULES[rule]
    taken = {""} if rule == "mkdocs" else set()
    repeats: Counter[str] = Counter()
    for heading in headings:
        anchor = slug = slug_of(heading)
        while anchor in taken:
            repeats[slug] += 1
            anchor = f"{slug}{separator}{repeats[slug]}"
        taken.add(anchor)
    return taken - {""}
