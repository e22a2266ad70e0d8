"""The links whose pages have been replaced by something else."""

from collections.abc import Collection
from dataclasses import replace

from sqlalchemy import exists, select, update

from blink.links.urls import without_fragment
from blink.links.verdicts import Finding, Verdict, WarningCode
from blink.store.db.job_db import JobDb
from blink.store.db.urls import url_numbers
from blink.store.queries.link_results import LinkResult, link_results
from blink.store.queries.snapshots import SiteState
from blink.store.state.moves import amend_findings
from blink.store.tables.moves import fingerprints


def replaced_links(state: SiteState) -> list[LinkResult]:
    db = state.db
    if not db.execute(select(exists().where(db.owns(fingerprints), fingerprints.c.replacement.is_not(None)))).scalar():
        return []
    warned = link_results(state, among=[Verdict.OK], without_plain_ok=True)
    return [result for result in warned if WarningCode.CONTENT_REPLACED in result.outcome.finding.warnings]


def accept_replacements(db: JobDb, links: Collection[str]) -> None:
    """Take what these links lead to now for the pages that they should lead to."""

    def without_warning(_: str, finding: Finding) -> Finding:
        others = tuple(code for code in finding.warnings if code is not WarningCode.CONTENT_REPLACED)
        return replace(finding, warnings=others, message="") if others != finding.warnings else finding

    row, numbers = fingerprints.c, url_numbers(db, set(map(without_fragment, links))).values()
    chosen = (db.owns(fingerprints), db.among(row.url_id, numbers), row.replacement.is_not(None))
    db.execute(update(fingerprints).where(*chosen).values(fingerprint=row.replacement, replacement=None))
    amend_findings(db, links, without_warning)
