"""Commands that should feel instant."""

import sys
from pathlib import Path

from benchmarks.timing import Bench, row

CHECKOUT = Path(__file__).parents[1]


def measure(bench: Bench) -> None:
    commands = {
        "`blink --help`": ("--help",),
        "`blink jobs validate`": ("jobs", "validate", next((CHECKOUT / "jobs").glob("[!_]*.job.json"))),
        "`blink files --no-external README.md`": ("files", "--no-external", CHECKOUT / "README.md"),
    }
    bench.runs *= 5
    bare, *results = bench.race((sys.executable, "-c", "pass"), *(("blink", *words) for words in commands.values()))
    for work, result in zip(commands, results, strict=True):
        ratio = f"{result.seconds / bare.seconds:.1f} times as long"
        row(work, f"{result.seconds:.3f} s", "`python -c pass`", f"{bare.seconds:.3f} s", ratio)
