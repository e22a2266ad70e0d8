"""The JSON API."""

import asyncio
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from blink.errors import Refusal
from blink.job.model import Job
from blink.links.verdicts import FAILING, Verdict
from blink.model.runs import KINDS_BY_TASK_TYPE, RunKind
from blink.reports.from_store import shown_url
from blink.store.history.runs import StoredRun, run_history
from blink.store.history.texts import page_text
from blink.store.queries.link_results import LinkResult, results_by_number
from blink.store.queries.link_search import LEFT_OUT, NO_STATUS, LinkFilter, LinkGroup, link_groups, matching_links
from blink.store.queries.snapshots import RunSnapshot, Snapshot, latest_results
from blink.store.queries.sources import MAX_LISTED_PAGES, linking_pages
from blink.store.server.users import Role
from blink.store.upkeep.whole_job import job_totals
from blink.web.context import RequestContext
from blink.web.params import failed_pages, requested_filter, requested_run
from blink.web.routes.job import newest_first
from blink.web.routes.links import compared_crawls
from blink.web.routes.pages import MAX_CHARACTERS
from blink.web.routing import JSON, Access, Response, Routes, as_json, to_json
from blink.web.snapshot import Results
from blink.web.summary import summaries_of
from blink.web.tree_json import tree_json

routes = Routes()

_RUNS = "/api/results/jobs/<job_id>/runs"
_MAX_RUNS, _MAX_LINKS, _MAX_FAILED_PAGES = 100, 2000, 200


def _job(job: Job) -> dict[str, Any]:
    return {"job_id": job.meta.job_id, "name": job.meta.name, "enabled": job.meta.enabled, "job_file": str(job.path)}


def _run(run: StoredRun) -> dict[str, Any]:
    stats, counts = run.stats, run.counts
    about = {"run_id": run.number, "started_at": run.started_at, "finished_at": run.finished_at}
    about |= {"status": run.status, "complete": run.complete, "error": run.error, "verdicts": counts.verdicts}
    about["has_results"] = run.has_results
    if run.kind is RunKind.CRAWL:
        return about | {
            "pages_visited": stats.pages,
            "pages_failed": stats.pages_failed,
            "links_discovered": stats.links,
        }
    return about | {
        "based_on_crawl_run_id": run.crawl,
        "checked_total": counts.checked if run.finished_at else stats.checked,
        "passed_total": counts.passed,
        "failed_total": counts.failed + counts.errored,
        "errored_total": counts.errored,
        "ignored_total": counts.ignored,
    }


def _task_type(ctx: RequestContext, *others: str) -> str:
    task_type = ctx.query.get("task_type", others[0] if others else "crawl")
    if task_type not in (*KINDS_BY_TASK_TYPE, *others):
        raise Refusal(400, "invalid_task_type")
    return task_type


@routes.get("/api/schedule", Access.SIGNED_IN)
async def schedule(ctx: RequestContext) -> Response:
    """List the `tasks`, also as `crawl_tasks` and `link_check_tasks`, with `scheduler_running` and `scheduler`.

    Global admins also get `invalid_jobs` and `nodes`.
    """
    status = await ctx.server.scheduler.status()
    jobs = None if ctx.viewer.is_admin else await asyncio.to_thread(ctx.visible_jobs)
    return as_json(status.as_json(None if jobs is None else {job.meta.job_id for job in jobs}))


@routes.get("/api/results/jobs", Access.SIGNED_IN)
def job_list(ctx: RequestContext) -> Response:
    """List the `jobs`, each with `state`, `site_status`, `broken_links` and its latest crawl.

    `task_rows` has the latest run of each type.
    """
    jobs, rows = [], []
    for summary in summaries_of(ctx.server, ctx.visible_jobs(), 3):
        crawl, check = (_run(runs[0]) if runs else None for runs in (summary.crawls, summary.checks))
        job = _job(summary.job)
        jobs.append(
            job
            | {
                "latest_run": crawl,
                "state": summary.state.label,
                "site_status": summary.status,
                "broken_links": summary.broken,
            }
        )
        rows += [
            job | {"task_type": name, "latest_run": run}
            for name, run in zip(KINDS_BY_TASK_TYPE, (crawl, check), strict=True)
        ]
    return as_json({"jobs": jobs, "task_rows": rows})


