"""Build the Slack message that announces alerts, showing their current state."""

from collections.abc import Sequence
from typing import Any

from blink.alerts.destinations import job_page, link_page
from blink.alerts.lifecycle import Action
from blink.alerts.transports.slack.markup import (
    Block,
    bullets,
    context,
    escaped,
    link,
    mention,
    message,
    quoted,
    sections,
    text_message,
)
from blink.alerts.wording import describe_state, format_time
from blink.job.model import Job, SlackDestination
from blink.links.urls import netloc_of
from blink.model.alerts import Alert, State
from blink.model.pages import Region, Source
from blink.reports.model import VISITOR
from blink.reports.wording import counted

_ICONS = {
    State.OPEN: ":warning:",
    State.CLAIMED: ":bust_in_silhouette:",
    State.ON_HOLD: ":double_vertical_bar:",
    State.IGNORED: ":see_no_evil:",
    State.RESOLVED: ":white_check_mark:",
}
_MAX_PAGES = 5
_MAX_LINKS = 25


def card(job: Job, destination: SlackDestination, notice: int, alerts: Sequence[Alert]) -> dict[str, Any]:
    first, active = alerts[0], [alert for alert in alerts if alert.active]
    if len(alerts) == 1 and not first.in_digest:
        lines, page = _one_link(first), link_page(job, first.url)
        footer = [describe_state(first, mention), f"Priority: {first.evidence.priority}" if first.active else ""]
    else:
        states = {describe_state(alert, mention) for alert in active}
        lines, page = _many_links(alerts, active, with_state=len(states) > 1), job_page(job, "/alerts")
        footer = [
            states.pop() if len(states) == 1 else "",
            f"{len(alerts) - len(active):,} of {len(alerts):,} resolved",
        ]
    where = link(page, "Open in blink") if page else ""
    blocks = [*sections(lines), context(escaped(job.meta.name, 80), *footer, where)]
    if active and destination.lifecycle.enabled and not first.in_digest:
        blocks.append(_buttons(destination, button_value(notice, alerts), any(each.is_replaced for each in active)))
    return message(lines[0], blocks)


def _why(alert: Alert) -> str:
    return f"{escaped(alert.evidence.message)} `{alert.evidence.reason}`"


def _source_line(source: Source) -> str:
    if source.element == VISITOR:
        return f"visitors from {quoted(source.page)}" if source.page else "visitors who came directly"
    line = f" {source.lines}" if source.lines else ""
    line += f" ({source.region})" if source.region not in ("", Region.CONTENT) else ""
    return link(source.page) + line + (f" {quoted(source.text)}" if source.text.strip() else "")


def _one_link(alert: Alert) -> list[str]:
    evidence, url = alert.evidence, link(alert.evidence.shown_url)
    if not alert.active:
        return [f"{_ICONS[alert.state]} *Resolved:* {url}", escaped(alert.resolution), f"*Was:* {_why(alert)}"]
    fix = f"Try {link(evidence.suggestion)}" if evidence.suggestion else escaped(evidence.reason.advice)
    views = f", with {counted(evidence.views, 'view')}" if evidence.views else ""
    title = "Replaced page" if alert.is_replaced else "Broken again" if alert.reopened else "Broken link"
    return [
        f"{_ICONS[alert.state]} *{title}:* {url}",
        f"*Why:* {_why(alert)}",
        f"*Since:* {format_time(alert.failing_since)}",
        f"*Fix:* {fix}",
        f"*On {counted(evidence.source_count, 'page')}{views}:*" if evidence.source_count else "",
        *bullets(map(_source_line, evidence.sources), evidence.source_count, _MAX_PAGES),
    ]


def _many_links(alerts: Sequence[Alert], active: Sequence[Alert], with_state: bool) -> list[str]:
    first = (active or alerts)[0]
    noun = "link" if any(alert.is_replaced for alert in alerts) else "broken link"
    if first.in_digest:
        subject = counted(len(alerts), f"more {noun}")
    else:
        subject = f"{counted(len(alerts), noun)} to {quoted(first.evidence.dead_host or netloc_of(first.url))}"
    if not active:
        resolved = (link(alert.evidence.shown_url) for alert in alerts)
        return [f"{_ICONS[State.RESOLVED]} *Resolved:* {subject}", *bullets(resolved, len(alerts), _MAX_PAGES)]
    one_cause = not first.in_digest and len({alert.evidence.reason for alert in active}) == 1
    icon = _ICONS[min((alert.state for alert in active), key=list(State).index)]
    lines = [f"{icon} *{'Digest' if first.in_digest else 'Dead host' if one_cause else 'Host'}:* {subject}"]
    if one_cause:
        lines += [f"*Why:* {_why(first)}", f"*Fix:* {escaped(first.evidence.reason.advice)}"]
    lines.append(f"*Since:* {format_time(min(alert.failing_since for alert in active))}")
    entries = (_entry(alert, not one_cause, with_state) for alert in active)
    return lines + bullets(entries, len(active), _MAX_LINKS, room=7000)


def _entry(alert: Alert, with_reason: bool, with_state: bool) -> str:
    evidence = alert.evidence
    parts = [link(evidence.shown_url), f"`{evidence.reason}`" if with_reason else ""]
    if evidence.sources and evidence.sources[0].element != VISITOR:
        others = evidence.source_count - 1
        parts.append(f"on {link(evidence.sources[0].page)}" + (f" and {others:,} more" if others > 0 else ""))
    if with_state and alert.state is not State.OPEN:
        parts.append(f"_({describe_state(alert, mention)})_")
    return " ".join(filter(None, parts))


def _labels(destination: SlackDestination) -> dict[Action, str]:
    days = destination.lifecycle
    return {
        Action.CLAIM: "Claim",
        Action.ON_HOLD: f"Hold {counted(min(days.on_hold_default_days, days.on_hold_max_days), 'day')}",
        Action.IGNORE: f"Ignore {counted(days.ignore_default_days, 'day')}",
        Action.RETEST: "Retest",
        Action.RESOLVE: "Resolve",
    }


def button_value(notice: int, alerts: Sequence[Alert]) -> str:
    """Return the value that ties a button to its alerts.

    It includes a time, because a new database, or another job in the same channel, reuses notice numbers.
    """
    first = min((alert.announced_at.timestamp() for alert in alerts if alert.announced_at), default=0)
    return f"{notice}@{first:.3f}"


def _buttons(destination: SlackDestination, value: str, is_replaced: bool) -> Block:
    labels = _labels(destination) | ({Action.ACCEPT: "Accept"} if is_replaced else {})
    buttons = [
        {"type": "button", "action_id": action, "value": value, "text": {"type": "plain_text", "text": label}}
        for action, label in labels.items()
    ]
    return {"type": "actions", "elements": buttons}


def help_for(destination: SlackDestination, digest: bool) -> dict[str, Any]:
    url = " URL" if digest else ""
    commands = ["claim{}", "on_hold{} 14d", "ignore{} until=YYYY-MM-DD", "retest{}", "resolve{}", "release{}"]
    typed = ", ".join(f"`{command.format(url)}`" for command in commands)
    reply = f"Reply here with {typed}. Any words that follow are kept as a note."
    if digest:
        return text_message(reply)
    emoji = (
        f":{escaped(getattr(destination.action_aliases, action).strip(':'), 100)}: {label}"
        for action, label in _labels(destination).items()
    )
    return text_message(f"React with {' · '.join(emoji)}", reply)
