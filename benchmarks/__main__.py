import argparse
import os
import platform
import tempfile
from pathlib import Path

from benchmarks import (
    daily,
    documents,
    footer,
    generators,
    growth,
    history,
    jobs,
    migration,
    moves,
    open_web,
    origins,
    pdfs,
    retests,
    service,
    sites,
    start_up,
)
from benchmarks.timing import Bench, peer_versions

CASES = {
    "daily": daily.measure,
    "open-web": open_web.measure,
    "sites": sites.documentation,
    "cdn": origins.cdn,
    "small-servers": origins.small_servers,
    "built-sites": generators.built_sites,
    "small-site": sites.small,
    "scripted-site": sites.scripted,
    "scale": sites.scale,
    "suggestions": growth.suggestions,
    "memory": growth.memory,
    "html-files": documents.html,
    "markdown-files": documents.markdown,
    "file-suggestions": documents.suggestions,
    "pdfs": pdfs.measure,
    "site-sources": generators.measure,
    "large-sources": generators.growth,
    "other-sources": generators.other_sources,
    "second-run": jobs.second_run,
    "matching": moves.matching,
    "moved-site": moves.moved_site,
    "listings": history.measure,
    "migration": migration.measure,
    "retests": retests.measure,
    "footer": footer.measure,
    "service": service.throughput,
    "service-load": service.load,
    "start-up": start_up.measure,
}

parser = argparse.ArgumentParser(prog="benchmarks/run")
parser.add_argument("names", nargs="*", metavar="NAME", help=f"of {', '.join(CASES)} (default: all)")
parser.add_argument("--runs", type=int, default=3, help="rounds to take the median of (default: 3)")
options = parser.parse_args()
if unknown := set(options.names) - CASES.keys():
    parser.error(f"no such benchmark: {', '.join(unknown)}")

print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}; {peer_versions()}\n")
print("| Work | blink | Compared with | Its figure | Ratio |\n| --- | --- | --- | --- | --- |")
for name in options.names or CASES:
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch).chmod(0o755)  # nginx's workers run as another user
        CASES[name](Bench(Path(scratch), options.runs))
