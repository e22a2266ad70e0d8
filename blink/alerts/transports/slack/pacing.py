"""Keep to Slack's limit for a channel: a message a second, after a short burst."""

import threading

from blink.util import clock

_INTERVAL_SECONDS = 1.0
_BURST = 5

_lock = threading.Lock()
_quiet_at: dict[str, float] = {}  # when each channel can take a whole burst again


def wait_for_turn(channel: str) -> None:
    """Block until this process may write to the channel."""
    with _lock:
        now = clock.monotonic()
        _quiet_at[channel] = quiet_at = max(now, _quiet_at.get(channel, now)) + _INTERVAL_SECONDS
    if (pause := quiet_at - _BURST * _INTERVAL_SECONDS - now) > 0:
        clock.sleep(pause)
