"""An edit that begins while the job's file is being changed."""

import json
from concurrent.futures import ThreadPoolExecutor, wait

import pytest

from blink.job import editing, load
from blink.model.alerts import Actor

ADA = Actor("Ada", "dashboard")


@pytest.fixture
def job(jobs_root):
    return editing.add_job(jobs_root, {"target.base_url": "https://site.test/", "meta.name": "Old"}, ADA)


def test_a_version_belongs_to_the_settings_that_come_with_it(job, monkeypatch):
    load_job, settings = load.load_job, json.loads(job.path.read_text())
    settings["meta"]["name"] = "Theirs"

    def load_after_their_save(*location):
        job.path.write_text(json.dumps(settings))
        return load_job(*location)

    monkeypatch.setattr(load, "load_job", load_after_their_save)
    during, after = editing.revision_of(job), editing.revision_of(job)

    assert (during.job.meta.name, during.version) == ("Theirs", after.version)


def test_an_edit_waits_for_a_save_that_is_not_yet_recorded(job, monkeypatch):
    version, record_change, mine = editing.revision_of(job).version, editing.record_change, []
    theirs = editing.edit_of(job, version, {"meta.name": "Theirs"})

    def record_late(*change):
        mine.append(threads.submit(editing.edit_of, job, version, {"meta.description": "Mine"}))
        wait(mine, timeout=0.3)
        record_change(*change)

    with ThreadPoolExecutor(1) as threads, monkeypatch.context() as patch:
        patch.setattr(editing, "record_change", record_late)
        editing.change_job(job, theirs, ADA)
    editing.change_job(job, mine[0].result(), ADA)

    saved = editing.revision_of(job).job.meta
    assert (saved.name, saved.description) == ("Theirs", "Mine")
