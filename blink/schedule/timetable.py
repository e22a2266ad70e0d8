"""When a task is due. All times are in UTC."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from zoneinfo import ZoneInfo

from cronsim import CronSim

from blink.job.durations import parse_interval
from blink.job.model import Job, MaintenanceWindow, Schedule, Task
from blink.model.runs import RunKind
from blink.schedule.windows import HORIZON, covers, first_free

_MAX_WINDOWS_IN_A_ROW = 750  # that each drop a run; a daily one reaches the horizon first
_INSTANT = timedelta(microseconds=1)
_MAX_WAIT_SECONDS = 100 * 365 * 86400  # keeps sums of waits within the calendar


def span(seconds: float) -> timedelta:
    return timedelta(seconds=min(seconds, _MAX_WAIT_SECONDS))


@dataclass(frozen=True)
class Timetable:
    """Computes when one task of a job is due."""

    schedule: Schedule
    task: Task

    @property
    def plan(self) -> str:
        """A fingerprint of the settings that decide the times."""
        task = self.task
        windows = self._windows if task.mode == "interval" else []  # such a task waits for their end
        times = (task.mode, task.expression, self.schedule.timezone, task.phase_offset_seconds, task.jitter_seconds)
        return " ".join(map(str, (*times, *windows)))

    def first_due(self, start: datetime, last_end: datetime | None, missed: datetime | None) -> datetime | None:
        """Return the first due time after the scheduler starts. `missed` is the time that was next when it last ran."""
        earliest = start + span(self.task.startup_delay_seconds + self.task.phase_offset_seconds)
        if self.task.mode == "interval":
            return max(earliest, last_end + self._interval) if last_end else earliest
        due = missed or self._next_by_cron(start)
        return due and max(earliest, due)

    def next_due(self, due: datetime, now: datetime) -> datetime | None:
        """Return the due time after `due`. Times that have been missed since then are skipped."""
        if self.task.mode == "cron":
            return self._next_by_cron(now)
        following = due + self._interval * (max(now - due, timedelta()) // self._interval + 1)
        # A daily task that falls in a daily window would never run.
        return (self.window_at(now) and self.end_of_windows(following)) or following

    def first_outside_windows(self, due: datetime, jitter: timedelta) -> datetime | None:
        """Return when a task that is due then will really start: a maintenance window drops the runs within it."""
        start = due + jitter
        if not self.window_at(start):
            return start
        following = self.next_due(due, start)
        if self.task.mode == "interval":
            return following and self.end_of_windows(following)
        return following and _first_tick_outside_windows(self, following)

    def window_at(self, moment: datetime) -> MaintenanceWindow | None:
        local = moment.astimezone(ZoneInfo(self.schedule.timezone))
        return next((window for window in self.schedule.maintenance_windows if covers(window.cron, local)), None)

    def end_of_windows(self, moment: datetime) -> datetime | None:
        """Return the first time from `moment` on that is in no window, or None if the windows have no end."""
        return first_free(self._windows, ZoneInfo(self.schedule.timezone), moment)

    @property
    def _windows(self) -> list[str]:
        return [window.cron for window in self.schedule.maintenance_windows]

    @property
    def _interval(self) -> timedelta:
        return span(parse_interval(self.task.expression))

    def _next_by_cron(self, after: datetime) -> datetime | None:
        phase = span(self.task.phase_offset_seconds)
        ticks = CronSim(self.task.expression, (after - phase).astimezone(ZoneInfo(self.schedule.timezone)))
        return next((due for tick in ticks if (due := tick.astimezone(UTC) + phase) > after), None)


@lru_cache(maxsize=1024)  # each load of a page asks again
def _first_tick_outside_windows(timetable: Timetable, first: datetime) -> datetime | None:
    tick: datetime | None = first
    for _ in range(_MAX_WINDOWS_IN_A_ROW):
        if tick is None or tick > first + HORIZON or (end := timetable.end_of_windows(tick)) is None:
            break
        if end == tick:
            return tick
        tick = timetable.next_due(tick, end.replace(second=0, microsecond=0) - _INSTANT)
    return None


def timetable_of(job: Job, kind: RunKind) -> Timetable:
    return Timetable(job.schedule, job.schedule.crawl if kind is RunKind.CRAWL else job.schedule.link_check)


def is_scheduled(job: Job, kind: RunKind) -> bool:
    wanted = kind is RunKind.CRAWL or job.link_check.enabled
    return job.meta.enabled and wanted and timetable_of(job, kind).task.enabled
