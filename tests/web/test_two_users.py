"""No form and no API call undoes a colleague's work on an alert unawares."""

import json
import random
import re
from collections import Counter
from datetime import datetime
from html import unescape
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect

from tests.support.alerts import Alerting
from tests.support.chromium import in_chromium
from tests.support.serving import PASSWORD, SIGN_IN, until
from tests.support.smtp import text_of
from tests.support.stores import SITE

JOB = "/dashboard/results/site"
PAGE, API = f"{JOB}/alerts", "/api/results/jobs/site/alerts"
ADA, BOB = "ada@x.test", "bob@x.test"
DECISIONS = ("owner", "hold_until", "ignore_until")
WAYS = ("row", "ticks", "all", "api", "api without a version", "api for many")
COUNT = 54  # more than a page


class Solver:
    def __init__(self, server, email):
        self.email, self.client = email, server.user(email, password=PASSWORD, site="solver")
        self.token = re.search(r'name="csrf_token" value="(\w+)"', self.client.get("/auth/login").text)[1]

    def alerts(self):
        return {alert["id"]: alert for alert in self.client.json(f"{API}?state=all")["alerts"]}

    def states(self):
        return Counter(alert["state"] for alert in self.alerts().values())

    def call(self, path="", **fields):
        return json.loads(self.client.call("POST", API + path, json.dumps(fields), X_Csrf_Token=self.token).text)

    def submit(self, path="", **fields):
        """Return the message that the form leads to."""
        self.client.post(PAGE + path, csrf_token=self.token, **fields)
        return unescape(re.search(r'(?s)id="flash".*?<span>(.*?)</span>', self.client.get("/auth/login").text)[1])

    def look(self):
        page, self.saw = self.client.get(PAGE).text, self.alerts()
        self.ticks = dict(re.findall(r'name="alert" value="(\d+):(\w+)"', page))
        self.whole_list = re.search(r'name="all" value="(.+?)"', page)[1]

    def act(self, way, ids, overrule, **fields):
        """Act on what was last looked at. Return how many conflicts the answer names."""
        if way.startswith("api"):
            versions = {number: self.saw[number]["version"] for number in ids}
            if way == "api for many":
                return len(self.call(ids=ids, versions=versions, overrule=overrule, **fields)["conflicts"])
            version = versions[ids[0]] if way == "api" else None
            return len(self.call(f"/{ids[0]}", version=version, overrule=overrule, **fields)["conflicts"])
        if way == "row":
            said = self.submit(f"/{ids[0]}", seen=self.ticks[str(ids[0])], **fields)
        else:
            chosen = {"all": self.whole_list} if way == "all" else {"alert": [f"{n}:{self.ticks[str(n)]}" for n in ids]}
            said = self.submit(**chosen, **fields, **({"overrule": "on"} if overrule else {}))
        return sum(map(int, re.findall(r"Left (\d+) alert", said)))


@pytest.fixture
def team(jobs_root, capsys, serve, smtp):
    history = Alerting(jobs_root, capsys, editing={"edit_url": "https://cms.test/edit/{stem}"})
    history.breaks(*(f"/gone-{number:02}" for number in range(1, COUNT + 1)))
    history.store.database.close()
    server = serve("--no-scheduler", **SIGN_IN, **smtp.variables)
    ada, bob = Solver(server, ADA), Solver(server, BOB)
    ids = {alert["url"].removeprefix(SITE): number for number, alert in ada.alerts().items()}
    return SimpleNamespace(server=server, ada=ada, bob=bob, of=lambda n: f"/{ids[f'/gone-{n:02}']}")


def decisions(alert):
    return {name: alert[name] for name in (*DECISIONS, "resolved_at")}


def expected_after(before, action, me, to):
    """What the manual says of each action. `...` stands for a new time."""
    nothing = dict.fromkeys(DECISIONS)
    changes = {
        "claim": {"owner": me, "ignore_until": None},
        "assign": {"owner": to, "ignore_until": None},
        "on_hold": {"hold_until": ..., "ignore_until": None},
        "ignore": nothing | {"ignore_until": ...},
        "release": nothing,
        "resolve": nothing | {"resolved_at": ...},
    }
    return before | changes[action]


