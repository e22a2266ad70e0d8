"""A job's analytics export."""

from blink.job.model import Job
from blink.reports.traffic import Traffic, read_traffic


def traffic_of(job: Job) -> Traffic:
    return read_traffic(job.traffic.file, job.target.base_url) if job.traffic.file else Traffic()
