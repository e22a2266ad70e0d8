"""Commands as people type them in Slack: `VERB [URL] [LENGTH] [note]`."""

import re
from typing import NamedTuple

from blink.alerts.lifecycle import DAYS, ENDLESS, Action
from blink.alerts.transports.slack.markup import unescaped

_VERBS = {action.value: action for action in Action} | dict.fromkeys(
    ("on-hold", "onhold", "on hold", "hold"), Action.ON_HOLD
)
_VERB = re.compile(rf"(?:<@\w+(?:\|[^>]*)?>:?\s*)?({'|'.join(_VERBS)})[.!:,]?(?:\s+|$)", re.IGNORECASE)
_URL = re.compile(r"(?:<(?![@#!])([^|>]+)(?:\|[^>]*)?>|(https?://\S+))[,.]?\s*", re.IGNORECASE)
_UNTIL = re.compile(r"(?:^|\s)until(?:\s*=\s*|\s+(?=[0-9]))(\S+)", re.IGNORECASE)
# Other units are caught too, to be refused: as a note, `2 weeks` would quietly get the default length.
_OTHER_LENGTH = r"-?[0-9][0-9.-]*\s*(?:hours?|weeks?|months?|years?)|-?[0-9](?:\S*[^\s,.])?"
_LENGTH = re.compile(rf"(?:for\s+)?({DAYS}|{'|'.join(ENDLESS)}|{_OTHER_LENGTH})[,.]?(?:\s+|$)", re.IGNORECASE)
_MAX_LENGTH = 8000


class SlackCommand(NamedTuple):
    action: Action
    url: str = ""
    length: str = ""
    note: str = ""


def parse_command(text: str) -> SlackCommand | None:
    """Parse a message as a command, or return None if it is ordinary conversation."""
    text = " ".join(text[:_MAX_LENGTH].replace("`", "").split()).lstrip("*_")
    if not (verb := _VERB.match(re.sub(r"^([a-zA-Z_-]+[a-zA-Z])[*_]+(?= |$)", r"\1", text))):
        return None
    action, rest = _VERBS[verb[1].lower()], verb.string[verb.end() :]
    url = length = ""
    if found := _URL.match(rest):
        url, rest = unescaped(found[1] or found[2]), rest[found.end() :]
    if action in (Action.ON_HOLD, Action.IGNORE):
        if found := _UNTIL.search(rest):
            length, rest = found[1].rstrip(",."), rest[: found.start()] + rest[found.end() :]
        elif found := _LENGTH.match(rest):
            length, rest = found[1], rest[found.end() :]
    if verb[1].lower() in ("hold", "release", "accept") and rest and not (url or length):
        return None  # "hold on", "release is on Friday"
    return SlackCommand(action, url, length, _as_read(rest))


def _as_read(text: str) -> str:
    return unescaped(re.sub(r"<([^|<>]*)(?:\|[^<>]*)?>", r"\1", text)).strip()