def test_two_users_who_take_random_turns_lose_no_work(team):
    chance, users, paused_by, outcomes = random.Random(29), (team.ada, team.bob), {}, Counter()
    for user in users:
        user.look()
    before = team.ada.alerts()
    for turn in range(150):
        user, way, overrule = chance.choice(users), chance.choice(WAYS), chance.random() < 0.3
        if chance.random() < 0.4:
            user.look()
        actions = ["claim", "assign", "on_hold", "ignore", "release"]
        action = "resolve" if turn % 50 == 20 else chance.choice(actions)
        way, to = "row" if action == "resolve" else way, chance.choice((ADA, BOB))
        ids = chance.sample(list(map(int, user.ticks))[:4], 3 if way in ("ticks", "api for many") else 1)
        ids = [number for number, alert in user.saw.items() if not alert["resolved_at"]] if way == "all" else ids
        named = user.act(way, ids, overrule, action=action, to=to, length=f"{turn + 1}h")

        after, left = user.alerts(), 0
        for number in before:
            old, new = decisions(before[number]), decisions(after[number])
            wanted = expected_after(old, action, user.email, to)
            lost = [name for name in DECISIONS if old[name] and wanted[name] != old[name]]
            losers = {old["owner"] if name == "owner" else paused_by[number] for name in lost} - {user.email}
            stale = old["resolved_at"] or (way != "api without a version" and old != decisions(user.saw[number]))
            if number not in ids or stale or (losers and not (overrule or way in ("row", "api"))):
                assert new == old, (turn, way, action)
                left += number in ids
                outcomes[way, "stale" if stale else "theirs"] += number in ids
                continue
            for name, value in wanted.items():
                assert new[name] not in (None, old[name]) if value is ... else new[name] == value, (turn, way, action)
            paused_by |= {number: user.email} if action in ("on_hold", "ignore") else {}
            outcomes[way, "done"] += 1
        assert named == left, (turn, way, action)
        before = after
    assert all(outcomes[way, "done"] and outcomes[way, "stale"] + outcomes[way, "theirs"] for way in WAYS)


def test_what_is_left_or_overruled_is_named_and_an_open_alert_is_not_released(team):
    ada, bob = team.ada, team.bob
    bob.call(team.of(1), action="claim")
    bob.call(team.of(2), action="ignore", length="infinite")
    ada.call(team.of(3), action="claim")
    ada.look()
    assert f"Claimed by {BOB}" in ada.client.get(f"{JOB}/latest").text

    said = ada.submit(action="release", all=ada.whole_list)
    assert said.startswith(f"Released 1 alert. {COUNT - 3} alerts were open already. Left 2 alerts to colleagues")
    assert f"/gone-01 – Claimed by {BOB}; /gone-02 – Ignored for good by {BOB}" in said
    assert [event["type"] for event in ada.client.json(API + team.of(4))["events"]] == ["opened"]
    assert ada.call(team.of(1), action="ignore")["error"] == "alert_changed"
    assert ada.call(ids=[1], action="claim", versions=[])["error"] == "invalid_versions"
    seen = ada.client.json(API + team.of(2))["version"]
    assert "This overruled: /gone-02 – Ignored for good" in ada.submit(team.of(2), action="assign", to=ADA, seen=seen)


def test_the_chips_count_what_the_search_finds(team):
    team.ada.call(team.of(1), action="resolve")
    team.ada.call(team.of(11), action="claim")
    chips = re.findall(r'>([\w ]+) <span class="count">(\d+)', team.ada.client.get(f"{PAGE}?q=gone-1").text)
    assert {name: int(count) for name, count in chips if count != "0"} == {"Active": 10, "Open": 9, "Claimed": 1}


def sign_in(page, email=ADA):
    page.get_by_label("E-mail").fill(email)
    page.get_by_label("Password").fill(PASSWORD)
    page.keyboard.press("Enter")


def row_of(page, number):
    return page.get_by_role("row").filter(has_text=f"/gone-{number:02}")


