"""The days that a report covers."""

from datetime import date, datetime, time, timedelta
from typing import NamedTuple
from zoneinfo import ZoneInfo

from blink.errors import Refusal
from blink.job.model import Job
from blink.util.clock import now

MAX_DAYS = 366
LAST_MONTH, DEFAULT = "last-month", "last-30-days"
ROLLING = {
    DEFAULT: "Last 30 days",
    "this-month": "This month",
    LAST_MONTH: "Last month",
    "last-90-days": "Last 90 days",
}
_DAY, _EARLIEST = timedelta(days=1), date(2000, 1, 1)


class Period(NamedTuple):
    """Whole days in the job's time zone. The last is included."""

    first: date
    last: date
    zone: ZoneInfo

    @property
    def days(self) -> list[date]:
        return [self.first + number * _DAY for number in range((self.last - self.first).days + 1)]

    @property
    def start(self) -> datetime:
        return self.end_of(self.first - _DAY)

    @property
    def end(self) -> datetime:
        return self.end_of(self.last)

    @property
    def name(self) -> str:
        """The name that `period_named` takes."""
        return f"{self.first}..{self.last}"

    @property
    def title(self) -> str:
        if self.first == self.last:
            return day_in_words(self.first)
        if self.first == self.last.replace(day=1) and (self.last + _DAY).day == 1:
            return f"{self.first:%B %Y}"
        return f"{day_in_words(self.first)} to {day_in_words(self.last)}"

    def end_of(self, day: date) -> datetime:
        return datetime.combine(day + _DAY, time(), self.zone)

    def day_of(self, moment: datetime) -> date:
        return moment.astimezone(self.zone).date()

    def holds(self, moment: datetime | None) -> bool:
        return moment is not None and self.first <= self.day_of(moment) <= self.last


def day_in_words(day: date) -> str:
    return f"{day.day} {day:%B %Y}"


def period_named(job: Job, name: str) -> Period:
    """Return one of the `ROLLING` periods as of today, or the days `FIRST..LAST`, up to today."""
    zone = ZoneInfo(job.schedule.timezone)
    today = now().astimezone(zone).date()
    if name == LAST_MONTH:
        last = today.replace(day=1) - _DAY
        return Period(last.replace(day=1), last, zone)
    if name in ROLLING:
        first = today.replace(day=1) if name == "this-month" else today - (int(name.split("-")[1]) - 1) * _DAY
        return Period(first, today, zone)
    try:
        first, last = map(date.fromisoformat, name.split(".."))
    except ValueError:
        raise Refusal(400, "invalid_period", "Give the first and the last day, such as 2030-01-31.") from None
    if not _EARLIEST <= first <= min(last, today):
        raise Refusal(400, "invalid_period", "The first day must be in this century, and not after the last or today.")
    if (min(last, today) - first).days >= MAX_DAYS:
        raise Refusal(400, "invalid_period", "A report covers a year at most.")
    return Period(first, min(last, today), zone)
