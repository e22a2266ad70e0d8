import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from blink.job.durations import format_duration, parse_duration, parse_interval


@pytest.mark.parametrize(
    ("text", "seconds"), [("500ms", 0.5), ("1h30m", 5400), ("1.5", 1.5), ("0s", 0), ("2M 1s", 121)]
)
def test_durations(text, seconds):
    assert parse_duration(text) == seconds


@pytest.mark.parametrize("text", ["", "-1s", "1m30", "nan", "inf", "1e9", "soon"])
def test_what_is_no_duration(text):
    with pytest.raises(ValueError, match="expected a duration"):
        parse_duration(text)


@pytest.mark.parametrize("text", ["0h", "1.5h", "1w", "60", "500ms", ""])
def test_what_is_no_interval(text):
    with pytest.raises(ValueError, match="expected an interval"):
        parse_interval(text)


@settings(derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.integers(1, 9999), st.sampled_from("dhmsDHMS")), min_size=1), st.sampled_from(["", " "]))
def test_an_interval_is_the_sum_of_its_parts(parts, gap):
    seconds = {"d": 86400, "h": 3600, "m": 60, "s": 1}

    total = parse_interval(gap.join(f"{number}{unit}" for number, unit in parts))

    assert total == sum(number * seconds[unit.lower()] for number, unit in parts)
    assert parse_duration(format_duration(total)) == total
