"""Find the links in text that someone pasted: addresses, a table, Markdown, HTML or prose."""

import re
from collections import defaultdict
from dataclasses import dataclass, field

from blink.documents.formats.bare_urls import BARE_RUN, BARE_START, bare_url
from blink.documents.formats.markdown import read_markdown
from blink.documents.formats.markup import blanked
from blink.links.urls import resolve

_LIST_SEPARATOR = re.compile(r"""[,;|]['"]?(?=https?://)""", re.IGNORECASE)
_ONE_ADDRESS = re.compile(r"https?://(?:(?!\shttps?://)[^\t<>\"])+", re.IGNORECASE)
_FIELD_END = re.compile(r"[,;|]")
_ENDS_AS_PATH = re.compile(r"https?://[^/\s]+/[^,;|]*(?:\.[a-z]\w{1,4}|/)", re.IGNORECASE)
_CODE_MARKS = re.compile(r"^[ \t]+|`|^~~~", re.MULTILINE)
_TAG = re.compile(r"</?[a-zA-Z][\w-]*(?:\s[^<>]*)?>")
_HYPERLINK = re.compile(r"<a\s(?=[^<>]*\bhref)(?:(?!</?a[\s>]).)*+</a>", re.IGNORECASE | re.DOTALL)
_CSS_URL = re.compile(r"""url\(\s*["']?([^\s"'()]*+)["']?\s*\)""")
# A word that starts as an address does, whether or not it is a valid one.
_ADDRESS_LIKE = re.compile(r"(?:[a-z]{3,6}(?:[:;]/|:?//|:\\)|https?:|//\w|[\w-]++(?:\.[\w-]++)++(?::\d|/))\S*", re.I)
_HOST_NAME = re.compile(r"(?:[\w-]++\.)++[a-z]{2,}", re.IGNORECASE)
_MAX_QUOTED = 200


@dataclass
class Unchecked:
    line: int
    text: str
    reason: str
    is_address: bool  # it seems meant as a link


@dataclass
class Pasted:
    urls: list[str] = field(default_factory=list)  # distinct, in the text's order
    alternatives: dict[str, str] = field(default_factory=dict)  # another reading, to try if the first is broken
    unchecked: list[Unchecked] = field(default_factory=list)


def read_pasted(text: str) -> Pasted:
    """Give each line that is not blank its links, or a reason why it has none."""
    # Whoever pastes an indented list or a code block wants its links checked too.
    text = _LIST_SEPARATOR.sub(" ", _CODE_MARKS.sub("", re.sub(r"\r\n?", "\n", text.removeprefix("\ufeff"))))
    marked_up: dict[int, list[str]] = defaultdict(list)
    for link in read_markdown(text).links:
        marked_up[link.line].append(link.href)
    # A link's own text is no second link, though it may be a shortened address.
    plain = _CSS_URL.sub(lambda found: f" {found[1]} {blanked(found)}", _HYPERLINK.sub(blanked, text))
    pasted, first_lines, follows_prose = Pasted(), dict[str, int](), False
    for number, (line, words) in enumerate(zip(map(str.strip, text.split("\n")), plain.split("\n"), strict=True), 1):
        if _ONE_ADDRESS.fullmatch(line):
            first, *other = _readings(line, follows_prose)
            pasted.alternatives.update((first, each) for each in other if _is_valid(each))
            written, follows_prose = [first], False
        else:
            written = _addresses_in(words, marked_up[number])
            follows_prose = " " in line and line[-1] != ":"
        urls = list(filter(_is_valid, written))
        reasons = [(each, _fault_of(each), not _is_no_web_link(each)) for each in written if not _is_valid(each)]
        if line and not reasons and all(url in first_lines for url in urls):
            reasons = [(line, f"It repeats line {first_lines[urls[0]]}." if urls else "It has no link.", False)]
        pasted.unchecked += [Unchecked(number, what[:_MAX_QUOTED], why, meant) for what, why, meant in reasons]
        first_lines |= {url: number for url in urls if url not in first_lines}
    pasted.urls = list(first_lines)
    return pasted


def _readings(line: str, follows_prose: bool) -> list[str]:
    """Return what a line that starts with its only address may mean, the likeliest first."""
    cell = _FIELD_END.split(line, 1)[0].strip()
    in_prose = bare_url(cell) or cell
    if " " not in line:
        return list(dict.fromkeys([line, in_prose if follows_prose else cell]))
    return [line] if _ENDS_AS_PATH.fullmatch(line) else [in_prose, line]


def _addresses_in(line: str, marked_up: list[str]) -> list[str]:
    """Return the addresses of a line as they are written, with those that are mistyped."""
    words = _TAG.sub(" ", line)
    found = [*marked_up, *(_bare_urls(words) if not marked_up or _TAG.match(line) else ())]
    for word in (each.strip("\"'()[]<>*,.") for each in words.split()):
        is_meant = _ADDRESS_LIKE.fullmatch(word) or (word == line.strip() and _HOST_NAME.fullmatch(word))
        if is_meant and not _bare_urls(word) and not _is_valid(word):
            found.append(word)
    return list(dict.fromkeys(found))


def _bare_urls(words: str) -> list[str]:
    data = words.encode()
    runs = (BARE_RUN.match(data, start.start()) for start in BARE_START.finditer(data))
    return [url for run in runs if run and (url := bare_url(run[0].decode(errors="replace")))]


def _is_valid(written: str) -> bool:
    return written.lower().startswith(("http://", "https://")) and bool(resolve(written))


def _is_no_web_link(written: str) -> bool:
    return not written or written.lower().startswith(("#", "mailto:", "tel:", "sms:", "javascript:", "data:"))


def _fault_of(written: str) -> str:
    if _is_no_web_link(written):
        return "It leads to no other web page."
    if written.lower().startswith(("http://", "https://")):
        return "Its host or its port is not valid."
    if _ADDRESS_LIKE.fullmatch(written) or _HOST_NAME.fullmatch(written):
        return "It does not start with http:// or https://."
    return "It names no site. Paste the whole address."
