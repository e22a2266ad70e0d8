"""Route Slack events to jobs. Each channel belongs to one job."""

from collections.abc import Iterable
from typing import NamedTuple

from blink.alerts.destinations import destinations_of
from blink.job.model import Job, SlackDestination


class ChannelRoute(NamedTuple):
    job: Job
    destination: SlackDestination


def channel_routes(jobs: Iterable[Job]) -> dict[str, list[ChannelRoute]]:
    """Map each channel to a route for each job that names it. More than one is a conflict."""
    routes: dict[str, list[ChannelRoute]] = {}
    for job in jobs:
        by_channel = {each.channel_id: each for each in reversed(slack_destinations(job)) if each.channel_id}
        for channel, destination in by_channel.items() if job.meta.enabled else ():
            routes.setdefault(channel, []).append(ChannelRoute(job, destination))
    return routes


def channel_conflicts(jobs: Iterable[Job]) -> list[str]:
    return [
        f"the jobs {' and '.join(route.job.meta.job_id for route in routes)} share the Slack channel {channel}. "
        "Give each job a channel of its own."
        for channel, routes in channel_routes(jobs).items()
        if len(routes) > 1
    ]


def slack_destinations(job: Job) -> list[SlackDestination]:
    return [each for each in destinations_of(job) if isinstance(each, SlackDestination)]
