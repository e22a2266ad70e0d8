from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from cronsim import CronSim
from hypothesis import given, settings
from hypothesis import strategies as st

from blink.job.load import job_from
from blink.model.runs import RunKind
from blink.schedule.timetable import timetable_of


def at(text):
    return datetime.fromisoformat(text).replace(tzinfo=UTC)


def timetable(expression, timezone="UTC", window=None, **task):
    crawl = {"mode": "cron" if "*" in expression else "interval", "expression": expression, **task}
    windows = [{"name": "backup", "cron": window}] if window else []
    schedule = {"timezone": timezone, "crawl": crawl, "maintenance_windows": windows}
    return timetable_of(job_from({"schedule": schedule}), RunKind.CRAWL)


def ticks(table, start, count):
    moment = at(start)
    return [f"{(moment := table.next_due(moment, moment)):%d %H:%M}" for _ in range(count)]


def test_a_time_that_spring_skips_runs_once_after_the_change():
    assert ticks(timetable("30 2 * * *", "Europe/Berlin"), "2027-03-27", 3) == ["27 01:30", "28 01:00", "29 00:30"]


def test_a_time_that_autumn_repeats_runs_once():
    assert ticks(timetable("30 2 * * *", "Europe/Berlin"), "2027-10-30", 3) == ["30 00:30", "31 00:30", "01 01:30"]


def test_an_hourly_task_runs_in_both_repeated_hours():
    assert ticks(timetable("0 * * * *", "Europe/Berlin"), "2027-10-30T23:30", 3) == ["31 00:00", "31 01:00", "31 02:00"]


def test_a_phase_shifts_every_cron_tick():
    assert ticks(timetable("0 3 * * *", phase_offset_seconds=600), "2027-01-01T03:05", 2) == ["01 03:10", "02 03:10"]


@pytest.mark.parametrize(
    ("last_end", "due"),
    [(None, "12:02"), ("2027-01-01T10:00", "16:00"), ("2026-01-01T10:00", "12:02")],
)
def test_an_interval_starts_from_the_last_end_or_the_delay(last_end, due):
    table = timetable("6h", startup_delay_seconds=60, phase_offset_seconds=60)

    assert table.first_due(at("2027-01-01T12:00"), last_end and at(last_end), None) == at(f"2027-01-01T{due}")


def test_a_cron_tick_that_was_missed_is_made_up_for():
    table, start = timetable("0 3 * * *", startup_delay_seconds=60), at("2027-01-05T12:00")

    assert table.first_due(start, None, missed=at("2027-01-02T03:00")) == at("2027-01-05T12:01")
    assert table.first_due(start, None, missed=None) == at("2027-01-06T03:00")


def test_missed_intervals_merge():
    assert timetable("1h").next_due(at("2027-01-01T00:00"), at("2027-01-01T05:30")) == at("2027-01-01T06:00")


@pytest.mark.parametrize(("time", "inside"), [("00:59:59", 0), ("01:00:00", 1), ("02:59:59", 1), ("03:00:00", 0)])
def test_a_window_covers_the_minutes_that_it_matches_in_its_zone(time, inside):
    assert bool(timetable("1h", "Europe/Berlin", "* 2-3 * * *").window_at(at(f"2027-01-01T{time}"))) == inside


def test_a_daily_task_gets_out_of_a_daily_window():
    assert ticks(timetable("24h", window="* 2-3 * * *"), "2027-01-01T02:30", 2) == ["02 04:00", "03 04:00"]


def test_the_longest_waits_stay_within_the_calendar():
    table = timetable("999999999d", startup_delay_seconds=10**30)

    assert table.first_due(at("2027-01-01"), at("2027-01-01"), None).year > 2100


@settings(derandomize=True, deadline=None)
@given(
    st.sampled_from(["30 2 * * *", "*/20 * * * *", "0 1-3 * * SUN", "45m"]),
    st.sampled_from(["Europe/Berlin", "Australia/Lord_Howe", "America/Santiago"]),
    st.sampled_from(["2027-03-28", "2027-10-31", "2027-04-03", "2027-10-02"]),
    st.integers(0, 86400),
)
def test_the_next_tick_is_always_ahead(expression, zone, day, seconds):
    now = at(day) + timedelta(seconds=seconds)

    assert now < timetable(expression, zone).next_due(now, now) <= now + timedelta(days=8)


@pytest.mark.parametrize(
    ("expression", "window", "start"),
    [
        ("1h", "* * 1-20 1 *", "2027-01-21T00:00"),
        ("* * * * *", "* * 1-20 1 *", "2027-01-21T00:00"),
        ("0 3 * * *", "* * * 1-11 *", "2027-12-01T03:00"),
        ("0 3 * * *", "* 2-3 * * MON-FRI", "2027-01-09T03:00"),
        ("0 3 * * *", "* 2-3 * * *", None),
        ("*/2 * * * *", "*/2 * * * *", None),
        ("1h", "* * * * *", None),
        ("0 3 * * *", "* * * * *", None),
    ],
)
def test_the_next_start_is_the_first_that_no_window_drops(expression, window, start):
    table = timetable(expression, window=window)

    assert table.first_outside_windows(at("2027-01-04T03:00"), timedelta()) == (start and at(start))


def test_a_task_that_waits_for_the_end_of_a_window_is_planned_again_without_it():
    assert timetable("1h", window="* * 1-20 1 *").plan != timetable("1h").plan


@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    st.sampled_from(["* 0-2 * * *", "0-40 * * * *", "* 0-1,3-23 * * *", "* * * * SUN", "* 1-23 L * 6", "* * 3,28 * *"]),
    st.sampled_from(["Europe/Berlin", "Australia/Lord_Howe", "America/Santiago"]),
    st.sampled_from(["2027-03-27T20:00", "2027-10-30T20:00", "2027-04-03T12:00", "2027-12-31T12:00"]),
    st.integers(0, 50_000),
)
def test_a_window_ends_at_the_first_minute_that_its_expression_does_not_match(window, zone, day, seconds):
    def matches(moment):
        local = moment.astimezone(ZoneInfo(zone)).replace(second=0, tzinfo=None)
        return next(CronSim(window, local - timedelta(minutes=1))) == local

    start = end = at(day) + timedelta(seconds=seconds)
    while matches(end):
        end += timedelta(minutes=1)

    assert timetable("1h", zone, window).end_of_windows(start) == end
