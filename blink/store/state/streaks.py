"""How often in a row, and since when, each link has failed."""

from collections import defaultdict
from collections.abc import Mapping
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import delete, select

from blink.store.db.job_db import JobDb
from blink.store.tables.verdicts import streaks


class Streak(NamedTuple):
    failures: int
    since: datetime


ByCategory = dict[str, Streak]


def read_streaks(db: JobDb) -> dict[int, ByCategory]:
    """Return each failing link's streaks, by URL number."""
    found: dict[int, ByCategory] = defaultdict(dict)
    query = select(*streaks.c["url_id", "category", "failures", "since"]).where(db.owns(streaks))
    for number, category, failures, since in db.execute(query):
        found[number][category] = Streak(failures, since)
    return dict(found)


def replace_streaks(db: JobDb, changed: Mapping[int, ByCategory]) -> None:
    db.execute(delete(streaks).where(db.owns(streaks), db.among(streaks.c.url_id, changed)))
    rows = [(number, category, *streak) for number, kinds in changed.items() for category, streak in kinds.items()]
    db.insert(streaks, ("url_id", "category", "failures", "since"), rows)
