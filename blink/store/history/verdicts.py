"""One verdict as it is stored, and the rows of one run."""

import json
from collections.abc import Iterable, Mapping
from datetime import datetime
from enum import StrEnum
from functools import lru_cache
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, FromClause, and_, func, select

from blink.links.verdicts import Finding, Reason, Redirect, Verdict, WarningCode
from blink.model.runs import RunKind
from blink.store.db.job_db import JobDb
from blink.store.db.spans import covers, record_spans
from blink.store.history.runs import Claim, Counts
from blink.store.tables.base import storable
from blink.store.tables.verdicts import verdicts

# `stage` comes last and is not compared: the same verdict from the cache is no change.
OUTCOME_FIELDS = (
    *("internal", "verdict", "reason", "message", "http_status", "warned", "evidence", "screenshot"),
    *("category", "decision", "decision_reason", "ignore_rule", "failing_since", "stage"),
)
STATE_COLUMNS = tuple(verdicts.c[name] for name in OUTCOME_FIELDS)


class Decision(StrEnum):
    OK = "ok"
    IGNORED = "ignored"
    PENDING = "pending_tolerance"
    REPORTABLE = "reportable"


class Outcome(NamedTuple):
    """A finding, and what the job's rules and tolerance make of it."""

    internal: bool
    finding: Finding
    decision: Decision
    decision_reason: str = ""
    category: str | None = None
    ignore_rule: int | None = None
    failing_since: datetime | None = None


@lru_cache(maxsize=1024)
def outcome_values(outcome: Outcome) -> tuple[Any, ...]:
    """Return the values of `OUTCOME_FIELDS`."""
    finding = outcome.finding
    evidence = (finding.final_url, finding.redirects, finding.warnings, finding.suggestion)
    return (
        outcome.internal,
        finding.verdict.value,
        finding.reason and finding.reason.value,
        storable(finding.message),
        finding.http_status,
        bool(finding.warnings),
        json.dumps(evidence, separators=(",", ":")) if any(evidence) else None,
        finding.screenshot,
        outcome.category,
        outcome.decision.value,
        storable(outcome.decision_reason),
        outcome.ignore_rule,
        outcome.failing_since,
        finding.stage,
    )


@lru_cache(maxsize=1024)
def outcome_from(state: tuple[Any, ...]) -> Outcome:
    """Build an outcome from the values of `OUTCOME_FIELDS`."""
    internal, verdict, reason, message, status, _, evidence, screenshot, category, decision, why, rule, since, stage = (
        state
    )
    final_url, redirects, warnings, suggestion = json.loads(evidence) if evidence else (None, (), (), None)
    finding = Finding(
        verdict=Verdict(verdict),
        reason=Reason(reason) if reason else None,
        message=message,
        http_status=status,
        final_url=final_url,
        redirects=tuple(map(Redirect._make, redirects)),
        warnings=tuple(map(WarningCode, warnings)),
        suggestion=suggestion,
        stage=stage,
        screenshot=screenshot,
    )
    return Outcome(internal, finding, Decision(decision), why, category, rule, since)


def save_outcomes(db: JobDb, claims: Iterable[Claim], by_url_number: Mapping[int, Outcome]) -> None:
    states = {number: outcome_values(outcome) for number, outcome in by_url_number.items()}
    for claim in claims:
        record_spans(db, verdicts, claim.step, OUTCOME_FIELDS, states, {"kind": claim.kind.value}, compared=-1)


def of_run(
    db: JobDb, kind: RunKind, number: int, table: FromClause = verdicts, among: Iterable[Verdict] = Verdict
) -> ColumnElement[bool]:
    """Return the condition for one run's verdicts.

    The verdicts are listed even when all are wanted, which lets the index skip the spans that ended earlier.
    """
    named = table.c.verdict.in_([verdict.value for verdict in among])
    return and_(db.owns(table), table.c.kind == kind, named, covers(table, number))


def is_external_link(table: FromClause = verdicts) -> ColumnElement[bool]:
    """Return the condition that a link is external, and that no rule excludes it."""
    left_out = func.coalesce(table.c.reason, "").in_([Reason.EXCLUDED, Reason.UNSUPPORTED_SCHEME])
    return and_(~table.c.internal, (table.c.stage != "rule") | ~left_out)


def count_outcomes(db: JobDb, kind: RunKind, number: int) -> Counts:
    row = verdicts.c
    groups = (row.verdict, row.decision, row.category, row.http_status.is_not(None), is_external_link())
    rows = select(*(group.label(f"g{index}") for index, group in enumerate(groups))).where(of_run(db, kind, number))
    columns = rows.subquery().c
    counts = Counts(verdicts=dict.fromkeys(Verdict, 0))
    for verdict, decision, category, has_status, external, count in db.execute(
        select(*columns, func.count()).group_by(*columns)
    ):
        counts.verdicts[verdict] += count
        counts.external += count if external else 0
        if decision == Decision.OK:
            counts.passed += count
        elif decision == Decision.IGNORED:
            counts.ignored += count
        else:
            counts.failed += count if has_status else 0
            counts.errored += 0 if has_status else count
            counts.reportable += count if decision == Decision.REPORTABLE else 0
            counts.pending_tolerance += count if decision == Decision.PENDING else 0
            counts.categories[category] = counts.categories.get(category, 0) + count
    return counts
