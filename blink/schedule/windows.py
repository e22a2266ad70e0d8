"""Find the minutes that maintenance windows cover, a day at a time."""

from datetime import date, datetime, timedelta
from functools import lru_cache
from itertools import takewhile
from zoneinfo import ZoneInfo

from cronsim import CronSim

HORIZON = timedelta(days=2 * 366)  # windows that last longer count as endless


def covers(cron: str, local: datetime) -> bool:
    """Return whether a window covers the minute that a local clock shows."""
    return bool(_covered_from(cron, local) & 1)


def first_free(crons: list[str], zone: ZoneInfo, moment: datetime) -> datetime | None:
    """Return the first time from `moment` on that no window covers, or None if they have no end."""
    last = moment + HORIZON
    while moment < last:
        local, covered = moment.astimezone(zone), 0
        for cron in crons:
            covered |= _covered_from(cron, local)
        minutes = (~covered & (covered + 1)).bit_length() - 1  # up to the lowest bit that is not set
        if not minutes:
            return moment
        # A change of the clocks may end the window sooner.
        while minutes > 1 and (moment + timedelta(minutes=minutes)).astimezone(zone).utcoffset() != local.utcoffset():
            minutes //= 2
        moment += timedelta(minutes=minutes)
    return None


def _covered_from(cron: str, local: datetime) -> int:
    """Return a bit for each minute from `local` to midnight, lowest first, which is set if the window covers it."""
    if local.date() not in _days(cron, local.year):
        return 0
    return _minutes(cron) >> (60 * local.hour + local.minute)


@lru_cache(maxsize=1024)
def _minutes(cron: str) -> int:
    fields = CronSim(cron, datetime.min)
    return sum(1 << (60 * hour + minute) for hour in fields.hours for minute in fields.minutes)


@lru_cache(maxsize=1024)
def _days(cron: str, year: int) -> frozenset[date]:
    midnights = CronSim(" ".join(["0", "0", *cron.split()[2:]]), datetime(year - 1, 12, 31))
    return frozenset(midnight.date() for midnight in takewhile(lambda midnight: midnight.year == year, midnights))
