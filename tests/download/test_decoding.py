"""Compressed bodies, whole and cut."""

import gzip
import random
import zlib

import brotli
import pytest

from blink.download.decoding import _Decoder, zstd
from tests.support.web import Answer, html, links

PACKERS = {"gzip": gzip.compress, "deflate": zlib.compress, "br": lambda data: brotli.compress(data, quality=3)}
PACKERS["zstd"] = zstd.compress


def text(size, seed=0):
    return random.Random(seed).randbytes(size // 2).hex()


@pytest.mark.parametrize("encoding", PACKERS)
def test_a_stream_that_stops_halfway_is_no_whole_page(site, scan, encoding):
    packed = PACKERS[encoding](html(text(400_000) + links("/late")).body.encode())
    site.page("/", links("/a"))
    for body, broken, incomplete in ((packed, 1, []), (packed[: len(packed) // 2], 0, ["unreadable_page"])):
        site.add("/a", Answer(200, body, {"Content-Encoding": encoding}))
        scanned = scan(site, crawl={"retry_count": 0, "render_mode": "never"})
        assert (len(scanned.broken), scanned.incomplete) == (broken, incomplete)


def test_what_browsers_forgive_is_a_whole_page(site, scan):
    def page(name):
        return html(links(f"/lost-{name}")).body.encode()

    answers = {
        "no-trailer": ("gzip", gzip.compress(page("no-trailer"))[:-8]),
        "padded": ("gzip", gzip.compress(page("padded")) + b"\n\n"),
        "two-members": ("gzip", gzip.compress(b"<!doctype html>") + gzip.compress(page("two-members"))),
        "raw": ("deflate", zlib.compress(page("raw"))[2:-4]),
        "unknown": ("none", page("unknown")),
    }
    site.page(
        "/", links(*(site.add(f"/{n}", Answer(200, b, {"Content-Encoding": e})) for n, (e, b) in answers.items()))
    )

    scanned = scan(site, crawl={"render_mode": "never"})

    assert (set(scanned.faults), scanned.incomplete) == ({site.url(f"/lost-{name}") for name in answers}, [])


@pytest.mark.parametrize("encoding", PACKERS)
@pytest.mark.parametrize("step", [1, 7, 5000, 10**9])
def test_any_chunks_give_the_same_bytes_in_bounded_pieces(encoding, step):
    content = text(3000, step).encode() + b" " * 5_000_000
    packed, decoder = PACKERS[encoding](content), _Decoder(encoding)

    pieces = [piece for start in range(0, len(packed), step) for piece in decoder.decode(packed[start : start + step])]

    assert (b"".join(pieces) == content, decoder.is_finished) == (True, True)
    assert max(map(len, pieces)) < 1_000_000
