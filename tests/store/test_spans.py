"""Rows that hold for a range of runs, whether they are stored one by one or many alike at once."""

import random

import pytest
from sqlalchemy import select

from blink.store.db import spans
from blink.store.history.verdicts import OUTCOME_FIELDS, Decision, Outcome, outcome_values
from blink.store.tables.verdicts import verdicts
from tests.support.stores import NOT_FOUND, OK, TIMEOUT

STATES = [outcome_values(Outcome(True, finding, Decision.OK)) for finding in (OK, OK, OK, NOT_FOUND, TIMEOUT)]


@pytest.mark.parametrize("min_alike", [1, 1000])
def test_each_run_reads_back_what_it_stored_last(history, monkeypatch, min_alike):
    monkeypatch.setattr(spans, "_MIN_ALIKE", min_alike)
    chance, expected = random.Random(1), {}
    with history.store.write() as db:
        for run in range(1, 7):
            for _ in range(3):  # as a run does that is resumed
                states = {url: chance.choice(STATES) for url in chance.sample(range(1, 40), 25)}
                step = spans.RunPosition(run, max(1, run - 1))
                spans.record_spans(db, verdicts, step, OUTCOME_FIELDS, states, {"kind": "crawl"}, compared=-1)
                expected |= {(run, url): state[1] for url, state in states.items()}
        rows = db.execute(select(*verdicts.c["first_run", "last_run", "url_id", "verdict"])).all()

    stored = [((run, url), verdict) for first, last, url, verdict in rows for run in range(first, last + 1)]
    assert sorted(stored) == sorted(expected.items())
    assert len(rows) < len(expected)
