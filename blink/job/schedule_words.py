"""Read a schedule and a time zone as people write them, and put a schedule into words."""

import re
from contextlib import suppress
from functools import cache
from typing import NamedTuple
from zoneinfo import available_timezones

from blink.job.durations import parse_interval

DAYS = {
    "*": "day",
    "MON-FRI": "weekday",
    **{
        name[:3].upper(): name
        for name in ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
    },
}
_NUMBERED_DAYS = dict(zip("01234567", ("SUN", "MON", "TUE", "WED", "THU", "FRI", "SAT", "SUN"), strict=True))
_PERIODS = {"hourly": "1h", "daily": "24h", "weekly": "7d", "day": "24h", "hour": "1h", "week": "7d"}
_UNITS = (("week", 604_800), ("day", 86_400), ("hour", 3600), ("minute", 60), ("second", 1))
_COUNTED = re.compile(r"(\d{1,6}) ?(w|weeks?|days?|hours?|min|minutes?)")
_DAY_AND_TIME = re.compile(r"(?:([a-z]{3,}) )?(?:at )?(\d\d?)(?:[:.](\d\d))? ?(am|pm)?")


class TimeOfDay(NamedTuple):
    days: str  # a key of `DAYS`
    hour: int
    minute: int

    @property
    def cron(self) -> str:
        return f"{self.minute} {self.hour} * * {self.days}"


def time_of_day(expression: str) -> TimeOfDay | None:
    """Return the days and the time of cron fields that name one time, on one day of the week or on each."""
    found = re.fullmatch(r"(\d\d?) (\d\d?) \* \* (\S+)", expression.upper())
    days = found and re.sub(r"\d", lambda digit: _NUMBERED_DAYS.get(digit[0], ""), found[3])
    return TimeOfDay(days, int(found[2]), int(found[1])) if found and days and days in DAYS else None


def expression_from(typed: str) -> str:
    """Turn words such as "weekly" or "Monday 7:00" into an interval or cron fields. Other text stays as it is."""
    words = " ".join(typed.lower().replace(",", " ").split()).removeprefix("every ").removeprefix("each ")
    if found := _COUNTED.fullmatch(words):
        return f"{7 * int(found[1])}d" if found[2][0] == "w" else f"{int(found[1])}{found[2][0]}"
    if (found := _DAY_AND_TIME.fullmatch(words)) and any(found.group(1, 3, 4)):
        name = (found[1] or "day").replace("daily", "day").replace("night", "day").removesuffix("s")
        days = next((key for key, day in DAYS.items() if name in (day.lower(), key.lower())), None)
        hour = int(found[2]) % 12 + 12 * (found[4] == "pm") if found[4] else int(found[2])
        return TimeOfDay(days, hour, int(found[3] or 0)).cron if days else typed.strip()
    return _PERIODS.get(words, typed.strip())


def in_words(expression: str) -> str:
    """Return a schedule such as "every Monday at 7:00", or the expression itself if it has no plain form."""
    if at := time_of_day(expression):
        return f"every {DAYS[at.days]} at {at.hour}:{at.minute:02}"
    with suppress(ValueError):
        seconds = parse_interval(expression)
        unit, count = next((unit, seconds // size) for unit, size in _UNITS if not seconds % size)
        return f"every {unit}" if count == 1 else f"every {count} {unit}s"
    return expression


@cache
def time_zones() -> list[str]:
    return sorted(name for name in available_timezones() if "/" in name or name == "UTC")


def time_zone_from(typed: str) -> str:
    """Return the zone that a name means in any letter case, or by its city alone. Other text stays as it is."""
    wanted = "_".join(typed.lower().split())
    exact = (zone for zone in time_zones() if zone.lower() == wanted)
    by_city = [zone for zone in time_zones() if zone.lower().endswith(f"/{wanted}")]
    return next(exact, None) or (by_city[0] if len(by_city) == 1 else typed.strip())
