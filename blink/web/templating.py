"""The Jinja2 templates, and how they write numbers, times and addresses."""

import hashlib
from datetime import UTC, datetime
from functools import cache
from importlib.resources import files

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from blink import __version__
from blink.job.schedule_words import in_words
from blink.links.redact import redact
from blink.model.alerts import FOREVER
from blink.reports.periodic.render import stylesheet
from blink.reports.wording import counted, printable, readable, requests, short
from blink.reports.work_list import editor_of
from blink.util.clock import now
from blink.web import wording

_UNITS = ((86400, "d"), (3600, "h"), (60, "min"), (1, "s"))


@cache
def static_files() -> dict[str, bytes]:
    own = {file.name: file.read_bytes() for file in files(__package__).joinpath("static").iterdir() if file.is_file()}
    return own | {"report.css": stylesheet().encode()}


@cache
def static_path(name: str) -> str:
    """Return a static file's URL. It changes with the content, so browsers can cache it forever."""
    return f"/static/{name}?v={hashlib.sha256(static_files()[name]).hexdigest()[:10]}"


def duration(seconds: float) -> str:
    for size, unit in _UNITS:
        if seconds >= 2 * size or (seconds >= size and seconds % size == 0):
            return f"{round(seconds / size)} {unit}"
    return f"{seconds:.1f} s"


def _time(moment: datetime | None, relative: bool = False) -> Markup:
    if moment is None:
        return Markup('<span class="quiet">–</span>')
    moment = moment.astimezone(UTC)
    shown = f"{moment:%Y-%m-%d %H:%M}"
    if relative:
        ago = (now() - moment).total_seconds()
        shown = "just now" if 0 <= ago < 60 else f"{duration(ago // 60 * 60)} ago"
        shown = shown if ago >= 0 else f"in {duration(-ago // 1 + 1)}"
    exact = f"{moment:%Y-%m-%dT%H:%M:%SZ}", f"{moment:%Y-%m-%d %H:%M:%S} UTC"
    return Markup('<time datetime="{}" title="{}">{}</time>').format(*exact, shown)


templates = Environment(
    loader=PackageLoader(__package__),
    autoescape=True,
    auto_reload=False,
    trim_blocks=True,
    lstrip_blocks=True,
    undefined=StrictUndefined,
)
templates.globals.update(static_path=static_path, version=__version__, FOREVER=FOREVER, editor_of=editor_of)
templates.filters.update(
    n="{:,}".format,
    counted=counted,
    duration=duration,
    time=_time,
    past=lambda moment: min(moment, now()),  # a time that orders events may be ahead of the clock
    ago=lambda moment: _time(moment, relative=True),
    in_words=in_words,
    short=short,
    readable=readable,
    printable=printable,
    redact=redact,
    requests=requests,
    words=lambda code: str(code).replace("_", " "),
    finding_title=wording.finding_title,
    advice=wording.advice,
    tolerance_note=wording.tolerance_note,
    job_file_error=wording.job_file_error,
    node_error=wording.node_error,
    log_tone=wording.log_tone,
)
# A crawled `javascript:` link must never become a link here.
templates.tests["web"] = lambda url: str(url).lower().startswith(("http://", "https://"))


def compile_templates() -> None:
    for name in templates.list_templates(["html"]):
        templates.get_template(name)
