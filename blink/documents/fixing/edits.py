"""Rewrites the links whose new address is certain, and no other byte."""

import os
import re
import stat
from collections import defaultdict
from collections.abc import Iterator, Mapping
from difflib import diff_bytes, unified_diff
from pathlib import Path
from typing import NamedTuple

from blink.documents.checking.findings import Result
from blink.documents.formats.markup import Lines
from blink.documents.formats.registry import codec_of
from blink.documents.reading.checkout import Checkout
from blink.documents.reading.document import Document, Use
from blink.links.challenges import is_login_page, is_login_url
from blink.links.redact import has_secret
from blink.links.suggestions import moved_to, with_fragment
from blink.links.urls import host_of, is_home, is_web
from blink.links.verdicts import Finding, Verdict, WarningCode
from blink.util.files import write_atomic

# These exist to be cited in place of where they lead.
_LASTING_HOST = re.compile(r"(?:^|\.)(?:doi\.org|handle\.net|purl\.org|w3id\.org|n2t\.net)$")
_UNSAFE_WARNINGS = frozenset((WarningCode.HTTPS_TO_HTTP, WarningCode.MAYBE_DEAD))
_STAND_IN = "http://link.invalid/{}x"
_LOCAL_STAND_IN = "stand-in-{}x"
_WHOLE = r"(?<![\w./#%-])({})(?![\w/#%-]|\.\w)"