def test_a_selection_keeps_what_its_user_saw_in_a_browser(team):
    ada, bob = team.ada, team.bob

    def visit(page):
        page.goto(team.server.url(PAGE))
        sign_in(page)
        bulk, flash = page.locator("#bulk"), page.locator("#flash")

        page.get_by_label("Select /gone-01").check()
        page.get_by_label("Select /gone-02").check()
        page.get_by_label("Select /gone-03").check()
        bob.call(team.of(1), action="claim")
        page.get_by_label("Note").fill("with the agency")
        page.get_by_label("Length").fill("60d")
        row_of(page, 3).get_by_role("button", name="Hold").click()
        expect(row_of(page, 1)).to_contain_text(BOB)
        expect(bulk).to_contain_text("2 selected")
        page.get_by_label("Overrule colleagues").check()
        bulk.get_by_role("button", name="Ignore").click()
        expect(flash).to_contain_text(f"Left 1 alert that changed meanwhile: /gone-01 – Claimed by {BOB}")

        page.get_by_label(f"Select all {COUNT}").check()
        expect(page.locator(".pick:checked")).to_have_count(50)
        page.get_by_label("Select /gone-04").uncheck()
        expect(page.get_by_label(f"Select all {COUNT}")).not_to_be_checked()
        bob.call(team.of(COUNT), action="ignore", length="infinite")
        page.context.clear_cookies()
        bulk.get_by_role("button", name="Claim").click()
        sign_in(page)
        expect(bulk).to_contain_text(f"{COUNT - 1} selected")
        bulk.get_by_role("button", name="Claim").click()
        expect(flash).to_contain_text(f"Claimed {COUNT - 3} alerts. Left 1 alert that changed meanwhile")
        expect(page.locator(".pick:checked")).to_have_count(0)

    assert in_chromium(visit) == []
    assert ada.states() == {"claimed": COUNT - 3, "open": 1, "on_hold": 1, "ignored": 1}
    [held] = [event for event in ada.client.json(API + team.of(3))["events"] if event["type"] == "on_hold"]
    assert held["note"] == "with the agency"
    assert (datetime.fromisoformat(held["until"]) - datetime.fromisoformat(held["at"])).days == 60


def test_a_button_does_not_become_its_opposite_under_the_hand(team):
    def visit(page):
        page.goto(team.server.url(PAGE))
        sign_in(page)
        page.clock.set_fixed_time(datetime.now())
        row_of(page, 1).get_by_role("button", name="Claim").press("Enter")
        expect(row_of(page, 1).get_by_role("button", name="Release")).to_be_focused()
        page.keyboard.press("Enter")

        row_of(page, 2).get_by_role("button", name="Claim").hover()
        team.bob.call(team.of(2), action="claim")
        page.evaluate("document.getElementById('alerts').dataset.live = 0.1; keepFresh()")  # as during a retest
        expect(row_of(page, 2)).to_contain_text(BOB)
        page.mouse.down()
        page.mouse.up()
        expect(page.locator("#flash")).to_contain_text(f"changed meanwhile: /gone-02 – Claimed by {BOB}")

        page.evaluate("sessionStorage.clear()")  # the clock stands still, so any click would be a double one
        row_of(page, 1).get_by_role("button", name="Release").hover()
        team.ada.call(team.of(1), action="resolve")
        page.evaluate("document.getElementById('alerts').dataset.live = 0.1; keepFresh()")
        expect(row_of(page, 1)).to_have_count(0)
        page.mouse.down()
        page.mouse.up()
        expect(page.locator("form[aria-busy]")).to_have_count(0)

    assert in_chromium(visit) == []
    assert team.ada.states()["claimed"] == 1
    assert "released" not in [event["type"] for event in team.ada.client.json(API + team.of(1))["events"]]


def test_many_alerts_are_assigned_with_one_mail_that_leads_to_the_editor(team, smtp):
    editor = "https://cms.test/edit/index"

    def visit(page):
        page.goto(team.server.url(PAGE))
        other_tab = page.context.new_page()
        other_tab.goto(team.server.url())
        sign_in(page)
        for number in (1, 2, 3):
            page.get_by_label(f"Select /gone-{number:02}").check()
        page.get_by_label("Assign to").select_option(BOB)
        page.get_by_role("button", name="Assign").click()
        expect(page.locator("#flash")).to_contain_text(f"Assigned 3 alerts to {BOB}.")

        sign_in(other_tab, BOB)
        expect(other_tab).to_have_url(team.server.url("/dashboard/mine"))
        expect(row_of(other_tab, 2).get_by_role("link", name="Edit page")).to_have_attribute("href", editor)
        other_tab.get_by_role("link", name="/gone-02").click()
        expect(other_tab.get_by_role("link", name="Edit page")).to_have_attribute("href", editor)

    assert in_chromium(visit) == []
    [mail] = until(lambda: smtp.to(BOB))
    assert "3 links assigned to you" in mail["Subject"]
    assert (text_of(mail).count(editor), text_of(mail, "html").count(editor)) == (3, 3)
    assert "/dashboard/mine" in text_of(mail)