@routes.get(_RUNS, Role.WATCHER)
def run_list(ctx: RequestContext) -> Response:
    """List the `runs`, newest first. Here `task_type` is `all` by default.

    Each has `run_id`, `started_at`, `finished_at`, `status`, `complete`, `error` and `verdicts`. A crawl adds
    `pages_visited`, `pages_failed` and `links_discovered`. A check adds `based_on_crawl_run_id`, `checked_total`,
    `passed_total`, `failed_total`, `errored_total` (the failures with no HTTP status) and `ignored_total`.
    """
    task_type = _task_type(ctx, "all")
    with ctx.read() as db:
        kinds = [
            run_history(db, KINDS_BY_TASK_TYPE[name], _MAX_RUNS + 1) if task_type in (name, "all") else []
            for name in KINDS_BY_TASK_TYPE
        ]
    runs = [
        _run(run) | ({"task_type": run.kind.task_type} if task_type == "all" else {})
        for run in newest_first(*(some[:_MAX_RUNS] for some in kinds))
    ]
    cut = max(map(len, kinds)) > _MAX_RUNS
    return as_json({"job": _job(ctx.job), "task_type": task_type, "runs": runs, "truncated": cut})


def _by_category(groups: list[LinkGroup]) -> dict[str, int]:
    totals: Counter[str] = Counter()
    for group in groups:
        totals[group.category] += group.links
    return totals


def link_json(job: Job, result: LinkResult, pages: Sequence[str]) -> dict[str, Any]:
    outcome, finding = result.outcome, result.outcome.finding
    return {
        "target_url": shown_url(job, result.url),
        "verdict": finding.verdict,
        "reason": finding.reason,
        "status_code": finding.http_status,
        "error_category": outcome.category,
        "error_message": finding.message,
        "decision_state": outcome.decision,
        "decision_reason": outcome.decision_reason,
        "suggestion": finding.suggestion,
        "checked_at": result.checked_at,
        "source_count": len(pages),
        "source_pages": pages[:MAX_LISTED_PAGES],
    }


def _link_lists(job: Job, snapshot: Snapshot, wanted: LinkFilter) -> dict[str, Any]:
    """List the failed and the ignored links. Broken ones are fetched first, so that a truncated list keeps them."""
    numbers: list[int] = []
    for verdict in (*FAILING, Verdict.SKIPPED):
        of_verdict = wanted._replace(verdicts=(verdict,), by_rule=verdict is Verdict.SKIPPED)
        numbers += matching_links(snapshot, of_verdict, "found", limit=_MAX_LINKS + 1 - len(numbers))
    results = results_by_number(snapshot, numbers[:_MAX_LINKS]).values()
    pages = linking_pages(snapshot, [result.url for result in results])
    links = [link_json(job, result, pages[result.url]) for result in results]
    links.sort(key=lambda link: link["checked_at"], reverse=True)
    return {
        "failed_links": [link for link in links if link["verdict"] in FAILING],
        "ignored_links": [link for link in links if link["verdict"] not in FAILING],
        "links_truncated": len(numbers) > _MAX_LINKS,
    }


@contextmanager
def _requested(ctx: RequestContext, run_id: int) -> Iterator[tuple[StoredRun, Results]]:
    """Yield a run with its results. Those of the latest crawl are the site's current state."""
    with ctx.read() as db:
        run = requested_run(ctx, db, run_id)
        yield run, Results(ctx.job, latest_results(db, run) if run.kind is RunKind.CRAWL else RunSnapshot(db, run))


