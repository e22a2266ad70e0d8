"""`blink files`, on built sites and on Markdown."""

import json
import shutil
from functools import partial
from pathlib import Path

from benchmarks.growth import random_names
from benchmarks.servers import slow_web
from benchmarks.sites import DOCUMENTATION
from benchmarks.timing import LYCHEE, SALTED, Bench, Timed, compare, row, same_work, timed

_PLANTED = '<a href="planted-file.html">a</a> <a href="index.html#planted-anchor">b</a>'


def html(bench: Bench) -> None:
    sums = [Timed(0), Timed(0)]
    for name, original in DOCUMENTATION.items():
        root = shutil.copytree(original, bench.scratch / name, ignore_dangling_symlinks=True)
        (root / "planted.html").write_text(_PLANTED)
        flags = ("--offline", "--include-fragments", "--extensions", "html", "--no-progress", "--format", "json")
        results = bench.race(
            ("blink", "files", root, "--root", root, "--no-external", "--file_types", "html", "--format", "json"),
            (LYCHEE, root, "--root-dir", root, *flags),
        )
        same_work(
            all("planted-file" in r.output and "planted-anchor" in r.output for r in results), "a link was missed"
        )
        compare(f"{name} docs as files", results[0], "lychee", results[1])
        sums = [total + more for total, more in zip(sums, results, strict=True)]
    compare("The four, summed", sums[0], "lychee", sums[1])


def markdown(bench: Bench) -> None:
    """Each file has two external links; a quarter of them all are repeats."""
    files, root = 2000, bench.scratch / "notes"
    root.mkdir()
    with slow_web(50, 0.05) as url_of:
        for number in range(files):
            first, second = url_of(number), url_of(files + number // 2) + "-lost" * (number == 7)
            prose = "Some *plain* words about the weather, with `code` in them.\n\n" * 15
            local = f"[the next note]({(number + 1) % files}.md#sources)"
            (root / f"{number}.md").write_text(
                f"# Note\n\n{prose}## Sources\n\n[One]({first}), [two]({second}), {local}\n"
            )
        ours, lychee = bench.race(
            ("blink", "files", root, "--allow-address", "127.0.0.0/8", "--format", "json"),
            (LYCHEE, root, "--include-fragments", "--no-progress", "--format", "json"),
        )
        [eager] = bench.race(partial(timed, (SALTED, "-i", root, "--domain_delay", "0")))
        salted = timed((SALTED, "-i", root), 15 * ours.seconds)
    counts = json.loads(ours.output)["summary"]["broken"], json.loads(lychee.output)["errors"]
    same_work(counts == (1, 1), f"broken links found: {counts}")
    for peer, theirs in (("lychee", lychee), ("salted", salted), ("salted with `--domain_delay 0`", eager)):
        compare("2,000 Markdown files, 3,000 links on 50 hosts at 50 ms", ours, peer, theirs)


def suggestions(bench: Bench) -> None:
    less, more = (_with_slips(bench.scratch / str(count), count) for count in (400, 4000))
    small, large = bench.race(*(("blink", "files", root, "--format", "json") for root in (less, more)))
    suggested = sum(bool(link["suggestion"]) for link in json.loads(large.output)["links"])
    same_work(suggested > 7200, f"only {suggested} suggestions")
    ratio = f"{large.seconds / small.seconds:.1f} times as long"
    row("8,000 misspelt files and anchors, each with a suggestion", large, "800", small, ratio)


def _with_slips(root: Path, count: int) -> Path:
    """Write that many images and headings, and a link to each that lacks its last letter."""
    root.mkdir()
    names = random_names(count)
    for name in names:
        (root / f"{name}.png").touch()
    (root / "README.md").write_text("".join(f"## {n}\n\n[a](#{n[:-1]}) ![b]({n[:-1]}.png)\n\n" for n in names))
    return root
