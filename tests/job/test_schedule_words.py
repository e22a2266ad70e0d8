import pytest

from blink.job.schedule_words import expression_from, in_words, time_zone_from


@pytest.mark.parametrize(
    ("typed", "expression", "words"),
    [
        ("weekly", "7d", "every week"),
        ("1w", "7d", "every week"),
        ("Every 2 days", "2d", "every 2 days"),
        ("Monday 7:00", "0 7 * * MON", "every Monday at 7:00"),
        ("every weekday at 6.30 pm", "30 18 * * MON-FRI", "every weekday at 18:30"),
        ("12am", "0 0 * * *", "every day at 0:00"),
        ("0 3 * * 0", "0 3 * * 0", "every Sunday at 3:00"),
        ("36h", "36h", "every 36 hours"),
        ("0 3 1 * *", "0 3 1 * *", "0 3 1 * *"),
        ("someday 7:00", "someday 7:00", "someday 7:00"),
    ],
)
def test_a_schedule_is_read_and_put_into_words(typed, expression, words):
    assert (expression_from(typed), in_words(expression)) == (expression, words)


def test_a_time_zone_is_known_by_its_city_unless_two_have_it():
    assert {time_zone_from(typed) for typed in ("New York", " america/new_york")} == {"America/New_York"}
    assert [time_zone_from(typed) for typed in ("Mars", "West")] == ["Mars", "West"]