@routes.get(f"{_RUNS}/<int:run_id>", Role.WATCHER)
def run_detail(ctx: RequestContext, run_id: int) -> Response:
    """Give a run in detail: `job`, `run`, `job_totals`, `filters`, and the unfiltered `failed_overview`.

    The latest crawl gives the site's state, and an earlier one its last complete check. `link_check_run_id` overrides
    the id in the path. Each of `failed_links` and `ignored_links` has `target_url`, `verdict`, `reason`,
    `status_code`, `error_category`, `error_message`, `decision_state`, `decision_reason`, `suggestion`, `checked_at`,
    `source_count` and its first `source_pages`. `failed_pages` lists the pages that did not load. A list that is cut
    sets `links_truncated` or `failed_pages_truncated`.
    """
    _task_type(ctx)
    wanted = requested_filter(ctx)
    with _requested(ctx, run_id) as (run, results):
        crawl, failures = results.crawl or run, results.failure_groups
        ignored = link_groups(results.snapshot, LEFT_OUT)
        compared = {each.crawl_number: _by_category(each.failure_groups) for each in compared_crawls(results)}
        pages = failed_pages(Results(ctx.job, RunSnapshot(results.db, crawl)), wanted.status)
        links, totals = _link_lists(ctx.job, results.snapshot, wanted), job_totals(results.db)
    statuses = {group.status for group in (*failures, *ignored)} | {
        str(page.http_status or NO_STATUS) for page in pages
    }
    check = {"link_check_run_id": run.number if run.kind is RunKind.CHECK else None, "based_on_crawl_run_id": run.crawl}
    return as_json(
        {
            "job": _job(ctx.job),
            "run": _run(crawl) | {"task_type": run.kind.task_type} | check,
            "job_totals": {"pages_total": totals.pages, "external_links_total": totals.external_links},
            "failed_overview": {
                "failed_total": sum(group.links for group in failures),
                "ignored_total": sum(group.links for group in ignored),
                "by_category": _by_category(failures),
                "comparison_run_ids": list(compared),
                "per_run_category_counts": compared,
            },
            "filters": {
                "include_status": wanted.status.include or sorted(statuses),
                "include_category": wanted.category.include or sorted(_by_category(failures + ignored)),
                "exclude_status": wanted.status.exclude,
                "exclude_category": wanted.category.exclude,
            },
            **links,
            "failed_pages": [
                {
                    "url": url,
                    "depth": depth,
                    "status_code": status,
                    "error_message": why,
                    "created_at": crawl.started_at,
                }
                for _, url, depth, status, _, _, why, *_ in pages[:_MAX_FAILED_PAGES]
            ],
            "failed_pages_truncated": len(pages) > _MAX_FAILED_PAGES,
        }
    )


@routes.get(f"{_RUNS}/<int:run_id>/structure", Role.WATCHER)
def structure(ctx: RequestContext, run_id: int) -> Response:
    """Give the site's paths as a tree under `nodes`.

    Each node sums `external_count`, `failed_count` and `ignored_count` over its subtree, and counts its distinct
    `broken_links`. `external_mode=failed` or `ignored` adds those links under their pages.
    """
    mode = ctx.query.get("external_mode", "") if ctx.query.get("external_mode") in ("failed", "ignored") else "none"
    with _requested(ctx, run_id) as (run, results):
        name = structure, run.kind, run.number, mode, ctx.base_path, ctx.job.target.base_url
        return Response(results.cached(name, lambda: to_json(_structure(ctx, run, results, mode))), JSON)


def _structure(ctx: RequestContext, run: StoredRun, results: Results, mode: str) -> dict[str, Any]:
    check = run.number if run.kind is RunKind.CHECK else None
    job_id, task_type = ctx.job.meta.job_id, run.kind.task_type
    text_url = ctx.url(f"/api/results/jobs/{job_id}/runs/{run.number}/page-main-text")
    about = {"job_id": job_id, "run_id": run.crawl, "task_type": task_type, "selected_link_check_run_id": check}
    about |= {"metric": "external_count", "external_mode": mode}
    content_api = {"href": text_url, "task_type": task_type, "link_check_run_id": check}
    return about | tree_json(ctx, results, mode) | {"page_content_api": content_api}


@routes.get(f"{_RUNS}/<int:run_id>/page-main-text", Role.WATCHER)
def main_text(ctx: RequestContext, run_id: int) -> Response:
    """Give the `main_text` of the page at `url`, or null."""
    if not (url := ctx.query.get("url", "").strip()):
        raise Refusal(400, "missing_url")
    with ctx.read() as db:
        text = page_text(db, requested_run(ctx, db, run_id).crawl, url, ctx.job.content.main_text_extractor)
    cut = len(text or "") > MAX_CHARACTERS
    return as_json({"url": url, "main_text": text and text[:MAX_CHARACTERS], "truncated": cut})
