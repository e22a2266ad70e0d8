"""Convert between a job's editable values and the fields of the Settings form."""

import json
import re
from collections.abc import Mapping
from email.utils import getaddresses
from typing import Any

from blink.errors import Refusal
from blink.job.editable import ASSIGN, EXCLUDE, FAMILIES, FOR_GLOBAL_ADMINS, RECIPIENTS, is_like
from blink.job.editing import Edit
from blink.job.schedule_words import DAYS, TimeOfDay, in_words, time_of_day
from blink.web.context import RequestContext
from blink.web.exclusions import pattern_from

_INTERVALS = ("1h", "6h", "12h", "24h", "7d")
SCHEDULES = {
    **{interval: in_words(interval).capitalize() for interval in _INTERVALS},
    **{days: f"Every {name} at…" for days, name in DAYS.items()},
    "other": "Other…",
}
_USUAL_TIME = "07:00"


def shown_in(ctx: RequestContext, current: Mapping[str, Any]) -> dict[str, Any]:
    """Return the values that a form started with, from its field `shown`. They have the keys and types of `current`."""
    try:
        given = json.loads(ctx.form.get("shown", ""))
        if all(is_like(given[key], value, key) for key, value in current.items()):
            return {key: given[key] for key in current}
    except (ValueError, TypeError, KeyError, RecursionError):
        pass
    raise Refusal(400, "invalid_form", "The form is out of date. Reload it and try again.")


def typed_edit(ctx: RequestContext, current: Mapping[str, Any]) -> Edit:
    """Return what the user saw in the Settings form, and what they changed."""
    seen, changes = shown_in(ctx, current), dict[str, Any]()
    for key, shown in seen.items():
        if key in FOR_GLOBAL_ADMINS and not ctx.viewer.is_admin:
            continue
        typed = ctx.form.get(key, "").replace("\r\n", "\n")
        if key == ASSIGN:
            value: Any = _rules_in(ctx.form)
        elif isinstance(shown, bool):
            value = bool(typed)
        elif typed != field_text(key, shown):
            value = _value(key, typed, shown)
        else:
            value = _picked(ctx.form, key, shown) if key.endswith(".expression") else shown
        if value != shown:
            changes[key] = value
    return Edit(seen, changes)


def field_text(key: str, value: Any) -> str:
    if isinstance(value, list):
        return ("\n" if key in (EXCLUDE, *FAMILIES) else ", ").join(map(str, value))
    return re.sub("[\r\n]", "", str(value))  # as a browser does in a field of one line


def picker_of(expression: str) -> tuple[str, str]:
    """Return the entry of `SCHEDULES` that stands for an expression, and its time of day."""
    if at := time_of_day(expression):
        return at.days, f"{at.hour:02}:{at.minute:02}"
    return expression if expression in _INTERVALS else "other", _USUAL_TIME


def _picked(form: Mapping[str, str], key: str, shown: str) -> str:
    every, at = form.get(f"{key}.every", "other"), form.get(f"{key}.at") or _USUAL_TIME
    if (every, at) == picker_of(shown):
        return shown
    if every in DAYS and (time := re.match(r"(\d\d?):(\d\d)", at)):
        return TimeOfDay(every, int(time[1]), int(time[2])).cron
    return every if every in _INTERVALS else shown


def _rules_in(form: Mapping[str, str]) -> list[dict[str, str]]:
    """Return the sections and their owners. A row whose path is empty is removed."""
    rows = (
        (form[name].strip(), form.get(f"{name[:-5]}.to", ""))
        for name in form
        if re.fullmatch(r"assign\.\d+\.path", name)
    )
    return [{"path": path, "to": owner.strip()} for path, owner in rows if path]


def recipients_in(typed: str) -> list[str]:
    """Split addresses, also as mail programs copy them: `Ada <ada@example.org>; bob@example.org`."""
    entries = re.findall(r'(?:"[^"]*"|[^,;\n])+', typed)
    found = ([getaddresses([each])[0][1] or each.strip()] if "<" in each else each.split() for each in entries)
    return list(dict.fromkeys(address for some in found for address in some))


def _value(key: str, typed: str, shown: Any) -> Any:
    if key == RECIPIENTS:
        return recipients_in(typed)
    if key == EXCLUDE:
        lines = (line if line in shown else pattern_from(line.strip()) for line in typed.split("\n") if line.strip())
        return list(dict.fromkeys(lines))
    if isinstance(shown, list):
        return list(dict.fromkeys(filter(None, map(str.strip, typed.split("\n" if key in FAMILIES else ",")))))
    return typed.strip()
