"""The result of a relaunch check."""

from typing import NamedTuple

from blink.links.verdicts import Finding
from blink.model.runs import RunStats


class Landing(NamedTuple):
    """The verdict on one old address, and the redirect that it needs."""

    url: str
    finding: Finding
    line: int | None = None  # of the list
    target: str | None = None  # None if it needs no redirect, or none is known
    confidence: str = ""  # a `Confidence`, or `confirmed`
    evidence: str = ""


class RelaunchResult(NamedTuple):
    source: str  # the name of the list
    staging: str  # that was requested in place of the site, if any was
    landings: list[Landing]
    stats: RunStats
    seconds: float
