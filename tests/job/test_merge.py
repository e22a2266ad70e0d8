"""Two people who change one job's settings, each from what they last saw."""

import json
import random

import pytest

from blink.job.editable import ASSIGN, EXCLUDE, editable_values
from blink.job.editing import EditConflictError, change_job, edit_of, revision_of
from blink.job.load import load_job
from blink.model.alerts import Actor

TEXTS, LISTS = ("meta.name", "meta.description"), ("meta.tags", EXCLUDE, ASSIGN)


def toggled(key, entries, dice):
    """The list with one entry added, or taken out."""
    entry = dice.choice("abcd")
    if key == ASSIGN:
        entry = {"path": f"/{entry}/", "to": f"{dice.choice('xy')}@example.org"}
        entries = [each for each in entries if each == entry or each["path"] != entry["path"]]
    return [each for each in entries if each != entry] if entry in entries else [*entries, entry]


@pytest.mark.parametrize("seed", range(4))
def test_a_save_changes_what_its_author_changed_and_nothing_else(jobs_root, seed):
    (path := jobs_root / "site.job.json").write_text(json.dumps({"target": {"base_url": "https://site.test"}}))
    job, dice, outcomes = load_job(path, jobs_root), random.Random(seed), set()
    tabs = dict.fromkeys(("ada", "bob"), revision_of(job))
    for _ in range(40):
        who = dice.choice(list(tabs))
        seen, before = editable_values(tabs[who].job), editable_values(revision_of(job).job)
        wanted = dict(seen)
        for key in dice.sample(TEXTS + LISTS, 2):
            wanted[key] = dice.choice("pqr") if key in TEXTS else toggled(key, seen[key], dice)
        try:
            change_job(job, edit_of(job, tabs[who].version, wanted), Actor(who, "api"))
            clashes = {}
        except EditConflictError as error:
            clashes = error.clashes
        after = editable_values(revision_of(job).job)
        outcomes.add((bool(clashes), seen != before))
        if clashes:
            assert after == before
            assert all(wanted[key] != seen[key] != before[key] != wanted[key] for key in clashes)
        else:
            for key in TEXTS:
                is_mine = wanted[key] != seen[key]
                assert after[key] == (wanted[key] if is_mine else before[key])
                assert not is_mine or before[key] in (seen[key], wanted[key])
            for key in LISTS:
                for entry in seen[key] + wanted[key] + before[key] + after[key]:
                    is_mine = (entry in wanted[key]) != (entry in seen[key])
                    assert after[key].count(entry) == (entry in (wanted if is_mine else before)[key])
            assert len({rule["path"] for rule in after[ASSIGN]}) == len(after[ASSIGN])
        if dice.random() < 0.6:
            tabs[who] = revision_of(job)
    assert outcomes == {(False, False), (False, True), (True, True)}
