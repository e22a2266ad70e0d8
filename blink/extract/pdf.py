"""The links and destinations of a PDF. A child process reads it, so that a damaged file costs only seconds."""

import json
import os
import re
import threading
from collections.abc import Collection
from typing import Any
from urllib.parse import unquote

from blink.errors import UnreadablePdf
from blink.links.urls import resolve
from blink.model.pages import Outline, Source
from blink.util.subprocesses import Child
from blink.util.system import IS_POSIX

MAX_PDF_BYTES = 30_000_000
MAX_SECONDS = 10
_NO_TARGET = ("javascript:", "data:", "about:")


class _Reader:
    """One child process, started when the first PDF comes. It ends with its parent."""

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self._lock = threading.Lock()
        self._child: Child | None = None

    def read(self, body: bytes) -> tuple[dict[str, Any] | None, str]:
        with self._lock:
            try:
                self._child = self._child or Child("blink.extract.pdf_worker")
                self._child.connection.send_bytes(body)
                if self._child.connection.poll(MAX_SECONDS):
                    content, problem = self._child.connection.recv()
                    return content, problem
                problem = f"took more than {MAX_SECONDS} s to read"
            except (EOFError, OSError):
                problem = "could not be read"
            if self._child:
                self._child.kill()
                self._child = None
            return None, problem


_reader = _Reader()
if IS_POSIX:
    os.register_at_fork(after_in_child=_reader.reset)  # two processes cannot share one connection


def read_pdf(body: bytes) -> bytes:
    """Return a PDF's title, links and anchors, packed for the other functions here. It blocks."""
    if len(body) > MAX_PDF_BYTES:
        raise UnreadablePdf(f"is larger than {MAX_PDF_BYTES // 1_000_000} MB")
    if IS_POSIX:
        content, problem = _reader.read(body)
    else:
        from blink.extract.pdf_worker import parse

        content, problem = parse(body)
    if problem:
        raise UnreadablePdf(problem)
    return json.dumps(content).encode()


def pdf_outline(content: bytes, url: str) -> Outline:
    found = json.loads(content)
    anchors = [*found["names"], *(f"page={number + 1}" for number in range(found["pages"]))]
    return Outline(tuple(_links(found, url)), anchors=frozenset(anchors))


def pdf_sources(content: bytes, url: str, wanted: Collection[str] | None = None) -> dict[str, Source]:
    """Return the first PDF page on which each link stands."""
    found = json.loads(content)
    return {
        target: Source(url, None, href, "", "pdf", title=found["title"], pdf_page=page)
        for target, (href, page) in _links(found, url).items()
        if wanted is None or target in wanted
    }


def pdf_anchor(fragment: str) -> str:
    """Return the anchor that a link to a PDF needs, by RFC 8118. Parameters such as `zoom` need none."""
    for part in re.split("[&#]", unquote(fragment)):
        name, equals, value = part.partition("=")
        if name.lower() == "page" and value.isdecimal():
            return f"page={max(1, int(value[:9]))}"
        if name.lower() == "nameddest" or not (equals or part.startswith(("[", "/"))):
            return value or name
    return ""


def _links(found: dict[str, Any], url: str) -> dict[str, tuple[str, int]]:
    links: dict[str, tuple[str, int]] = {}
    for href, base, page in found["links"]:
        # PDF viewers take an address that starts with `www.` for a web address.
        written = f"http://{href}" if href.lower().startswith("www.") else href
        target = resolve(written, resolve(base, url) or url) or href
        if not target.startswith(_NO_TARGET):
            links.setdefault(target, (href, page))
    return links
