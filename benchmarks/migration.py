"""Opening a large database of the first release, which migrates it."""

from pathlib import Path

from benchmarks.large_job import LargeSite, large_job, postgres_url
from benchmarks.timing import Bench, Timed, row, same_work, timed
from blink.job import paths
from blink.job.model import Job
from tests.support.old_schemas import copy_to_schema


def _migrate(job: Job, *options: object) -> Timed:
    result = timed(("blink", "check", "show", job.path, "--only-failed", "--limit", 1, *options))
    same_work("not_found" in result.output, "the migration left no broken link in the state")
    return result


def _on_each_database(root: Path, site: LargeSite) -> dict[str, Timed]:
    job, old = large_job(root, site), root / "first.sqlite3"
    copy_to_schema(1, [paths.db_path(job)], f"sqlite:///{old}")
    with postgres_url() as url:
        copy_to_schema(1, [old], url)
        on_postgres = _migrate(job)
    return {"SQLite": _migrate(job, "--db", old), "PostgreSQL": on_postgres}


def measure(bench: Bench) -> None:
    sites = LargeSite(pages=1000, runs=20), LargeSite(pages=10_000, runs=20)
    small, large = (_on_each_database(bench.scratch / str(site.pages), site) for site in sites)
    for database in large:
        work = f"{database}: migrating {sites[1].runs} runs of {sites[1].links:,} links from the first release"
        ratio = f"{large[database].seconds / small[database].seconds:.1f} times as long"
        row(work, large[database], f"{sites[0].links:,} links", small[database], ratio)
