"""Spare a process that runs hundreds of tests the work that it would repeat for each of them."""

import gc
from functools import partial

import pytest
from sqlalchemy import create_engine
from sqlalchemy.util import LRUCache

STATEMENTS = 3000


class SharedStatements(LRUCache):
    """Compiled SQL for all engines of one kind. SQLAlchemy's key starts with the engine's own dialect object."""

    def get(self, key, default=None):
        return super().get((key[0].name, *key[1:]), default)

    def __setitem__(self, key, value):
        super().__setitem__((key[0].name, *key[1:]), value)


@pytest.fixture(scope="session", autouse=True)
def _compile_each_statement_once():
    shared = partial(create_engine, execution_options={"compiled_cache": SharedStatements(STATEMENTS)})
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("blink.store.db.database.create_engine", shared)
        yield


def pytest_collection_finish():
    """Keep the collector from walking over every module and test, and run it as seldom as the command does."""
    gc.freeze()
    gc.set_threshold(50_000, 20, 50)
