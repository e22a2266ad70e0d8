"""The process that parses PDFs for `blink.extract.pdf`."""

import logging
from collections.abc import Iterator
from contextlib import suppress
from io import BytesIO
from typing import Any
from urllib.parse import quote

from pikepdf import Array, Dictionary, Name, NameTree, Object, PasswordError, Pdf, PdfError, String

from blink.errors import DAMAGED, UnreadablePdf
from blink.util.subprocesses import ignore_stop_signals, parent_connection

_MAX_MEMORY_BYTES = 1_500_000_000
_MAX_CPU_SECONDS_PER_FILE = 30  # ends a parse that has outlived its parent


def _content(body: bytes) -> dict[str, Any]:
    if body.rfind(b"%%EOF") < body.rfind(b"endobj"):
        # The parser would read what is left, and links to the rest would then be blamed.
        raise UnreadablePdf("has no end mark")
    try:
        pdf = Pdf.open(BytesIO(body), inherit_page_attributes=False)
    except PdfError:
        raise UnreadablePdf(DAMAGED) from None
    with pdf:
        base = _text(_entry(pdf.Root, "/URI", "/Base")).strip()
        links = [(*link, number) for number, page in enumerate(pdf.pages, 1) for link in _hrefs(page.obj, base)]
        title = " ".join(_text(_entry(pdf.trailer, "/Info", "/Title")).split())[:200]
        return {"title": title, "pages": len(pdf.pages), "names": _destinations(pdf.Root), "links": links}


def _hrefs(page: Object, base: str) -> Iterator[tuple[str, str]]:
    """Yield each link with the address that it is relative to, or "" for the PDF's own."""
    annotations = _entry(page, "/Annots")
    for annotation in annotations if isinstance(annotations, Array) else ():
        if href := _text(_entry(annotation, "/A", "/URI")).strip("\0 \r\n"):
            yield href, base
        elif _entry(annotation, "/A", "/S") == Name.GoToR:
            file = _entry(annotation, "/A", "/F")  # a name, or a dictionary that holds one
            if name := _text(file) or _text(_entry(file, "/UF")) or _text(_entry(file, "/F")):
                yield name if "://" in name else quote(name, safe="/\\: "), ""


def _destinations(catalog: Object) -> list[str]:
    """Return the names in the tree of destinations, and in the dictionary that PDF 1.1 has in its place."""
    tree, older = _entry(catalog, "/Names", "/Dests"), _entry(catalog, "/Dests")
    names = list(NameTree(tree)) if isinstance(tree, Dictionary) else []
    return [name.removeprefix("/") for name in (*names, *(older.keys() if isinstance(older, Dictionary) else ()))]


def _entry(value: object, *keys: str) -> object:
    """Follow keys through nested dictionaries. Any step may be missing, or of another type."""
    for key in keys:
        value = value.get(key) if isinstance(value, Dictionary) else None
    return value


def _text(value: object) -> str:
    if not isinstance(value, String):
        return ""
    try:
        return bytes(value).decode("utf-8-sig")  # many programs write UTF-8, and do not mark it
    except UnicodeDecodeError:
        return str(value)


def parse(body: bytes) -> tuple[dict[str, Any] | None, str]:
    """Return a PDF's content, or why it cannot be read."""
    try:
        return _content(body), ""
    except PasswordError:
        return None, "needs a password"
    except Exception as error:  # an odd file can make the parser raise anything
        return None, str(error) if isinstance(error, UnreadablePdf) else "could not be read"


def main() -> None:
    import resource

    def limit(kind: int, value: int) -> None:
        with suppress(ValueError, OSError):
            resource.setrlimit(kind, (value, resource.getrlimit(kind)[1]))

    ignore_stop_signals()
    logging.disable()
    limit(resource.RLIMIT_AS, _MAX_MEMORY_BYTES)
    connection = parent_connection()
    with suppress(EOFError, OSError):
        while True:
            body = connection.recv_bytes()
            used = resource.getrusage(resource.RUSAGE_SELF)
            limit(resource.RLIMIT_CPU, int(used.ru_utime + used.ru_stime) + _MAX_CPU_SECONDS_PER_FILE)
            connection.send(parse(body))


if __name__ == "__main__":
    main()
