"""The list of a job's old pages, and the report and the redirects of a relaunch check."""

from collections import Counter
from dataclasses import replace

from blink.errors import BlinkError
from blink.job.model import Job
from blink.links.matching import Confidence
from blink.links.redact import is_redacted, redact
from blink.model.pages import Source
from blink.model.relaunch import RelaunchResult
from blink.reports.address_list import AddressList, OldPage
from blink.reports.model import Report, ReportedLink
from blink.reports.redirect_rules import Redirect
from blink.reports.redirects import site_redirects
from blink.reports.traffic import Traffic
from blink.store.db.job_db import JobDb
from blink.store.db.urls import url_numbers
from blink.store.queries.snapshots import SiteState
from blink.store.state.fingerprints import SiteFingerprints
from blink.store.state.moves import site_page_urls, stored_moves


def pages_of_job(job: Job, db: JobDb) -> AddressList:
    """List the pages of a job's last crawl with their content, those that it found gone, and all earlier moves."""
    if not (pages := site_page_urls(db)):
        raise BlinkError(f"the job {job.meta.job_id} has read no page yet. Start a crawl with `blink crawl run`.")
    state = SiteState(db)
    found, since = site_redirects(state), state.site and state.site.crawled_at
    # An address that moved earlier must lead to wherever its page is after the relaunch.
    moved = {move.source: move.target for move in found.pairs}
    lost = [url for url, move in stored_moves(db, internal=True).items() if since and move.found_at >= since]
    numbers = url_numbers(db, lost) | pages | {url: pages.get(target or "", 0) for url, target in moved.items()}
    known = SiteFingerprints(job.content.extract_main_text).of(db, numbers.values())
    old = [
        OldPage(url, None if number in known else moved.get(url), known.get(number))
        for url, number in sorted(numbers.items())
        if not is_redacted(url)
    ]
    return AddressList(f"the last crawl of {job.meta.job_id}", old)


def relaunch_report(result: RelaunchResult, traffic: Traffic) -> Report:
    """Build a report, not yet ranked, in which each address has its own views."""
    links = []
    for url, finding, line, *_ in result.landings:
        sources = [Source(result.source, line, url, "", "")] if line else []
        links.append(ReportedLink(url, finding, True, len(sources), sources, traffic.views_of(url)))
    counts = Counter(link.finding.verdict.value for link in links)
    subject = f"{result.source} on {redact(result.staging)}" if result.staging else result.source
    stats = replace(result.stats, notes=list(result.stats.notes))
    return Report(subject, stats, dict(counts), links, result.seconds, page_noun="old page", lists_all=True)


def missing_redirects(result: RelaunchResult) -> list[Redirect]:
    """Return a permanent redirect for each address that is broken, or takes a detour. Guesses are left out."""
    return [
        Redirect(redact(each.url), redact(each.target), each.confidence, each.evidence)
        for each in sorted(result.landings, key=lambda each: each.url)
        if each.target and each.confidence != Confidence.GUESS
    ]