class Edit(NamedTuple):
    """The change to one file."""

    document: Document
    before: bytes
    after: bytes
    fixed: frozenset[str]  # the keys of the links that the file no longer holds

    def diff(self) -> bytes:
        name = os.fsencode(self.document.file.shown)
        old, new = (re.findall(rb"[^\n]*\n|[^\n]+", content) for content in (self.before, self.after))
        lines = diff_bytes(unified_diff, old, new, b"a/" + name, b"b/" + name)
        return b"".join(line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n" for line in lines)

    def save(self) -> None:
        """Replace the file in one step, so that a full disk or Ctrl-C never leaves half a file."""
        path = Path(self.document.file.path).resolve()
        path.open("r+b").close()  # a read-only file must not be replaced by way of its folder
        write_atomic(path, self.after, stat.S_IMODE(path.stat().st_mode))


class _Occurrence(NamedTuple):
    start: int
    end: int
    new: str


def new_address(url: str, finding: Finding) -> str | None:
    """Return where a link that redirects should lead from now on, if that is certain."""
    moved = moved_to(finding.redirects)
    if (
        not moved
        or not is_web(moved)
        or finding.verdict is not Verdict.OK
        or _UNSAFE_WARNINGS.intersection(finding.warnings)
    ):
        return None
    if _LASTING_HOST.search(host_of(url)) or has_secret(url) or has_secret(moved):
        return None
    for landed in (moved, finding.final_url or moved):
        if is_login_page(url, landed, None) or any(kind(landed) and not kind(url) for kind in (is_home, is_login_url)):
            return None
    moved = with_fragment(moved, url)
    return None if moved == url else moved


def plan_edits(uses: Mapping[Result, list[Use]], checkout: Checkout) -> Iterator[Edit]:
    moves: dict[str, dict[str, str]] = defaultdict(dict)
    documents = {}
    for result, found_in in uses.items():
        if not result.finding:
            continue
        for document, key in found_in:
            # A relative link that leads to the web, such as `../../issues`, is relative on purpose.
            redirected = new_address(key, result.finding) if key == result.name else None
            if new := result.finding.suggestion if result.is_clear else redirected:
                documents[document.file.path] = document
                moves[document.file.path][key] = new
    for path, document in documents.items():
        before = Path(path).read_bytes()
        if not path.endswith((".yml", ".yaml")):
            after = _rewritten(document, before, moves[path], checkout)
            fixed = document.links.keys() - checkout.parse(document.file, after).links.keys()
            if not fixed <= moves[path].keys():  # a good link on the same line is written just the same
                continue
        else:
            after, fixed = _rewritten_config(document, before, moves[path])
        yield Edit(document, before, after, frozenset(fixed))


def _rewritten_config(document: Document, content: bytes, moves: dict[str, str]) -> tuple[bytes, set[str]]:
    """Rewrite the entries of a site's navigation, each of which is a whole value on a known line."""
    lines, fixed = content.splitlines(keepends=True), set()
    for key, new in moves.items():
        value = re.compile(rb"(?<![^\s\"'\[,])%s(?=[\"']|\s*(?:$|[],}#]))" % re.escape(document.links[key].encode()))
        for line in (source.line - 1 for source in document.positions[key] if source.line):
            if found := value.search(lines[line]):
                lines[line] = (
                    lines[line][: found.start()] + new.encode(errors="surrogateescape") + lines[line][found.end() :]
                )
                fixed.add(key)
    return b"".join(lines), fixed


def _rewritten(document: Document, content: bytes, moves: dict[str, str], checkout: Checkout) -> bytes:
    """Swap each occurrence for a stand-in and read the file again, so that its own parser tells which are links."""
    if document.format == "pdf":
        return content
    codec = codec_of(document.format, content)
    if codec == "utf-16":
        codec += "-le" if content.startswith(b"\xff") else "-be"  # which keeps the byte-order mark as it is
    text = content.decode(codec, "replace" if codec.startswith("utf-16") else "surrogateescape")
    if text.encode(codec, "surrogateescape") != content:
        return content
    found = _occurrences(document, text, moves)

    def swapped(replacements: dict[int, str]) -> bytes:
        pieces, end = [], 0
        for index, replacement in replacements.items():
            pieces += [text[end : found[index].start], replacement]
            end = found[index].end
        return "".join([*pieces, text[end:]]).encode(codec, "surrogateescape")

    def hrefs_in(version: bytes) -> set[str]:
        return {href.strip() for href in checkout.parse(document.file, version).links.values()}

    stand_ins = {
        index: (_STAND_IN if is_web(one.new) else _LOCAL_STAND_IN).format(index) for index, one in enumerate(found)
    }
    read = hrefs_in(swapped(stand_ins))
    real = {index: found[index] for index, stand_in in stand_ins.items() if stand_in in read}
    written = {index: _as_written(one.new, text[one.start : one.end], document.format) for index, one in real.items()}
    # An address that would not be read back as itself, such as a bare one that ends in a full stop, is left.
    kept = hrefs_in(swapped(written))
    return swapped({index: address for index, address in written.items() if _escaped(real[index].new) in kept})


def _occurrences(document: Document, text: str, moves: dict[str, str]) -> list[_Occurrence]:
    """Find each link as it is written, where it is no part of a longer word or path."""
    keys: dict[str, list[str]] = defaultdict(list)
    for key in moves:
        for href in {document.links[key], *(source.href for source in document.positions.get(key, ()))}:
            keys[href.strip()].append(key)
    hrefs = sorted(keys, key=len, reverse=True)
    patterns = (
        f"({_however_escaped(href)})" if is_web(href) else _WHOLE.format(_however_escaped(href)) for href in hrefs
    )
    lines, found = Lines(re.sub(r"\r(?!\n)", "\n", text)), []
    for match in re.finditer("|".join(patterns), text):
        for key in keys[hrefs[(match.lastindex or 1) - 1]]:
            # In a site, the same address may mean one thing in Markdown and another in HTML.
            if key not in document.unresolved or lines.at(match.start()) in (at.line for at in document.positions[key]):
                found.append(_Occurrence(*match.span(), moves[key]))
                break
    return found


def _however_escaped(href: str) -> str:
    def spelt(character: str) -> str:
        if character.isascii() and character.isalnum():
            return character
        entities = "|&amp;|&#0*38;" if character == "&" else ""
        return rf"(?:(?i:\\u{ord(character):04x}){entities}|\\{{0,2}}{re.escape(character)})"

    return "".join(map(spelt, href))


def _escaped(url: str) -> str:
    return url.replace("'", "%27").replace("|", "%7C") if is_web(url) else url


def _as_written(url: str, old: str, format_name: str) -> str:
    url = _escaped(url)
    if format_name == "html" or "&amp;" in old:
        return url.replace("&", "&amp;")
    if format_name == "tex":
        # Inside another command's argument these need a backslash, unless the old address got by without.
        return re.sub(r"[%#&]", lambda sign: sign[0] if re.search(rf"(?<!\\){sign[0]}", old) else f"\\{sign[0]}", url)
    return url
