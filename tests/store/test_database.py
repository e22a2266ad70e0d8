import shutil
import sqlite3
import subprocess
import sys
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import update

import blink
from blink.errors import BlinkError
from blink.store.db import schema
from blink.store.db.database import Database, location_of
from blink.store.db.job_store import JobStore
from blink.store.history.files import stored_file
from blink.store.server import users
from blink.store.server.tasks import task_states
from blink.store.tables import metadata
from tests.support.stores import SITE, History


@pytest.fixture
def location(either_database, tmp_path):
    return location_of(tmp_path / "job.sqlite3")


def test_the_migrations_lead_to_the_tables(location):
    with Database(location) as database, database.write() as connection:
        metadata.drop_all(connection)
        schema.version_table.drop(connection)
        schema.run_migrations(connection, after=0)

        assert compare_metadata(MigrationContext.configure(connection), metadata) == [], "run scripts/new-migration"


def test_a_newer_database_is_refused(location):
    with Database(location) as database, database.write() as connection:
        connection.execute(update(schema.version_table).values(version=999))

    with pytest.raises(BlinkError, match="newer blink"):
        Database(location)


def test_many_may_create_a_database_at_once(location):
    def first_number(_):
        with JobStore(Database(location), "site") as store, store.write() as db:
            return db.take_numbers("crawl")[0]

    with ThreadPoolExecutor(6) as pool:
        assert sorted(pool.map(first_number, range(6))) == [1, 2, 3, 4, 5, 6]


def test_another_programs_file_is_left_untouched(tmp_path):
    path = tmp_path / "job.sqlite3"
    with closing(sqlite3.connect(path)) as other:
        other.execute("CREATE TABLE crawl_runs (id)")
    (tmp_path / "notes.txt").write_text("No database at all. " * 20)
    before = {file: file.read_bytes() for file in tmp_path.iterdir()}

    with pytest.raises(BlinkError, match=r"another program's tables \(crawl_runs\)"):
        Database(path)
    with pytest.raises(BlinkError, match=r"notes\.txt: file is not a database"):
        Database(tmp_path / "notes.txt")
    assert {file: file.read_bytes() for file in tmp_path.iterdir()} == before


@pytest.mark.parametrize(
    "address",
    [
        "postgresql://me:hunter2@127.0.0.1:1/db",
        "mysql://me:hunter2@127.0.0.1/db",
        "postgres://me:a@hunter2@127.0.0.1/db",
    ],
)
def test_no_error_shows_the_password(address):
    with pytest.raises(BlinkError) as error:
        Database(address)
    assert "hunter2" not in str(error.value)


def test_the_first_releases_database_opens_whole(tmp_path, capsys):
    history = History(tmp_path, capsys)
    history.store.database.close()
    shutil.copy(Path(__file__).with_name("version_1.sqlite3"), history.store.database.path)

    assert history.column("url", "jobs pages-diff", "--change", "all") == ["/new", "/old"]
    assert history.column("first_source", "check show", "--only-failed") == ["/new line 2"]
    assert history.json("jobs page-text", "--url", f"{SITE}/", "--run-id", 1)["main_text"].startswith("Before")
    assert history.column("pattern", "check ignore list") == ["slow.test"]
    assert [(alert["url"], alert["state"]) for alert in history.json("alerts list")] == [("https://b.test/", "claimed")]
    with history.store as store, store.read() as db:
        assert users.holder_of(db.connection, users.CredentialKind.TOKEN, "0" * 64).has(users.Role.SOLVER, "site")
        assert task_states(db.connection)["site", "crawl"].last_exit_code == 0
        assert stored_file(db, "logs", "2027-01-04.log").endswith(b"Starting crawl 2 of site.\n")
        differences = compare_metadata(MigrationContext.configure(db.connection), metadata)
    assert [(kind, table.name) for kind, table in differences] == [("remove_table", schema.version_table.name)]


def test_a_zipped_release_backs_up_and_migrates(tmp_path):
    path, egg, package = tmp_path / "job.sqlite3", tmp_path / "blink.egg", Path(blink.__file__).parent
    Database(path).close()
    version = schema.current_version()
    with zipfile.ZipFile(egg, "w") as archive:
        for file in package.rglob("*.py"):
            archive.write(file, file.relative_to(package.parent))
        upgrade = "import sqlalchemy as sa\ndef upgrade(op): op.add_column('jobs', sa.Column('colour', sa.Text()))"
        archive.writestr(f"blink/store/migrations/v{version + 1}_colour.py", upgrade)
    code = (
        f"import sys, pathlib; sys.path.insert(0, {str(egg)!r}); from blink.store.db.database import Database;"
        f"Database(pathlib.Path({str(path)!r})).close(); print('alembic' in sys.modules)"
    )

    loaded_alembic = [subprocess.check_output([sys.executable, "-c", code], text=True) for _ in range(2)]

    assert loaded_alembic == ["True\n", "False\n"]
    with closing(sqlite3.connect(path)) as migrated:
        assert migrated.execute("SELECT count(colour) FROM jobs").fetchone() == (0,)
    with Database(tmp_path / f"job.sqlite3.v{version}.backup") as backup, backup.read() as connection:
        assert schema.stored_version(connection, "backup") == version
