"""Probe URLs and print the results, for `blink health` and `blink scan --healthcheck`."""

import json
import sys
from dataclasses import replace

from blink.cli.scan_config import ScanConfig
from blink.cli.url_list import read_url_list
from blink.job.model import Job
from blink.links.redact import redact_json
from blink.links.urls import is_web, origin_of


def run_healthcheck(config: ScanConfig) -> int:
    from blink.runs.health import Probe, probe

    listed, interval = config.healthcheck_file, config.healthcheck_interval
    urls = read_url_list(listed) if listed else [config.job.target.base_url]
    rounds = 0

    def show(probes: list[Probe]) -> None:
        nonlocal rounds
        results = [probe.as_json() for probe in probes]
        overall = "pass" if all(probe.passed for probe in probes) else "fail"
        content = {"status": overall, "results": results} if listed else results[0]
        print(json.dumps(redact_json(content), indent=None if interval else 2), flush=True)
        rounds += 1

    try:
        return 0 if probe(_with_site(config.job, urls), urls, interval, show) else 1
    except KeyboardInterrupt:
        if not rounds:
            raise
        return 0  # the usual end of a watch in which nothing failed


def _with_site(job: Job, urls: list[str]) -> Job:
    """Give the job the site that gets the credentials: the start URL's, or else the only one that is listed."""
    if job.target.base_url:
        return job
    origins = {origin_of(url) for url in urls if is_web(url)}
    if len(origins) == 1:
        return replace(job, target=replace(job.target, base_url=f"{origins.pop()}/"))
    if job.crawl.browser.extra_http_headers or job.crawl.browser.storage_state_path:
        print("blink: the list names several sites, so none gets the credentials. Use host rules.", file=sys.stderr)
    return job
