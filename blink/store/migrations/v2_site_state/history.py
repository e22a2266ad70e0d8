"""Read a job's runs from the tables of schema 1. Times are milliseconds since 1970."""

import json
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple

import sqlalchemy as sa

ROWS_AT_ONCE = 5000
_CHECKS = 10  # the verdicts of earlier ones have been replaced since


class Outcome(NamedTuple):
    """The columns that `verdicts` and `site_links` share."""

    internal: bool
    verdict: str
    reason: str | None
    message: str
    http_status: int | None = None
    warned: bool = False
    evidence: str | None = None
    screenshot: str | None = None
    category: str | None = None
    decision: str = "ignored"
    decision_reason: str = ""
    ignore_rule: int | None = None
    failing_since: int | None = None
    stage: str = "rule"

    @property
    def final_url(self) -> str | None:
        return json.loads(self.evidence)[0] if self.evidence else None


class Page(NamedTuple):
    """A row of `site_pages`. A row of `pages` lacks the last two columns."""

    depth: int
    stylesheet: bool
    loaded: bool
    http_status: int | None
    reason: str | None
    message: str
    link_set: int | None
    places: int | None
    read_at: int | None = None
    unread_since: int | None = None


class Run(NamedTuple):
    """A crawl, a link check, or a crawl with its own check."""

    crawl: int | None
    check: int | None
    started_at: int
    ended_at: int
    gaps: frozenset[str]  # the reasons why it is incomplete


class History:
    """The stored runs of one job."""

    def __init__(self, connection: sa.Connection, job_id: int) -> None:
        self._connection, self._job_id = connection, job_id
        self.urls: dict[int, str] = dict(self._select("urls", "id", "url"))
        self.link_sets: dict[int | None, list[int]] = defaultdict(list)
        for link_set, link in self._select("link_set_urls", "link_set", "url_id"):
            self.link_sets[link_set].append(link)

    def runs(self) -> list[Run]:
        """Return the runs that count, in the order in which they ended."""
        crawls, checks = {}, []
        names = ("kind", "number", "crawl", "status", "started_at", "finished_at", "heartbeat_at", "tally")
        for kind, number, crawl, status, start, end, heartbeat, tally in sorted(self._select("runs", *names))[::-1]:
            gaps = {code for code, _ in (json.loads(tally) if isinstance(tally, str) else tally)["gaps"]}
            gaps |= set() if status == "finished" else {"interrupted"}
            run = Run(crawl, number if kind == "check" else None, start, end or heartbeat, frozenset(gaps))
            if status != "failed" and run.check:
                checks.append(run)
            elif status != "failed":
                crawls[run.crawl] = run
        own = {run.crawl: run for run in checks if run.crawl in crawls and run.started_at < crawls[run.crawl].ended_at}
        alone = [run._replace(crawl=None) for run in checks if own.get(run.crawl) is not run][:_CHECKS]
        both = [run._replace(check=own[number].check) if number in own else run for number, run in crawls.items()]
        return sorted((*both, *alone), key=lambda run: run.ended_at)

    def outcomes(self, run: Run) -> dict[int, Outcome]:
        kind, number = ("crawl", run.crawl) if run.crawl else ("check", run.check)
        rows = self._select("verdicts", "url_id", *Outcome._fields, run=number, kind=kind)
        outcome_of = cache(Outcome._make)  # most links share theirs
        return {row[0]: outcome_of(row[1:]) for row in rows}

    def pages(self, crawl: int) -> dict[int, Page]:
        return {row[0]: Page(*row[1:]) for row in self._select("pages", "url_id", *Page._fields[:-2], run=crawl)}

    def _select(self, table: str, *names: str, run: int | None = None, **equal: str) -> Iterator[Any]:
        conditions = [sa.column(name) == value for name, value in {"job_id": self._job_id, **equal}.items()]
        if run:
            conditions += [sa.column("last_run") >= run, sa.column("first_run") <= run]
        query: sa.Executable = sa.select(*map(sa.column, names)).select_from(sa.table(table)).where(*conditions)
        return (tuple(row) for rows in self._connection.execute(query).partitions(ROWS_AT_ONCE) for row in rows)
