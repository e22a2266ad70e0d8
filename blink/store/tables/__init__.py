"""Every table. Importing a module adds its tables to `metadata`, so a new module must be listed here."""

from blink.store.tables import alerts, jobs, moves, pages, periodic_reports, schedule, state, users, verdicts
from blink.store.tables.base import metadata

__all__ = ["alerts", "jobs", "metadata", "moves", "pages", "periodic_reports", "schedule", "state", "users", "verdicts"]
