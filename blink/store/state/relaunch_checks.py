"""The last relaunch check that was made from the dashboard."""

from datetime import datetime

from sqlalchemy import delete, insert, select

from blink.links.redact import redact_json
from blink.model.relaunch import Landing, RelaunchResult
from blink.store.db.job_db import JobDb
from blink.store.db.packing import pack, unpack
from blink.store.history.runs import stats_from_json, stats_to_json
from blink.store.history.verdicts import Decision, Outcome, outcome_from, outcome_values
from blink.store.tables.moves import relaunch_checks
from blink.util.clock import now


def save_relaunch_check(db: JobDb, result: RelaunchResult) -> None:
    rows = [(url, outcome_values(Outcome(True, found, Decision.OK)), *rest) for url, found, *rest in result.landings]
    content = pack(redact_json([result.source, result.staging, rows, stats_to_json(result.stats), result.seconds]))
    db.execute(delete(relaunch_checks).where(db.owns(relaunch_checks)))
    db.execute(insert(relaunch_checks).values(job_id=db.job_id, checked_at=now(), results=content))


def last_relaunch_check(db: JobDb) -> tuple[datetime, RelaunchResult] | None:
    row = db.execute(select(*relaunch_checks.c["checked_at", "results"]).where(db.owns(relaunch_checks))).first()
    if row is None:
        return None
    source, staging, rows, stats, seconds = unpack(row.results)
    landings = [Landing(url, outcome_from(tuple(values)).finding, *rest) for url, values, *rest in rows]
    return row.checked_at, RelaunchResult(source, staging, landings, stats_from_json(stats), seconds)
