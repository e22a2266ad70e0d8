"""What is valid in a job, but may not do what its writer meant."""

import re
from collections.abc import Iterator
from pathlib import Path

from ada_url import URL

from blink.job.defaults import Settings
from blink.job.model import Job


def notes_on(job: Job, written: Settings) -> Iterator[str]:
    """`written` is the job's own file, without defaults."""
    for key in _inert_keys(written):
        yield f"{key}: is accepted, but does nothing."
    for name, task in (("crawl", job.schedule.crawl), ("link_check", job.schedule.link_check)):
        if task.mode == "cron" and re.search(r"(?<![/#])\d", task.expression.split()[4]):
            yield f"schedule.{name}.expression: weekday 0 is Sunday and 1 is Monday. A name such as MON is clearer."
    domains = [domain.lower() for domain in job.target.allowed_domains]
    for host in dict.fromkeys(URL(url).host for url in job.target.start_urls or [job.target.base_url]):
        below = job.target.follow_subdomains and host.endswith(tuple(f".{domain}" for domain in domains))
        if host not in domains and not below:
            yield f"target.allowed_domains: does not hold {host}, where the crawl starts."
    if job.traffic.file and not Path(job.traffic.file).is_file():
        yield f"traffic.file: there is no file {job.traffic.file}."
    notifications = job.notifications
    if notifications.enabled and not any(destination.enabled for destination in notifications.destinations):
        yield "notifications.destinations: none is enabled, so no alert is sent."


def _inert_keys(written: Settings) -> Iterator[str]:
    link_check = written.get("link_check", {})
    if "consecutive_failures_before_alert" in link_check:
        yield "link_check.consecutive_failures_before_alert"
    if "source" in link_check.get("target_url_policy", {}):
        yield "link_check.target_url_policy.source"
    for index, destination in enumerate(written.get("notifications", {}).get("destinations", [])):
        if "capabilities" in destination:
            yield f"notifications.destinations[{index}].capabilities"
    if "features" in written:
        yield "features"
