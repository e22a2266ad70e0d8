"""R's manuals as PDFs, on disk and in a crawl."""

import json
import re
import shutil
from pathlib import Path

from benchmarks.servers import anchors, nginx
from benchmarks.sites import SCAN
from benchmarks.timing import Bench, row, same_work

_MANUALS = Path("/usr/share/R/doc/manual")
_SHORT = ["R-FAQ", "R-admin", "R-data", "R-exts", "R-intro", "R-ints", "R-lang"]
# Each input, and one of about ten times its size.
_PAIRS = (
    (("236 pages", ["R-exts"]), ("A PDF of 2,415 pages", ["fullrefman"])),
    (("7 PDFs", _SHORT), ("70 PDFs of 100 pages", _SHORT * 10)),
)


def measure(bench: Bench) -> None:
    for pair in _PAIRS:
        less, more = (name for name, _ in pair)
        roots = [_copy(manuals, bench.scratch / re.sub(r"\W", "", name)) for name, manuals in pair]
        on_disk = bench.race(*(("blink", "files", root, "--no-external", "--format", "json") for root in roots))
        with nginx(bench.scratch, bench.scratch) as site:
            crawled = bench.race(*((*SCAN, f"{site.url}{root.name}/") for root in roots))
        for where, (small, large) in (("as files", on_disk), ("in a crawl", crawled)):
            for result, (_, manuals) in zip((small, large), pair, strict=True):
                # A page that a PDF lacks shows only once it has been read.
                broken = (link["url"] for link in json.loads(result.output)["links"] if link["verdict"] == "broken")
                found = sum(url.endswith("#page=9999") for url in broken)
                same_work(found == len(manuals), f"{found} of {len(manuals)} PDFs were read")
            row(f"{more}, {where}", large, less, small, f"{large.seconds / small.seconds:.1f} times as long")


def _copy(manuals: list[str], root: Path) -> Path:
    root.mkdir()
    for number, manual in enumerate(manuals):
        shutil.copyfile(_MANUALS / f"{manual}.pdf", root / f"{number}.pdf")
    (root / "index.html").write_text(anchors([f"{number}.pdf#page=9999" for number in range(len(manuals))]))
    return root
