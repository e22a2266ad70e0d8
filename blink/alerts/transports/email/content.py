"""Write a draft as a mail: its subject, its text and its HTML."""

import json
import logging
from datetime import datetime
from hashlib import sha256
from urllib.parse import quote

from blink.alerts.destinations import dashboard_page, job_page
from blink.alerts.transports.email.drafts import (
    ASSIGNED,
    BROKEN,
    DIGEST,
    EXCLUDED,
    FIXED,
    REPLACED,
    REPORT,
    SECTIONS,
    STILL_BROKEN,
)
from blink.download.browser.printing import PrintError, to_pdf
from blink.job.model import Job
from blink.links.redact import redact
from blink.links.urls import is_web
from blink.reports.templating import templates_in
from blink.reports.wording import counted, printable
from blink.store.alerts.outbox import Draft
from blink.util.mail import Attachment, Mail

logger = logging.getLogger(__name__)

_templates = templates_in(__package__)
_templates.tests["web"] = is_web


def mail_for(job: Job, draft: Draft) -> Mail:
    body = draft.body
    # The id and the date are the same at each try.
    identity = sha256(json.dumps([job.meta.job_id, body], sort_keys=True).encode()).hexdigest()[:32]
    date = datetime.fromisoformat(body["at"]) if "at" in body else None
    if draft.kind == REPORT:
        report = _attached(body["document"], body["file_name"])
        return Mail(body["to"], printable(body["subject"]), body["text"], body["html"], identity, date, report)
    sections = [
        {"name": name, "title": _title(name, section["count"]), **section}
        for name in SECTIONS
        if (section := body["sections"].get(name))
    ]
    topics = [*(note["headline"] for note in body["notes"] if note["headline"]), *(each["title"] for each in sections)]
    headline = ", ".join(topics) or "no broken links"
    if draft.kind == DIGEST:
        headline = f"Weekly digest: {headline}"
    context = {
        "site": job.meta.name,
        "site_url": redact(job.target.base_url),
        "dashboard_url": job_page(job, "/alerts"),
        "own_list_url": ASSIGNED in body["sections"] and dashboard_page(job, f"/mine?owner={quote(body['to'])}"),
        "is_digest": draft.kind == DIGEST,
        "notes": body["notes"],
        "sections": sections,
    }
    text, html = (_templates.get_template(name).render(context) for name in ("mail.txt.jinja", "mail.html"))
    return Mail(body["to"], printable(f"[{job.meta.name[:80]}] {headline}"), text, html, identity, date)


def _attached(document: str, name: str) -> Attachment:
    try:
        return Attachment(f"{name}.pdf", "application/pdf", to_pdf(document))
    except PrintError as error:
        logger.warning("A report is attached as HTML, since no PDF could be made: %s", error)
        return Attachment(f"{name}.html", "text/html", document.encode(errors="replace"))


def _title(section: str, count: int) -> str:
    return {
        ASSIGNED: f"{counted(count, 'link')} assigned to you",  # some may work, and lead to a replaced page
        BROKEN: counted(count, "new broken link"),
        REPLACED: counted(count, "link to a replaced page", "links to replaced pages"),
        STILL_BROKEN: f"{counted(count, 'link')} still broken",
        FIXED: f"{counted(count, 'link')} fixed",
        EXCLUDED: f"{counted(count, 'link')} excluded",
    }[section]
